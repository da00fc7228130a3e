/* Arrays: column-major, with four dims, and computed only when their elements are needed. */
#pragma once

#include <af/defines.h>
#include <af/device.h>
#include <af/exception.h>
#include <af/index.h>
#include <af/seq.h>
#include <af/util.h>

AF_BEGIN_C

/* A new array: copied from the host in column-major order, with elements that are not yet set, or
   with those of `in`. */
AFAPI af_err af_create_array(af_array* arr, const void* data, unsigned ndims, const dim_t* dims,
                             af_dtype type);
AFAPI af_err af_create_handle(af_array* arr, unsigned ndims, const dim_t* dims, af_dtype type);
AFAPI af_err af_copy_array(af_array* arr, af_array in);

/* Ends a handle, which may be null. The memory is freed when nothing else uses it. */
AFAPI af_err af_release_array(af_array arr);

/* A new handle on the same elements. */
AFAPI af_err af_retain_array(af_array* out, af_array in);

/* Overwrites the first `bytes` of the array from host or device memory. */
AFAPI af_err af_write_array(af_array arr, const void* data, size_t bytes, af_source src);

/* Copies all the elements, or only the first, to the host. These wait for the device. */
AFAPI af_err af_get_data_ptr(void* data, af_array arr);
AFAPI af_err af_get_scalar(void* output_value, af_array arr);

/* How many handles and pending results share the memory; 0 while there is none. */
AFAPI af_err af_get_data_ref_count(int* use_count, af_array in);

/* Starts to compute lazy arrays, without waiting. Arrays evaluated together may share kernels. */
AFAPI af_err af_eval(af_array in);
AFAPI af_err af_eval_multiple(int num, af_array* arrays);

/* The flag is kept, but expressions are cut at the same size either way. */
AFAPI af_err af_set_manual_eval_flag(bool flag);
AFAPI af_err af_get_manual_eval_flag(bool* flag);

/* The number of elements, their type, and the dims. `numdims` is 0 with no elements, and otherwise
   counts up to the last dim that is not 1. */
AFAPI af_err af_get_elements(dim_t* elems, af_array arr);
AFAPI af_err af_get_type(af_dtype* type, af_array arr);
AFAPI af_err af_get_dims(dim_t* d0, dim_t* d1, dim_t* d2, dim_t* d3, af_array arr);
AFAPI af_err af_get_numdims(unsigned* result, af_array arr);

/* Tests of shape. A vector has exactly one dim that is longer than 1: dim 0 for a column, and dim 1
   for a row. */
AFAPI af_err af_is_empty(bool* result, af_array arr);
AFAPI af_err af_is_scalar(bool* result, af_array arr);
AFAPI af_err af_is_row(bool* result, af_array arr);
AFAPI af_err af_is_column(bool* result, af_array arr);
AFAPI af_err af_is_vector(bool* result, af_array arr);

/* Tests of type. Single is f32 or c32, and double f64 or c64. Floating includes f16 and the complex
   types. b8 is not an integer. */
AFAPI af_err af_is_complex(bool* result, af_array arr);
AFAPI af_err af_is_real(bool* result, af_array arr);
AFAPI af_err af_is_double(bool* result, af_array arr);
AFAPI af_err af_is_single(bool* result, af_array arr);
AFAPI af_err af_is_half(bool* result, af_array arr);
AFAPI af_err af_is_realfloating(bool* result, af_array arr);
AFAPI af_err af_is_floating(bool* result, af_array arr);
AFAPI af_err af_is_integer(bool* result, af_array arr);
AFAPI af_err af_is_bool(bool* result, af_array arr);

/* Whether it is a sparse matrix. */
AFAPI af_err af_is_sparse(bool* result, af_array arr);

AF_END_C

#ifdef __cplusplus
#include <af/dim4.hpp>
#include <af/traits.hpp>
#include <initializer_list>
#include <type_traits>

