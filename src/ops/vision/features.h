// Lists of points in an image, and kernels with a thread for each. Here images have two axes.
#pragma once

#include "exec/launch.h"

namespace kiln::ops {

// Two s32 lists.
struct Spots {
  Array rows, columns;

  Index count() const { return rows.elements(); }
};

// Five f32 lists.
struct Features {
  Array x, y, score, orientation, size;

  Index count() const { return x.elements(); }
};

struct Described {
  Features features;
  Array descriptors;  // A column for each feature.
};

Features no_features(Device& device);
// Of orientation 0 and size 1, with x along axis 1.
Features plain_features(const Spots& spots, const Array& score);

Spots taken(const Spots& spots, const Array& positions);
Features taken(const Features& features, const Array& positions);
// There is at least one part.
Described joined(std::span<const Described> parts);

// The positions of the `most` highest scores, or of all if there are no more than that.
Array strongest(const Array& score, Index most);
// The strongest, in number at most that share of the image's pixels.
Array strongest_share(const Array& score, const Array& image, double share);

// The type in which differences of pixels are taken.
constexpr DType working_type(DType type) { return type == DType::f64 ? type : DType::f32; }

// Launches `write(builder, count, arguments…)`, which calls `for_each_item`.
template <auto write, class... Arguments>
void launch_items(const char* name, Device& device, Index count, const Arguments&... arguments) {
  if (count == 0) return;
  with_threads(device, [&](int threads) {
    launch<write>(name, device, {ceil_div(count, threads), threads}, count, arguments...);
  });
}

template <class Body>
void for_each_item(ir::Builder& builder, ir::Value count, const Body& body) {
  const ir::Value item = global_thread(builder, count.type());
  builder.when(item < count, [&] { body(item); });
}

// Inside a kernel, the pixels around one spot.
class Patch {
 public:
  Patch(const Elements& image, ir::Value height, ir::Value row, ir::Value column)
      : image_(image),
        height_(height),
        centre_(cast(column, height.type()) * height + cast(row, height.type())) {}

  template <class Offset>
  ir::Value operator()(Offset down, Offset across) const {
    const ir::Value place = centre_ + (height_ * across + down);
    return cast(image_.load(place).real, working_type(image_.type()));
  }

 private:
  Elements image_;
  ir::Value height_, centre_;
};

}  // namespace kiln::ops
