package com.aparapi.internal.opencl;

import com.aparapi.ProfileInfo;
import com.aparapi.Range;
import com.aparapi.internal.opencl.OpenCLArgDescriptor.Role;
import com.aparapi.internal.run.Engine;
import com.aparapi.internal.run.Hardware;
import com.aparapi.internal.run.Run;
import com.aparapi.internal.translate.DType;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One kernel of a program in OpenCL C. */
public final class OpenCLKernel {
  private final OpenCLProgram program;
  private final String name;
  private final List<OpenCLArgDescriptor> arguments;

  OpenCLKernel(OpenCLProgram program, String name, List<OpenCLArgDescriptor> arguments) {
    this.program = program;
    this.name = name;
    this.arguments = new ArrayList<>(arguments);
  }

  public String getName() { return name; }

  /** Takes a Range, and then the kernel's arguments. */
  public void invoke(Object[] values) {
    if (values.length != 1 + arguments.size()) {
      throw new IllegalArgumentException(name + " takes a Range and " + arguments.size()
          + " arguments, but got " + values.length + " values");
    }
    synchronized (program) { program.events = run(program.hardware, program.handle(), values); }
  }

  private static long bitsOf(Object number) {
    if (number instanceof Float) return Float.floatToRawIntBits((Float) number);
    if (number instanceof Double) return Double.doubleToRawLongBits((Double) number);
    if (number instanceof Boolean) return (Boolean) number ? 1 : 0;
    return number instanceof Character ? (Character) number : ((Number) number).longValue();
  }

  private List<ProfileInfo> run(Hardware hardware, long program, Object[] values) {
    List<ProfileInfo> events = new ArrayList<>();
    Map<Object, Long> buffers = new IdentityHashMap<>();
    try {
      long[] words = new long[3 * arguments.size()];
      for (int position = 0; position < arguments.size(); ++position) {
        OpenCLArgDescriptor argument = arguments.get(position);
        Object value = Objects.requireNonNull(values[position + 1], argument.name + " is null");
        argument.check(value);
        DType type = DType.of(argument.element);
        if (argument.role == Role.NUMBER) {
          words[3 * position + 1] = type.bytes;
          words[3 * position + 2] = bitsOf(value);
        } else if (argument.role == Role.LOCAL) {
          words[3 * position + 1] = -(long) type.bytes * Math.max(Array.getLength(value), 1);
        } else {
          long start = System.nanoTime();
          if (!buffers.containsKey(value)) {
            buffers.put(
                value, Engine.allocate(hardware.pointer, type.code, Array.getLength(value)));
            Engine.upload(buffers.get(value), 0, value);
            events.add(new ProfileInfo(argument.name, ProfileInfo.TYPE.W, start));
          }
          words[3 * position] = buffers.get(value);
        }
      }
      long start = System.nanoTime();
      launch(program, (Range) Objects.requireNonNull(values[0], "the range is null"), words);
      events.add(new ProfileInfo(name, ProfileInfo.TYPE.X, start));
      for (int position = 0; position < arguments.size(); ++position) {
        OpenCLArgDescriptor argument = arguments.get(position);
        if (!argument.comesBack) continue;
        start = System.nanoTime();
        Engine.download(words[3 * position], 0, values[position + 1]);
        events.add(new ProfileInfo(argument.name, ProfileInfo.TYPE.R, start));
      }
      return events;
    } finally {
      buffers.values().forEach(Engine::release);
    }
  }

  private void launch(long program, Range range, long[] words) {
    byte[] text = name.getBytes(StandardCharsets.UTF_8);
    int[] sizes = Run.sizesOf(range.limitedTo(Engine.largestOpenCLGroup(program, text)), true);
    Engine.runOpenCL(program, text, range.getDims(), sizes, words);
  }
}
