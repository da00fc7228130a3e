package com.aparapi.internal.translate;

import org.objectweb.asm.tree.analysis.Value;

/** What a local variable or the stack holds during translation. */
interface Operand extends Value {
  @Override
  default int getSize() {
    return 1;
  }

  /** A string or an exception, which is good only for throwing. */
  final class Literal implements Operand {
    final Class<?> type;
    String text;
    boolean isConstructed;

    Literal(Class<?> type, String text) {
      this.type = type;
      this.text = text;
    }
  }
}
