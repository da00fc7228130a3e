// Streams, and the pinned memory that their transfers need.
#include "exec/streams.h"

#include <nanobind/ndarray.h>

#include "arguments.h"
#include "results.h"

namespace kiln::python {
namespace {

struct StreamHandle {
  nb::object owner;  // Of a stream that is the program's own.
  StreamRef stream;

  StreamHandle(nb::object owner, StreamRef made)
      : owner(std::move(owner)), stream(std::move(made)) {}
  StreamHandle(const StreamHandle&) = delete;
  StreamHandle& operator=(const StreamHandle&) = delete;
  ~StreamHandle() {
    const Unlocked waiting;
    stream.reset();
  }
};

// No format is asked for, since the types of ml_dtypes have none. Any thread may let it go.
std::shared_ptr<Py_buffer> memory_of(nb::handle host, int flags) {
  auto buffer = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(host.ptr(), buffer.get(), flags) != 0) throw nb::python_error();
  return {buffer.release(), [](Py_buffer* own) {
            defer([own] {
              PyBuffer_Release(own);
              delete own;
            });
          }};
}

nb::object upload_on(const StreamHandle& self, nb::handle host) {
  const DType type = to_dtype(host.attr("dtype"));
  const Shape shape = to_shape(host.attr("shape"));
  const auto memory = memory_of(host, PyBUF_SIMPLE);
  const Array array =
      unlocked([&] { return start_upload(self.stream, type, shape, memory->buf, memory); });
  run_deferred();
  return new_array([&] { return Variable(array); });
}

void download_on(const StreamHandle& self, const Array& x, nb::handle host) {
  const auto memory = memory_of(host, PyBUF_WRITABLE);
  unlocked([&] { start_download(self.stream, x, memory->buf, memory); });
  run_deferred();
}

nb::object pinned_bytes(size_t count, nb::handle device) {
  struct Loan {
    Pool& pool;
    void* memory;
  };
  Pool& pool = to_device(device).pool(Space::pinned);
  void* memory = unlocked([&] { return pool.free_lists().lend(pool, count); });
  const nb::capsule owner(new Loan{pool, memory}, [](void* pointer) noexcept {
    const std::unique_ptr<Loan> loan(static_cast<Loan*>(pointer));
    loan->pool.free_lists().take_back(loan->pool, loan->memory);
  });
  return nb::ndarray<nb::numpy, uint8_t>(memory, {count}, owner).cast();
}

}  // namespace

void bind_streams(nb::module_& module) {
  nb::class_<StreamHandle>(module, "Queue")
      .def(
          "__init__",
          [](StreamHandle* self, nb::handle device, uintptr_t native, nb::object keeper) {
            Device& owner = to_device(device);
            new (self)
                StreamHandle(std::move(keeper), unlocked([&] {
                               return std::make_shared<Stream>(owner, std::bit_cast<void*>(native));
                             }));
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("enter", [](StreamHandle& self) { unlocked([&] { enter_stream(self.stream); }); })
      .def("leave", [](StreamHandle& self) { unlocked([&] { leave_stream(*self.stream); }); })
      .def("synchronize",
           [](StreamHandle& self) {
             unlocked([&] { finish(*self.stream); });
             run_deferred();
           })
      .def("native",
           [](StreamHandle& self) { return std::bit_cast<uintptr_t>(self.stream->queue()); })
      .def("upload", upload_on)
      .def("download", download_on);
  module.def("pinned_bytes", pinned_bytes);
}

}  // namespace kiln::python
