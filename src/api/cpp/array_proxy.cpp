#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "api/cpp/calls.h"
#include "api/cpp/locked_parts.h"

namespace af {

using namespace calls;
using Proxy = array::array_proxy;

struct Proxy::array_proxy_impl {
  array* parent = nullptr;
  std::array<index, AF_MAX_DIMS> indices;
  bool is_linear = false;
  // For a part of a part: the outer one, and its elements, which are this one's parent.
  std::shared_ptr<Proxy> outer;
  std::shared_ptr<array> outer_elements;
  std::optional<array> lent;  // Keeps the handle that `get` gave out alive.

  struct Request {
    std::array<af_index_t, AF_MAX_DIMS> indices;
    int count = AF_MAX_DIMS;
    int batch_dim = -1;  // Where a gfor sequence stands.
  };

  Request request() const {
    Request result{};
    for (int dim = 0; dim < AF_MAX_DIMS; ++dim) result.indices[dim] = indices[dim].get();
    // A vector keeps its direction, and anything else is flattened.
    if (is_linear && parent->isvector()) {
      std::swap(result.indices[0], result.indices[resolved(*parent, -1)]);
    } else if (is_linear) {
      result.count = 1;
    }
    for (int dim = 0; dim < AF_MAX_DIMS; ++dim) {
      if (result.indices[dim].isBatch) result.batch_dim = dim;
    }
    return result;
  }

  dim4 region(const Request& wanted) const {
    dim4 extents = wanted.count == 1 ? dim4(parent->elements()) : parent->dims();
    for (int dim = 0; dim < wanted.count; ++dim) {
      const af_index_t& given = wanted.indices[dim];
      extents[dim] = given.isSeq ? calcDim(given.idx.seq, extents[dim])
                                 : fetch(af_get_elements, given.idx.arr);
    }
    return extents;
  }

  locked_parts::Part name() const {
    locked_parts::Part part = outer ? outer->impl->name() : locked_parts::Part{parent, {}};
    part.indices.insert(part.indices.end(), indices.begin(), indices.begin() + (is_linear ? 1 : 4));
    return part;
  }

  static array swapped_with_last(const array& in, int dim) {
    std::array<unsigned, AF_MAX_DIMS> order = {0, 1, 2, 3};
    std::swap(order[dim], order[3]);
    return reorder(in, order[0], order[1], order[2], order[3]);
  }

  array read() const {
    const Request wanted = request();
    array part = make(af_index_gen, *parent, wanted.count, wanted.indices.data());
    return wanted.batch_dim < 0 ? part : swapped_with_last(part, wanted.batch_dim);
  }

  // In gfor, the values have a layer along dim 3 for each iteration, or are the same for all.
  static array unbatched(const array& values, const dim4& region, int dim) {
    array layers = swapped_with_last(values, dim);
    if (layers.dims() == region) return layers;
    if (values.dims(3) == 1 || (values.dims(3) == region[3] && values.dims(dim) == 1))
      layers = values;
    dim4 repeats(1);
    for (int axis = 0; axis < AF_MAX_DIMS; ++axis) {
      if (layers.dims(axis) == 1) repeats[axis] = region[axis];
    }
    return tile(layers, repeats);
  }

  // The positions that a range picks from those of `whole`. Nothing for odd or wrong ones.
  static std::optional<index> composed(const af_index_t& whole, dim_t whole_extent,
                                       const af_seq& range, dim_t extent) {
    const auto from_start = [](double position, dim_t length) {
      return position < 0 ? position + static_cast<double>(length) : position;
    };
    const double first = from_start(range.begin, extent);
    const double last = from_start(range.end, extent);
    if (first < 0 || first > last || last >= static_cast<double>(extent) ||
        (first < last && range.step != 1))
      return std::nullopt;
    if (!whole.isSeq)
      return index(array(flat(make(af_retain_array, whole.idx.arr))(seq(first, last))));
    const af_seq own = isSpan(whole.idx.seq) ? af_seq{0, 0, 1} : whole.idx.seq;
    if (own.begin != std::floor(own.begin) || own.step != std::floor(own.step)) return std::nullopt;
    const double start = from_start(own.begin, whole_extent);
    return index(
        seq(start + first * own.step, start + last * own.step, first < last ? own.step : 1));
  }

