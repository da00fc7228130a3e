// Your own kernels, written once as C++ lambdas and run on any device. It needs C++17.
#pragma once

#include <af/array.h>
#include <af/data.h>
#include <kiln/traced.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

namespace kiln {
namespace detail {

template <class T>
using Computed = std::conditional_t<is_narrow_float<T>, float, T>;

// Where an element lies.
struct Cell {
  Mark array, index;
};

template <class X>
Mark index_of(const X& index) {
  static_assert(std::is_integral_v<TypeOf<X>>, "an index must be an integer");
  return Value<decltype(+TypeOf<X>())>(index).mark();
}

template <class T>
Mark load(Cell cell) {
  return emit(KILN_OP_CAST, {emit(KILN_OP_LOAD, {cell.array, cell.index})},
              dtype_of<Computed<T>>());
}

inline Int id(kiln_op op, int dim) {
  return Int(emit(op, {}, s32, static_cast<unsigned long long>(dim)));
}

}  // namespace detail

// An element of an array that the kernel may write. Once it has a name, it is only a copy.
template <class T>
class Element : public Value<detail::Computed<T>> {
 public:
  // Its value.
  using Number = Value<detail::Computed<T>>;

  // `array[index] = x` stores, and gives what it stored.
  // NOLINTBEGIN(misc-unconventional-assign-operator)
  template <class X>
  Number operator=(X x) && {
    const detail::Mark stored =
        detail::emit(KILN_OP_CAST, {Number(x).mark()}, detail::dtype_of<T>());
    detail::emit(KILN_OP_STORE, {cell_.array, cell_.index, stored});
    return Number(detail::emit(KILN_OP_CAST, {stored}, detail::dtype_of<detail::Computed<T>>()));
  }
  Number operator=(const Element& x) && { return std::move(*this) = Number(x); }
  template <class X>
  Number& operator=(X x) & {
    return Number::operator=(x);
  }
  Number& operator=(const Element& x) & { return Number::operator=(x); }
  // NOLINTEND(misc-unconventional-assign-operator)

  // For the functions of these headers.
  explicit Element(detail::Cell cell) : Number(detail::load<T>(cell)), cell_(cell) {}
  Element(const Element&) = default;
  ~Element() = default;
  template <class... Operands>
  Number update(kiln_op op, const Operands&... operands) const {
    return Number(detail::emit(op, {cell_.array, cell_.index, detail::as<T>(operands)...}));
  }

 private:
  detail::Cell cell_;
};

// An array inside a kernel. T is a type of Value, or af::half or bfloat16, which are computed as
// floats. Outside the array, loads give 0 and stores do nothing.
template <class T, class Item>
class TracedArray {
 public:
  // By flat position, or by coordinates.
  template <class X>
  Item operator[](X index) const {
    const detail::Cell cell = {mark_, detail::index_of(index)};
    if constexpr (std::is_same_v<Item, Element<T>>) {
      return Item(cell);
    } else {
      return Item(detail::load<T>(cell));
    }
  }
  template <class... Coordinates>
  Item operator()(Coordinates... coordinates) const {
    static_assert((std::is_integral_v<detail::TypeOf<Coordinates>> && ...),
                  "an index must be an integer");
    Bool is_inside = true;
    Int flat = 0;
    Int stride = 1;
    int dim = 0;
    for (const Int& at : {Int(coordinates)...}) {
      const Bool fits = at >= 0 && at < dims(dim);
      detail::emit(KILN_OP_CHECK, {fits.mark(), at.mark(), mark_}, s32, static_cast<unsigned>(dim));
      is_inside &= fits;
      flat += at * stride;
      stride *= dims(dim++);
    }
    return (*this)[select(is_inside, flat, elements())];
  }

  // Its extents and its number of elements. An array of 2^31 or more needs `elements<long long>()`.
  Int dims(int dim) const {
    return Int(detail::emit(KILN_OP_EXTENT, {mark_}, s32, static_cast<unsigned long long>(dim)));
  }
  template <class Count = int>
  Value<Count> elements() const {
    return Value<Count>(detail::emit(KILN_OP_LENGTH, {mark_}, detail::dtype_of<Count>()));
  }

