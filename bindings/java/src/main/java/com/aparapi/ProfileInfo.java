package com.aparapi;

/** One transfer or launch. Its times are those of System.nanoTime. */
public class ProfileInfo {
  /** A read from the device, an execution, or a write to the device. */
  public enum TYPE { R, X, W }

  private final String label;
  private final TYPE type;
  private final long start;
  private final long end;

  /** For one that ends now. */
  public ProfileInfo(String label, TYPE type, long start) {
    this.label = label;
    this.type = type;
    this.start = start;
    this.end = System.nanoTime();
  }

  public String getLabel() { return label; }
  public TYPE getType() { return type; }
  public long getQueued() { return start; }
  public long getSubmit() { return start; }
  public long getStart() { return start; }
  public long getEnd() { return end; }

  @Override
  public String toString() {
    return "ProfileInfo[" + type + " '" + label + "' start=" + start + ", end=" + end
        + ", duration=" + (end - start) + "]";
  }
}