  // A part of a part, as a part of the outer one's parent.
  std::optional<Proxy> unnested() const {
    if (!outer || outer->impl->is_linear || outer->impl->request().batch_dim >= 0)
      return std::nullopt;
    Proxy whole = *outer;
    for (unsigned dim = 0; dim < AF_MAX_DIMS; ++dim) {
      const af_seq& range = indices[dim].get().idx.seq;
      if (isSpan(range)) continue;
      index& positions = whole.impl->indices[dim];
      const auto both =
          composed(positions.get(), whole.impl->parent->dims(dim), range, parent->dims(dim));
      if (!both) return std::nullopt;
      positions = *both;
    }
    return whole;
  }

  void write(const array& values) {
    lent.reset();
    if (std::optional<Proxy> whole = unnested()) {
      *parent = array();  // It views the old elements, and would have to be copied out of the way.
      try {
        whole->impl->write(values);
      } catch (...) {
        *parent = outer->impl->read();
        throw;
      }
      *parent = outer->impl->read();
      return;
    }
    const Request wanted = request();
    af_array target = parent->get();
    std::optional<array> fitted;
    if (wanted.batch_dim >= 0) fitted = unbatched(values, region(wanted), wanted.batch_dim);
    // With an array among the indices, the C function converts nothing.
    if (const dtype type = parent->type();
        values.type() != type && values.iscomplex() == parent->iscomplex())
      fitted = fitted.value_or(values).as(type);
    call(af_assign_gen, &target, target, wanted.count, wanted.indices.data(),
         fitted ? *fitted : values);
    if (outer) *outer = *parent;
  }

