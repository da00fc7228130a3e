package com.aparapi;

import com.aparapi.device.Device;
import java.lang.ref.WeakReference;

/** Gets a report after each execution of a kernel class, on the thread that called it. */
public interface IProfileReportObserver {
  void receiveReport(
      Class<? extends Kernel> kernelClass, Device device, WeakReference<ProfileReport> report);
}
