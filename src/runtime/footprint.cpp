#include "runtime/footprint.h"

namespace kiln {

Range Footprint::Access::bytes_of(Range some_slabs) const {
  const Range own = some_slabs & slabs;
  if (own.is_empty()) return {};
  return {bytes.begin + own.begin * pitch, bytes.end + (own.end - 1) * pitch};
}

Range Footprint::Access::slabs_at(Range some_bytes) const {
  if ((some_bytes & bytes_of(slabs)).is_empty()) return {};
  if (pitch == 0) return slabs;
  return slabs & Range{floor_div(some_bytes.begin - bytes.end, pitch) + 1,
                       floor_div(some_bytes.end - bytes.begin - 1, pitch) + 1};
}

Range Footprint::slabs_of(Range some_blocks) const {
  if (some_blocks.is_empty()) return {};
  return {some_blocks.begin * rows_per_block / rows_per_slab,
          ceil_div(some_blocks.end * rows_per_block, rows_per_slab)};
}

Range Footprint::blocks_of(Range some_slabs) const {
  if (some_slabs.is_empty()) return {};
  return {some_slabs.begin * rows_per_slab / rows_per_block,
          ceil_div(some_slabs.end * rows_per_slab, rows_per_block)};
}

void Footprint::add(const Access& access) {
  const Index widest_gap = std::max<Index>(2 * access.pitch, 256);
  for (Access& known : accesses) {
    const Range common = known.bytes & access.bytes;
    if (known.buffer != access.buffer || known.is_written != access.is_written ||
        known.slabs != access.slabs || known.pitch != access.pitch ||
        common.begin - common.end > widest_gap)
      continue;
    known.bytes = {std::min(known.bytes.begin, access.bytes.begin),
                   std::max(known.bytes.end, access.bytes.end)};
    return;
  }
  accesses.push_back(access);
}

Index Footprint::swept_bytes() const {
  Index total = 0;
  for (const Access& access : accesses) total += access.slabs.size() * access.pitch;
  return total;
}

}  // namespace kiln