  // For the functions of these headers.
  explicit TracedArray(detail::Mark mark) : mark_(mark) {}
  TracedArray(const TracedArray&) = default;
  TracedArray& operator=(const TracedArray&) = delete;
  ~TracedArray() = default;

 private:
  detail::Mark mark_;
};

// A parameter that the kernel reads, and one that it may also write. Each takes an af::array.
template <class T>
using In = TracedArray<T, Value<detail::Computed<T>>>;
template <class T>
using Out = TracedArray<T, Element<T>>;

// An array of zeros that the work items of a group share, and one that each has to itself.
template <class T>
Out<T> shared_array(int length) {
  return Out<T>(detail::emit(KILN_OP_SHARED_ARRAY, {}, detail::dtype_of<T>(),
                             static_cast<unsigned long long>(length)));
}
template <class T>
Out<T> private_array(int length) {
  return Out<T>(detail::emit(KILN_OP_PRIVATE_ARRAY, {}, detail::dtype_of<T>(),
                             static_cast<unsigned long long>(length)));
}

// The work item's place in the range and in its group, and the group's place, with their sizes.
inline Int global_id(int dim = 0) { return detail::id(KILN_OP_GLOBAL_ID, dim); }
inline Int global_size(int dim = 0) { return detail::id(KILN_OP_GLOBAL_SIZE, dim); }
inline Int local_id(int dim = 0) { return detail::id(KILN_OP_LOCAL_ID, dim); }
inline Int local_size(int dim = 0) { return detail::id(KILN_OP_LOCAL_SIZE, dim); }
inline Int group_id(int dim = 0) { return detail::id(KILN_OP_GROUP_ID, dim); }
inline Int group_count(int dim = 0) { return detail::id(KILN_OP_GROUP_COUNT, dim); }

// Waits for the group, and makes its writes visible to it. All its work items must reach it.
inline void barrier() { detail::emit(KILN_OP_BARRIER); }

// Ends this work item, as `return` would.
inline void stop() {
  detail::emit(KILN_OP_BREAK);
  detail::Recording::current().may_stop = true;
}

// With KILN_CHECK=1, it is an error unless the condition holds. The message shows the value.
inline void expect(const Bool& condition) { detail::emit(KILN_OP_CHECK, {condition.mark()}); }
inline void expect(const Bool& condition, const Long& value) {
  detail::emit(KILN_OP_CHECK, {condition.mark(), value.mark()});
}

// clang-format off
// These change an element of int or unsigned in one step, and give its old value. atomic_add also
// takes float.
template <class T, class X> Value<T> atomic_add(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_ADD, x); }
template <class T, class X> Value<T> atomic_min(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_MIN, x); }
template <class T, class X> Value<T> atomic_max(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_MAX, x); }
template <class T, class X> Value<T> atomic_and(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_AND, x); }
template <class T, class X> Value<T> atomic_or(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_OR, x); }
template <class T, class X> Value<T> atomic_xor(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_XOR, x); }
template <class T, class X> Value<T> atomic_exchange(Element<T>&& element, X x) { return element.update(KILN_OP_ATOMIC_EXCHANGE, x); }
template <class T, class X, class Y> Value<T> atomic_compare_exchange(Element<T>&& element, X expected, Y x) { return element.update(KILN_OP_ATOMIC_COMPARE_EXCHANGE, expected, x); }
// clang-format on

// The work items of a launch, along up to three dims.
class Range {
 public:
  // From extents, or from an array's dims, of which the last two then count as one.
  Range(dim_t x, dim_t y = 1, dim_t z = 1) : range_{{x, y, z}, {0, 0, 0}}, dims_(x, y, z) {}
  Range(const af::dim4& dims) : Range(dims[0], dims[1], dims[2] * dims[3]) { dims_ = dims; }

  // For a kernel with barriers, shared arrays or local ids. The sizes must divide the range's.
  Range in_groups_of(int x, int y = 1, int z = 1) const {
    Range grouped = *this;
    grouped.range_ = {{range_.items[0], range_.items[1], range_.items[2]}, {x, y, z}};
    return grouped;
  }

