package com.aparapi.internal.run;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Loads the engine from the jar. */
public final class NativeLibrary {
  /** On Windows, the engine tries drivers in this program, which must lie beside it. */
  private static final String TRIAL = "kiln-trial.exe";
  private static final long MILLISECONDS_TO_LOAD = 60_000;

  private NativeLibrary() {}

  /** Such as linux-x86_64. */
  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  /** Where the jar has the files for a platform. The build asks, too. */
  public static String folder(String platform) { return "/com/aparapi/native/" + platform + "/"; }

  /** Where it has the library for this one. */
  public static String resource() {
    return folder(platform()) + System.mapLibraryName("kiln_java");
  }

  /** Null if it loads, or else the cause. */
  static String load() {
    if (NativeLibrary.class.getResource(resource()) == null) {
      return "the jar has no native library for " + platform() + " (" + resource() + ")";
    }
    // The temporary folder may be full, or mounted so that nothing in it can run.
    Set<String> causes = new LinkedHashSet<>();
    for (String property : new String[] {"java.io.tmpdir", "user.home"}) {
      String cause = loadFrom(System.getProperty(property));
      if (cause == null) return null;
      causes.add(cause);
    }
    return String.join("; ", causes);
  }

  private static String loadFrom(String parent) {
    String name = System.mapLibraryName("kiln_java");
    Path file = null;
    try (InputStream content = NativeLibrary.class.getResourceAsStream(resource())) {
      // A folder of its own keeps other users from swapping the file.
      file = Files.createTempDirectory(Paths.get(parent).toRealPath(), "kiln").resolve(name);
      Files.copy(content, file);
      try (
          InputStream trial = NativeLibrary.class.getResourceAsStream(folder(platform()) + TRIAL)) {
        if (trial != null) {
          Files.copy(trial, file.resolveSibling(TRIAL));
          deleteLeftovers(new File(parent), name);
        }
      }
      System.load(file.toString());
      return null;
    } catch (UnsatisfiedLinkError error) {
      return error.getMessage()
          .replaceFirst("^" + Pattern.quote(file + ": "), "")
          .replace(file.toString(), name);
    } catch (IOException | RuntimeException failure) {
      return "it cannot be unpacked into " + parent + ": " + failure;
    } finally {
      if (file != null) delete(file);
    }
  }

  /** Windows keeps a file that is loaded, so each process clears up after those that have ended. */
  private static void deleteLeftovers(File parent, String name) {
    File[] folders = parent.listFiles((unused, folder) -> folder.matches("kiln\\d+"));
    for (File folder : folders != null ? folders : new File[0]) {
      File library = new File(folder, name);
      boolean isOld = library.lastModified() < System.currentTimeMillis() - MILLISECONDS_TO_LOAD;
      if (library.exists() && isOld) delete(library.toPath());
    }
  }

  private static void delete(Path file) {
    if (file.toFile().delete()) file.resolveSibling(TRIAL).toFile().delete();
    file.getParent().toFile().delete();
  }
}
