// Part of <kiln/mpi.h>. Turns mistakes and MPI's codes into exceptions.
#pragma once

#include <af/exception.h>
#include <mpi.h>

#include <string>

namespace kiln {
namespace mpi {
namespace detail {

[[noreturn]] inline void fail(af_err code, const std::string& message) {
  throw af::exception(message.c_str(), nullptr, 0, code);
}

// MPI returns an error only where the program has asked it to.
inline void succeed(int code) {
  if (code == MPI_SUCCESS) return;
  char message[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, message, &length);
  fail(AF_ERR_RUNTIME, std::string("MPI failed: ") + message);
}

inline MPI_Comm usable(MPI_Comm comm) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (!has_started || has_ended)
    fail(AF_ERR_RUNTIME, "kiln::mpi works only between MPI_Init and MPI_Finalize");
  if (comm == MPI_COMM_NULL) fail(AF_ERR_ARG, "comm is MPI_COMM_NULL");
  return comm;
}

}  // namespace detail
}  // namespace mpi
}  // namespace kiln
