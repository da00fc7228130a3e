package com.aparapi;

import java.lang.reflect.Field;
import java.util.Locale;
import java.util.logging.ConsoleHandler;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The system properties that start with "com.aparapi.". They are read at first use. */
public class Config {
  private static final String PREFIX = "com.aparapi.";
  // A logger that nothing holds may be collected, with its level and its handlers.
  private static final Logger LOGGER = Logger.getLogger(getLoggerName());

  public static final String executionMode = System.getProperty(PREFIX + "executionMode");
  public static final String logLevel = System.getProperty(getLoggerName());
  public static final boolean enableShowGeneratedOpenCL = flag("enableShowGeneratedOpenCL");
  public static final boolean enableExecutionModeReporting = flag("enableExecutionModeReporting");
  public static final boolean enableProfiling = flag("enableProfiling");
  public static final boolean enableProfilingCSV = flag("enableProfilingCSV");
  public static final boolean dumpProfilesOnExit = flag("dumpProfilesOnExit");
  public static final boolean dumpProfileOnExecution = flag("dumpProfileOnExecution");
  public static final boolean enableVerboseJNI = flag("enableVerboseJNI");
  public static final boolean dumpFlags = flag("dumpFlags");
  /** It changes nothing, since Kiln never uses sun.misc.Unsafe. */
  public static final boolean disableUnsafe = flag("disableUnsafe");

  // Nor do these, which are for Aparapi's own agent and bytecode model.
  public static final boolean useAgent = flag("useAgent");
  public static final boolean verboseComparitor = flag("verboseComparitor");
  public static final boolean enableInstructionDecodeViewer = flag("enableInstructionDecodeViewer");
  public static boolean enableShowFakeLocalVariableTable = flag("enableShowFakeLocalVariableTable");
  public static String instructionListenerClassName =
      System.getProperty(PREFIX + "instructionListenerClass");

  // What Kiln translates. No property changes that.
  public static final boolean enableAtomic32 = true;
  public static final boolean enableAtomic64 = false;
  public static final boolean enableByteWrites = true;
  public static final boolean enableDoubles = true;
  /** Of primitive fields of objects other than the kernel. */
  public static final boolean enablePUTFIELD = true;
  public static final boolean enableARETURN = true;
  public static final boolean enablePUTSTATIC = false;
  public static final boolean enableGETSTATIC = true;
  public static final boolean enableINVOKEINTERFACE = true;
  public static final boolean enableMONITOR = false;
  public static final boolean enableARRAY = true;
  /** Of objects other than arrays and exceptions. */
  public static final boolean enableNEW = false;
  public static final boolean enableATHROW = true;
  public static final boolean enableMETHODARRAYPASSING = true;
  public static final boolean enableARRAYLENGTH = true;
  public static final boolean enableSWITCH = true;

  static {
    setLevel();
    if (dumpFlags) dump();
  }

  public Config() {}

  public static String getLoggerName() { return PREFIX + "logLevel"; }

  private static boolean flag(String name) { return Boolean.getBoolean(PREFIX + name); }

  private static void setLevel() {
    if (LOGGER.getLevel() == null) LOGGER.setLevel(Level.WARNING);
    if (logLevel == null) return;
    try {
      LOGGER.setLevel(Level.parse(logLevel.toUpperCase(Locale.ROOT)));
    } catch (IllegalArgumentException unknown) {
      LOGGER.warning(
          getLoggerName() + " is \"" + logLevel + "\", which is no level of java.util.logging");
    }
    // The usual handler shows nothing finer than INFO.
    Handler details = new ConsoleHandler();
    details.setLevel(Level.ALL);
    details.setFilter(record -> record.getLevel().intValue() < Level.INFO.intValue());
    LOGGER.addHandler(details);
  }

  private static void dump() {
    for (Field field : Config.class.getFields()) {
      try {
        System.out.println(PREFIX + field.getName() + "=" + field.get(null));
      } catch (IllegalAccessException impossible) {
        throw new AssertionError(impossible);
      }
    }
  }
}
