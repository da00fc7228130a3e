#include "api/c/arguments.h"

#include "api/c/handle.h"
#include "api/c/handle_table.h"
#include "api/c/sparse_handles.h"
#include "api/c/uncounted.h"
#include "backends/registry.h"
#include "base/type_numbers.h"
#include "exec/bounds.h"
#include "exec/exposure.h"
#include "exec/queue.h"
#include "exec/update.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

HandleTable<Handle>& arrays() {
  static auto* const table = new HandleTable<Handle>('A');
  return *table;
}

Array on_active_device(const Array& array, const char* name) {
  Device& active = active_device();
  if (&array.device() == &active) return array;
  if (array.device().info().backend != active.info().backend) {
    fail(Error::backend_mismatch,
         "{} {} is on the {} back end, but {} is active. kiln::to moves it", name, array,
         array.device().info().backend, active.info().backend);
  }
  return moved_to(active, array);
}

}  // namespace

af_array wrap(Array array) {
  if (array.rank() != dim_count)
    array = reshape(array, {array.size(0), array.size(1), array.size(2), array.size(3)});
  settle(array);
  return arrays().add(std::move(array));
}

Handle* find_handle(af_array handle) { return arrays().find(handle); }

void release(af_array handle) {
  if (Handle* found = arrays().find(handle); found != nullptr && found->is_uncounted)
    forget_uncounted(*found);
  if (handle != nullptr && !arrays().remove(handle) && !release_sparse(handle)) {
    fail(Error::invalid_array, "arr is {}, which has been released or is not an array", handle);
  }
}

void release_after_running(af_array handle) {
  Handle* found = arrays().find(handle);
  try {
    if (found != nullptr && found->is_uncounted) count_if_unused(*found);
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    // The program has lost nothing.
  }
  if (found == nullptr || (!found->call && !found->array().node()->owes_work))
    return release(handle);
  const NodeRef node = found->array().node();
  const std::shared_ptr<Call> call = found->call;
  release(handle);
  const bool is_unused = would_drop_work(node);
  if (call && !is_unused) call->is_used = true;
  if (!is_unused || (call && (call->is_used || call.use_count() > 1))) return;
  try {
    evaluate_owed_work(node, "it is dropped unused");
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    // The program has lost nothing.
  }
}

void wrap_all(std::initializer_list<std::pair<af_array*, Array>> outputs) {
  std::vector<OwnedHandle> handles;
  const auto call = outputs.size() > 1 ? std::make_shared<Call>() : nullptr;
  for (const auto& [out, array] : outputs) {
    require_pointer(out, "an output");
    handles.push_back(OwnedHandle(wrap(array)));
    arrays().find(handles.back().get())->call = call;
  }
  auto handle = handles.begin();
  for (const auto& [out, array] : outputs) *out = handle++->release();
}

Held& held(af_array handle, const char* name) {
  require_pointer(handle, name);
  Handle* found = arrays().find(handle);
  if (found == nullptr) {
    if (const HeldSparse* sparse = find_sparse(handle))
      fail(Error::argument, "{} is {}, but must be dense. af_sparse_to_dense converts it", name,
           sparse->matrix);
    fail(Error::invalid_array, "{} is {}, which has been released or is not an array", name,
         handle);
  }
  if (found->is_uncounted) count_picks(*found);
  return *found;
}

const Array& described(af_array handle, const char* name) {
  const HeldSparse* sparse = find_sparse(handle);
  return sparse != nullptr ? sparse->model : held(handle, name).array();
}

Array unwrap(af_array handle, const char* name) {
  return on_active_device(held(handle, name).array(), name);
}

void modify(af_array handle, const char* name, const std::function<void(Array&)>& change) {
  Handle& target = handle_of(handle, name);
  target.modify([&](Array& array) {
    array = on_active_device(array, name);
    change(array);
    settle(array);
  });
  target.is_view = false;
}

void check_output(const Array& given, const Array& result, const char* name) {
  if (given.shape() != result.shape() || given.type() != result.type())
    fail(given.shape() != result.shape() ? Error::size : Error::different_types,
         "{} is {}, but the result is {}", name, given, result);
}

void deliver(af_array* out, const Array& result, const char* name) {
  require_pointer(out, "the output");
  if (*out == nullptr) return wrap_all({{out, result}});
  modify(*out, name, [&](Array& target) {
    check_output(target, result, name);
    write_through(target, result);
  });
}