  // As the C functions take it, and as the dims of a kernel's result.
  const kiln_range& get() const { return range_; }
  const af::dim4& dims() const { return dims_; }

 private:
  kiln_range range_;
  af::dim4 dims_;
};

// The least multiple of `step` that is at least `count`.
constexpr dim_t round_up(dim_t count, dim_t step) { return (count + step - 1) / step * step; }

namespace detail {

// What a lambda's parameter is in the list of instructions, and what a call passes for it.
template <class Traced>
struct Parameter {
  using T = typename Traced::Traced;
  using Argument = T;
  static Mark declare() { return emit(KILN_OP_SCALAR, {}, dtype_of<T>()); }
  static kiln_argument pass(T number) { return {nullptr, bits_of(number)}; }
};
template <class T, class Item>
struct Parameter<TracedArray<T, Item>> {
  using Argument =
      std::conditional_t<std::is_same_v<Item, Element<T>>, af::array&, const af::array&>;
  static Mark declare() { return emit(KILN_OP_ARRAY, {}, dtype_of<T>()); }
  static kiln_argument pass(Argument array) { return {array.get(), 0}; }
};

// What a lambda returns: nothing, a value, or a pair, tuple or array of values.
template <class Returned, class = void>
struct Results {
  static constexpr size_t count = std::tuple_size_v<Returned>;
  template <class Visit>
  static void each(const Returned& values, const Visit& visit) {
    std::apply([&](const auto&... value) { (visit(value), ...); }, values);
  }
  static std::array<af::array, count> give(std::array<af::array, count> arrays) { return arrays; }
};
template <class Returned>
struct Results<Returned, std::void_t<typename Returned::Traced>> {
  static constexpr size_t count = 1;
  template <class Visit>
  static void each(const Returned& value, const Visit& visit) {
    visit(value);
  }
  static af::array give(std::array<af::array, 1> arrays) { return std::move(arrays[0]); }
};
template <>
struct Results<void> {
  static constexpr size_t count = 0;
  static void give(std::array<af::array, 0> /*arrays*/) {}
};

template <class Function>
struct Signature;
template <class Returned, class... Parameters>
struct Signature<std::function<Returned(Parameters...)>> {
  using Type = std::decay_t<Returned>(std::decay_t<Parameters>...);
};
template <class Lambda>
using SignatureOf = typename Signature<decltype(std::function{std::declval<Lambda>()})>::Type;

// Parameters come first, so all are declared before any is copied.
template <class... Parameters, class Lambda, size_t... position>
auto call(Lambda& lambda, const std::array<Mark, sizeof...(Parameters)>& marks,
          std::index_sequence<position...> /*positions*/) {
  [[maybe_unused]] std::tuple<Parameters...> parameters = {Parameters(marks[position])...};
  return lambda(std::get<position>(parameters)...);
}

inline std::shared_ptr<void> create(const std::string& name, const Recording& recording) {
  kiln_kernel kernel = nullptr;
  check(kiln_create_kernel(&kernel, name.c_str(), recording.instructions.data(),
                           static_cast<int>(recording.instructions.size())));
  return {kernel, kiln_release_kernel};
}

// An array, or a number that stands for every element.
template <class T>
class ArrayOrNumber {
 public:
  ArrayOrNumber(T number) : bits_(bits_of(number)) {}
  ArrayOrNumber(const af::array& array) : array_(array.get()) {}
  ArrayOrNumber(const af::array::array_proxy& part)
      : own_(std::in_place, part), array_(own_->get()) {}
  kiln_argument get() const { return {array_, bits_}; }

 private:
  std::optional<af::array> own_;
  af_array array_ = nullptr;
  unsigned long long bits_ = 0;
};

}  // namespace detail

template <class Signature>
class Kernel;

