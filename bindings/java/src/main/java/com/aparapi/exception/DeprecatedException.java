package com.aparapi.exception;

import com.aparapi.internal.exception.AparapiException;

/** Kiln never throws it. Programs may name it. */
public class DeprecatedException extends AparapiException {
  private static final long serialVersionUID = 1;

  public DeprecatedException(String message) { super(message); }
  public DeprecatedException(Throwable cause) { super(cause); }
  public DeprecatedException(String message, Throwable cause) { super(message, cause); }
}
