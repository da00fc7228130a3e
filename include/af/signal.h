/* Convolution, with zeros outside the signal. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Dims 2 and 3 are batches. */
AFAPI af_err af_convolve2(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                          af_conv_domain domain);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array convolve2(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT,
                      convDomain domain = AF_CONV_AUTO);

}  // namespace af
#endif
