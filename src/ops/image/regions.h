// The connected parts of b8 images, which may be a stack with fewer than 2^31 pixels in all.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

enum class Neighbours { four, eight };

// s32 labels from 1, in the order of the parts' first pixels. The background is 0.
Array label_regions(const Array& mask, Neighbours neighbours);

// The same for any neighbours, in any rank. Each set pixel is joined to those that lie these
// positive distances before it in flat order, so the mask needs a border that is not set.
Array label_regions(const Array& mask, const Array& distances);

// The least and the greatest coordinate along `axis` of each label from 1 up to `count`, as two
// rows of s32. The labels are integers. For one that is absent, the greatest is -1.
Array label_bounds(const Array& labels, Index count, int axis);

// The pixels of those parts that contain a seed. `seeds` is b8, and has the mask's shape.
Array connected_to(const Array& seeds, const Array& mask, Neighbours neighbours);

struct Growth {
  Index radius;       // Of the squares round the seeds that give the first estimate.
  double multiplier;  // How many standard deviations from the mean a pixel may be.
  int rounds;         // How often the estimate is made again from the region.
};

// The b8 region of one image whose values are like those at the seeds, which are inside it.
Array grow_region(const Array& image, const Array& seed_rows, const Array& seed_columns,
                  const Growth& growth);

}  // namespace kiln::ops
