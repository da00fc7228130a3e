package com.aparapi.exception;

import com.aparapi.internal.exception.AparapiException;

/** The kernel cannot be translated or compiled for the device. */
public class CompileFailedException extends AparapiException {
  private static final long serialVersionUID = 1;

  public CompileFailedException(String message) { super(message); }
  public CompileFailedException(Throwable cause) { super(cause); }
  public CompileFailedException(String message, Throwable cause) { super(message, cause); }
}
