package com.aparapi.internal.run;

import com.aparapi.Config;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Warnings, each of which is given once. */
public final class Log {
  /** Whether falling back is an error. */
  public static final boolean IS_STRICT = "1".equals(System.getenv("KILN_STRICT"));

  private static final Logger LOGGER = Logger.getLogger(Config.getLoggerName());
  private static final Set<Object> GIVEN = ConcurrentHashMap.newKeySet();

  private Log() {}

  public static void warnOnce(String message) { warnOnce(Log.class, message, message); }

  /** Causes that differ only in their sizes count as one. */
  public static void warnOnce(Class<?> subject, String cause, String message) {
    if (GIVEN.add(Arrays.asList(subject.getName(), cause.replaceAll("(?<![:\\w$])\\d+", "")))) {
      LOGGER.logp(Level.WARNING, "com.aparapi.Kernel", "execute", message);
    }
  }

  static void detail(String message) { LOGGER.fine(message); }
}
