package com.aparapi;

/** One transfer or launch. Its times are those of System.nanoTime. */
public class ProfileInfo {
  /** A read from the device, an execution, or a write to the device. */
  public enum TYPE { R, X, W }

  private final String label;
  private final TYPE type;
  private final long start;
  private final long end;
  private final long submit;
  private final long queued;

  /** The type is a position in {@link TYPE}. */
  public ProfileInfo(String label, int type, long start, long end, long submit, long queued) {
    if (type < 0 || type >= TYPE.values().length)
      throw new IllegalArgumentException("type is " + type + ", but must be 0, 1 or 2");
    this.label = label;
    this.type = TYPE.values()[type];
    this.start = start;
    this.end = end;
    this.submit = submit;
    this.queued = queued;
  }

  /** For one that ends now. */
  public ProfileInfo(String label, TYPE type, long start) {
    this(label, type.ordinal(), start, System.nanoTime(), start, start);
  }

  public String getLabel() { return label; }
  public TYPE getType() { return type; }
  public long getQueued() { return queued; }
  public long getSubmit() { return submit; }
  public long getStart() { return start; }
  public long getEnd() { return end; }

  @Override
  public String toString() {
    return "ProfileInfo[" + type + " '" + label + "' start=" + start + ", end=" + end
        + ", duration=" + (end - start) + "]";
  }
}
