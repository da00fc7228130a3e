package com.aparapi.internal.run;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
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

  /** Where the jar has a platform's files. The build asks too, with CMake's names for it. */
  public static String folder(String system, String processor) {
    String platform = (system.split(" ")[0] + "-" + processor).toLowerCase(Locale.ROOT);
    return "com/aparapi/native/" + platform.replace("amd64", "x86_64").replace("arm64", "aarch64")
        + "/";
  }

  private static String folder() {
    return folder(System.getProperty("os.name"), System.getProperty("os.arch"));
  }

  /** Where it has the library for this one. */
  public static String resource() { return folder() + System.mapLibraryName("kiln_java"); }

  /**
   * Null unless it is in the same jar as this class. A search of the class path could end in the
   * working directory.
   */
  private static InputStream open(String resource) throws IOException {
    String own = NativeLibrary.class.getName().replace('.', '/') + ".class";
    String root = own.replaceAll("[^/]+/", "../").replaceFirst("[^/]+$", "");
    try {
      return new URL(NativeLibrary.class.getResource("/" + own), root + resource).openStream();
    } catch (FileNotFoundException missing) {
      return null;
    }
  }

  /** Null if it loads, or else the cause. */
  static String load() {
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
    try (InputStream content = open(resource())) {
      if (content == null) return "the jar has no " + resource();
      file = PrivateFolder.createIn(parent).resolve(name);
      Files.copy(content, file);
      try (InputStream trial = open(folder() + TRIAL)) {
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
      return "it cannot be unpacked into \"" + parent + "\": " + failure;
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
