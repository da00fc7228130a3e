package com.aparapi.internal.run;

/** Says why a device cannot take an execution, before any of it has run. */
public final class Unsuitable extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What no later attempt can get past. */
  enum Extent {
    /** This kernel class, on all of Kiln's devices. */
    CLASS,
    CLASS_ON_DEVICE,
    /** This range or this data, on all of them. */
    RUN,
    RUN_ON_DEVICE
  }

  private final Extent extent;

  Unsuitable(Extent extent, String reason) {
    super(reason);
    this.extent = extent;
  }

  public boolean isGeneral() { return extent == Extent.CLASS || extent == Extent.RUN; }
  public boolean isLasting() { return extent == Extent.CLASS || extent == Extent.CLASS_ON_DEVICE; }
}
