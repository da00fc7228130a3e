package com.aparapi.opencl;

import com.aparapi.ProfileInfo;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;

/**
 * The parent of an interface for OpenCLDevice.bind. Each of its own methods takes a Range and then
 * the arguments of the OpenCL kernel with its name. An annotation's value names the parameter.
 */
public interface OpenCL<T> {
  /** The program's text. */
  @Target(ElementType.TYPE)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Source {
    String value();
  }

  /** The resource that holds that text. */
  @Target(ElementType.TYPE)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Resource {
    String value();
  }

  /** The body of one kernel, whose heading is made from the method's. */
  @Target(ElementType.METHOD)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Kernel {
    String value();
  }

  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Arg {
    String value();
  }

  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface GlobalReadOnly {
    String value();
  }

  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface GlobalWriteOnly {
    String value();
  }

  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface GlobalReadWrite {
    String value();
  }

  /** Only the array's length counts. */
  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Local {
    String value();
  }

  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Constant {
    String value();
  }

  /** Frees the program. */
  void dispose();

  /** The transfers and the launch of the last call. */
  List<ProfileInfo> getProfileInfo();

  // Every call moves its own arrays, so these have nothing to do.
  T begin();
  T end();
  T put(boolean[] array);
  T put(byte[] array);
  T put(char[] array);
  T put(short[] array);
  T put(int[] array);
  T put(long[] array);
  T put(float[] array);
  T put(double[] array);
  T get(boolean[] array);
  T get(byte[] array);
  T get(char[] array);
  T get(short[] array);
  T get(int[] array);
  T get(long[] array);
  T get(float[] array);
  T get(double[] array);
}