namespace af {

// clang-format off
// Calls DECLARE(a, b, Type) for each type of number that mixes with arrays.
#define AF_FOR_EACH_SCALAR(DECLARE, a, b) \
  DECLARE(a, b, bool) DECLARE(a, b, char) DECLARE(a, b, signed char) \
  DECLARE(a, b, unsigned char) DECLARE(a, b, short) DECLARE(a, b, unsigned short) \
  DECLARE(a, b, int) DECLARE(a, b, unsigned) DECLARE(a, b, long) DECLARE(a, b, unsigned long) \
  DECLARE(a, b, long long) DECLARE(a, b, unsigned long long) DECLARE(a, b, float) \
  DECLARE(a, b, double) DECLARE(a, b, cfloat) DECLARE(a, b, cdouble)
// clang-format on

#define AF_DECLARE_ASSIGNMENT(Class, op, Type) Class& operator op(const Type& val);
#define AF_DECLARE_ASSIGNMENTS(Class, op) \
  AF_DECLARE_ASSIGNMENT(Class, op, array) AF_FOR_EACH_SCALAR(AF_DECLARE_ASSIGNMENT, Class, op)

// Owns an af_array. Copies share their elements until one is changed. In its operators, a Scalar is
// a bool, any other C++ number, a cfloat or a cdouble.
class AFAPI array {
 public:
  // Part of an array, which must outlive it. Assigning to it writes to that array.
  class AFAPI array_proxy {
   public:
    // The part of `par` that four indices pick. If `linear`, the first counts through all of it.
    array_proxy(array& par, af_index_t* indices, bool linear = false);
    array_proxy(const array_proxy& other);
    array_proxy(array_proxy&& other) noexcept;
    ~array_proxy();

    // Reads the part.
    operator array() const;
    operator array();

    // Each of these writes elements, in the type of the array.
    array_proxy& operator=(array_proxy&& other);  // NOLINT(performance-noexcept-move-constructor)
    array_proxy& operator=(const array_proxy& other);
    array_proxy& operator+=(const array_proxy& other);
    array_proxy& operator-=(const array_proxy& other);
    array_proxy& operator*=(const array_proxy& other);
    array_proxy& operator/=(const array_proxy& other);
    AF_DECLARE_ASSIGNMENTS(array_proxy, =)
    AF_DECLARE_ASSIGNMENTS(array_proxy, +=)
    AF_DECLARE_ASSIGNMENTS(array_proxy, -=)
    AF_DECLARE_ASSIGNMENTS(array_proxy, *=)
    AF_DECLARE_ASSIGNMENTS(array_proxy, /=)

    // As the members of array, for the elements of the part.
    array as(dtype type) const;
    af_array get();
    af_array get() const;
    dim_t elements() const;
    dtype type() const;
    dim4 dims() const;
    dim_t dims(unsigned dim) const;
    unsigned numdims() const;
    size_t bytes() const;
    size_t allocated() const;
    bool isempty() const;
    bool isscalar() const;
    bool isvector() const;
    bool isrow() const;
    bool iscolumn() const;
    bool iscomplex() const;
    bool isdouble() const;
    bool issingle() const;
    bool ishalf() const;
    bool isrealfloating() const;
    bool isfloating() const;
    bool isinteger() const;
    bool isbool() const;
    bool issparse() const;
    bool isreal() const { return !iscomplex(); }

    // Copies the elements to the host. T is their type, and that result is freed with freeHost.
    template <typename T>
    T* host() const;
    void host(void* ptr) const;
    // The first element. T is its type.
    template <typename T>
    T scalar() const;
    // `device` gives a copy of the part, which lasts until the part or its array is unlocked, or
    // until freeV2. `lock` does nothing.
    template <typename T>
    T* device() const;
    void lock() const;
    void unlock() const;
    bool isLocked() const;
    // As af_eval and af_copy_array.
    void eval() const;
    array copy() const;
    // The transpose, and the conjugate transpose.
    array T() const;
    array H() const;

    // Parts along dim 0, 1 or 2. `last` is included.
    array_proxy row(int index);
    const array_proxy row(int index) const;
    array_proxy rows(int first, int last);
    const array_proxy rows(int first, int last) const;
    array_proxy col(int index);
    const array_proxy col(int index) const;
    array_proxy cols(int first, int last);
    const array_proxy cols(int first, int last) const;
    array_proxy slice(int index);
    const array_proxy slice(int index) const;
    array_proxy slices(int first, int last);
    const array_proxy slices(int first, int last) const;

