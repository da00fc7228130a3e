package com.aparapi.internal.translate;

/** The types of the kernel language, with the values of af_dtype. */
public enum DType {
  F32(0, 4),
  F64(2, 8),
  B8(4, 1),
  S32(5, 4),
  U32(6, 4),
  U8(7, 1),
  S64(8, 8),
  U64(9, 8),
  S16(10, 2),
  U16(11, 2),
  S8(13, 1);

  public final int code;
  public final int bytes;

  DType(int code, int bytes) {
    this.code = code;
    this.bytes = bytes;
  }

  /** How a primitive lies in an array. */
  public static DType of(Class<?> primitive) {
    switch (primitive.getName()) {
      case "boolean": return U8;
      case "byte": return S8;
      case "char": return U16;
      case "short": return S16;
      case "int": return S32;
      case "long": return S64;
      case "float": return F32;
      case "double": return F64;
      default: throw new IllegalArgumentException(primitive + " is not a primitive type");
    }
  }

  boolean isFloating() { return this == F32 || this == F64; }

  /** The type in which the JVM computes with it. */
  DType widened() { return bytes < 4 ? S32 : this; }

  DType signed() { return bytes == 8 ? S64 : S32; }

  DType unsigned() { return bytes == 8 ? U64 : U32; }
}
