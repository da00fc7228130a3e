package kiln;

import static kiln.Support.assertContains;
import static org.junit.Assert.assertEquals;
import static org.junit.Assume.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** Runs the blocks of docs/guides/java.md. */
public class ManualTest {
  private static final Path SOURCE = Paths.get(System.getProperty("kiln.source"));
  private static List<String> blocks;

  @Rule public final TemporaryFolder home = new TemporaryFolder();

  @BeforeClass
  public static void read() throws Exception {
    blocks = Pattern.compile("```\\w*\n(.*?)```", Pattern.DOTALL)
                 .matcher(Files.readString(SOURCE.resolve("docs/guides/java.md")))
                 .results()
                 .map(block -> block.group(1))
                 .collect(Collectors.toList());
    assertEquals("each block needs a test here", 6, blocks.size());
  }

  private String outputOf(String commands, File directory) throws Exception {
    ProcessBuilder shell = new ProcessBuilder("sh", "-ec", commands).directory(directory);
    shell.environment().put("HOME", home.getRoot().getPath());
    shell.environment().merge("PATH", System.getProperty("java.home") + "/bin",
        (usual, own) -> own + File.pathSeparator + usual);
    return Support.outputOf(shell);
  }

  /** By the page's own commands. */
  private String outputOfProgram(String name, String source) throws Exception {
    Files.createSymbolicLink(home.newFolder("kiln", "share", "java").toPath().resolve("kiln.jar"),
        Support.jar().toPath());
    Files.writeString(home.getRoot().toPath().resolve(name + ".java"), source);
    return outputOf(blocks.get(1).replace("Squares", name), home.getRoot());
  }

  @Test
  public void squares() throws Exception {
    assertContains("998001 on Kiln<CPU>", outputOfProgram("Squares", blocks.get(0)));
  }

  @Test
  public void explicitTransfers() throws Exception {
    assertContains("3000 true",
        outputOfProgram("Sums",
            "import com.aparapi.*; class Sums { public static void main(String[] arguments) {"
                + "int[] input = {3}, output = {0}; Range range = Range.create(1);"
                + "Kernel kernel = new Kernel() { public void run() { output[0] += input[0]; } };"
                + blocks.get(2)
                + "System.out.println(output[0] + \" \" + kernel.isRunningCL()); } }"));
  }

  @Test
  public void theWarningOfAFallback() throws Exception {
    assertContains(blocks.get(4).trim().replace('\n', ' '), outputOfProgram("Tree", blocks.get(3)));
  }

  @Test
  public void speed() throws Exception {
    assumeTrue(System.getenv("KILN_TEST_BENCH") != null);
    assertContains("black_scholes    Kiln<CPU>", outputOf(blocks.get(5), SOURCE.toFile()));
  }
}
