package com.aparapi.internal.opencl;

import com.aparapi.device.OpenCLDevice;
import com.aparapi.opencl.OpenCL;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Implements an interface whose methods are the kernels of a program in OpenCL C. */
public final class Binding {
  private Binding() {}

  /** With a null source, the annotations give it. */
  public static <T extends OpenCL<T>> T bind(OpenCLDevice device, Class<T> type, String given) {
    StringBuilder source = new StringBuilder(given != null ? given : annotatedSource(type));
    Map<Method, List<OpenCLArgDescriptor>> methods = new LinkedHashMap<>();
    for (Method method : type.getMethods()) {
      if (isInherited(method) || Modifier.isStatic(method.getModifiers()) || method.isBridge())
        continue;
      methods.put(method, device.getArgs(method));
      if (given == null) source.append(sourceOf(method, methods.get(method)));
    }
    if (source.length() == 0) {
      throw new IllegalArgumentException(
          type.getName() + " has no @Source, @Resource or @Kernel annotation");
    }
    OpenCLProgram program = new OpenCLProgram(device, source.toString());
    Map<String, OpenCLKernel> kernels = new HashMap<>();
    methods.forEach(
        (method, arguments)
            -> kernels.put(method.toString(), program.createKernel(method.getName(), arguments)));
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
        new OpenCLDevice.OpenCLInvocationHandler<T>(program, kernels)));
  }

  public static String read(InputStream source) {
    InputStreamReader reader = new InputStreamReader(
        Objects.requireNonNull(source, "source is null"), StandardCharsets.UTF_8);
    return new BufferedReader(reader).lines().collect(Collectors.joining("\n", "", "\n"));
  }

  private static String annotatedSource(Class<?> type) {
    if (type.isAnnotationPresent(OpenCL.Source.class))
      return type.getAnnotation(OpenCL.Source.class).value();
    if (!type.isAnnotationPresent(OpenCL.Resource.class)) return "";
    String path = type.getAnnotation(OpenCL.Resource.class).value();
    String name = type.getResource("/" + path) != null ? "/" + path : path;
    try (InputStream in = type.getResourceAsStream(name)) {
      if (in == null)
        throw new IllegalArgumentException(
            "the resource \"" + path + "\" of " + type.getName() + " was not found");
      return read(in);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Empty if the method has no body of its own. */
  private static String sourceOf(Method method, List<OpenCLArgDescriptor> arguments) {
    OpenCL.Kernel body = method.getAnnotation(OpenCL.Kernel.class);
    if (body == null) return "";
    return "\n__kernel void " + method.getName()
        + arguments.stream().map(Object::toString).collect(Collectors.joining(", ", "(", ") {\n"))
        + body.value() + "\n}\n";
  }

  private static boolean isInherited(Method method) {
    try {
      return OpenCL.class.getMethod(method.getName(), method.getParameterTypes()) != null;
    } catch (NoSuchMethodException own) {
      return false;
    }
  }
}
