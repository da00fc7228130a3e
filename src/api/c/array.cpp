#include "af/array.h"

#include "af/internal.h"
#include "api/c/entry.h"
#include "api/c/handle.h"
#include "api/c/sparse_handles.h"
#include "api/c/uncounted.h"
#include "backends/registry.h"
#include "base/type_numbers.h"
#include "exec/exposure.h"
#include "exec/queue.h"
#include "exec/tracing.h"
#include "exec/update.h"

namespace kiln::api {
namespace {

thread_local bool is_eval_manual = false;

template <class Test>
af_err query(bool* result, af_array arr, const Test& test,
             const char* function = __builtin_FUNCTION()) {
  return entry(
      result, [&] { return test(described(arr)); }, function);
}

af_err query_type(bool* result, af_array arr, bool (*test)(DType),
                  const char* function = __builtin_FUNCTION()) {
  return entry(
      result, [&] { return test(element_type(arr)); }, function);
}

void store_four(const Indices& values, std::array<dim_t*, dim_count> outputs) {
  for (const dim_t* output : outputs) require_pointer(output, "an output");
  for (int axis = 0; axis < dim_count; ++axis) *outputs[axis] = values[axis];
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_array(af_array* arr, const void* data, unsigned ndims, const dim_t* dims,
                       af_dtype type) {
  return entry(arr, [&] {
    const Shape shape = filled_shape(ndims, dims);
    require_pointer(data, "data");
    return upload(active_device(), to_dtype(type), shape, data);
  });
}

af_err af_create_handle(af_array* arr, unsigned ndims, const dim_t* dims, af_dtype type) {
  return entry(arr,
               [&] { return allocate(active_device(), to_dtype(type), to_shape(ndims, dims)); });
}

af_err af_create_strided_array(af_array* arr, const void* data, dim_t offset, unsigned ndims,
                               const dim_t* dims, const dim_t* strides, af_dtype ty,
                               af_source location) {
  return entry(arr, [&] {
    const Shape shape = filled_shape(ndims, dims);
    require_pointer(strides, "strides");
    if (offset < 0) fail(Error::argument, "offset is {}, but must not be negative", offset);
    Strides steps = shape;
    std::copy_n(strides, ndims, steps.begin());
    Index reach = 1;
    check_shape({offset});
    for (unsigned axis = 0; axis < dim_count; ++axis) {
      const int at = static_cast<int>(axis);
      if (axis >= ndims) steps[at] = checked_product(steps[at - 1], shape[at - 1]);
      if (axis == 0 ? steps[at] != 1 : steps[at] < 1) {
        fail(Error::argument, "strides[{}] is {}, but the first must be 1 and the others positive",
             axis, steps[at]);
      }
      check_shape({shape[at] - 1, steps[at]});
      reach += (shape[at] - 1) * steps[at];
    }
    require_pointer(data, "data");
    const Shape whole = {offset + reach};
    const Array memory = is_on_device(location)
                             ? adopt(active_device(), to_dtype(ty), whole, const_cast<void*>(data))
                             : upload(active_device(), to_dtype(ty), whole, data);
    return array_over(memory.device(), memory.type(), shape,
                      {layout_of(memory).storage, offset, steps});
  });
}

af_err af_copy_array(af_array* arr, af_array in) {
  return entry(arr, [&] {
    return find_sparse(in) != nullptr ? wrap(unwrap_sparse(in)) : wrap(copy(unwrap(in)));
  });
}
af_err af_retain_array(af_array* out, af_array in) {
  return entry(out, [&] {
    if (const HeldSparse* sparse = find_sparse(in)) return wrap(sparse->matrix);
    if (auto uncounted = uncounted_of(in)) return wrap(std::move(uncounted));
    const Handle& source = handle_of(in, "in");
    return wrap(source.array(), source.is_view);
  });
}
af_err af_release_array(af_array arr) {
  return entry([&] { release_after_running(arr); });
}

af_err af_write_array(af_array arr, const void* data, size_t bytes, af_source src) {
  return entry([&] {
    modify(arr, "arr", [&](Array& target) {
      const size_t size = size_of(target.type());
      if (bytes % size != 0 || bytes / size > static_cast<size_t>(target.elements())) {
        fail(Error::size, "bytes is {}, but arr {} holds {} elements of {} bytes", bytes, target,
             target.elements(), size);
      }
      const auto count = static_cast<Index>(bytes / size);
      if (count == 0) return;
      require_pointer(data, "data");
      const bool is_copy = is_on_device(src);
      if (count < target.elements()) {
        make_private(target);
      } else if (!has_memory_to_itself(target)) {
        target = allocate(target.device(), target.type(), target.shape());
      }
      const Address start = layout_of(target).address(target.type());
      is_copy ? target.device().copy(start, {const_cast<void*>(data)}, bytes)
              : target.device().upload(start, data, bytes);
    });
  });
}

af_err af_get_data_ptr(void* data, af_array arr) {
  return entry([&] {
    const Array& array = held(arr).array();
    if (!array.is_empty()) require_pointer(data, "data");
    download(array, data);
  });
}

af_err af_get_scalar(void* output_value, af_array arr) {
  return entry([&] {
    require_pointer(output_value, "output_value");
    const Array& array = held(arr).array();
    if (array.is_empty()) fail(Error::size, "arr is {}, which has no first element", array);
    require_readable(array);
    array.device().read(output_value, layout_of(array).address(array.type()),
                        size_of(array.type()));
  });
}

af_err af_get_data_ref_count(int* use_count, af_array in) {
  return entry(use_count, [&] { return owner_count(flushed(held(in, "in").array())); });
}

af_err af_eval(af_array in) {
  return entry([&] {
    if (find_sparse(in) == nullptr) evaluate_soon({&held(in, "in").array(), 1});
  });
}

af_err af_eval_multiple(int num, af_array* arrays) {
  return entry([&] {
    if (num < 0) fail(Error::argument, "num is {}, but must not be negative", num);
    if (num > 0) require_pointer(arrays, "arrays");
    std::vector<Array> list;
    for (af_array handle : std::span(arrays, num)) {
      if (find_sparse(handle) == nullptr)
        list.push_back(held(handle, "an entry of arrays").array());
    }
    evaluate_soon(list);
  });
}

af_err af_set_manual_eval_flag(bool flag) {
  return entry([&] { is_eval_manual = flag; });
}
af_err af_get_manual_eval_flag(bool* flag) {
  return entry(flag, [] { return is_eval_manual; });
}

af_err af_get_elements(dim_t* elems, af_array arr) {
  return entry(elems, [&] { return described(arr).elements(); });
}
af_err af_get_type(af_dtype* type, af_array arr) {
  return entry(type, [&] { return number_of(element_type(arr)); });
}
af_err af_get_numdims(unsigned* result, af_array arr) {
  return entry(result, [&] { return numdims(described(arr).shape()); });
}

af_err af_get_dims(dim_t* d0, dim_t* d1, dim_t* d2, dim_t* d3, af_array arr) {
  return entry([&] { store_four(described(arr).shape(), {d0, d1, d2, d3}); });
}

af_err af_get_strides(dim_t* s0, dim_t* s1, dim_t* s2, dim_t* s3, af_array arr) {
  return entry([&] {
    const Array& array = held(arr).array();
    const auto layout = current_layout(flushed(array));
    store_four(layout ? layout->strides : dense_strides(array.shape()), {s0, s1, s2, s3});
  });
}

af_err af_get_offset(dim_t* offset, af_array arr) {
  return entry(
      offset, [&] { return current_layout(flushed(held(arr).array())).value_or(Layout()).offset; });
}

af_err af_get_allocated_bytes(size_t* bytes, af_array arr) {
  return entry(bytes, [&] {
    const auto storage = storage_of(flushed(held(arr).array()));
    return storage ? storage->buffer.allocated_bytes() : 0;
  });
}

af_err af_is_linear(bool* result, af_array arr) {
  return query(result, arr, [](const Array& x) {
    const auto layout = current_layout(x);
    return !layout || is_dense(x.shape(), layout->strides);
  });
}

af_err af_is_owner(bool* result, af_array arr) {
  return query(result, arr, [&](const Array& x) {
    if (find_sparse(arr) == nullptr && handle_of(arr).is_view) return false;
    const auto storage = storage_of(x);
    return !storage || static_cast<Index>(storage->bytes) == x.node()->bytes();
  });
}

af_err af_is_empty(bool* result, af_array arr) {
  return query(result, arr, [](const Array& x) { return x.is_empty(); });
}

af_err af_is_scalar(bool* result, af_array arr) {
  return query(result, arr, [](const Array& x) { return x.elements() == 1; });
}

af_err af_is_row(bool* result, af_array arr) {
  return query(result, arr, [](const Array& x) { return is_vector(x.shape()) && x.size(1) > 1; });
}

af_err af_is_column(bool* result, af_array arr) {
  return query(result, arr, [](const Array& x) { return is_vector(x.shape()) && x.size(0) > 1; });
}

af_err af_is_vector(bool* result, af_array arr) {
  return query(result, arr, [](const Array& x) { return is_vector(x.shape()); });
}

af_err af_is_complex(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return is_complex(type); });
}

af_err af_is_real(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return !is_complex(type); });
}

af_err af_is_double(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return is_double(type); });
}

af_err af_is_single(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return real_type(type) == DType::f32; });
}

af_err af_is_half(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return type == DType::f16; });
}

af_err af_is_realfloating(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return is_real_floating(type); });
}

af_err af_is_floating(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return is_floating(type); });
}

af_err af_is_integer(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return is_integer(type); });
}

af_err af_is_bool(bool* result, af_array arr) {
  return query_type(result, arr, [](DType type) { return type == DType::b8; });
}

af_err af_is_sparse(bool* result, af_array arr) {
  return entry(result, [&] {
    element_type(arr);  // It checks the handle.
    return find_sparse(arr) != nullptr;
  });
}
