package com.aparapi.internal.translate;

import java.lang.reflect.Constructor;

/** A place that may throw, and what the JVM would throw there. */
final class Site {
  private final Place place;
  private final Class<?> type;
  private final String message;
  private final Region array;

  Site(Place place, Class<?> type, String message) {
    this.place = place;
    this.type = type;
    this.message = message;
    this.array = null;
  }

  /** For an index into a member of the region. */
  Site(Place place, Region array) {
    this.place = place;
    this.type = ArrayIndexOutOfBoundsException.class;
    this.message = null;
    this.array = array;
  }

  Throwable exception(long index, Snapshot snapshot) {
    String text = message;
    if (array != null) {
      int length = snapshot.lengthOf(array);
      text = "Index " + index + " out of bounds for " + (length < 0 ? array : "length " + length);
    }
    Throwable exception = create(text);
    exception.setStackTrace(place.trace());
    return exception;
  }

  private Throwable create(String text) {
    if (type == AssertionError.class && text != null) return new AssertionError(text);
    try {
      Constructor<?> constructor =
          text == null ? type.getDeclaredConstructor() : type.getDeclaredConstructor(String.class);
      if (!Members.isOfPlatform(type)) constructor.setAccessible(true);
      return (Throwable) (text == null ? constructor.newInstance() : constructor.newInstance(text));
    } catch (ReflectiveOperationException failure) {
      return new IllegalStateException("the kernel threw " + type.getName() + ": " + text, failure);
    }
  }
}
