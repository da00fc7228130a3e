#include "api/cpp/calls.h"

namespace af {

array convolve2(const array& signal, const array& filter, convMode mode, convDomain domain) {
  return calls::make(af_convolve2, signal, filter, mode, domain);
}

}  // namespace af
