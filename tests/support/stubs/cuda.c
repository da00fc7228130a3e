/* A driver whose GPUs run nothing. The test defines any of these. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef INIT
#define INIT 0
#endif
#ifndef VERSION
#define VERSION 11080
#endif
#ifndef CAPABILITY
#define CAPABILITY 80
#endif
#ifndef GPUS
#define GPUS 1
#endif
#ifndef ARE_PEERS
#define ARE_PEERS 0
#endif
#ifndef REFUSES /* Modules that contain this. */
#define REFUSES "nothing at all"
#endif

int cuInit(unsigned flags) { return INIT; }
int cuDriverGetVersion(int* version) { return *version = VERSION, 0; }
int cuDeviceGetCount(int* count) { return *count = GPUS, 0; }
int cuDeviceGetName(char* name, int size, int device) { return strcpy(name, "Staged GPU"), 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int device) { return *bytes = 1 << 30, 0; }
int cuStreamCreate(void** stream, unsigned flags) { return *stream = stream, 0; }
int cuMemAlloc_v2(void** memory, size_t bytes) { return *memory = malloc(1), 0; }
int cuMemAllocHost_v2(void** memory, size_t bytes) { return *memory = malloc(bytes), 0; }

int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDevicePrimaryCtxRetain(long* context, int device) { return *context = 100 + device, 0; }
int cuDeviceCanAccessPeer(int* can, int device, int peer) { return *can = ARE_PEERS, 0; }

int cuMemcpyPeerAsync(void* to, long to_context, void* from, long from_context, size_t bytes) {
  printf("%zu bytes from GPU %ld to GPU %ld\n", bytes, from_context - 100, to_context - 100);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  *value = attribute == 75 ? CAPABILITY / 10 : CAPABILITY % 10;
  return 0;
}

int cuModuleLoadData(void** module, const char* image) {
  printf("loading %.40s\n", image);
  return strstr(image, REFUSES) != NULL ? 209 : 0;
}

int cuMemcpyDtoHAsync_v2(float* to) {
#ifdef ANSWER /* The f32 result of every kernel. */
  *to = ANSWER;
#endif
  return 0;
}

#define SUCCEED(name) \
  int name(void) { return 0; }
SUCCEED(cuGetErrorName)
SUCCEED(cuGetErrorString)
SUCCEED(cuCtxGetCurrent)
SUCCEED(cuCtxSetCurrent)
SUCCEED(cuStreamQuery)
SUCCEED(cuModuleUnload)
SUCCEED(cuStreamSynchronize)
SUCCEED(cuStreamWaitEvent)
SUCCEED(cuCtxSynchronize)
SUCCEED(cuMemFree_v2)
SUCCEED(cuMemcpyHtoDAsync_v2)
SUCCEED(cuMemcpyDtoDAsync_v2)
SUCCEED(cuModuleGetFunction)
SUCCEED(cuLaunchKernel)
SUCCEED(cuMemFreeHost)
SUCCEED(cuPointerGetAttribute)
SUCCEED(cuEventCreate)
SUCCEED(cuEventRecord)
SUCCEED(cuEventSynchronize)
SUCCEED(cuEventDestroy_v2)
SUCCEED(cuEventQuery)
SUCCEED(cuEventElapsedTime)
SUCCEED(cuStreamDestroy_v2)
SUCCEED(cuStreamGetCtx)
SUCCEED(cuCtxEnablePeerAccess)
