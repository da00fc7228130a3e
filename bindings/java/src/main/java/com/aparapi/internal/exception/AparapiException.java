package com.aparapi.internal.exception;

/** The parent of the checked exceptions. */
public class AparapiException extends Exception {
  private static final long serialVersionUID = 1;

  public AparapiException(String message) { super(message); }
  public AparapiException(Throwable cause) { super(cause); }
  public AparapiException(String message, Throwable cause) { super(message, cause); }
}
