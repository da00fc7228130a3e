// The macros, constants and templates that ArrayFire's programs use, in Visual Studio's default
// C++.
#include <arrayfire.h>

int main() {
  const af::timer start = af::timer::start();
  const float numbers[] = {1, 2, 3, 4};
  af::array x(2, 2, numbers);
  gfor(af::seq column, 2) x(af::span, column) = x(af::span, column) * af::Pi + 1L;
  af_print(x);
  af_print(af::min(x(af::end, af::span), 5), 2);
  af::freeHost(af::constant(af::cfloat(1, 2), 3).host<af::cfloat>());
  return af::max<float>(x) > af::timer::stop(start) ? 0 : 1;
}
