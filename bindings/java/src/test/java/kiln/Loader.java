package kiln;

import com.aparapi.Kernel;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.function.Supplier;

/** Defines one class of kernel from some bytes, and offers any others as its file. */
final class Loader extends ClassLoader implements Supplier<Kernel> {
  private final Class<?> type;
  private final Supplier<InputStream> file;

  Loader(byte[] loaded, Supplier<InputStream> file) {
    super(Loader.class.getClassLoader());
    this.type = defineClass(null, loaded, 0, loaded.length);
    this.file = file;
  }

  Loader(byte[] loaded, byte[] offered) { this(loaded, () -> new ByteArrayInputStream(offered)); }

  Loader(byte[] loaded) { this(loaded, loaded); }

  @Override
  public InputStream getResourceAsStream(String name) {
    return file.get();
  }

  @Override
  public Kernel get() {
    return Support.create(type);
  }
}
