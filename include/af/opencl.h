/* Running a program's own OpenCL work beside Kiln's. An array's device pointer is a cl_mem. */
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <af/array.h>
#include <af/defines.h>
#include <stdio.h>

AF_BEGIN_C

typedef AF_ENUM{AFCL_DEVICE_TYPE_CPU = 2, AFCL_DEVICE_TYPE_GPU = 4, AFCL_DEVICE_TYPE_ACC = 8,
                AFCL_DEVICE_TYPE_UNKNOWN = -1} afcl_device_type;

typedef AF_ENUM{AFCL_PLATFORM_AMD = 0,     AFCL_PLATFORM_APPLE = 1,   AFCL_PLATFORM_INTEL = 2,
                AFCL_PLATFORM_NVIDIA = 3,  AFCL_PLATFORM_BEIGNET = 4, AFCL_PLATFORM_POCL = 5,
                AFCL_PLATFORM_UNKNOWN = -1} afcl_platform;

/* The active device's context and queue. With `retain`, the caller must release it. */
AFAPI af_err afcl_get_context(cl_context* ctx, bool retain);
AFAPI af_err afcl_get_queue(cl_command_queue* queue, bool retain);

/* Which device is active, its kind, and the maker of its driver. */
AFAPI af_err afcl_get_device_id(cl_device_id* id);
AFAPI af_err afcl_get_device_type(afcl_device_type* res);
AFAPI af_err afcl_get_platform(afcl_platform* res);

/* Makes this device the active one. */
AFAPI af_err afcl_set_device_id(cl_device_id id);

/* Adds a device that works in the program's context and in-order queue, and retains both. If `que`
   is null, Kiln makes one. */
AFAPI af_err afcl_add_device_context(cl_device_id dev, cl_context ctx, cl_command_queue que);

/* Makes the device that was added with this context the active one. */
AFAPI af_err afcl_set_device_context(cl_device_id dev, cl_context ctx);

/* Releases an added device's context and queue. Its arrays can then only be released. */
AFAPI af_err afcl_delete_device_context(cl_device_id dev, cl_context ctx);

AF_END_C

#ifdef __cplusplus

namespace afcl {

typedef afcl_device_type deviceType;
typedef afcl_platform platform;

inline cl_context getContext(bool retain = false) {
  cl_context context = nullptr;
  kiln::check(afcl_get_context(&context, retain));
  return context;
}

inline cl_command_queue getQueue(bool retain = false) {
  cl_command_queue queue = nullptr;
  kiln::check(afcl_get_queue(&queue, retain));
  return queue;
}

inline cl_device_id getDeviceId() {
  cl_device_id id = nullptr;
  kiln::check(afcl_get_device_id(&id));
  return id;
}

inline deviceType getDeviceType() {
  deviceType type = AFCL_DEVICE_TYPE_UNKNOWN;
  kiln::check(afcl_get_device_type(&type));
  return type;
}

inline platform getPlatform() {
  platform found = AFCL_PLATFORM_UNKNOWN;
  kiln::check(afcl_get_platform(&found));
  return found;
}

inline void setDeviceId(cl_device_id id) { kiln::check(afcl_set_device_id(id)); }

// As afcl_add_device_context, afcl_set_device_context and afcl_delete_device_context.
inline void addDevice(cl_device_id dev, cl_context ctx, cl_command_queue que) {
  kiln::check(afcl_add_device_context(dev, ctx, que));
}
inline void setDevice(cl_device_id dev, cl_context ctx) {
  kiln::check(afcl_set_device_context(dev, ctx));
}
inline void deleteDevice(cl_device_id dev, cl_context ctx) {
  kiln::check(afcl_delete_device_context(dev, ctx));
}

// An array over a buffer of the active context. It takes over the caller's reference, unless it is
// told to `retain` one of its own.
inline af::array array(af::dim4 idims, cl_mem buf, af::dtype type, bool retain = false) {
  af_array handle = nullptr;
  kiln::check(af_device_array(&handle, buf, AF_MAX_DIMS, idims.get(), type));
  if (retain) clRetainMemObject(buf);
  return af::array(handle);
}
inline af::array array(dim_t dim0, cl_mem buf, af::dtype type, bool retain = false) {
  return array(af::dim4(dim0), buf, type, retain);
}
inline af::array array(dim_t dim0, dim_t dim1, cl_mem buf, af::dtype type, bool retain = false) {
  return array(af::dim4(dim0, dim1), buf, type, retain);
}
inline af::array array(dim_t dim0, dim_t dim1, dim_t dim2, cl_mem buf, af::dtype type,
                       bool retain = false) {
  return array(af::dim4(dim0, dim1, dim2), buf, type, retain);
}
inline af::array array(dim_t dim0, dim_t dim1, dim_t dim2, dim_t dim3, cl_mem buf, af::dtype type,
                       bool retain = false) {
  return array(af::dim4(dim0, dim1, dim2, dim3), buf, type, retain);
}

}  // namespace afcl
#endif
