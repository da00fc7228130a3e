package com.aparapi.internal.translate;

import java.util.ArrayList;
import java.util.List;

/** A sequence of steps that takes over another in constant time. */
final class Steps {
  Step first;
  Step last;
  int size;

  void add(Step step) { link(step, step, 1); }

  void take(Steps other) {
    if (other.size > 0) link(other.first, other.last, other.size);
  }

  private void link(Step from, Step to, int count) {
    if (size == 0) {
      first = from;
    } else {
      last.next = from;
    }
    last = to;
    size += count;
  }

  boolean endsInJump() {
    return size > 0 && (last.op == Op.BREAK || last.op == Op.CONTINUE) && last.operands.length == 0;
  }

  List<Step> toList() {
    List<Step> list = new ArrayList<>();
    for (Step step = first; step != null; step = step.next) list.add(step);
    return list;
  }
}
