package com.aparapi.internal.opencl;

import com.aparapi.ProfileInfo;
import com.aparapi.Range;
import com.aparapi.internal.run.Engine;
import com.aparapi.internal.run.Hardware;
import com.aparapi.internal.run.Run;
import com.aparapi.internal.translate.DType;
import com.aparapi.opencl.OpenCL;
import java.lang.annotation.Annotation;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** One method of a bound interface. */
final class BoundKernel {
  private enum Role {
    NUMBER(OpenCL.Arg.class, ""),
    READ(OpenCL.GlobalReadOnly.class, "__global "),
    WRITE(OpenCL.GlobalWriteOnly.class, "__global "),
    UPDATE(OpenCL.GlobalReadWrite.class, "__global "),
    LOCAL(OpenCL.Local.class, "__local "),
    CONSTANT(OpenCL.Constant.class, "__constant ");

    final Class<? extends Annotation> annotation;
    final String space;

    Role(Class<? extends Annotation> annotation, String space) {
      this.annotation = annotation;
      this.space = space;
    }
  }

  private final class Argument {
    final Class<?> element;
    Role role;
    String name;

    Argument(Parameter parameter) {
      Class<?> type = parameter.getType();
      element = type.isArray() ? type.getComponentType() : type;
      role = type.isArray() ? Role.UPDATE : Role.NUMBER;
      name = parameter.getName();
      for (Role annotated : Role.values()) {
        Annotation annotation = parameter.getAnnotation(annotated.annotation);
        if (annotation == null) continue;
        if (type.isArray() && annotated != Role.NUMBER) role = annotated;
        try {
          name = (String) annotated.annotation.getMethod("value").invoke(annotation);
        } catch (ReflectiveOperationException impossible) {
          throw new AssertionError(impossible);
        }
      }
      if (!element.isPrimitive()) {
        throw new IllegalArgumentException("the parameter " + name + " of " + method.getName()
            + " is a " + type.getSimpleName() + ", but must be a primitive or an array of them");
      }
    }

    String declaration() {
      String type = element == char.class ? "ushort"
          : DType.of(element).bytes == 1  ? "char"
                                          : element.getName();
      return role.space + type + (role == Role.NUMBER ? " " : "* ") + name;
    }
  }

  private final Method method;
  private final List<Argument> arguments = new ArrayList<>();

  BoundKernel(Method method) {
    this.method = method;
    Parameter[] parameters = method.getParameters();
    if (parameters.length == 0 || parameters[0].getType() != Range.class) {
      throw new IllegalArgumentException(
          "the first parameter of " + method.getName() + " must be a Range");
    }
    Arrays.stream(parameters).skip(1).map(Argument::new).forEach(arguments::add);
  }

  /** Empty if the method has no body of its own. */
  String source() {
    OpenCL.Kernel body = method.getAnnotation(OpenCL.Kernel.class);
    if (body == null) return "";
    return "\n__kernel void " + method.getName()
        + arguments.stream()
              .map(Argument::declaration)
              .collect(Collectors.joining(", ", "(", ") {\n"))
        + body.value() + "\n}\n";
  }

  private static long bitsOf(Object number) {
    if (number instanceof Float) return Float.floatToRawIntBits((Float) number);
    if (number instanceof Double) return Double.doubleToRawLongBits((Double) number);
    if (number instanceof Boolean) return (Boolean) number ? 1 : 0;
    return number instanceof Character ? (Character) number : ((Number) number).longValue();
  }

  List<ProfileInfo> run(Hardware hardware, long program, Object[] values) {
    List<ProfileInfo> events = new ArrayList<>();
    Map<Object, Long> buffers = new IdentityHashMap<>();
    try {
      long[] words = new long[3 * arguments.size()];
      for (int position = 0; position < arguments.size(); ++position) {
        Argument argument = arguments.get(position);
        Object value = Objects.requireNonNull(values[position + 1], argument.name + " is null");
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
      events.add(new ProfileInfo(method.getName(), ProfileInfo.TYPE.X, start));
      for (int position = 0; position < arguments.size(); ++position) {
        Argument argument = arguments.get(position);
        if (argument.role != Role.WRITE && argument.role != Role.UPDATE) continue;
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
    byte[] name = method.getName().getBytes(StandardCharsets.UTF_8);
    int[] sizes = Run.sizesOf(range.limitedTo(Engine.largestOpenCLGroup(program, name)), true);
    Engine.runOpenCL(program, name, range.getDims(), sizes, words);
  }
}
