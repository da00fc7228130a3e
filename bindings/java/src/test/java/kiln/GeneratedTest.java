package kiln;

import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import com.aparapi.Range;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import javax.tools.ToolProvider;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/**
 * Random kernels must give the JVM's own bits and exceptions. KILN_TEST_PROGRAMS says how many, and
 * KILN_TEST_SEED which is first. With a folder as its argument, `main` only compiles them into it;
 * they are taken from the class path if they are there, so a machine needs no compiler.
 */
public class GeneratedTest {
  static final int FIRST = setting("KILN_TEST_SEED", 0);
  static final int COUNT = setting("KILN_TEST_PROGRAMS", 100);

  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  private static int setting(String name, int usual) {
    return System.getenv(name) == null ? usual : Integer.parseInt(System.getenv(name));
  }

  public static void main(String[] arguments) throws IOException {
    compile(Paths.get(arguments[0]), COUNT);
  }

  private static void compile(Path into, int count) throws IOException {
    String[][] styles = {{"--release", "8", "-g"}, {"-g:none"}, {}};
    for (int style = 0; style < styles.length; ++style) {
      List<String> arguments = new ArrayList<>(Arrays.asList(styles[style]));
      arguments.addAll(
          Arrays.asList("-Xlint:none", "-nowarn", "-cp", System.getProperty("java.class.path")));
      for (int seed = FIRST; seed < FIRST + count; ++seed) {
        if (seed % styles.length != style) continue;
        Path file = into.resolve(Generator.nameOf(seed) + ".java");
        arguments.add(
            Files.write(file, Generator.source(seed).getBytes(StandardCharsets.UTF_8)).toString());
      }
      if (!arguments.get(arguments.size() - 1).endsWith(".java")) continue;
      assertEquals(0,
          ToolProvider.getSystemJavaCompiler().run(
              null, null, null, arguments.toArray(new String[0])));
    }
  }

  /** A loader of the first so many. */
  static URLClassLoader load(File folder, int count) throws IOException {
    if (Generator.class.getResource("/" + Generator.nameOf(FIRST) + ".class") == null)
      compile(folder.toPath(), count);
    return new URLClassLoader(new URL[] {folder.toURI().toURL()});
  }

  @Test
  public void kernelsGiveTheJvmsResults() throws Exception {
    try (URLClassLoader loader = load(folder.getRoot(), COUNT)) {
      for (int seed = FIRST; seed < FIRST + COUNT; ++seed) {
        try {
          compare(loader.loadClass(Generator.nameOf(seed)));
        } catch (AssertionError | RuntimeException failure) {
          throw new AssertionError(
              "seed " + seed + ": " + failure + "\n" + Generator.source(seed), failure);
        }
      }
    }
  }

  private static void compare(Class<?> type) {
    Supplier<Kernel> maker = () -> Support.create(type);
    Range range = Range.create(Generated.ITEMS);
    if (throwsIn(maker.get(), range, 1)) {
      Support.assertThrowsAsJvm(maker, Generated.ITEMS);
    } else {
      Support.assertSameAsJvm(maker, range, throwsIn(maker.get(), range, 2) ? 1 : 2);
    }
  }

  private static boolean throwsIn(Kernel kernel, Range range, int passes) {
    try {
      Support.byHand(kernel, range, passes);
      return false;
    } catch (RuntimeException expected) {
      return true;
    }
  }
}
