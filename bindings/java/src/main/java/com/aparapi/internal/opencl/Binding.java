package com.aparapi.internal.opencl;

import com.aparapi.ProfileInfo;
import com.aparapi.internal.run.Engine;
import com.aparapi.internal.run.Hardware;
import com.aparapi.opencl.OpenCL;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Stands behind an interface whose methods are the kernels of a program in OpenCL C. */
public final class Binding implements InvocationHandler {
  private final Class<?> type;
  private final Hardware hardware;
  private final Map<Method, BoundKernel> kernels = new HashMap<>();
  private List<ProfileInfo> events = new ArrayList<>();
  private long program;

  private Binding(Hardware hardware, Class<?> type, String given) {
    this.type = type;
    this.hardware = hardware;
    StringBuilder source = new StringBuilder(given != null ? given : annotatedSource());
    for (Method method : type.getMethods()) {
      if (isInherited(method) || Modifier.isStatic(method.getModifiers()) || method.isBridge())
        continue;
      BoundKernel kernel = new BoundKernel(method);
      kernels.put(method, kernel);
      if (given == null) source.append(kernel.source());
    }
    if (source.length() == 0) {
      throw new IllegalArgumentException(
          type.getName() + " has no @Source, @Resource or @Kernel annotation");
    }
    byte[] text = source.toString().getBytes(StandardCharsets.UTF_8);
    program = Engine.onDeepStack(() -> Engine.buildOpenCL(hardware.pointer, text));
  }

  /** With a null source, the annotations give it. */
  public static <T> T bind(Hardware hardware, Class<T> type, String source) {
    Binding binding = new Binding(hardware.throughOpenCL(), type, source);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, binding));
  }

  public static String read(InputStream source) {
    InputStreamReader reader = new InputStreamReader(
        Objects.requireNonNull(source, "source is null"), StandardCharsets.UTF_8);
    return new BufferedReader(reader).lines().collect(Collectors.joining("\n", "", "\n"));
  }

  private String annotatedSource() {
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

  private static boolean isInherited(Method method) {
    try {
      return OpenCL.class.getMethod(method.getName(), method.getParameterTypes()) != null;
    } catch (NoSuchMethodException own) {
      return false;
    }
  }

  @Override
  public synchronized Object invoke(Object proxy, Method method, Object[] arguments) {
    BoundKernel kernel = kernels.get(method);
    if (kernel != null) {
      if (program == 0)
        throw new IllegalStateException("this " + type.getName() + " has been disposed of");
      events = kernel.run(hardware, program, arguments);
      return proxy;
    }
    switch (method.getName()) {
      case "dispose":
        if (program != 0) Engine.releaseOpenCL(program);
        program = 0;
        return proxy;
      case "getProfileInfo": return events;
      case "toString": return type.getName() + " on " + hardware.name;
      case "hashCode": return System.identityHashCode(proxy);
      case "equals": return proxy == arguments[0];
      default: return proxy;
    }
  }
}
