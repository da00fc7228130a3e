package com.aparapi.device;

/** Adjusts each device as it is listed. */
public interface IOpenCLDeviceConfigurator {
  void configure(OpenCLDevice device);
}
