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
  // The names of extensions.
  String CL_KHR_FP64 = "cl_khr_fp64";
  String CL_KHR_SELECT_FPROUNDING_MODE = "cl_khr_select_fprounding_mode";
  String CL_KHR_GLOBAL_INT32_BASE_ATOMICS = "cl_khr_global_int32_base_atomics";
  String CL_KHR_GLOBAL_INT32_EXTENDED_ATOMICS = "cl_khr_global_int32_extended_atomics";
  String CL_KHR_LOCAL_INT32_BASE_ATOMICS = "cl_khr_local_int32_base_atomics";
  String CL_KHR_LOCAL_INT32_EXTENDED_ATOMICS = "cl_khr_local_int32_extended_atomics";
  String CL_KHR_INT64_BASE_ATOMICS = "cl_khr_int64_base_atomics";
  String CL_KHR_INT64_EXTENDED_ATOMICS = "cl_khr_int64_extended_atomics";
  String CL_KHR_3D_IMAGE_WRITES = "cl_khr_3d_image_writes";
  String CL_KHR_BYTE_ADDRESSABLE_SUPPORT = "cl_khr_byte_addressable_store";
  String CL_KHR_FP16 = "cl_khr_fp16";
  String CL_KHR_GL_SHARING = "cl_khr_gl_sharing";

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

  /** The array goes to the device before the call, as all do that are not local. */
  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Put {}

  /** The array comes back after the call, even if it is declared to be only read. */
  @Target(ElementType.PARAMETER)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Get {}

  /** Frees the program. */
  T dispose();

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
  T put(float[] array);
  T put(double[] array);
  T get(boolean[] array);
  T get(byte[] array);
  T get(char[] array);
  T get(short[] array);
  T get(int[] array);
  T get(float[] array);
  T get(double[] array);

  // Aparapi has neither, so a class that is written for it does not define them.
  @SuppressWarnings("unchecked")
  default T put(long[] array) {
    return (T) this;
  }
  @SuppressWarnings("unchecked")
  default T get(long[] array) {
    return (T) this;
  }
}
