package com.aparapi.internal.translate;

/** Says which construct no device can run, and where it is. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private transient Place place;

  Refusal(String construct) { super(construct, null, false, false); }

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
