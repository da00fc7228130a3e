/* A compiler for capabilities 5.0 to 8.6, whose output is the architecture that it was asked for.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef VERSION
#define VERSION 11080
#endif
#ifndef STATUS
#define STATUS 0
#endif

static const int targets[] = {50, 70, 80, 86};
static const char message[] = "failed to open the builtins";
static char output[64];

int nvrtcVersion(int* major, int* minor) {
  return *major = VERSION / 1000, *minor = VERSION % 1000 / 10, 0;
}
const char* nvrtcGetErrorString(int status) { return "a staged error"; }
int nvrtcCreateProgram(void) { return 0; }
int nvrtcDestroyProgram(void) { return 0; }
int nvrtcGetProgramLogSize(void* program, size_t* size) { return *size = sizeof message, 0; }
int nvrtcGetProgramLog(void* program, char* log) { return strcpy(log, message), 0; }
int nvrtcGetPTXSize(void* program, size_t* size) { return *size = sizeof output, 0; }
int nvrtcGetPTX(void* program, char* ptx) { return strcpy(ptx, output), 0; }

int nvrtcCompileProgram(void* program, int count, const char** options) {
  const int wanted = atoi(strchr(options[0], '_') + 1);
  snprintf(output, sizeof output, "%s from %d", options[0], VERSION);
  for (int target = 0; target < 4; ++target) {
    if (targets[target] == wanted) return STATUS;
  }
  return 5;
}

#if VERSION >= 11020
int nvrtcGetCUBINSize(void* program, size_t* size) { return nvrtcGetPTXSize(program, size); }
int nvrtcGetCUBIN(void* program, char* cubin) { return nvrtcGetPTX(program, cubin); }
int nvrtcGetNumSupportedArchs(int* count) { return *count = 4, 0; }
int nvrtcGetSupportedArchs(int* list) { return memcpy(list, targets, sizeof targets), 0; }
#endif
