package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Who shares the array in a field, as its annotation or its name says. */
public enum Space {
  GLOBAL,
  LOCAL,
  PRIVATE;

  private static final Pattern PRIVATE_NAME =
      Pattern.compile(Pattern.quote(Kernel.PRIVATE_SUFFIX) + "(\\d{1,9})$");

  public static Space of(Field field) {
    if (!field.getType().isArray()) return GLOBAL;
    if (capacity(field) >= 0) return PRIVATE;
    boolean isLocal = field.isAnnotationPresent(Kernel.Local.class)
        || field.getName().endsWith(Kernel.LOCAL_SUFFIX);
    return isLocal ? LOCAL : GLOBAL;
  }

  /** The length of each work item's own array, for a private field that holds this one. */
  public static int privateLength(Field field, Object array) {
    int length = array == null ? capacity(field) : Array.getLength(array);
    if (length > capacity(field)) {
      throw new IllegalStateException("the private array " + field.getName() + " has " + length
          + " elements, but is declared to have at most " + capacity(field));
    }
    return length;
  }

  private static int capacity(Field field) {
    Kernel.PrivateMemorySpace annotation = field.getAnnotation(Kernel.PrivateMemorySpace.class);
    if (annotation != null) return annotation.value();
    Matcher name = PRIVATE_NAME.matcher(field.getName());
    return name.find() ? Integer.parseInt(name.group(1)) : -1;
  }
}