   private:
    struct array_proxy_impl;
    array_proxy part(unsigned dim, const af::index& positions) const;

    array_proxy_impl* impl;
  };

  // An empty f32 array, or one with the other's elements.
  array();
  array(const array& in);
  array(array&& other) noexcept;
  // Takes over the handle.
  explicit array(af_array handle);
  ~array();

  // The elements are not set.
  explicit array(dim_t dim0, dtype ty = f32);
  explicit array(dim_t dim0, dim_t dim1, dtype ty = f32);
  explicit array(dim_t dim0, dim_t dim1, dim_t dim2, dtype ty = f32);
  explicit array(dim_t dim0, dim_t dim1, dim_t dim2, dim_t dim3, dtype ty = f32);
  explicit array(const dim4& dims, dtype ty = f32);

  // From elements in column-major order. Host memory is copied, and device memory is taken over.
  template <typename T>
  explicit array(dim_t dim0, const T* pointer, source src = afHost);
  template <typename T>
  explicit array(dim_t dim0, dim_t dim1, const T* pointer, source src = afHost);
  template <typename T>
  explicit array(dim_t dim0, dim_t dim1, dim_t dim2, const T* pointer, source src = afHost);
  template <typename T>
  explicit array(dim_t dim0, dim_t dim1, dim_t dim2, dim_t dim3, const T* pointer,
                 source src = afHost);
  template <typename T>
  explicit array(const dim4& dims, const T* pointer, source src = afHost);

  // A column of the listed numbers, or as many of them as the given dims hold.
  template <typename T, typename = typename std::enable_if<std::is_fundamental<T>::value>::type>
  array(std::initializer_list<T> list) : array(static_cast<dim_t>(list.size()), list.begin()) {}
  template <typename T, typename = typename std::enable_if<std::is_fundamental<T>::value>::type>
  array(const dim4& dims, std::initializer_list<T> list)
      : array(dims.elements() <= static_cast<dim_t>(list.size()) ? array(dims, list.begin())
                                                                 : array(array(list), dims)) {}

  // The same elements, with other dims.
  array(const array& input, const dim4& dims);
  array(const array& input, dim_t dim0, dim_t dim1 = 1, dim_t dim2 = 1, dim_t dim3 = 1);

  // A number takes this array's type, and assigning one keeps its dims.
  array& operator=(array&& other) noexcept;
  AF_DECLARE_ASSIGNMENTS(array, =)
  AF_DECLARE_ASSIGNMENTS(array, +=)
  AF_DECLARE_ASSIGNMENTS(array, -=)
  AF_DECLARE_ASSIGNMENTS(array, *=)
  AF_DECLARE_ASSIGNMENTS(array, /=)

  // Each element negated, tested for zero, or with its bits turned over.
  array operator-() const;
  array operator!() const;
  array operator~() const;

  // A part, to read or to assign to. A lone index counts through all the elements.
  array_proxy operator()(const index& s0);
  const array_proxy operator()(const index& s0) const;
  array_proxy operator()(const index& s0, const index& s1, const index& s2 = span,
                         const index& s3 = span);
  const array_proxy operator()(const index& s0, const index& s1, const index& s2 = span,
                               const index& s3 = span) const;

  // Releases the handle it has, and takes over this one.
  void set(af_array tmp);
  // As af_write_array.
  template <typename T>
  void write(const T* ptr, size_t bytes, source src = afHost);
  // As af_cast.
  const array as(dtype type) const;
  // How many elements are not zero.
  int nonzeros() const;
  // The handle, which stays the array's.
  af_array get();
  af_array get() const;
  // Its size and type. `bytes` is that of the elements, and `allocated` that of the whole buffer,
  // or 0 while the array is lazy.
  dim_t elements() const;
  dtype type() const;
  dim4 dims() const;
  dim_t dims(unsigned dim) const;
  unsigned numdims() const;
  size_t bytes() const;
  size_t allocated() const;
  // As af_is_empty and its like.
  bool isempty() const;
  bool isscalar() const;
  bool isvector() const;
  bool isrow() const;
  bool iscolumn() const;
  bool iscomplex() const;
  bool isdouble() const;
  bool issingle() const;
  bool ishalf() const;
  bool isrealfloating() const;
  bool isfloating() const;
  bool isinteger() const;
  bool isbool() const;
  bool issparse() const;
  bool isreal() const { return !iscomplex(); }

