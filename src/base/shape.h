// Extents and strides. Axis 0 varies fastest in memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

namespace kiln {

using Index = int64_t;
using AxisSet = uint32_t;  // Bit n stands for axis n.
inline constexpr int max_rank = 32;
inline constexpr AxisSet every_axis = ~AxisSet{0};

constexpr AxisSet axis_bit(int axis) { return AxisSet{1} << axis; }
constexpr bool contains(AxisSet axes, int axis) { return (axes & axis_bit(axis)) != 0; }
constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index floor_div(Index a, Index b) { return a / b - (a % b < 0 ? 1 : 0); }

// A list of integers that needs no allocation up to four of them.
class Indices {
 public:
  Indices() = default;
  Indices(std::initializer_list<Index> values) : Indices(values.begin(), values.end()) {}
  Indices(const Index* first, const Index* last) {
    reserve(static_cast<int>(last - first));
    std::copy(first, last, begin());
  }
  static Indices filled(int count, Index value) {
    Indices result;
    result.reserve(count);
    result.inline_.fill(value);
    if (result.heap_ != nullptr) std::fill_n(result.heap_, count, value);
    return result;
  }
  Indices(const Indices& other) : inline_(other.inline_), size_(other.size_) {
    if (other.heap_ == nullptr) return;
    reserve(other.size_);
    std::copy(other.begin(), other.end(), begin());
  }
  Indices(Indices&& other) noexcept
      : inline_(other.inline_),
        heap_(std::exchange(other.heap_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  Indices& operator=(const Indices& other) {
    if (heap_ != nullptr || other.heap_ != nullptr) return *this = Indices(other);
    inline_ = other.inline_;
    size_ = other.size_;
    return *this;
  }
  Indices& operator=(Indices&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Indices() { delete[] heap_; }

  int size() const { return size_; }
  Index* begin() { return heap_ != nullptr ? heap_ : inline_.data(); }
  Index* end() { return begin() + size_; }
  const Index* begin() const { return heap_ != nullptr ? heap_ : inline_.data(); }
  const Index* end() const { return begin() + size_; }
  Index& operator[](int position) { return begin()[position]; }
  Index operator[](int position) const { return begin()[position]; }
  bool operator==(const Indices& other) const {
    // With a predicate it is a short loop, and not a call to memcmp.
    return std::equal(begin(), end(), other.begin(), other.end(),
                      [](Index a, Index b) { return a == b; });
  }

 private:
  void reserve(int count) {
    size_ = count;
    if (count > static_cast<int>(inline_.size())) heap_ = new Index[count];
  }
  void swap(Indices& other) noexcept {
    std::swap(inline_, other.inline_);
    std::swap(heap_, other.heap_);
    std::swap(size_, other.size_);
  }

  std::array<Index, 4> inline_{};
  Index* heap_ = nullptr;
  int size_ = 0;
};

using Shape = Indices;
using Strides = Indices;

inline Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index extent : shape) count *= extent;
  return count;
}

// Fails for a negative extent, too many axes, or more elements than can be addressed.
void check_shape(const Shape& shape);

// Fails if it overflows.
Index checked_product(Index a, Index b);

// 0 if none is longer than 1.
int first_long_axis(const Shape& shape);
Shape with_extent(Shape shape, int axis, Index extent);
Shape collapsed(Shape shape, AxisSet axes);

inline Strides dense_strides(const Shape& shape) {
  Strides strides = shape;
  Index stride = 1;
  for (Index& each : strides) stride *= std::exchange(each, stride);
  return strides;
}

inline bool is_dense(const Shape& shape, const Strides& strides) {
  Index expected = 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

// Whether they are the same but for axes of extent 1.
bool have_same_long_axes(const Shape& a, const Shape& b);
std::string describe(const Indices& indices);

}  // namespace kiln
