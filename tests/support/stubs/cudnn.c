/* A cuDNN that prints what it is asked to do. The test defines any of these. */
#include <stdio.h>
#include <stdlib.h>

#ifndef TOOLKIT
#define TOOLKIT 11080
#endif
#ifndef LACKS_A_PART
#define LACKS_A_PART 0
#endif
#ifndef MEASURING /* The status. */
#define MEASURING 0
#endif

size_t cudnnGetVersion(void) { return 8907; }
size_t cudnnGetCudartVersion(void) { return TOOLKIT; }
int cudnnCnnTrainVersionCheck(void) { return LACKS_A_PART ? abort(), 1 : 0; }
int cudnnCreate(void** handle) { return *handle = handle, 0; }
int cudnnSetStream(void) { return 0; }

/* A descriptor is a line of text. */
#define DESCRIPTOR(kind)                                                               \
  int cudnnCreate##kind##Descriptor(char** text) { return *text = calloc(1, 200), 0; } \
  int cudnnDestroy##kind##Descriptor(char* text) { return free(text), 0; }
DESCRIPTOR(Tensor)
DESCRIPTOR(Filter)
DESCRIPTOR(Convolution)

int cudnnSetTensor4dDescriptor(char* text, int format, int type, int n, int c, int h, int w) {
  return sprintf(text, "tensor(%d %d %d %d)", n, c, h, w), 0;
}
int cudnnSetFilter4dDescriptor(char* text, int type, int format, int k, int c, int h, int w) {
  return sprintf(text, "filter(%d %d %d %d)", k, c, h, w), 0;
}
int cudnnSetConvolution2dDescriptor(char* text, int pad_h, int pad_w, int stride_h, int stride_w,
                                    int dilation_h, int dilation_w) {
  return sprintf(text, "padding(%d %d) stride(%d %d) dilation(%d %d)", pad_h, pad_w, stride_h,
                 stride_w, dilation_h, dilation_w),
         0;
}
int cudnnSetConvolutionMathType(void* text, int math) { return printf("math %d\n", math), 0; }

#define WORK(kind)                                                                          \
  int cudnnGetConvolution##kind##WorkspaceSize(void) { return MEASURING; }                  \
  int cudnnConvolution##kind(void* handle, void* alpha, char* first, void* first_elements,  \
                             char* second, void* second_elements, char* how, int algorithm, \
                             void* room, size_t bytes, void* beta, char* result) {          \
    return printf(#kind " %s %s %s gives %s\n", first, second, how, result), 0;             \
  }
WORK(Forward)
WORK(BackwardData)
WORK(BackwardFilter)
