package com.aparapi.exception;

/** A work item threw the cause. For a null array, programs expect an IllegalStateException. */
public class AparapiKernelFailedException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  public AparapiKernelFailedException(String message) { super(message); }
  public AparapiKernelFailedException(Throwable cause) { super(cause); }
  public AparapiKernelFailedException(String message, Throwable cause) { super(message, cause); }
}
