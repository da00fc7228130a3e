package kiln;

import com.aparapi.device.OpenCLDevice;
import java.util.Arrays;
import org.junit.runner.JUnitCore;

/** Runs the named tests on the devices of KILN_BACKEND, or exits with 77 if it has none. */
public final class Suite {
  private Suite() {}

  public static void main(String[] names) {
    boolean isOptional = !"cpu".equals(System.getenv("KILN_BACKEND"));
    if (isOptional && OpenCLDevice.listDevices(null).isEmpty()) System.exit(77);
    JUnitCore.main(
        Arrays.stream(names).map(name -> "kiln." + name + "Test").toArray(String[] ::new));
  }
}
