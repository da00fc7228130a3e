package com.aparapi.exception;

import com.aparapi.internal.exception.AparapiException;

/** The kernel cannot be translated, so there is nothing to ask about. */
public class QueryFailedException extends AparapiException {
  private static final long serialVersionUID = 1;

  public QueryFailedException(String message) { super(message); }
  public QueryFailedException(Throwable cause) { super(cause); }
  public QueryFailedException(String message, Throwable cause) { super(message, cause); }
}
