/* Seeing where a program's time goes, and what a lazy array would launch. */
#pragma once

#include <af/defines.h>

/* A record of launches, library calls, compilations, transfers and waits, on every thread and
   device. */
typedef void* kiln_profile;

/* How an explanation is written. */
typedef AF_ENUM{KILN_EXPLAIN_TEXT = 0, KILN_EXPLAIN_SVG = 1} kiln_explain_format;

AF_BEGIN_C

/* Starts recording. */
AFAPI af_err kiln_start_profile(kiln_profile* out);

/* Stops recording, and waits for the devices. Asking for the table or the trace does so too. */
AFAPI af_err kiln_stop_profile(kiln_profile profile);

/* The longest activities with their API calls, and advice. It is to be freed with af_free_host. */
AFAPI af_err kiln_get_profile_table(char** table, kiln_profile profile);

/* Writes a trace that Perfetto opens. */
AFAPI af_err kiln_save_profile(kiln_profile profile, const char* filename);

/* Frees the record. */
AFAPI af_err kiln_release_profile(kiln_profile profile);

/* The kernels that evaluating these arrays together would launch, and the reason for each store.
   Nothing is run. It is to be freed with af_free_host. */
AFAPI af_err kiln_explain(char** explanation, unsigned count, const af_array* arrays,
                          kiln_explain_format format);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>

#include <string>
#include <vector>

namespace kiln {

/* Records from its making until `stop`. If nothing has asked for its table or its trace, it prints
   the table on standard error as it ends. */
class AFAPI profile {
 public:
  profile();
  profile(const profile&) = delete;
  profile& operator=(const profile&) = delete;
  ~profile();

  /* Stops recording, and waits for the devices. The next two do so too. */
  void stop();
  /* The longest activities with their API calls, and advice. */
  std::string table();
  /* Writes a trace that Perfetto opens. */
  void save(const std::string& filename);

 private:
  kiln_profile handle_;
  bool is_seen_;
};

AFAPI std::string explain(const af::array& in, kiln_explain_format format = KILN_EXPLAIN_TEXT);
AFAPI std::string explain(const std::vector<af::array>& arrays,
                          kiln_explain_format format = KILN_EXPLAIN_TEXT);

}  // namespace kiln
#endif
