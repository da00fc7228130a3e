#include "ops/data/strided.h"

#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// A window as a slice of an array of some shape, with its axes rearranged. That keeps a lazy
// array's coordinates simple, and has a cheap derivative.
struct Framing {
  Index start;  // Of the frame, in the flattened array.
  Shape frame;
  std::vector<Slice> region;
  Indices order;  // The frame's axes as the window shows them, and then those that it drops.
};

bool moves_along(const Window& part, int axis) {
  return part.shape[axis] > 1 && part.strides[axis] != 0;
}

std::optional<Framing> framed_by(Index start, const Shape& frame, const Window& part) {
  const Strides strides = dense_strides(frame);
  Framing framing = {start, frame, {}, frame};
  for (int axis = 0; axis < frame.size(); ++axis)
    framing.region.push_back({(part.offset - start) / strides[axis] % frame[axis], 1});
  Index* next = framing.order.begin();
  for (int axis = 0; axis < part.shape.size(); ++axis) {
    if (!moves_along(part, axis)) continue;
    const Index stride = part.strides[axis];
    int source = frame.size() - 1;
    while (frame[source] == 1 || strides[source] > std::abs(stride)) --source;
    Slice& slice = framing.region[source];
    const Index last = slice.first + (part.shape[axis] - 1) * (stride / strides[source]);
    if (stride % strides[source] != 0 || slice.count > 1 || last < 0 || last >= frame[source])
      return std::nullopt;
    slice = {slice.first, part.shape[axis], stride / strides[source]};
    *next++ = source;
  }
  for (int axis = 0; axis < frame.size(); ++axis) {
    if (framing.region[axis].count == 1) *next++ = axis;
  }
  // With the axes of extent 1 where they were, a plain transpose stays one.
  if (part.shape.size() != frame.size()) return framing;
  const Indices moved_first = framing.order;
  const Index* moving = moved_first.begin();
  const Index* still = std::find_if(moved_first.begin(), moved_first.end(),
                                    [&](Index axis) { return framing.region[axis].count == 1; });
  for (int axis = 0; axis < frame.size(); ++axis)
    framing.order[axis] = moves_along(part, axis) ? *moving++ : *still++;
  return framing;
}

// In the array's own shape or, failing that, in one that the strides suggest.
std::optional<Framing> framing_of(const Shape& whole, const Window& part) {
  if (auto framing = framed_by(0, whole, part)) return framing;
  std::vector<Index> steps;
  Index lowest = part.offset;
  Index span = 1;
  for (int axis = 0; axis < part.shape.size(); ++axis) {
    if (!moves_along(part, axis)) continue;
    steps.push_back(std::abs(part.strides[axis]));
    lowest += std::min<Index>((part.shape[axis] - 1) * part.strides[axis], 0);
    span += (part.shape[axis] - 1) * steps.back();
  }
  std::ranges::sort(steps);
  steps.front() = 1;
  Shape frame = Shape::filled(static_cast<int>(steps.size()), 1);
  for (int axis = 1; axis < frame.size(); ++axis) {
    if (steps[axis] % steps[axis - 1] != 0) return std::nullopt;
    frame[axis - 1] = steps[axis] / steps[axis - 1];
  }
  const Index elements = element_count(whole);
  for (const Index start : {Index{0}, lowest}) {
    const Index layers = (elements - start) / steps.back();
    if (start + layers * steps.back() < lowest + span) continue;
    frame[frame.size() - 1] = layers;
    if (auto framing = framed_by(start, frame, part)) return framing;
  }
  return std::nullopt;
}

// Without the axes along which it repeats an element.
Shape distinct_shape(const Window& part) {
  Shape shape = part.shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!moves_along(part, axis)) shape[axis] = 1;
  }
  return shape;
}

Array read_distinct(const Array& x, const Window& part) {
  const Index count = element_count(part.shape);
  if (count == x.elements() && is_dense(part.shape, part.strides)) return reshape(x, part.shape);
  if (std::optional<Array> direct = window(x, part)) return *std::move(direct);
  const std::optional<Framing> framing = framing_of(x.shape(), part);
  if (!framing) {
    return gather(laid_along(x, 0, part.shape.size()), 0,
                  offsets_in(x.device(), index_type(x.elements()), part));
  }
  const Index length = element_count(framing->frame);
  const Array run =
      length == x.elements() ? x : slice(laid_along(x, 0, 1), 0, {framing->start, length});
  return reshape(permute(slice(reshape(run, framing->frame), framing->region), framing->order),
                 part.shape);
}

}  // namespace

Array offsets_in(Device& device, DType type, const Window& part) {
  Array offsets = constant(device, Scalar::of_integer(part.offset, type), {});
  for (int axis = 0; axis < part.shape.size(); ++axis) {
    const Array along = coordinate(device, type, part.shape, axis);
    offsets = offsets + along * integer_like(along, part.strides[axis]);
  }
  return offsets;
}

Array read_window(const Array& x, const Window& part) {
  if (std::ranges::count(part.strides, 0) == 0) return read_distinct(x, part);
  return broadcast(read_distinct(x, {distinct_shape(part), part.offset, part.strides}), part.shape);
}

void write_window(Array& target, const Window& part, const Array& values) {
  if (element_count(part.shape) == target.elements() && is_dense(part.shape, part.strides)) {
    target = reshape(broadcast(values, part.shape), target.shape());
    return;
  }
  if (!is_traced(target, values)) return overwrite(target, part, values);
  const std::optional<Framing> framing = framed_by(0, target.shape(), part);
  if (!framing)
    return scatter(target, offsets_in(target.device(), index_type(target.elements()), part),
                   values);
  if (values.elements() == 1) return overwrite(target, framing->region, reshape(values, {}));
  Shape shown = framing->frame;
  Indices back = framing->order;
  for (int axis = 0; axis < shown.size(); ++axis) {
    shown[axis] = framing->region[framing->order[axis]].count;
    back[static_cast<int>(framing->order[axis])] = axis;
  }
  overwrite(target, framing->region, permute(reshape(broadcast(values, part.shape), shown), back));
}

}  // namespace kiln::ops
