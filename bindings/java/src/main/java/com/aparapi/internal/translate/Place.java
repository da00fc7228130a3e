package com.aparapi.internal.translate;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/** An instruction of the bytecode, and the calls that led to it. */
final class Place {
  final Place caller;
  final MethodBody body;
  final int position;
  /** How many calls led to it. */
  final int depth;

  Place(Place caller, MethodBody body, int position) {
    this.caller = caller;
    this.body = body;
    this.position = position;
    this.depth = caller == null ? 0 : caller.depth + 1;
  }

  Class<?> owner() { return body.method.getDeclaringClass(); }

  boolean isInside(Method method) {
    return body.method.equals(method) || (caller != null && caller.isInside(method));
  }

  StackTraceElement[] trace() {
    List<StackTraceElement> frames = new ArrayList<>();
    for (Place place = this; place != null; place = place.caller) {
      frames.add(place.body.frameAt(place.position));
    }
    return frames.toArray(new StackTraceElement[0]);
  }

  @Override
  public String toString() {
    return body.frameAt(position) + (caller == null ? "" : ", called from " + caller);
  }
}
