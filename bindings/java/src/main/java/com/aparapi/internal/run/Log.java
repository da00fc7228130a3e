package com.aparapi.internal.run;

import com.aparapi.Config;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Warnings, and which have been given. */
public final class Log {
  /** Whether falling back is an error. */
  public static final boolean IS_STRICT = "1".equals(System.getenv("KILN_STRICT"));

  private static final Logger LOGGER = Logger.getLogger(Config.getLoggerName());
  private static final Set<Object> GIVEN = ConcurrentHashMap.newKeySet();

  private Log() {}

  public static void warn(String message) {
    LOGGER.logp(Level.WARNING, "com.aparapi.Kernel", "execute", message);
  }

  public static void warnOnce(String message) {
    if (isFirst(Log.class, message)) warn(message);
  }

  /** Causes that differ only in their sizes count as one. */
  public static boolean isFirst(Class<?> subject, String cause) {
    return GIVEN.add(Arrays.asList(subject.getName(), cause.replaceAll("(?<![:\\w$])\\d+", "")));
  }

  static void detail(String message) { LOGGER.fine(message); }
}