void replace_elements(Array& target, const Array& result) {
  if (!target.node()->is_exposed || target.node() == result.node()) {
    target = result;
    return;
  }
  settle(result);  // While it is lazy it reads the target, which could then not be written.
  overwrite_all(target, result);
}

const Array& flushed(const Array& array) {
  flush_queue(array.device());
  return array;
}

int owner_count(const Array& array) {
  const auto lock = lock_graph();
  if (!array.node()->storage || array.node()->borrows) return 0;
  long owners = 0;
  for (const NodeRef& leaf : leaves_of(*array.node()->storage))
    owners += leaf->borrows || leaf->is_retired ? 0 : leaf.use_count() - 1;
  return static_cast<int>(owners);
}

void require_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) fail(Error::argument, "{} is a null pointer", name);
}

std::string_view to_text(const char* pointer, const char* name) {
  require_pointer(pointer, name);
  return pointer;
}

void refuse_enum(const char* name, int value, const char* type) {
  fail(Error::argument, "{} is {}, which is not an {}", name, value, type);
}

const Array& real_operand(const Array& array, const char* name) {
  if (is_complex(array.type())) fail(Error::type, "{} is {}, but must be real", name, array);
  return array;
}

void require_countable(const Array& array, Index count) {
  if (count > Index{UINT32_MAX})
    fail(Error::size, "in {} has {} positions, which is more than u32 holds", array, count);
}

Device& device_numbered(int device) {
  return device == -1 ? active_device() : device_at(active_device().info().backend, device);
}

bool is_on_device(af_source source) {
  if (source != afHost && source != afDevice) refuse_enum("the source", source, "af_source");
  return source == afDevice;
}

DType to_dtype(af_dtype type) { return type_numbered(type); }

Scalar to_scalar(double value, DType type) {
  if (type != DType::b8) return Scalar::of(value, type);
  return {type, encode(value, DType::s64) & UINT8_MAX};
}

int to_axis(dim_t dim, const char* name) {
  if (dim < 0 || dim >= dim_count)
    fail(Error::argument, "{} is {}, but must be from 0 to 3", name, dim);
  return static_cast<int>(dim);
}

Shape to_shape(unsigned ndims, const dim_t* dims, const char* name) {
  if (ndims > dim_count)
    fail(Error::size, "{} has {} entries, but an array has at most 4 dims", name, ndims);
  if (ndims == 0) return column(0);
  require_pointer(dims, name);
  Shape shape = column(1);
  std::copy_n(dims, ndims, shape.begin());
  check_shape(shape);
  return shape;
}

Shape filled_shape(unsigned ndims, const dim_t* dims) {
  Shape shape = to_shape(ndims, dims);
  if (element_count(shape) == 0)
    fail(Error::size, "dims is {}, but each must be at least 1", shape);
  return shape;
}

void store_number(double* real, double* imag, const Array& element) {
  const std::complex<double> value = first_element(element).value();
  *real = value.real();
  if (imag != nullptr) *imag = value.imag();
}

int numdims(const Shape& shape) {
  if (element_count(shape) == 0) return 0;
  int count = shape.size();
  while (count > 1 && shape[count - 1] == 1) --count;
  return count;
}

bool is_vector(const Shape& shape) {
  return element_count(shape) > 1 && std::ranges::count(shape, 1) == shape.size() - 1;
}

Array flat(const Array& array) { return reshape(array, column(array.elements())); }

Array empty_array(DType type) { return allocate(active_device(), type, column(0)); }

DType promoted(DType a, DType b) {
  using enum DType;
  constexpr std::array ascending = {b8,     s8,     u8,  s16,  u16, s32, u32, s64, u64,
                                    f8e4m3, f8e5m2, f16, bf16, f32, f64, c32, c64};
  if (a == b) return a;
  // Two narrow floats meet in f32, as in Python, unless they are bf16 and one of 8 bits.
  if (is_narrow_float(a) && is_narrow_float(b))
    return (a == bf16 || b == bf16) && size_of(a) != size_of(b) ? bf16 : f32;
  const DType higher = *std::max(std::ranges::find(ascending, a), std::ranges::find(ascending, b));
  return higher == c32 && (a == f64 || b == f64) ? c64 : higher;
}

Array convert(const Array& array, DType type) {
  if (!is_complex(array.type()) || is_complex(type) || type == DType::b8 || array.is_empty())
    return ops::cast(array, type);
  if (is_floating(type)) {
    fail(Error::type, "{} cannot become {}: take its real part or its magnitude first", array,
         type);
  }
  return ops::cast(ops::magnitude(array), type);
}

}  // namespace kiln::api
