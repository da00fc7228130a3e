package com.aparapi.internal.kernel;

/** The stages of an execution, in order. */
public enum ProfilingEvent {
  START,
  CLASS_MODEL_BUILT,
  INIT_JNI,
  OPENCL_GENERATED,
  OPENCL_COMPILED,
  PREPARE_EXECUTE,
  EXECUTED
}