  template <class Number>
  array filled(const Number& value) const {
    const Request wanted = request();
    // One value serves all the positions, so those of a mask need not be counted.
    if (is_linear && !indices[0].get().isSeq) return constant(value, 1, parent->type());
    dim4 extents = region(wanted);
    if (wanted.batch_dim >= 0) extents[wanted.batch_dim] = 1;
    // A malformed sequence counts 0, and assigning no values would pass over it in silence.
    if (extents.ndims() == 0 && wanted.batch_dim < 0 && !parent->isempty()) extents = dim4(1);
    return constant(value, extents, parent->type());
  }
};

Proxy::array_proxy(array& par, af_index_t* indices, bool linear) : impl(nullptr) {
  auto made = std::make_unique<array_proxy_impl>();
  made->parent = &par;
  made->is_linear = linear;
  for (int dim = 0; dim < AF_MAX_DIMS; ++dim) {
    const af_index_t& given = not_null(indices, "array_proxy: indices")[dim];
    made->indices[dim] = given.isSeq ? index(seq(given.idx.seq, given.isBatch))
                                     : index(make(af_retain_array, given.idx.arr));
  }
  impl = made.release();
}

Proxy::array_proxy(const Proxy& other) : impl(new array_proxy_impl(*other.impl)) {}
Proxy::array_proxy(Proxy&& other) noexcept : impl(std::exchange(other.impl, nullptr)) {}
Proxy::~array_proxy() { delete impl; }

Proxy::operator array() const { return impl->read(); }
Proxy::operator array() { return impl->read(); }

Proxy& Proxy::operator=(const array& val) {
  impl->write(val);
  return *this;
}

// NOLINTNEXTLINE(performance-noexcept-move-constructor): it writes elements, which can fail.
Proxy& Proxy::operator=(Proxy&& other) { return *this = other.impl->read(); }
// NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
Proxy& Proxy::operator=(const Proxy& other) { return *this = other.impl->read(); }

// The result is made in a statement of its own, so that the view it reads is gone before the write.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_ASSIGNMENT(Class, op, Type) \
  Class& Class::operator op(const Type& val) { return *this op impl->filled(val); }
#define DEFINE_UPDATES(update, op)                                                              \
  Proxy& Proxy::operator update(const array& val) {                                             \
    const array result = impl->read() op val;                                                   \
    return *this = result;                                                                      \
  }                                                                                             \
  Proxy& Proxy::operator update(const Proxy& other) { return *this update other.impl->read(); } \
  AF_FOR_EACH_SCALAR(DEFINE_ASSIGNMENT, Proxy, update)
// NOLINTEND(bugprone-macro-parentheses)
AF_FOR_EACH_SCALAR(DEFINE_ASSIGNMENT, Proxy, =)
DEFINE_UPDATES(+=, +)
DEFINE_UPDATES(-=, -)
DEFINE_UPDATES(*=, *)
DEFINE_UPDATES(/=, /)

af_array Proxy::get() const { return impl->lent.emplace(impl->read()).get(); }
af_array Proxy::get() { return std::as_const(*this).get(); }
dtype Proxy::type() const { return impl->parent->type(); }
dim_t Proxy::elements() const { return impl->read().elements(); }
dim4 Proxy::dims() const { return impl->read().dims(); }
dim_t Proxy::dims(unsigned dim) const { return impl->read().dims(dim); }
unsigned Proxy::numdims() const { return impl->read().numdims(); }
size_t Proxy::bytes() const { return impl->read().bytes(); }
size_t Proxy::allocated() const { return impl->read().allocated(); }
bool Proxy::isempty() const { return impl->read().isempty(); }
bool Proxy::isscalar() const { return impl->read().isscalar(); }
bool Proxy::isvector() const { return impl->read().isvector(); }
bool Proxy::isrow() const { return impl->read().isrow(); }
bool Proxy::iscolumn() const { return impl->read().iscolumn(); }
bool Proxy::iscomplex() const { return impl->read().iscomplex(); }
bool Proxy::isdouble() const { return impl->read().isdouble(); }
bool Proxy::issingle() const { return impl->read().issingle(); }
bool Proxy::ishalf() const { return impl->read().ishalf(); }
bool Proxy::isrealfloating() const { return impl->read().isrealfloating(); }
bool Proxy::isfloating() const { return impl->read().isfloating(); }
bool Proxy::isinteger() const { return impl->read().isinteger(); }
bool Proxy::isbool() const { return impl->read().isbool(); }
bool Proxy::issparse() const { return impl->read().issparse(); }
void Proxy::host(void* ptr) const { impl->read().host(ptr); }
void Proxy::eval() const { impl->read().eval(); }
array Proxy::copy() const { return impl->read().copy(); }
array Proxy::as(dtype type) const { return impl->read().as(type); }
array Proxy::T() const { return impl->read().T(); }
array Proxy::H() const { return impl->read().H(); }

template <typename Element>
Element* Proxy::host() const {
  return impl->read().host<Element>();
}

template <typename Element>
Element* Proxy::device() const {
  array copy = impl->read();
  void* const memory = fetch(af_get_device_ptr, copy);
  if (memory != nullptr) locked_parts::add(impl->name(), std::move(copy), memory);
  return device_pointer<Element>(memory);
}

void Proxy::lock() const {}
void Proxy::unlock() const { locked_parts::unlock(impl->name()); }
bool Proxy::isLocked() const { return locked_parts::has(impl->name()); }

template <typename Element>
Element Proxy::scalar() const {
  return impl->read().scalar<Element>();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(Type)                           \
  template AFAPI Type* Proxy::host<Type>() const;   \
  template AFAPI Type* Proxy::device<Type>() const; \
  template AFAPI Type Proxy::scalar<Type>() const;
// NOLINTEND(bugprone-macro-parentheses)
KILN_FOR_EACH_ELEMENT(INSTANTIATE)
KILN_FOR_EACH_HALF(INSTANTIATE)
template AFAPI cl_mem* Proxy::device<cl_mem>() const;

Proxy Proxy::part(unsigned dim, const index& positions) const {
  auto elements = std::make_shared<array>(impl->read());
  Proxy inner = (*elements)(span, span);
  inner.impl->indices[dim] = positions;
  inner.impl->outer = std::make_shared<Proxy>(*this);
  inner.impl->outer_elements = std::move(elements);
  return inner;
}

Proxy Proxy::row(int index) { return part(0, index); }
Proxy Proxy::rows(int first, int last) { return part(0, seq(first, last)); }
const Proxy Proxy::row(int index) const { return part(0, index); }
const Proxy Proxy::rows(int first, int last) const { return part(0, seq(first, last)); }
Proxy Proxy::col(int index) { return part(1, index); }
Proxy Proxy::cols(int first, int last) { return part(1, seq(first, last)); }
const Proxy Proxy::col(int index) const { return part(1, index); }
const Proxy Proxy::cols(int first, int last) const { return part(1, seq(first, last)); }
Proxy Proxy::slice(int index) { return part(2, index); }
Proxy Proxy::slices(int first, int last) { return part(2, seq(first, last)); }
const Proxy Proxy::slice(int index) const { return part(2, index); }
const Proxy Proxy::slices(int first, int last) const { return part(2, seq(first, last)); }

#undef INSTANTIATE
#undef DEFINE_ASSIGNMENT
#undef DEFINE_UPDATES

}  // namespace af
