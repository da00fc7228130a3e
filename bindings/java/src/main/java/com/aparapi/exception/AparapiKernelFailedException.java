package com.aparapi.exception;

/** A work item threw the cause. For a null array, programs expect an IllegalStateException. */
public class AparapiKernelFailedException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  private boolean hasNoTrace;

  public AparapiKernelFailedException(String message) { super(message); }
  public AparapiKernelFailedException(Throwable cause) { super(cause); }
  public AparapiKernelFailedException(String message, Throwable cause) { super(message, cause); }

  /** Suppression stays enabled, since an IllegalStateException cannot turn it off. */
  @SuppressWarnings("this-escape")
  public AparapiKernelFailedException(
      String message, Throwable cause, boolean enableSuppression, boolean writableStackTrace) {
    super(message, cause);
    hasNoTrace = !writableStackTrace;
    if (hasNoTrace) setStackTrace(new StackTraceElement[0]);
  }

  @Override
  public synchronized Throwable fillInStackTrace() {
    return hasNoTrace ? this : super.fillInStackTrace();
  }
}
