package kiln;

import java.util.Arrays;
import org.junit.runner.JUnitCore;

/**
 * Runs the named tests on the devices of KILN_BACKEND. It exits with 77 if the program that the
 * property kiln.starts names does, which means that the machine lacks that back end.
 */
public final class Suite {
  private static final int SKIPPED = 77;

  private Suite() {}

  public static void main(String[] names) throws Exception {
    String starts = System.getProperty("kiln.starts");
    if (starts != null && new ProcessBuilder(starts).inheritIO().start().waitFor() == SKIPPED)
      System.exit(SKIPPED);
    JUnitCore.main(
        Arrays.stream(names).map(name -> "kiln." + name + "Test").toArray(String[] ::new));
  }
}
