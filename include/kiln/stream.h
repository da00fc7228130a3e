/* Several streams of work on one device. Kiln keeps the order between them, so the results are
   those of one stream. */
#pragma once

#include <af/defines.h>

/* A queue of work beside a device's default one. On the CPU all streams are one. */
typedef void* kiln_stream;

AF_BEGIN_C

/* A stream on the active device. Unless `native` is null, it is the program's own cudaStream_t or
   in-order cl_command_queue, which must outlive it. */
AFAPI af_err kiln_create_stream(kiln_stream* out, void* native);

/* Waits for its work, and frees it. */
AFAPI af_err kiln_release_stream(kiln_stream stream);

/* Sends what this thread launches or transfers on that device to the stream, until it leaves. */
AFAPI af_err kiln_enter_stream(kiln_stream stream);

/* Launches what af_sync would, without waiting, and goes back to the stream before. */
AFAPI af_err kiln_leave_stream(kiln_stream stream);

/* Waits for this stream's work alone. af_sync waits for all of a device's. */
AFAPI af_err kiln_sync_stream(kiln_stream stream);

/* Its cudaStream_t or cl_command_queue. It is null on the CPU. */
AFAPI af_err kiln_get_native_stream(void** native, kiln_stream stream);

/* Starts copying from the host into a new array. `data` must stay as it is until the stream has
   been waited for. Only a copy from pinned memory is sure to return at once. */
AFAPI af_err kiln_start_upload(af_array* out, kiln_stream stream, const void* data, unsigned ndims,
                               const dim_t* dims, af_dtype type);

/* Starts computing the array and copying it to the host. `data` holds it once the stream has been
   waited for. Only a copy to pinned memory is sure to return at once. */
AFAPI af_err kiln_start_download(void* data, kiln_stream stream, af_array in);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>
#include <af/dim4.hpp>
#include <af/traits.hpp>

namespace kiln {

/* A queue of work on the device that was active when it was made. It waits for that work as it
   ends. */
class AFAPI stream {
 public:
  /* Unless `native` is null, it is the program's own cudaStream_t or in-order cl_command_queue. */
  explicit stream(void* native = nullptr);
  stream(stream&& other) noexcept;
  stream& operator=(stream&& other) noexcept;
  ~stream();

  /* Starts copying from the host. `data` must stay as it is until `sync`. */
  template <class T>
  af::array upload(const af::dim4& dims, const T* data) const {
    return upload(dims, data, static_cast<af::dtype>(af::dtype_traits<T>::af_type));
  }
  af::array upload(const af::dim4& dims, const void* data, af::dtype type) const;
  /* Starts computing the array and copying it to the host. `data` holds it after `sync`. */
  void download(const af::array& in, void* data) const;
  /* Waits for this stream's work alone. */
  void sync() const;
  /* Its cudaStream_t or cl_command_queue. It is null on the CPU. */
  void* native() const;
  /* Its C handle. */
  kiln_stream get() const { return handle_; }

 private:
  kiln_stream handle_;
};

/* While it lives, what its thread launches or transfers goes to the stream. As it ends it launches
   what `af::sync` would, without waiting. */
class AFAPI on_stream {
 public:
  explicit on_stream(const stream& chosen);
  on_stream(const on_stream&) = delete;
  on_stream& operator=(const on_stream&) = delete;
  ~on_stream();

 private:
  kiln_stream handle_;
};

}  // namespace kiln
#endif
