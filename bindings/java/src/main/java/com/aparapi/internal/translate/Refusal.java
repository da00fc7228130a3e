package com.aparapi.internal.translate;

/** Says which construct no device can run, and where it is. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Whether the whole kernel is at fault, and not just this place. */
  final boolean isOfLimit;
  private transient Place place;

  Refusal(String construct) { this(construct, false); }

  Refusal(String construct, boolean isOfLimit) {
    super(construct, null, false, false);
    this.isOfLimit = isOfLimit;
  }

  /** The innermost place counts. */
  Refusal at(Place where) {
    if (place == null) place = where;
    return this;
  }

  @Override
  public String getMessage() {
    return "cannot translate " + super.getMessage() + (place == null ? "" : " at " + place);
  }
}
