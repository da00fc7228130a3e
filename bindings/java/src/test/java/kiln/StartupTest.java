package kiln;

import static kiln.Support.assertContains;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.junit.Assume.assumeTrue;

import com.aparapi.Kernel;
import com.aparapi.internal.run.NativeLibrary;
import java.io.File;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.function.UnaryOperator;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** New JVMs, with system properties and broken surroundings. */
public class StartupTest {
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  public static void main(String[] arguments) {
    DeviceTest.Counter kernel = new DeviceTest.Counter();
    kernel.execute(1).execute(1);
    System.out.println(
        "counted " + kernel.count[0] + " on " + kernel.getTargetDevice().getShortDescription());
  }

  /** The folder is first on the class path. Settings that start with KILN are the environment's. */
  private String outputWith(String... settings) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1", "-cp",
            folder.getRoot() + File.pathSeparator + System.getProperty("java.class.path"));
    for (String setting : settings) {
      if (setting.startsWith("KILN")) {
        builder.environment().put(setting.split("=")[0], setting.split("=")[1]);
      } else {
        builder.command().add(setting);
      }
    }
    builder.command().add(getClass().getName());
    return new String(builder.redirectErrorStream(true).start().getInputStream().readAllBytes(),
        StandardCharsets.UTF_8);
  }

  private void shadow(String resource, UnaryOperator<String> change) throws Exception {
    Path file = folder.getRoot().toPath().resolve(resource.substring(1));
    Files.createDirectories(file.getParent());
    try (InputStream in = Kernel.class.getResourceAsStream(resource)) {
      Files.writeString(file,
          change.apply(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1)),
          StandardCharsets.ISO_8859_1);
    }
  }

  private static void assertOneWarning(String cause, String output) {
    assertContains(cause, output);
    assertEquals(output, 2, output.split("WARNING", -1).length);
    assertContains("counted 2 on Java Thread Pool", output);
  }

  @Test
  public void aLibraryThatDoesNotLoadGivesItsCause() throws Exception {
    assumeTrue(System.getProperty("os.name").equals("Linux"));
    shadow(NativeLibrary.resource(), library -> library.replace("libgcc_s.so.1", "libnone_.so.1"));
    assertOneWarning("libnone_.so.1: cannot open shared object file", outputWith());
    shadow(NativeLibrary.resource(), library -> library.replace("GLIBC_2.", "GLIBC_9."));
    assertOneWarning("version `GLIBC_9.", outputWith("-Dcom.aparapi.executionMode=GPU"));
    assertFalse(outputWith("KILN_STRICT=1").contains("counted"));
    assertFalse(outputWith("-Dcom.aparapi.executionMode=JTP").contains("WARNING"));
  }

  @Test
  public void anUnknownPlatformOrSettingIsNamed() throws Exception {
    assertOneWarning("-vax", outputWith("-Dos.arch=vax"));
    assertOneWarning("KILN_BACKEND", outputWith("KILN_BACKEND=abacus"));
  }

  @Test
  public void theLibraryIsUnpackedElsewhereIfNeedBeAndLeavesNothing() throws Exception {
    File home = folder.newFolder("a home");
    assertContains("counted 2 on Kiln<CPU>",
        outputWith(
            "-Djava.io.tmpdir=" + new File(home, "missing"), "-Duser.home=" + home, "-Xcheck:jni"));
    assertEquals(0, home.list().length);
  }

  @Test
  public void propertiesReportWhatHappens() throws Exception {
    String output = outputWith(Arrays
                                   .stream(new String[] {"enableShowGeneratedOpenCL=true",
                                       "enableExecutionModeReporting=true",
                                       "dumpProfilesOnExit=true", "enableProfilingCSV=true",
                                       "dumpFlags=true", "logLevel=FINE", "executionMode=cpu, JTP"})
                                   .map(property -> "-Dcom.aparapi." + property)
                                   .toArray(String[] ::new));
    for (String part : new String[] {": store %", "execution complete: DeviceTest$Counter",
             "Kiln<CPU>: 2 runs", "R,\"count\",", "com.aparapi.enableVerboseJNI=false",
             "translated kiln.DeviceTest$Counter.run"}) {
      assertContains(part, output);
    }
  }

  @Test
  public void theLibraryLooksForNothingBesideItself() throws Exception {
    assumeTrue(System.getProperty("os.name").equals("Linux"));
    shadow(NativeLibrary.resource(), library -> library);
    Process readelf =
        new ProcessBuilder("readelf", "-d", folder.getRoot() + NativeLibrary.resource()).start();
    String section = new String(readelf.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertContains("NEEDED", section);
    assertFalse(section, section.contains("PATH"));
  }

  @Test
  public void theJarHasOnlyItsOwnPackagesAndRunsOnJava8() throws Exception {
    try (JarFile jar = new JarFile(
             new File(Kernel.class.getProtectionDomain().getCodeSource().getLocation().toURI()))) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (!entry.getName().endsWith(".class")) continue;
        assertTrue(entry.getName(), entry.getName().startsWith("com/aparapi/"));
        assertTrue(entry.getName(), jar.getInputStream(entry).readNBytes(8)[7] <= 52);
      }
    }
  }
}
