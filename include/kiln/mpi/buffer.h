// Part of <kiln/mpi.h>. An array's elements, in memory that MPI can read and write.
#pragma once

#include <af/backend.h>
#include <af/device.h>
#include <af/util.h>
#include <kiln/mpi/agreement.h>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <cstdlib>
#include <vector>

// MPI counts in ints, so longer arrays travel in pieces. Tests make them short.
#ifndef KILN_MPI_PIECE_BYTES
#define KILN_MPI_PIECE_BYTES (1 << 30)
#endif

namespace kiln {
namespace mpi {
namespace detail {

inline bool takes_cuda_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT && OMPI_MAJOR_VERSION < 5
  // Its MPIX_Query_cuda_support says yes even when the support is switched off, as conda's is.
  int level = 0;
  int index = 0;
  int length = 0;
  long long is_on = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  succeed(MPI_Query_thread(&level));
  if (MPI_T_init_thread(level, &level) != MPI_SUCCESS) return false;
  if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &length) == MPI_SUCCESS) {
    MPI_T_cvar_read(handle, &is_on);
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return is_on != 0;
#elif defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#elif defined(MPIX_GPU_SUPPORT_CUDA) && !defined(I_MPI_VERSION)
  int is_supported = 0;
  succeed(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported));
  return is_supported != 0;
#else
  return false;
#endif
}

inline bool is_direct() {
  const char* value = std::getenv("KILN_MPI_DIRECT");
  const std::string setting = value != nullptr ? value : "";
  if (!setting.empty() && setting != "0" && setting != "1")
    fail(AF_ERR_ARG, "KILN_MPI_DIRECT is \"" + setting + "\", but must be 0 or 1");
  const af::Backend backend = af::getActiveBackend();
  if (setting == "0" || backend == AF_BACKEND_OPENCL) return false;
  if (setting == "1" || backend == AF_BACKEND_CPU) return true;
  static const bool is_aware = takes_cuda_memory();
  return is_aware;
}

// It has an array of its own, so the program's arrays are never locked, and go on fusing.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { give_back(); }

  void fill(const af::array& in) {
    open(in.copy());
    if (is_staged_) array_.host(memory_);
  }
  void make_room(const af::dim4& dims, af::dtype type) { open(af::array(dims, type)); }

  // MPI knows nothing of Kiln's stream. Queued kernels may have yet to write this memory or, if the
  // pool has just handed it on, to read it.
  void wait_for_device() const {
    if (memory_ != nullptr && !is_staged_ && af::getActiveBackend() != AF_BACKEND_CPU) af::sync();
  }

  af::dtype type() const { return array_.type(); }
  size_t bytes() const { return bytes_; }

  // Calls `visit` with the address and the length in bytes of each piece of a range.
  template <class Visit>
  void for_pieces(size_t first, size_t length, const Visit& visit) const {
    const size_t most = KILN_MPI_PIECE_BYTES;
    for (size_t done = 0; done < length; done += most) {
      visit(static_cast<char*>(memory_) + first + done,
            static_cast<int>(std::min(most, length - done)));
    }
  }

  // The array, once MPI has finished with the memory.
  af::array take() {
    if (is_staged_) kiln::check(af_write_array(array_.get(), memory_, bytes_, afHost));
    give_back();
    return array_;
  }

 private:
  void open(af::array array) {
    array_ = std::move(array);
    bytes_ = array_.elements() * af::getSizeOf(array_.type());
    if (bytes_ == 0) return;
    is_staged_ = !is_direct();
    kiln::check(is_staged_ ? af_alloc_pinned(&memory_, static_cast<dim_t>(bytes_))
                           : af_get_device_ptr(&memory_, array_.get()));
  }

  void give_back() {
    if (memory_ == nullptr) return;
    is_staged_ ? af_free_pinned(memory_) : af_unlock_array(array_.get());
    memory_ = nullptr;
  }

  af::array array_;
  void* memory_ = nullptr;
  size_t bytes_ = 0;
  bool is_staged_ = false;
};

// Messages between pairs of ranks, all under way at once.
class Messages {
 public:
  explicit Messages(const Call& call) : timeout_(call.name), comm_(call.comm) {}

  void send(const Buffer& buffer, int to, int tag) {
    buffer.for_pieces(0, buffer.bytes(), [&](char* piece, int bytes) {
      succeed(MPI_Isend(piece, bytes, MPI_BYTE, to, tag, comm_, next_request()));
    });
  }

  void receive(const Buffer& buffer, size_t first, size_t length, int from, int tag) {
    buffer.for_pieces(first, length, [&](char* piece, int bytes) {
      succeed(MPI_Irecv(piece, bytes, MPI_BYTE, from, tag, comm_, next_request()));
    });
  }

  void wait() {
    succeed(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  }

 private:
  MPI_Request* next_request() {
    requests_.push_back(MPI_REQUEST_NULL);
    return &requests_.back();
  }

  Timeout timeout_;
  MPI_Comm comm_;
  std::vector<MPI_Request> requests_;
};

}  // namespace detail
}  // namespace mpi
}  // namespace kiln
