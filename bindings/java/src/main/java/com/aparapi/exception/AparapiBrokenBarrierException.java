package com.aparapi.exception;

/** Ends the wait at a barrier when another item of the group has thrown. */
public class AparapiBrokenBarrierException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public AparapiBrokenBarrierException(String message) { super(message); }
  public AparapiBrokenBarrierException(Throwable cause) { super(cause); }
  public AparapiBrokenBarrierException(String message, Throwable cause) { super(message, cause); }
  public AparapiBrokenBarrierException(
      String message, Throwable cause, boolean enableSuppression, boolean writableStackTrace) {
    super(message, cause, enableSuppression, writableStackTrace);
  }
}
