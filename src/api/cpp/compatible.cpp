#include "api/cpp/calls.h"

namespace af {

using namespace calls;

int devicecount() { return getDeviceCount(); }
int deviceget() { return getDevice(); }
void deviceset(int device) { setDevice(device); }
void deviceprop(char* d_name, char* d_platform, char* d_toolkit, char* d_compute) {
  deviceInfo(d_name, d_platform, d_toolkit, d_compute);
}

array alltrue(const array& in, int dim) { return allTrue(in, dim); }
array anytrue(const array& in, int dim) { return anyTrue(in, dim); }
array mul(const array& in, int dim) { return product(in, dim); }
array setunique(const array& in, bool is_sorted) { return setUnique(in, is_sorted); }
array setunion(const array& first, const array& second, bool is_unique) {
  return setUnion(first, second, is_unique);
}
array setintersect(const array& first, const array& second, bool is_unique) {
  return setIntersect(first, second, is_unique);
}

array loadimage(const char* filename, bool is_color) { return loadImage(filename, is_color); }
void saveimage(const char* filename, const array& in) { saveImage(filename, in); }
array gaussiankernel(int rows, int cols, double sig_r, double sig_c) {
  return gaussianKernel(rows, cols, sig_r, sig_c);
}
array histequal(const array& in, const array& hist) { return histEqual(in, hist); }
array colorspace(const array& image, CSpace to, CSpace from) { return colorSpace(image, to, from); }
array filter(const array& image, const array& kernel) { return convolve(image, kernel); }

template <typename T>
T alltrue(const array& in) {
  return allTrue<T>(in);
}
template <typename T>
T anytrue(const array& in) {
  return anyTrue<T>(in);
}
template <typename T>
T mul(const array& in) {
  return product<T>(in);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(Type)                    \
  template Type alltrue<Type>(const array&); \
  template Type anytrue<Type>(const array&); \
  template Type mul<Type>(const array&);
// NOLINTEND(bugprone-macro-parentheses)
KILN_FOR_EACH_ELEMENT(INSTANTIATE)
INSTANTIATE(long)
INSTANTIATE(unsigned long)
template bool alltrue<bool>(const array&);
template bool anytrue<bool>(const array&);

#undef INSTANTIATE

}  // namespace af
