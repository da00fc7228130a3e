package com.aparapi.internal.opencl;

import com.aparapi.Range;
import com.aparapi.internal.translate.DType;
import com.aparapi.opencl.OpenCL;
import java.lang.annotation.Annotation;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** One parameter of a kernel in OpenCL C. */
public final class OpenCLArgDescriptor {
  enum Role {
    NUMBER(OpenCL.Arg.class, ""),
    READ(OpenCL.GlobalReadOnly.class, "__global "),
    WRITE(OpenCL.GlobalWriteOnly.class, "__global "),
    UPDATE(OpenCL.GlobalReadWrite.class, "__global "),
    LOCAL(OpenCL.Local.class, "__local "),
    CONSTANT(OpenCL.Constant.class, "__constant ");

    final Class<? extends Annotation> annotation;
    final String space;

    Role(Class<? extends Annotation> annotation, String space) {
      this.annotation = annotation;
      this.space = space;
    }
  }

  public final String name;
  final Class<?> element;
  final Role role;
  final boolean comesBack;

  private OpenCLArgDescriptor(Parameter parameter) {
    Class<?> type = parameter.getType();
    Role declared = Role.UPDATE;
    String given = parameter.getName();
    for (Role annotated : Role.values()) {
      Annotation annotation = parameter.getAnnotation(annotated.annotation);
      if (annotation == null) continue;
      if (annotated != Role.NUMBER) declared = annotated;
      try {
        given = (String) annotated.annotation.getMethod("value").invoke(annotation);
      } catch (ReflectiveOperationException impossible) {
        throw new AssertionError(impossible);
      }
    }
    name = given;
    element = type.isArray() ? type.getComponentType() : type;
    role = type.isArray() ? declared : Role.NUMBER;
    comesBack = role != Role.NUMBER && role != Role.LOCAL
        && (role == Role.WRITE || role == Role.UPDATE
            || parameter.isAnnotationPresent(OpenCL.Get.class));
    if (!element.isPrimitive()) {
      throw new IllegalArgumentException("the parameter " + name + " of "
          + parameter.getDeclaringExecutable().getName() + " is a " + type.getSimpleName()
          + ", but must be a primitive or an array of them");
    }
  }

  /** Those after the Range, in a method of a bound interface. */
  public static List<OpenCLArgDescriptor> of(Method method) {
    Parameter[] parameters = method.getParameters();
    if (parameters.length == 0 || parameters[0].getType() != Range.class) {
      throw new IllegalArgumentException(
          "the first parameter of " + method.getName() + " must be a Range");
    }
    return Arrays.stream(parameters)
        .skip(1)
        .map(OpenCLArgDescriptor::new)
        .collect(Collectors.toList());
  }

  /** The engine would copy an array of another type as if it had this one. */
  void check(Object value) {
    Class<?> type = value.getClass();
    boolean fits = role == Role.NUMBER ? MethodType.methodType(element).wrap().returnType() == type
                                       : type.getComponentType() == element;
    if (!fits) {
      throw new IllegalArgumentException(name + " is a " + type.getSimpleName() + ", but must be "
          + element + (role == Role.NUMBER ? "" : "[]"));
    }
  }

  /** Its declaration in OpenCL C. */
  @Override
  public String toString() {
    String type = element == char.class ? "ushort"
        : DType.of(element).bytes == 1  ? "char"
                                        : element.getName();
    return role.space + type + (role == Role.NUMBER ? " " : "* ") + name;
  }
}
