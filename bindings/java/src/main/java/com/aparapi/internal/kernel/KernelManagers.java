package com.aparapi.internal.kernel;

import com.aparapi.device.Device;
import java.util.Collections;
import java.util.List;

/** Managers that keep every kernel on the JVM. */
public class KernelManagers {
  public static final KernelManager JTP_ONLY = new KernelManager() {
    @Override
    protected List<Device.TYPE> getPreferredDeviceTypes() {
      return Collections.singletonList(Device.TYPE.JTP);
    }
  };

  public static final KernelManager SEQUENTIAL_ONLY = new KernelManager() {
    @Override
    protected List<Device.TYPE> getPreferredDeviceTypes() {
      return Collections.singletonList(Device.TYPE.SEQ);
    }
  };

  public KernelManagers() {}
}
