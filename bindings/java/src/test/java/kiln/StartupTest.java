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

  /** A locale could change how its number and its function are spelt. */
  static final class Counter extends Kernel {
    final int[] count = {0};

    @Override
    public void run() {
      count[0] += (int) (sin(count[0] * 0.125f) + 1.5f);
    }
  }

  public static void main(String[] arguments) {
    Counter kernel = new Counter();
    kernel.execute(1).execute(1);
    System.out.println(
        "counted " + kernel.count[0] + " on " + kernel.getTargetDevice().getShortDescription());
  }

  /**
   * The folder is the working directory, and first on the class path. Settings that start with KILN
   * are the environment's.
   */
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
    return Support.outputOf(builder.directory(folder.getRoot()));
  }

  private void shadow(String resource, UnaryOperator<String> change) throws Exception {
    Path file = folder.getRoot().toPath().resolve(resource);
    Files.createDirectories(file.getParent());
    try (InputStream in = Kernel.class.getResourceAsStream("/" + resource)) {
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
    shadow("com/aparapi/internal/run/NativeLibrary.class", same -> same);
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
  public void theLibraryComesFromTheJarAlone() throws Exception {
    shadow(NativeLibrary.resource(), library -> "not a library");
    assertContains("counted 2 on Kiln<CPU>", outputWith());
  }

  private String outputUnpackingInto(Object temporary) throws Exception {
    return outputWith("-Djava.io.tmpdir=" + temporary, "-Duser.home=?");
  }

  @Test
  public void theLibraryIsNotUnpackedIntoTheWorkingDirectory() throws Exception {
    for (String path : new String[] {"", "."})
      assertOneWarning("depends on the working directory", outputUnpackingInto(path));
  }

  @Test
  public void norWhereAnotherUserCouldSwapIt() throws Exception {
    assumeTrue(System.getProperty("os.name").equals("Linux"));
    Path inner = folder.newFolder("outer", "inner").toPath().toRealPath();
    Path link = Files.createSymbolicLink(folder.getRoot().toPath().resolve("link"), inner);
    Files.setAttribute(inner, "unix:mode", 0700);
    for (int mode : new int[] {0707, 0770}) {
      Files.setAttribute(inner.getParent(), "unix:mode", mode);
      assertOneWarning("other users can write " + inner.getParent(), outputUnpackingInto(link));
    }
    assertEquals(0, inner.toFile().list().length);
    Files.setAttribute(inner.getParent(), "unix:mode", 01777);
    assertContains("counted 2 on Kiln<CPU>", outputUnpackingInto(link));
    // Only root can give a folder away.
    if (!Files.getAttribute(inner, "unix:uid").equals(0)) return;
    Files.setAttribute(inner, "unix:uid", 12345);
    assertOneWarning(inner + " belongs to another user", outputUnpackingInto(inner));
  }

  /** The JVM's names come first, and CMake's second. */
  @Test
  public void theJarLooksWhereTheBuildPacks() throws Exception {
    assertEquals(NativeLibrary.folder("Linux", "amd64"), NativeLibrary.folder("Linux", "x86_64"));
    assertEquals(
        NativeLibrary.folder("Windows 11", "amd64"), NativeLibrary.folder("Windows", "AMD64"));
    assertEquals(
        NativeLibrary.folder("Windows 11", "aarch64"), NativeLibrary.folder("Windows", "ARM64"));
    assertEquals("com/aparapi/native/linux-aarch64/", NativeLibrary.folder("Linux", "aarch64"));
  }

  @Test
  public void theLocaleChangesNoCode() throws Exception {
    String show = "-Dcom.aparapi.enableShowGeneratedOpenCL=true";
    String usual = outputWith(show, "-Duser.language=en");
    assertContains("constant f32 1.5", usual);
    for (String language : new String[] {"tr", "ar", "de"})
      assertEquals(usual, outputWith(show, "-Duser.language=" + language, "-Duser.country=EG"));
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
    for (String part : new String[] {": store %", "execution complete: StartupTest$Counter",
             "Kiln<CPU>: 2 runs", "R,\"count\",", "com.aparapi.enableVerboseJNI=false",
             "translated kiln.StartupTest$Counter.run"}) {
      assertContains(part, output);
    }
  }

  @Test
  public void theLibraryLooksForNothingBesideItself() throws Exception {
    assumeTrue(System.getProperty("os.name").equals("Linux"));
    shadow(NativeLibrary.resource(), library -> library);
    String section = Support.outputOf(
        new ProcessBuilder("readelf", "-d", NativeLibrary.resource()).directory(folder.getRoot()));
    assertContains("NEEDED", section);
    assertFalse(section, section.contains("PATH"));
  }

  @Test
  public void theJarHasOnlyItsOwnPackagesAndRunsOnJava8() throws Exception {
    try (JarFile jar = new JarFile(Support.jar())) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (!entry.getName().endsWith(".class")) continue;
        assertTrue(entry.getName(), entry.getName().startsWith("com/aparapi/"));
        assertTrue(entry.getName(), jar.getInputStream(entry).readNBytes(8)[7] <= 52);
      }
    }
  }
}