// A lambda that runs once for each work item. Its parameters are Values, In and Out.
template <class Returned, class... Parameters>
class Kernel<Returned(Parameters...)> {
 public:
  // Runs the lambda once, to record it. So what it captures becomes constants.
  template <class Lambda>
  Kernel(const std::string& name, Lambda lambda) {
    detail::Recording recording;
    const std::array<detail::Mark, sizeof...(Parameters)> marks = {
        detail::Parameter<Parameters>::declare()...};
    const auto run = [&] {
      return detail::call<Parameters...>(lambda, marks, std::index_sequence_for<Parameters...>());
    };
    if constexpr (std::is_void_v<Returned>) {
      run();
    } else {
      store_results(run);
    }
    may_stop_ = recording.may_stop;
    kernel_ = detail::create(name, recording);
  }

  // Launches it on the active device. If the lambda returns a value, or a tuple of them, this gives
  // an array, or a std::array of them, with the range's dims.
  auto operator()(const Range& range,
                  typename detail::Parameter<Parameters>::Argument... arguments) const {
    std::vector<kiln_argument> all = {detail::Parameter<Parameters>::pass(arguments)...};
    std::array<af::array, Results::count> results;
    for (size_t result = 0; result < types_.size(); ++result) {
      results.data()[result] = may_stop_ ? af::constant(0, range.dims(), types_[result])
                                         : af::array(range.dims(), types_[result]);
      all.push_back({results.data()[result].get(), 0});
    }
    check(kiln_run_kernel(kernel_.get(), &range.get(), all.data(), static_cast<int>(all.size()),
                          nullptr));
    return Results::give(std::move(results));
  }

 private:
  using Results = detail::Results<Returned>;

  // Each result is one more parameter, whose type is known only afterwards.
  template <class Run>
  void store_results(const Run& run) {
    std::vector<detail::Mark> outputs(Results::count);
    for (detail::Mark& output : outputs) output = detail::emit(KILN_OP_ARRAY);
    Results::each(run(), [&](const auto& value) {
      using T = detail::TypeOf<std::decay_t<decltype(value)>>;
      const detail::Mark output = outputs[types_.size()];
      types_.push_back(detail::dtype_of<T>());
      detail::Recording::current().instructions[output.position].type = types_.back();
      const Out<T> out(output);
      // Asking for its length refuses a range too large for this index.
      static_cast<void>(out.elements());
      out[global_id() + global_size() * (global_id(1) + global_size(1) * global_id(2))] = value;
    });
  }

  std::shared_ptr<void> kernel_;
  std::vector<af_dtype> types_;
  bool may_stop_ = false;
};

template <class Signature>
class Function;

// A lambda from Values to a Value, or a tuple of them, that applies to each element of arrays.
template <class Returned, class... Parameters>
class Function<Returned(Parameters...)> {
 public:
  // Runs the lambda once, to record it. It may have loops and branches, but no arrays or ids.
  template <class Lambda>
  Function(const std::string& name, Lambda lambda) {
    detail::Recording recording;
    const std::array<detail::Mark, sizeof...(Parameters)> marks = {
        detail::Parameter<Parameters>::declare()...};
    Results::each(
        detail::call<Parameters...>(lambda, marks, std::index_sequence_for<Parameters...>()),
        [](const auto& value) { detail::emit(KILN_OP_RESULT, {value.mark()}); });
    kernel_ = detail::create(name, recording);
  }

  // Each argument is an array or a number, and they stretch to one shape. The result is lazy, and
  // fuses with the expression around it.
  auto operator()(const detail::ArrayOrNumber<typename Parameters::Traced>&... arguments) const {
    const std::array<kiln_argument, sizeof...(Parameters)> all = {arguments.get()...};
    std::array<af::array, Results::count> results;
    for (size_t result = 0; result < results.size(); ++result) {
      af_array handle = nullptr;
      check(kiln_apply_function(&handle, kernel_.get(), static_cast<int>(result), all.data(),
                                static_cast<int>(all.size())));
      results[result] = af::array(handle);
    }
    return Results::give(std::move(results));
  }

 private:
  using Results = detail::Results<Returned>;

  std::shared_ptr<void> kernel_;
};

// Both take their types from the lambda.
template <class Lambda>
Kernel(const std::string&, Lambda) -> Kernel<detail::SignatureOf<Lambda>>;
template <class Lambda>
Function(const std::string&, Lambda) -> Function<detail::SignatureOf<Lambda>>;

}  // namespace kiln
