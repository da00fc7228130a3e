import com.aparapi.internal.run.NativeLibrary;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * Usage: Pack OUT.jar SYSTEM PROCESSOR NATIVE-FILES FOLDER IN.jar...
 *
 * <p>Joins the jars and the native files. ASM moves to a package of Kiln's, where it cannot clash
 * with a program's own copy. The first jar gives all its files, and the others their classes. The
 * native files are also put under the folder, as resources for Maven's build.
 */
final class Pack {
  private static final Remapper MOVE_ASM = new Remapper() {
    @Override
    public String map(String name) {
      return name.replace("org/objectweb/asm/", "com/aparapi/internal/asm/");
    }
  };

  private Pack() {}

  public static void main(String[] arguments) throws IOException {
    Path jar = Paths.get(arguments[0]);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      for (int position = 5; position < arguments.length; ++position) {
        copy(arguments[position], position == 5, out);
      }
      for (String path : arguments[3].split(File.pathSeparator)) {
        Path file = Paths.get(path);
        String name = NativeLibrary.folder(arguments[1], arguments[2]) + file.getFileName();
        out.putNextEntry(new JarEntry(name));
        Files.copy(file, out);
        Path resource = Paths.get(arguments[4], name);
        Files.createDirectories(resource.getParent());
        Files.copy(file, resource, StandardCopyOption.REPLACE_EXISTING);
      }
    }
  }

  private static void copy(String path, boolean isWhole, JarOutputStream out) throws IOException {
    try (JarFile jar = new JarFile(path)) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        String name = entry.getName();
        boolean isClass = name.endsWith(".class") && !name.endsWith("module-info.class");
        if (!isClass && !isWhole) continue;
        out.putNextEntry(new JarEntry(MOVE_ASM.map(name)));
        if (isClass) {
          ClassWriter writer = new ClassWriter(0);
          new ClassReader(jar.getInputStream(entry)).accept(new ClassRemapper(writer, MOVE_ASM), 0);
          out.write(writer.toByteArray());
        } else {
          jar.getInputStream(entry).transferTo(out);
        }
      }
    }
  }
}
