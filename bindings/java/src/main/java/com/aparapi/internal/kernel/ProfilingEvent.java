package com.aparapi.internal.kernel;

import java.util.Arrays;

/** The stages of an execution, in order. */
public enum ProfilingEvent {
  START,
  CLASS_MODEL_BUILT,
  INIT_JNI,
  OPENCL_GENERATED,
  OPENCL_COMPILED,
  PREPARE_EXECUTE,
  EXECUTED;

  public static String[] getStagesNames() {
    return Arrays.stream(values()).map(Enum::name).toArray(String[] ::new);
  }
}
