// Elements that come from other libraries or go to them: by copies, or shared through DLPack.
#include <nanobind/ndarray.h>

#include <numeric>

#include "backends/cuda/streams.h"
#include "exec/exposure.h"
#include "results.h"

namespace kiln::python {
namespace {

// DLPack's number for CUDA's legacy default stream, with which Kiln's own is always in order.
constexpr intptr_t legacy_stream = 1;
constexpr intptr_t no_stream = -1;

bool is_cuda(const Device& device) { return device.info().backend == Backend::cuda; }

nb::dlpack::dtype dlpack_type(DType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = is_complex(type)          ? Code::Complex
                    : type == DType::bf16     ? Code::Bfloat
                    : type == DType::f8e4m3   ? Code::Float8_E4M3FN
                    : type == DType::f8e5m2   ? Code::Float8_E5M2
                    : is_floating(type)       ? Code::Float
                    : type == DType::b8       ? Code::Bool
                    : is_signed_integer(type) ? Code::Int
                                              : Code::UInt;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(type)), 1};
}

DType type_of(nb::dlpack::dtype given) {
  for (int type = 0; type < dtype_count; ++type) {
    if (dlpack_type(static_cast<DType>(type)) == given) return static_cast<DType>(type);
  }
  throw nb::buffer_error(
      text("Kiln has no type for DLPack's code {} of {} bits", given.code, given.bits).c_str());
}

nb::object to_numpy(const Array& x) {
  nb::object host = numpy().attr("empty")(to_python(x.shape()), to_python(x.type()));
  // No format is asked for, since the types of ml_dtypes have none.
  Py_buffer buffer;
  if (PyObject_GetBuffer(host.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> guard(&buffer, PyBuffer_Release);
  unlocked([&] { download(x, buffer.buf); });
  return host;
}

nb::object to_bytes(const Array& x) {
  auto bytes = nb::steal(PyBytes_FromStringAndSize(nullptr, x.elements() * size_of(x.type())));
  if (!bytes.is_valid()) throw nb::python_error();
  char* const room = PyBytes_AsString(bytes.ptr());
  unlocked([&] { download(x, room); });
  return bytes;
}

// The result has __dlpack__. `stream` is the consumer's, and `type` has the size of the elements.
nb::object lent_as(Variable& x, intptr_t stream, DType type) {
  Device& device = x.device();
  const bool is_empty = element_count(x.shape()) == 0;
  Variable::Loan loan =
      is_empty ? Variable::Loan{{nullptr, 0, dense_strides(x.shape())}} : x.lend();
  void* memory = is_empty ? nullptr : loan.layout.address(x.type()).pointer();
  const bool has_own_stream = is_cuda(device) && stream != legacy_stream;
  if (has_own_stream && stream != no_stream)
    unlocked([&] { cuda::make_stream_follow(device, std::bit_cast<void*>(stream)); });

  // The consumer's kernels may still be queued when it lets go, and its stream may be gone.
  using Ending = std::function<void()>;
  auto* ending = new Ending([keeper = std::move(loan.keeper), &device, has_own_stream] {
    if (has_own_stream) unlocked([&] { cuda::wait_for_all_streams(device); });
  });
  const nb::capsule owner(ending, [](void* pointer) noexcept {
    const std::unique_ptr<Ending> work(static_cast<Ending*>(pointer));
    defer(std::move(*work));
  });
  const std::vector<size_t> shape(std::reverse_iterator(x.shape().end()),
                                  std::reverse_iterator(x.shape().begin()));
  std::ranges::reverse(loan.layout.strides);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) loan.layout.strides[axis] = std::abs(loan.layout.strides[axis]);
  }
  const auto tensor = [&]<class... Access>() -> nb::object {
    return nb::ndarray<nb::array_api, Access...>(
               memory, shape.size(), shape.data(), owner, loan.layout.strides.begin(),
               dlpack_type(type),
               is_cuda(device) ? nb::device::cuda::value : nb::device::cpu::value,
               device.info().ordinal)
        .cast(nb::rv_policy::reference);
  };
  return x.is_read_only() ? tensor.operator()<nb::ro>() : tensor.operator()<>();
}

bool has_negative_strides(Variable& x) {
  if (element_count(x.shape()) == 0) return false;
  const Variable::Loan loan = x.lend();
  for (int axis = 0; axis < x.shape().size(); ++axis) {
    if (x.shape()[axis] > 1 && loan.layout.strides[axis] < 0) return true;
  }
  return false;
}

// nanobind has no way to set this flag. Only a versioned capsule has flags.
void mark_as_copy(const nb::capsule& capsule) {
  struct VersionedTensor {
    uint32_t major, minor;
    void* context;
    void (*deleter)(VersionedTensor*);
    uint64_t flags;
  };
  constexpr uint64_t is_copied = 2;
  if (std::string_view(capsule.name()) == "dltensor_versioned")
    static_cast<VersionedTensor*>(capsule.data())->flags |= is_copied;
}

