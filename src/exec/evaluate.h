// Turns lazy arrays into memory, and moves their elements to and from the host.
#pragma once

#include "exec/primitives.h"

namespace kiln {

inline constexpr const char* on_request = "it was asked for";

// Launches the kernels, without waiting for them. Arrays evaluated together may share kernels.
// KILN_DEBUG=2 shows the reason.
void evaluate(std::span<const Array> arrays, const char* reason = on_request);
inline void evaluate(const Array& array, const char* reason = on_request) {
  evaluate({&array, 1}, reason);
}

// Evaluates the held arrays whose work a program would expect to be under way.
void launch_owed_work(Device& device);
// The same, and then waits.
void finish(Device& device);

// Where an evaluated array lies. It keeps that memory from being freed or written.
struct Layout {
  std::shared_ptr<Storage> storage;  // Null for an empty array.
  Index offset = 0;
  Strides strides;

  Address address(DType type) const {
    return {storage->buffer.memory(), static_cast<size_t>(offset * size_of(type))};
  }
};

// Nothing while the array is lazy. It is for questions: reading through it would lose a gradient.
std::optional<Layout> current_layout(const Array& array);
// Null while the array is lazy or empty.
std::shared_ptr<Storage> storage_of(const Array& array);
// Evaluates the array. Fails if a gradient is being taken through it (exec/tracing.h).
Layout layout_of(const Array& array);
// The same, but a view of an array in memory is not copied, so its strides may be any.
Layout strided_layout_of(const Array& array);
// That of the array itself or, if it has gaps, of a copy.
Layout dense_layout_of(const Array& array);
// An array over memory that already holds its elements.
Array array_over(Device& device, DType type, const Shape& shape, const Layout& layout);

Array upload(Device& device, DType type, const Shape& shape, const void* elements);
void download(const Array& array, void* elements);
// The array itself if it is there already. Otherwise a copy, from peer to peer if it can be.
Array moved_to(Device& device, const Array& array);
Scalar first_element(const Array& array);
// That at this flat position, if it can be had without a kernel or a wait.
std::optional<Scalar> element_at_hand(const Array& array, Index position);

}  // namespace kiln