  // Copies the elements to the host. T is their type, and that result is freed with freeHost.
  template <typename T>
  T* host() const;
  void host(void* ptr) const;
  // The first element. T is its type.
  template <typename T>
  T scalar() const;
  // See af_get_device_ptr and af_lock_array. `device<cl_mem>` points to a cl_mem that is made with
  // new, and which the caller deletes.
  template <typename T>
  T* device() const;
  void lock() const;
  void unlock() const;
  bool isLocked() const;
  // As af_eval and af_copy_array.
  void eval() const;
  array copy() const;
  // The transpose, and the conjugate transpose.
  array T() const;
  array H() const;

  // Parts along dim 0, 1 or 2. `last` is included.
  array_proxy row(int index);
  const array_proxy row(int index) const;
  array_proxy rows(int first, int last);
  const array_proxy rows(int first, int last) const;
  array_proxy col(int index);
  const array_proxy col(int index) const;
  array_proxy cols(int first, int last);
  const array_proxy cols(int first, int last) const;
  array_proxy slice(int index);
  const array_proxy slice(int index) const;
  array_proxy slices(int first, int last);
  const array_proxy slices(int first, int last) const;

 private:
  af_array arr;
};

#define AF_DECLARE_SCALAR_OPERATOR(Result, op, Type)           \
  AFAPI Result operator op(const array& lhs, const Type& rhs); \
  AFAPI Result operator op(const Type& lhs, const array& rhs);
#define AF_DECLARE_OPERATOR(op)                                \
  AFAPI array operator op(const array& lhs, const array& rhs); \
  AF_FOR_EACH_SCALAR(AF_DECLARE_SCALAR_OPERATOR, array, op)

// Element by element, as by af_add and its like. Dims of 1 stretch to fit the other operand. A
// Scalar beside a floating array takes its precision. Beside any other, a float is f32 and an
// integer keeps its own type.
// clang-format off
AF_DECLARE_OPERATOR(+)
AF_DECLARE_OPERATOR(-)
AF_DECLARE_OPERATOR(*)
AF_DECLARE_OPERATOR(/)
AF_DECLARE_OPERATOR(%)
AF_DECLARE_OPERATOR(==)
AF_DECLARE_OPERATOR(!=)
AF_DECLARE_OPERATOR(<)
AF_DECLARE_OPERATOR(<=)
AF_DECLARE_OPERATOR(>)
AF_DECLARE_OPERATOR(>=)
AF_DECLARE_OPERATOR(&&)
AF_DECLARE_OPERATOR(||)
AF_DECLARE_OPERATOR(&)
AF_DECLARE_OPERATOR(|)
AF_DECLARE_OPERATOR(^)
AF_DECLARE_OPERATOR(<<)
AF_DECLARE_OPERATOR(>>)
// clang-format on

#undef AF_DECLARE_OPERATOR
#undef AF_DECLARE_SCALAR_OPERATOR
#undef AF_DECLARE_ASSIGNMENTS
#undef AF_DECLARE_ASSIGNMENT

AFAPI void eval(int num, array** arrays);

inline array& eval(array& a) {
  a.eval();
  return a;
}

inline const array& eval(const array& a) {
  a.eval();
  return a;
}

template <typename... Arrays>
void eval(const array& first, const array& second, const Arrays&... others) {
  const array* list[] = {&first, &second, &others...};
  eval(static_cast<int>(sizeof...(others)) + 2, const_cast<array**>(list));
}

AFAPI void setManualEvalFlag(bool flag);
AFAPI bool getManualEvalFlag();

}  // namespace af
#endif
