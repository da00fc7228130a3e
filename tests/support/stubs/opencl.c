/* A loader that passes calls to the real one, at REAL, and misbehaves as the test defines. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

/* No function has more arguments than these, and all are integers or pointers. */
typedef intptr_t Word;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j
#define REAL_RESULT \
  ((Word(*)(PARAMETERS))dlsym(dlopen(REAL, RTLD_NOW), __func__))(a, b, c, d, e, f, g, h, i, j)
#define FORWARD(name) \
  Word name(PARAMETERS) { return REAL_RESULT; }

static int broken_platform;

Word clGetPlatformIDs(PARAMETERS) {
  const Word status = REAL_RESULT;
#ifdef BROKEN_PLATFORM
  void** list = (void**)b;
  if (c != 0) *(int*)c = 2;
  if (list != NULL) list[1] = list[0], list[0] = &broken_platform;
#endif
  return status;
}

Word clGetPlatformInfo(PARAMETERS) {
  if (a != (Word)&broken_platform) return REAL_RESULT;
  if (d != 0) strcpy((char*)d, "Broken");
  if (e != 0) *(size_t*)e = sizeof "Broken";
  return 0;
}

Word clGetDeviceIDs(PARAMETERS) { return a == (Word)&broken_platform ? -6 : REAL_RESULT; }

Word clGetDeviceInfo(PARAMETERS) {
  const Word status = REAL_RESULT;
  const int what = (int)b;
  if (d == 0) return status;
#ifdef AS_GPU
  if (what == 0x1000) *(uint64_t*)d = 4;
#endif
#ifdef MODEST /* Version 1.1, with no extensions, 32-bit addresses and buffers of 32 MiB. */
  if (what == 0x102F) strcpy((char*)d, "OpenCL 1.1");
  if (what == 0x1030) *(char*)d = 0;
  if (what == 0x100D) *(uint32_t*)d = 32;
  if (what == 0x1010) *(uint64_t*)d = 32 << 20;
#endif
  return status;
}

Word clBuildProgram(PARAMETERS) {
#ifdef MODEST
  if (strstr((char*)d, "correctly-rounded") != NULL) return -43;
  d = (Word) "-w -cl-std=CL1.1";
#endif
  return REAL_RESULT;
}

Word clGetKernelWorkGroupInfo(PARAMETERS) {
  const Word status = REAL_RESULT;
#ifdef MODEST
  *(size_t*)e = 24;
#endif
  return status;
}

Word clEnqueueNDRangeKernel(PARAMETERS) {
#ifdef MODEST
  if (*(size_t*)f > 24) return -54;
#endif
  return REAL_RESULT;
}

Word clCreateContext(PARAMETERS) {
#ifdef BROKEN_CONTEXT
  static int calls;
  if (calls++ == 0) return *(int*)f = -2, 0;
#endif
  return REAL_RESULT;
}

FORWARD(clReleaseContext)
FORWARD(clCreateCommandQueue)
FORWARD(clCreateBuffer)
FORWARD(clReleaseMemObject)
FORWARD(clEnqueueWriteBuffer)
FORWARD(clEnqueueReadBuffer)
FORWARD(clEnqueueCopyBuffer)
FORWARD(clFlush)
FORWARD(clFinish)
FORWARD(clCreateProgramWithSource)
FORWARD(clCreateProgramWithBinary)
FORWARD(clGetProgramBuildInfo)
FORWARD(clGetProgramInfo)
FORWARD(clReleaseProgram)
FORWARD(clCreateKernel)
FORWARD(clReleaseKernel)
FORWARD(clSetKernelArg)
FORWARD(clRetainContext)
FORWARD(clRetainCommandQueue)
FORWARD(clReleaseCommandQueue)
FORWARD(clGetCommandQueueInfo)
FORWARD(clGetMemObjectInfo)
FORWARD(clEnqueueMapBuffer)
FORWARD(clEnqueueUnmapMemObject)
FORWARD(clEnqueueMarker)
FORWARD(clGetEventProfilingInfo)
FORWARD(clWaitForEvents)
FORWARD(clGetEventInfo)
FORWARD(clReleaseEvent)
