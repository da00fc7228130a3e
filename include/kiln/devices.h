/* Moving arrays between devices, and finding out why a device is missing. */
#pragma once

#include <af/defines.h>

typedef AF_ENUM{KILN_REPORT_TEXT = 0, KILN_REPORT_JSON = 1} kiln_report_format;

AF_BEGIN_C

/* The same elements on that device. It does not change which one is active. */
AFAPI af_err kiln_to(af_array* out, af_array in, af_backend backend, int device);

/* What `kiln doctor` prints, to be freed with af_free_host. It opens every back end and runs a
   kernel on each device. `working`, which may be null, gets a mask of the back ends where that
   succeeded. */
AFAPI af_err kiln_diagnose(char** report, kiln_report_format format, int* working);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>

#include <string>

namespace kiln {

AFAPI af::array to(const af::array& in, af::Backend backend, int device = 0);
AFAPI std::string diagnose(kiln_report_format format = KILN_REPORT_TEXT);

}  // namespace kiln
#endif
