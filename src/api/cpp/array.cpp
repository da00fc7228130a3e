#include <memory>
#include <utility>

#include "api/cpp/calls.h"
#include "api/cpp/locked_parts.h"

namespace af {
namespace {

using namespace calls;

af_array from_memory(const dim4& dims, const void* pointer, source src, dtype type) {
  if (src != afHost && src != afDevice)
    refuse(AF_ERR_ARG, "array: src is " + std::to_string(src) + ", which is not an af_source");
  if (dims.elements() == 0) return fetch(af_create_handle, AF_MAX_DIMS, dims.get(), type);
  if (src == afDevice)
    return fetch(af_device_array, const_cast<void*>(pointer), AF_MAX_DIMS, dims.get(), type);
  return fetch(af_create_array, pointer, AF_MAX_DIMS, dims.get(), type);
}

void require_type(const array& in, dtype wanted, const char* function) {
  if (in.type() == wanted) return;
  refuse(AF_ERR_TYPE, std::string(function) + ": the array is " + kiln::type_name(in.type()) +
                          ", but T is for " + kiln::type_name(wanted));
}

array::array_proxy part_of(const array& parent, const index& s0, const index& s1, const index& s2,
                           const index& s3, bool linear = false) {
  af_index_t indices[] = {s0.get(), s1.get(), s2.get(), s3.get()};
  return {const_cast<array&>(parent), indices, linear};
}

}  // namespace

int calls::resolved(const array& in, dim_t dim) {
  if (dim != -1) return static_cast<int>(dim);
  const dim4 dims = in.dims();
  for (int axis = 0; axis < AF_MAX_DIMS; ++axis) {
    if (dims[axis] > 1) return axis;
  }
  return 0;
}

array::array() : array(dim4(0)) {}
array::array(af_array handle) : arr(handle) {}
array::array(const array& in) : arr(in.arr != nullptr ? fetch(af_retain_array, in) : nullptr) {}
array::array(array&& other) noexcept : arr(std::exchange(other.arr, nullptr)) {}

array::~array() {
  locked_parts::forget_all(this);
  af_release_array(arr);
}

array::array(const dim4& dims, dtype ty)
    : arr(fetch(af_create_handle, AF_MAX_DIMS, dims.get(), ty)) {}
array::array(dim_t dim0, dtype ty) : array(dim4(dim0), ty) {}
array::array(dim_t dim0, dim_t dim1, dtype ty) : array(dim4(dim0, dim1), ty) {}
array::array(dim_t dim0, dim_t dim1, dim_t dim2, dtype ty) : array(dim4(dim0, dim1, dim2), ty) {}
array::array(dim_t dim0, dim_t dim1, dim_t dim2, dim_t dim3, dtype ty)
    : array(dim4(dim0, dim1, dim2, dim3), ty) {}

template <typename Element>
array::array(const dim4& dims, const Element* pointer, source src)
    : arr(from_memory(dims, pointer, src, type_of<Element>())) {}
template <typename Element>
array::array(dim_t dim0, const Element* pointer, source src) : array(dim4(dim0), pointer, src) {}
template <typename Element>
array::array(dim_t dim0, dim_t dim1, const Element* pointer, source src)
    : array(dim4(dim0, dim1), pointer, src) {}
template <typename Element>
array::array(dim_t dim0, dim_t dim1, dim_t dim2, const Element* pointer, source src)
    : array(dim4(dim0, dim1, dim2), pointer, src) {}
template <typename Element>
array::array(dim_t dim0, dim_t dim1, dim_t dim2, dim_t dim3, const Element* pointer, source src)
    : array(dim4(dim0, dim1, dim2, dim3), pointer, src) {}

array::array(const array& input, const dim4& dims) : array(moddims(input, dims)) {}
array::array(const array& input, dim_t dim0, dim_t dim1, dim_t dim2, dim_t dim3)
    : array(input, dim4(dim0, dim1, dim2, dim3)) {}

array& array::operator=(const array& val) { return *this = array(val); }

array& array::operator=(array&& other) noexcept {
  set(std::exchange(other.arr, nullptr));
  return *this;
}

void array::set(af_array tmp) {
  if (tmp != arr) af_release_array(std::exchange(arr, tmp));
}

af_array array::get() { return arr; }
af_array array::get() const { return arr; }
dim_t array::elements() const { return fetch(af_get_elements, arr); }
dtype array::type() const { return fetch(af_get_type, arr); }
dim_t array::dims(unsigned dim) const { return dims()[dim]; }
unsigned array::numdims() const { return fetch(af_get_numdims, arr); }
size_t array::bytes() const { return elements() * getSizeOf(type()); }
size_t array::allocated() const { return fetch(af_get_allocated_bytes, arr); }

dim4 array::dims() const {
  dim4 extents;
  call(af_get_dims, &extents.dims[0], &extents.dims[1], &extents.dims[2], &extents.dims[3], arr);
  return extents;
}

bool array::isempty() const { return fetch(af_is_empty, arr); }
bool array::isscalar() const { return fetch(af_is_scalar, arr); }
bool array::isvector() const { return fetch(af_is_vector, arr); }
bool array::isrow() const { return fetch(af_is_row, arr); }
bool array::iscolumn() const { return fetch(af_is_column, arr); }
bool array::iscomplex() const { return fetch(af_is_complex, arr); }
bool array::isdouble() const { return fetch(af_is_double, arr); }
bool array::issingle() const { return fetch(af_is_single, arr); }
bool array::ishalf() const { return fetch(af_is_half, arr); }
bool array::isrealfloating() const { return fetch(af_is_realfloating, arr); }
bool array::isfloating() const { return fetch(af_is_floating, arr); }
bool array::isinteger() const { return fetch(af_is_integer, arr); }
bool array::isbool() const { return fetch(af_is_bool, arr); }
bool array::issparse() const { return fetch(af_is_sparse, arr); }

void array::eval() const { call(af_eval, arr); }
array array::copy() const { return make(af_copy_array, arr); }
const array array::as(dtype type) const { return make(af_cast, arr, type); }
array array::T() const { return transpose(*this); }
array array::H() const { return transpose(*this, true); }
int array::nonzeros() const { return count<int>(*this); }
void array::host(void* ptr) const { call(af_get_data_ptr, ptr, arr); }

template <typename Element>
Element* array::host() const {
  require_type(*this, type_of<Element>(), "array::host");
  std::unique_ptr<void, af_err (*)(void*)> memory(allocHost(elements(), type()), af_free_host);
  host(memory.get());
  return static_cast<Element*>(memory.release());
}

template <typename Element>
Element array::scalar() const {
  require_type(*this, type_of<Element>(), "array::scalar");
  Element value{};
  call(af_get_scalar, &value, arr);
  return value;
}

template <typename Element>
Element* array::device() const {
  return device_pointer<Element>(fetch(af_get_device_ptr, arr));
}

void array::lock() const { call(af_lock_array, arr); }
bool array::isLocked() const { return fetch(af_is_locked_array, arr); }

void array::unlock() const {
  call(af_unlock_array, arr);
  locked_parts::unlock_all(this);
}

template <typename Element>
void array::write(const Element* ptr, size_t bytes, source src) {
  call(af_write_array, arr, ptr, bytes, src);
}

// A DLL does not export the instances of member templates with their class.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(Type)                                                       \
  template AFAPI array::array(const dim4&, const Type*, source);                \
  template AFAPI array::array(dim_t, const Type*, source);                      \
  template AFAPI array::array(dim_t, dim_t, const Type*, source);               \
  template AFAPI array::array(dim_t, dim_t, dim_t, const Type*, source);        \
  template AFAPI array::array(dim_t, dim_t, dim_t, dim_t, const Type*, source); \
  template AFAPI Type* array::host<Type>() const;                               \
  template AFAPI Type* array::device<Type>() const;                             \
  template AFAPI Type array::scalar<Type>() const;                              \
  template AFAPI void array::write<Type>(const Type*, size_t, source);
// NOLINTEND(bugprone-macro-parentheses)
KILN_FOR_EACH_ELEMENT(INSTANTIATE)
KILN_FOR_EACH_HALF(INSTANTIATE)
template AFAPI void* array::device<void>() const;
template AFAPI cl_mem* array::device<cl_mem>() const;
template AFAPI void array::write<void>(const void*, size_t, source);

array::array_proxy array::operator()(const index& s0) {
  return part_of(*this, s0, span, span, span, true);
}
const array::array_proxy array::operator()(const index& s0) const {
  return part_of(*this, s0, span, span, span, true);
}

array::array_proxy array::operator()(const index& s0, const index& s1, const index& s2,
                                     const index& s3) {
  return part_of(*this, s0, s1, s2, s3);
}

const array::array_proxy array::operator()(const index& s0, const index& s1, const index& s2,
                                           const index& s3) const {
  return part_of(*this, s0, s1, s2, s3);
}

array::array_proxy array::row(int index) { return (*this)(index, span); }
array::array_proxy array::rows(int first, int last) { return (*this)(seq(first, last), span); }
const array::array_proxy array::row(int index) const { return (*this)(index, span); }
const array::array_proxy array::rows(int first, int last) const {
  return (*this)(seq(first, last), span);
}
array::array_proxy array::col(int index) { return (*this)(span, index); }
array::array_proxy array::cols(int first, int last) { return (*this)(span, seq(first, last)); }
const array::array_proxy array::col(int index) const { return (*this)(span, index); }
const array::array_proxy array::cols(int first, int last) const {
  return (*this)(span, seq(first, last));
}
array::array_proxy array::slice(int index) { return (*this)(span, span, index); }
array::array_proxy array::slices(int first, int last) {
  return (*this)(span, span, seq(first, last));
}
const array::array_proxy array::slice(int index) const { return (*this)(span, span, index); }
const array::array_proxy array::slices(int first, int last) const {
  return (*this)(span, span, seq(first, last));
}

void eval(int num, array** arrays) {
  std::vector<af_array> handles;
  handles.reserve(num > 0 ? num : 0);
  for (int position = 0; position < num; ++position) {
    const array* entry = not_null(arrays, "eval: arrays")[position];
    handles.push_back(not_null(entry, "eval: an entry of arrays")->get());
  }
  call(af_eval_multiple, num, handles.data());
}

void setManualEvalFlag(bool flag) { call(af_set_manual_eval_flag, flag); }
bool getManualEvalFlag() { return fetch(af_get_manual_eval_flag); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is part of the ABI.
array createStridedArray(const void* data, dim_t offset, dim4 dims, dim4 strides, dtype ty,
                         source location) {
  return make(af_create_strided_array, data, offset, dims.ndims(), dims.get(), strides.get(), ty,
              location);
}

dim4 getStrides(const array& in) {
  dim4 strides;
  call(af_get_strides, &strides.dims[0], &strides.dims[1], &strides.dims[2], &strides.dims[3], in);
  return strides;
}

dim_t getOffset(const array& in) { return fetch(af_get_offset, in); }
void* getRawPtr(const array& in) { return fetch(af_get_raw_ptr, in); }
bool isLinear(const array& in) { return fetch(af_is_linear, in); }
bool isOwner(const array& in) { return fetch(af_is_owner, in); }

#undef INSTANTIATE

}  // namespace af
