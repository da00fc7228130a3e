package kiln;

import static kiln.Support.assertSameAsJvm;
import static kiln.Support.counting;
import static kiln.Support.onDevice;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import com.aparapi.Range;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.Test;

/** Control flow and calls that the generator does not write. */
public class LanguageTest {
  enum Rule { ADD, NEGATE, KEEP }

  interface Shape {
    default int twice(int x) { return 2 * size(x); }
    int size(int x);
  }

  static class Square implements Shape {
    @Override
    public int size(int x) {
      return x * x;
    }
  }

  static class Cube extends Square {
    @Override
    public int size(int x) {
      return x * super.size(x);
    }
  }

  private static int offset = 3;
  private static final int[] TABLE = {2, 3, 5, 7};
  private static final boolean IS_TRACING = Boolean.getBoolean("kiln.no.such.property");

  static class Output extends Kernel {
    final int[] out = new int[50];

    int value(int id) { return id; }

    @Override
    public void run() {
      out[getGlobalId()] = value(getGlobalId());
    }
  }

  @Test
  public void variablesThatSwapChangeTogether() {
    assertSameAsJvm(() -> new Output() {
      @Override
      int value(int id) {
        int a = 1;
        int b = id;
        int c = 5;
        for (int turn = 0; turn < id; ++turn) {
          int held = a;
          a = b;
          b = c;
          c = held;
        }
        return 10000 * a + 100 * b + c;
      }
    }, 50);
  }

  @Test
  public void switchesTakeEnumsAndManyCases() {
    for (Rule rule : Rule.values()) {
      assertSameAsJvm(() -> new Output() {
        @Override
        int value(int id) {
          switch (rule) {
            case ADD: id += 40; // fall through
            case NEGATE: return -id;
            default: return rule == Rule.KEEP ? id : 0;
          }
        }
      }, 50);
    }
  }

  @Test
  public void callsGoToTheReceiversOwnMethod() {
    for (Shape first : new Shape[] {new Square(), new Cube()}) {
      Shape second = new Cube();
      assertSameAsJvm(() -> new Output() {
        @Override
        int value(int id) {
          return (id % 2 == 0 ? first : second).twice(super.value(id))
              + (first instanceof Cube ? 1 : 0);
        }
      }, 50);
    }
  }

  @Test
  public void staticsAreReadAtEachExecution() {
    Output kernel = new Output() {
      @Override
      int value(int id) {
        if (IS_TRACING) System.out.println(id);
        assert id >= 0;
        return TABLE[id & 3] + offset;
      }
    };
    assertEquals(10, onDevice(kernel, 4).out[3]);
    offset = 100;
    assertEquals(107, onDevice(kernel, 4).out[3]);
  }

  static int sum(int... terms) {
    int sum = 0;
    for (int term : terms) sum += term;
    return sum;
  }

  @Test
  public void newArraysTakeTheirSizesFromFields() {
    for (int size : new int[] {0, 3, 6}) {
      assertSameAsJvm(() -> new Output() {
        @Override
        int value(int id) {
          int[] now = new int[2 * size];
          int[] next = new int[2 * size];
          int[][] square = new int[2][3];
          Arrays.fill(now, id);
          for (int turn = 0; turn < id % 4; ++turn) {
            for (int i = 1; i < now.length; ++i) next[i] = now[i - 1] + i;
            int[] held = now;
            now = next;
            next = held;
            square[turn & 1][turn] = sum(now);
          }
          return sum(sum(square[0]), 2 * sum(square[1]), id);
        }
      }, 50);
    }
  }

  @Test
  public void anArrayMadeInALoopIsNewEachTurn() {
    assertSameAsJvm(() -> new Output() {
      @Override
      int value(int id) {
        for (int turn = 0;; ++turn) {
          int[] fresh = new int[3];
          fresh[turn % 3] += turn + 1;
          if (turn == id % 5) return sum(fresh);
        }
      }
    }, 50);
  }

  @Test
  public void idsFollowTheRangeAlongAnyDim() {
    for (Range range : new Range[] {
             Range.create(30, 5), Range.create2D(6, 10, 3, 2), Range.create3D(4, 6, 2, 2, 3, 1)}) {
      assertSameAsJvm(() -> new Kernel() {
        final int[][][][] ids = new int[2][10][30][3];

        @Override
        public void run() {
          int[] own = ids[getGlobalId(2)][getGlobalId(1)][getGlobalId()];
          for (int dim = 0; dim < 3; ++dim) {
            own[dim] += getLocalId(dim) + 7 * getGroupId(dim) + 100 * getLocalSize(dim)
                + 1000 * getNumGroups(dim) + 10000 * getGlobalSize(dim) + getPassId();
          }
        }
      }, range, 3);
    }
  }

  @Test
  public void annotationsLeaveOutAndRenameMethods() {
    Output kernel = new Output() {
      @NoCL final StringBuilder log = new StringBuilder();

      @NoCL
      void trace(int id) {
        log.append(id);
      }

      @OpenCLMapping(mapTo = "native_sqrt")
      float root(float x) {
        return 0;
      }

      @Override
      int value(int id) {
        trace(id);
        return Math.round(root(id * id));
      }
    };
    assertArrayEquals(counting(50), onDevice(kernel, 50).out);
  }

  @Test
  public void anotherMethodCanBeTheEntry() {
    Output kernel = new Output() {
      void other() { out[getGlobalId()] = -1; }
    };
    kernel.execute("other", Range.create(50));
    assertEquals(Support.device(), kernel.getTargetDevice());
    assertEquals(-50, Arrays.stream(kernel.out).sum());
  }

  @Test
  public void theOpsAreThoseOfTheHeader() throws Exception {
    String header = new String(Files.readAllBytes(Paths.get(System.getProperty("kiln.source"),
                                   "include/kiln/instructions.h")),
        "UTF-8");
    Map<String, Integer> codes = new HashMap<>();
    int code = -1;
    for (Matcher op = Pattern.compile("KILN_OP_(\\w+)(?: = (\\d+))?").matcher(header); op.find();) {
      codes.put(op.group(1), code = op.group(2) != null ? Integer.parseInt(op.group(2)) : code + 1);
    }
    Class<?> ops = Class.forName("com.aparapi.internal.translate.Op");
    Field field = ops.getDeclaredField("code");
    field.setAccessible(true);
    for (Object op : ops.getEnumConstants())
      assertEquals(op.toString(), codes.getOrDefault(op.toString(), -1), field.get(op));
  }
}
