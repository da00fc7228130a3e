/* Arrays across the ranks of an MPI program. It is header-only, so it works with the program's own
   MPI. Call these between MPI_Init and MPI_Finalize, on every rank of the communicator. If the
   ranks' arguments do not fit together, or one rank cannot do its part, every rank throws
   af::exception. */
#pragma once

#ifdef __cplusplus
#include <af/array.h>
#include <mpi.h>

namespace kiln {
namespace mpi {

// This process's number, and how many there are. One rank may ask alone.
inline int rank(MPI_Comm comm = MPI_COMM_WORLD);
inline int size(MPI_Comm comm = MPI_COMM_WORLD);

// Deals out the active back end's devices among the ranks of each machine, and returns the one that
// is now active. If it is the first use of Kiln, ranks that share processors also divide them.
inline int choose_device(MPI_Comm comm = MPI_COMM_WORLD);

// Whether MPI is handed the active device's own memory, and not a copy on the host.
inline bool passes_memory_directly();

// The ranks' arrays, which have one type and dims, combined element by element. The result has that
// type. Minima and maxima pass over NaN, and refuse complex numbers.
inline af::array all_reduce(const af::array& in, af::binaryOp op = AF_BINARY_ADD,
                            MPI_Comm comm = MPI_COMM_WORLD);

// The root's array, on every rank. The other ranks' `in` is not read.
inline af::array broadcast(const af::array& in, int root = 0, MPI_Comm comm = MPI_COMM_WORLD);

// The ranks' arrays joined in order along `dim`, the only dim in which they may differ. Empty ones
// are passed over. Ranks other than the root get an empty array.
inline af::array gather(const af::array& in, int dim, int root = 0, MPI_Comm comm = MPI_COMM_WORLD);

// The ranks hold consecutive blocks of an array that is cut along `dim`, each at least `width`
// long. This returns the block with `width` more on both sides, from its neighbours. The ends of
// the whole array are padded as by af::pad.
inline af::array exchange_halos(const af::array& in, int dim, int width = 1,
                                af::borderType edge = AF_PAD_ZERO, MPI_Comm comm = MPI_COMM_WORLD);

// Times a wait for other ranks, as the functions above time theirs. If it lives for long, the rank
// says so on standard error. If it outlives KILN_MPI_TIMEOUT, the process ends with status 1. Make
// one before the program's own blocking calls of MPI. `what` names the wait in those messages.
class Timeout {
 public:
  explicit Timeout(const char* what);
  Timeout(const Timeout&) = delete;
  Timeout& operator=(const Timeout&) = delete;
  ~Timeout();
};

}  // namespace mpi
}  // namespace kiln

#include <kiln/mpi/operations.h>
#endif
