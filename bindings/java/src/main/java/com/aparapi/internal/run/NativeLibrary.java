package com.aparapi.internal.run;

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
  private NativeLibrary() {}

  /** Such as linux-x86_64. */
  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  /** Where the jar has the library for this platform. The build asks, too. */
  public static String resource() {
    return "/com/aparapi/native/" + platform() + "/" + System.mapLibraryName("kiln_java");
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

  /** Windows keeps a file that is loaded. */
  private static void delete(Path file) {
    file.toFile().delete();
    file.getParent().toFile().delete();
  }
}
