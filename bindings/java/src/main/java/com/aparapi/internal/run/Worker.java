package com.aparapi.internal.run;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.internal.translate.Space;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** One thread's copy of a kernel, with its own private arrays. */
final class Worker {
  private static final ClassValue<List<Field>> SCRATCH = new ClassValue<List<Field>>() {
    @Override
    protected List<Field> computeValue(Class<?> kernelClass) {
      List<Field> fields = new ArrayList<>();
      for (Class<?> type = kernelClass; type != Kernel.class; type = type.getSuperclass()) {
        Collections.addAll(fields, type.getDeclaredFields());
      }
      fields.removeIf(
          field -> Space.of(field) == Space.GLOBAL || Modifier.isStatic(field.getModifiers()));
      fields.forEach(field -> field.setAccessible(true));
      return fields;
    }
  };

  final Kernel.KernelState state;
  private final Kernel copy;
  /** Null for `run`. */
  private final Method entry;
  private final List<Object> privates;

  Worker(Kernel kernel, Method entry, Range range, Map<Field, Object> locals) {
    this.entry = entry;
    copy = kernel.clone();
    state = copy.getKernelState();
    state.standFor(kernel);
    state.setRange(range);
    Map<Field, Object> own = arrays(kernel, Space.PRIVATE);
    privates = new ArrayList<>(own.values());
    own.putAll(locals);
    try {
      for (Map.Entry<Field, Object> array : own.entrySet())
        array.getKey().set(copy, array.getValue());
    } catch (IllegalAccessException failure) {
      throw new IllegalStateException(failure);
    }
  }

  /** New arrays for the kernel's fields in that space. */
  static Map<Field, Object> arrays(Kernel kernel, Space space) {
    Map<Field, Object> arrays = new LinkedHashMap<>();
    for (Field field : SCRATCH.get(kernel.getClass())) {
      if (Space.of(field) != space) continue;
      try {
        Object model = field.get(kernel);
        if (space == Space.PRIVATE) {
          int length = Space.privateLength(field, model);
          if (model == null) model = Array.newInstance(field.getType().getComponentType(), length);
        }
        arrays.put(field, like(model));
      } catch (IllegalAccessException failure) {
        throw new IllegalStateException(failure);
      }
    }
    return arrays;
  }

  private static Object like(Object model) {
    if (model == null || !model.getClass().isArray()) return model;
    Class<?> element = model.getClass().getComponentType();
    Object array = Array.newInstance(element, Array.getLength(model));
    for (int index = 0; !element.isPrimitive() && index < Array.getLength(model); ++index) {
      ((Object[]) array)[index] =
          element == AtomicInteger.class ? new AtomicInteger() : like(((Object[]) model)[index]);
    }
    return array;
  }

  static void clear(Object memory) {
    if (memory instanceof AtomicInteger) {
      ((AtomicInteger) memory).set(0);
    } else if (memory instanceof Object[]) {
      for (Object part : (Object[]) memory) clear(part);
    } else if (memory != null && memory.getClass().isArray()) {
      System.arraycopy(like(memory), 0, memory, 0, Array.getLength(memory));
    }
  }

  /** Runs the item that `state` names. */
  void run() throws Throwable {
    for (int position = 0; position < privates.size(); ++position) clear(privates.get(position));
    if (entry == null) {
      copy.run();
      return;
    }
    try {
      entry.invoke(copy);
    } catch (InvocationTargetException failure) {
      throw failure.getCause();
    }
  }
}
