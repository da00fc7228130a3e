package kiln;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.Device;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.exception.AparapiKernelFailedException;
import com.aparapi.internal.kernel.KernelManager;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.IntStream;

/** What the tests share. */
final class Support {
  private Support() {}

  static OpenCLDevice device() { return OpenCLDevice.listDevices(null).get(0); }

  static Kernel create(Class<?> type) {
    try {
      return (Kernel) type.getConstructor().newInstance();
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }

  static void prefer(Kernel kernel, Device... devices) {
    KernelManager.instance().setPreferredDevices(
        kernel, new LinkedHashSet<>(Arrays.asList(devices)));
  }

  /** Fails if the kernel falls back. */
  static <T extends Kernel> T onDevice(T kernel, Range range, int passes) {
    assertEquals(Arrays.asList(), warningsOf(() -> kernel.execute(range, passes)));
    assertEquals(device(), kernel.getTargetDevice());
    return kernel;
  }

  static <T extends Kernel> T onDevice(T kernel, int items) {
    return onDevice(kernel, Range.create(items), 1);
  }

  /** Calls `run` for each item in turn, with no help from Kiln's runners. */
  static <T extends Kernel> T byHand(T kernel, Range range, int passes) {
    Kernel.KernelState state = kernel.getKernelState();
    state.setRange(range);
    int width = range.getGlobalSize(0);
    int height = range.getGlobalSize(1);
    for (int pass = 0; pass < passes; ++pass) {
      state.setPassId(pass);
      for (int item = 0; item < width * height * range.getGlobalSize(2); ++item) {
        state.setGlobalId(0, item % width);
        state.setGlobalId(1, item / width % height);
        state.setGlobalId(2, item / width / height);
        kernel.run();
      }
    }
    return kernel;
  }

  static void assertSameAsJvm(Supplier<? extends Kernel> maker, Range range, int passes) {
    assertSameData("", byHand(maker.get(), range, passes), onDevice(maker.get(), range, passes));
  }

  static void assertSameAsJvm(Supplier<? extends Kernel> maker, int items) {
    assertSameAsJvm(maker, Range.create(items), 1);
  }

  /** Gives the warning, which must name a cause, if it leaves the device; or else nothing. */
  static String assertSameAsJvmAnywhere(Supplier<? extends Kernel> maker, Range range, int passes) {
    Kernel reference = maker.get();
    Kernel kernel = maker.get();
    Throwable expected = thrownBy(() -> byHand(reference, range, passes));
    List<String> warnings = warningsOf(() -> {
      Throwable failure = thrownBy(() -> kernel.execute(range, passes));
      if (expected == null) {
        if (failure != null) throw new AssertionError(failure);
        assertSameData("", reference, kernel);
      } else {
        assertContains("in pass " + reference.getKernelState().getPassId() + ",", "" + failure);
        assertEquals(expected.getClass(), failure.getCause().getClass());
      }
    });
    assertEquals(warnings.toString(), kernel.isRunningCL() ? 0 : 1, warnings.size());
    for (String warning : warnings) {
      assertContains("cannot translate", warning);
      assertFalse(warning, warning.matches("(?s).*(bug in Kiln|thread's stack|the bytecode).*"));
    }
    return String.join("", warnings);
  }

  private static Throwable thrownBy(Runnable work) {
    try {
      work.run();
      return null;
    } catch (RuntimeException | LinkageError thrown) {
      return thrown;
    }
  }

  /** Compares bits, except that all NaNs are equal. */
  static void assertSameData(String path, Object expected, Object actual) {
    if (expected == actual) return;
    if (expected instanceof Object[]) {
      Object[] parts = (Object[]) expected;
      for (int i = 0; i < parts.length; ++i)
        assertSameData(path + "[" + i + "]", parts[i], ((Object[]) actual)[i]);
    } else if (expected.getClass().isArray()) {
      assertArrayEquals(path, new Object[] {expected}, new Object[] {actual});
    } else if (expected.getClass().getName().startsWith("java.")) {
      assertEquals(path, expected.toString(), actual.toString());
    } else {
      for (Class<?> type = expected.getClass(); type != Kernel.class && type != Object.class;
           type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (Modifier.isStatic(field.getModifiers())) continue;
          field.setAccessible(true);
          try {
            assertSameData(path + "." + field.getName(), field.get(expected), field.get(actual));
          } catch (IllegalAccessException failure) {
            throw new AssertionError(failure);
          }
        }
      }
    }
  }

  /** Both throw the same class of exception from the same line, for the same item. */
  static Throwable assertThrowsAsJvm(Supplier<? extends Kernel> maker, int items) {
    Kernel reference = maker.get();
    Throwable expected =
        assertThrows(Throwable.class, () -> byHand(reference, Range.create(items), 1));
    Kernel kernel = maker.get();
    Throwable failure =
        assertThrows(AparapiKernelFailedException.class, () -> kernel.execute(items));
    assertEquals(device(), kernel.getTargetDevice());
    assertEquals(expected.getClass(), failure.getCause().getClass());
    assertEquals(lineOf(expected), lineOf(failure.getCause()));
    assertContains(
        "global id [" + reference.getKernelState().getGlobalIds()[0] + "]", failure.getMessage());
    return failure.getCause();
  }

  private static String lineOf(Throwable thrown) {
    StackTraceElement top = thrown.getStackTrace()[0];
    return top.getClassName() + "." + top.getMethodName() + ":" + top.getLineNumber();
  }

  static void assertContains(String part, String whole) {
    assertTrue("\"" + part + "\" is not in: " + whole, whole.contains(part));
  }

  static List<String> warningsOf(Runnable work) {
    List<String> warnings = new ArrayList<>();
    Handler handler = new Handler() {
      @Override
      public void publish(LogRecord record) {
        warnings.add(record.getMessage());
      }
      @Override
      public void flush() {}
      @Override
      public void close() {}
    };
    Logger logger = Logger.getLogger(Config.getLoggerName());
    logger.setUseParentHandlers(false);
    logger.addHandler(handler);
    try {
      work.run();
      return warnings;
    } finally {
      logger.removeHandler(handler);
      logger.setUseParentHandlers(true);
    }
  }

  /** With its errors. */
  static String outputOf(ProcessBuilder builder) throws IOException {
    return new String(builder.redirectErrorStream(true).start().getInputStream().readAllBytes(),
        StandardCharsets.UTF_8);
  }

  static File jar() throws URISyntaxException {
    return new File(Kernel.class.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  static int[] counting(int count) { return IntStream.range(0, count).toArray(); }

  static int[] randomInts(int count, int bound) {
    return new Random(count).ints(count, 0, bound).toArray();
  }
}
