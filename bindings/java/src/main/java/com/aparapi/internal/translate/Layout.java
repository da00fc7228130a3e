package com.aparapi.internal.translate;

import java.nio.ByteBuffer;
import org.objectweb.asm.ClassReader;

/** Checks that the lengths in a class file add up, which ASM takes on trust. */
final class Layout {
  private final ClassReader reader;
  private final ByteBuffer file;
  private final char[] buffer;

  private Layout(ClassReader reader, ByteBuffer file) {
    this.reader = reader;
    this.file = file;
    this.buffer = new char[reader.getMaxStringLength()];
  }

  /** Throws some RuntimeException if they do not. */
  static void check(ClassReader reader, ByteBuffer file) {
    Layout layout = new Layout(reader, file);
    layout.skip(reader.header + 6);
    layout.skip(2 * file.getChar()); // The interfaces.
    layout.members(false);
    layout.members(true);
    layout.attributes(false);
  }

  private void skip(int count) {
    if (count < 0) throw new IllegalArgumentException();
    file.position(file.position() + count);
  }

  private void members(boolean areMethods) {
    for (int count = file.getChar(); count > 0; --count) {
      skip(6);
      attributes(areMethods);
    }
  }

  private void attributes(boolean mayBeCode) {
    for (int count = file.getChar(); count > 0; --count) {
      boolean isCode = mayBeCode && reader.readUTF8(file.position(), buffer).equals("Code");
      skip(2);
      int length = file.getInt();
      int start = file.position();
      if (isCode) {
        skip(4);
        skip(file.getInt());
        skip(8 * file.getChar()); // The handlers.
        attributes(false);
      } else {
        skip(length);
      }
      if (file.position() - start != length) throw new IllegalArgumentException();
    }
  }
}