// The engine's arrays have ascending axes, the first of which has no gaps. So the memory becomes
// such an array, and a selection puts its axes right.
Variable shared_with(const nb::ndarray<nb::ro>& tensor, DType type, bool is_read_only,
                     Device& device) {
  Shape shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  Strides strides(tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim());
  std::ranges::reverse(shape);
  std::ranges::reverse(strides);
  // CuPy divides a negative number of bytes as if it had no sign. Multiplying back undoes that.
  for (Index& stride : strides)
    stride = static_cast<Index>(static_cast<uint64_t>(stride) * size_of(type)) / size_of(type);
  check_shape(shape);
  if (element_count(shape) == 0) return Variable(allocate(device, type, shape));

  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int axis) { return shape[axis] == 1; });
  std::ranges::stable_sort(order, {}, [&](int axis) { return std::abs(strides[axis]); });
  const int padding = !order.empty() && std::abs(strides[order.front()]) != 1 ? 1 : 0;
  Shape frame = Shape::filled(static_cast<int>(order.size()) + padding, 1);
  Strides steps = frame;
  Selection selection = {Indices::filled(frame.size(), 0),
                         Indices::filled(shape.size(), Selection::new_axis),
                         Indices::filled(shape.size(), 1), shape};
  Index lowest = 0;
  Index span = 1;
  for (int place = padding; const int axis : order) {
    const bool descends = strides[axis] < 0;
    frame[place] = shape[axis];
    steps[place] = std::abs(strides[axis]);
    selection.first[place] = descends ? shape[axis] - 1 : 0;
    selection.steps[axis] = descends ? -1 : 1;
    span += (shape[axis] - 1) * steps[place];
    if (descends) lowest += (shape[axis] - 1) * strides[axis];
    selection.sources[axis] = place++;
  }

  const auto give_back = [&device](nb::ndarray<nb::ro>* kept) {
    defer([&device, owner = std::shared_ptr<nb::ndarray<nb::ro>>(kept)] {
      unlocked([&] { device.wait(); });
    });
  };
  auto* first =
      const_cast<std::byte*>(static_cast<const std::byte*>(tensor.data())) + lowest * size_of(type);
  auto storage = borrow(device, type, span, first,
                        std::shared_ptr<void>(new nb::ndarray<nb::ro>(tensor), give_back));
  return Variable::over(array_over(device, type, frame, {std::move(storage), 0, steps}), selection,
                        is_read_only);
}

// `dtype` is None, or another type of the elements' size.
Variable from_capsule(nb::handle capsule, nb::handle device, nb::handle dtype) {
  const auto shared = [&](const nb::ndarray<nb::ro>& tensor, bool is_read_only) {
    const DType type = dtype.is_none() ? type_of(tensor.dtype()) : to_dtype(dtype);
    return shared_with(tensor, type, is_read_only, to_device(device));
  };
  nb::ndarray<> writable;
  if (nb::try_cast(capsule, writable, false)) return shared(nb::ndarray<nb::ro>(writable), false);
  nb::ndarray<nb::ro> readable;
  if (nb::try_cast(capsule, readable, false)) return shared(readable, true);
  throw nb::buffer_error("__dlpack__ did not give an unused DLPack capsule");
}

}  // namespace

void bind_exchange(nb::module_& module) {
  module.def(
      "from_host",
      [](nb::handle object, nb::handle dtype, nb::handle device) {
        const auto type = dtype.is_none() ? std::nullopt : std::optional(to_dtype(dtype));
        Device* own = device.is_none() ? device_within(object) : nullptr;
        return result_like(from_host(object, type, own != nullptr ? *own : to_device(device)),
                           object);
      },
      nb::arg(), nb::arg().none(), nb::arg().none());
  module.def(
      "device_within",
      [](nb::handle nest) {
        Device* device = device_within(nest);
        return device != nullptr ? nb::cast(DeviceName{device}) : nb::none();
      },
      nb::arg().none());
  module.def("to_numpy", to_numpy);
  module.def("to_bytes", to_bytes);
  module.def("moved", [](nb::handle x, nb::handle device) {
    const Array value = to_array(x);
    Device& wanted = to_device(device);
    return result_like(unlocked([&] { return moved_to(wanted, value); }), x);
  });
  module.def(
      "lent",
      [](Variable& x, intptr_t stream, nb::handle dtype) {
        return lent_as(x, stream, dtype.is_none() ? x.type() : to_dtype(dtype));
      },
      nb::arg(), nb::arg(), nb::arg().none() = nb::none());
  module.def("has_negative_strides", has_negative_strides);
  module.def("mark_as_copy", mark_as_copy);
  module.def("from_capsule", from_capsule, nb::arg(), nb::arg(), nb::arg().none() = nb::none());
  module.def("stream_of", [](nb::handle device) {
    Device& owner = to_device(device);
    return std::bit_cast<uintptr_t>(unlocked([&] { return owner.native_handles().queue; }));
  });
}

}  // namespace kiln::python
