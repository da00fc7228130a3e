package com.aparapi.exception;

/** The engine or a driver failed. */
public class AparapiJNIException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public AparapiJNIException(String message) { super(message); }
  public AparapiJNIException(Throwable cause) { super(cause); }
  public AparapiJNIException(String message, Throwable cause) { super(message, cause); }
  public AparapiJNIException(
      String message, Throwable cause, boolean enableSuppression, boolean writableStackTrace) {
    super(message, cause, enableSuppression, writableStackTrace);
  }
}
