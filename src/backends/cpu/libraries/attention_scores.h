// What attention's forward and backward passes share: the scores of a few rows and a block of keys.
//
// A *group* is one batch's key head, with the heads that share it. Its *rows* are the first query's
// heads, then the second's, and so on. Keys lie along the vectors, so one query fills them too.
#pragma once

#include <algorithm>
#include <cmath>

#include "backends/cpu/product_routines.h"
#include "backends/cpu/routines.h"
#include "runtime/attention.h"
#include "runtime/footprint.h"

namespace kiln::cpu {

// T is the widened type.
template <class T>
class AttentionGroup {
 public:
  using Part = Attention::Part;
  using Factor = MatrixProduct::Factor;
  static constexpr Index tile_rows = MatrixProduct::tile_columns;
  static constexpr Index unit = SoftmaxLoops::unit;

  struct Row {
    Index query, head;
  };

  AttentionGroup(const Attention& given, Index number)
      : work(given),
        heads(work.heads / work.key_heads),
        key_head(number % work.key_heads),
        batch(number / work.key_heads) {}

  static Index padded(Index count) { return ceil_div(count, unit) * unit; }

  Row row(Index number) const {
    if (heads == 1) return {number, key_head};
    return {number / heads, key_head * heads + number % heads};
  }
  // Among all the queries of all heads.
  Index position_of(Row own) const {
    return (batch * work.heads + own.head) * work.queries + own.query;
  }
  std::byte* at(const Part& part, Row own, Index size) const {
    return part.address.pointer() +
           (own.query * part.row + own.head * part.head + batch * part.batch) * size;
  }
  std::byte* at(const Part& part, Row own) const { return at(part, own, size_of(work.type)); }
  std::byte* at_key(const Part& part, Index key) const { return at(part, {key, key_head}); }

  // A row of an operand, widened and padded with zeros.
  void read(T* to, const std::byte* from, Index width) const {
    widen_(to, from, 1, width);
    std::fill(to + width, to + padded(width), 0);
  }
  void read_keys(T* to, const Part& part, Range keys, Index width) const {
    for (Index key = keys.begin; key < keys.end; ++key, to += padded(width))
      read(to, at_key(part, key), width);
  }
  void read_scaled_queries(T* to, Range rows) const {
    const auto scale = static_cast<T>(work.scale);
    const Index width = work.width;
    for (Index number = rows.begin; number < rows.end; ++number, to += padded(width)) {
      read(to, at(work.query, row(number)), width);
      for (Index step = 0; step < width; ++step) to[step] *= scale;
    }
  }
  void write(std::byte* to, const T* from, Index width) const { narrow_(to, from, 1, width); }

  void pack_transposed(T* to, const Part& part, Range keys, Index width) const {
    loops_.pack_rows(to, {at_key(part, keys.begin), part.row, 1}, static_cast<int>(keys.size()),
                     static_cast<int>(width));
  }

  // Those of the block that these rows may see. They start on a tile of the mask.
  Range seen_by(Range rows, Range block) const {
    constexpr Index tile = Attention::tile;
    Range keys = block & Range{row(rows.begin).query + work.band.lowest,
                               row(rows.end - 1).query + work.band.highest + 1};
    if (keys.is_empty()) return keys;
    keys.begin -= keys.begin % tile;
    if (!work.mask.exists()) return keys;
    const auto is_hidden = [&](Index key) {
      for (Index number = rows.begin; number < rows.end; ++number) {
        if (tiles_of(row(number))[key / tile] != Attention::hidden) return false;
      }
      return true;
    };
    while (!keys.is_empty() && is_hidden(keys.begin)) keys.begin += tile;
    while (!keys.is_empty() && is_hidden(keys.end - 1)) keys.end = (keys.end - 1) / tile * tile;
    return keys;
  }

  // The products of a tile of padded rows with some keys of a transposed block. What pads the last
  // of `out` is unset.
  void multiply_transposed(T* out, Index leading, const T* lines, Index count, Index width,
                           const T* packed, Range block, Range keys) const {
    MatrixProduct::Tile tile = {.rhs = {lines, padded(width), 1},
                                .leading = leading,
                                .columns = static_cast<int>(count),
                                .depth = static_cast<int>(width),
                                .next = lines + count * padded(width)};
    const auto rows_until = [&](Index key, Index end) {
      const bool is_whole = end - key >= loops_.tile_rows;
      return is_whole ? loops_.tile_rows : loops_.packed_along(static_cast<int>(end - key));
    };
    for (Index key = keys.begin; key < keys.end; key += loops_.tile_rows) {
      tile.lhs = packed + (key - block.begin) * width;
      tile.lhs_along = rows_until(key, block.end);
      tile.rows = rows_until(key, keys.end);
      tile.out = out + (key - keys.begin);
      loops_.multiply(tile);
    }
  }

  // Adds to each of `count` padded sums the `depth` lines, times that sum's weights.
  void add_weighted(T* sums, Index count, Index width, const T* lines, Index lines_along,
                    Index depth, Factor weights) const {
    const Index length = padded(width);
    MatrixProduct::Tile tile = {.lhs_along = lines_along,
                                .rhs = weights,
                                .leading = length,
                                .columns = static_cast<int>(count),
                                .depth = static_cast<int>(depth),
                                .adds = true,
                                .next = sums + count * length};
    for (Index first = 0; first < length; first += loops_.tile_rows) {
      tile.lhs = lines + first;
      tile.rows = static_cast<int>(std::min<Index>(loops_.tile_rows, length - first));
      tile.out = sums + first;
      loops_.multiply(tile);
    }
  }

  // Turns a row's scaled products with these keys into its scores, padded with -∞.
  void mask(T* scores, Row own, Range keys) const {
    const Range seen =
        keys & Range{own.query + work.band.lowest, own.query + work.band.highest + 1};
    for_masked(own, keys, [&](Index first, Index count) {
      const Index size = size_of(work.mask_type);
      const std::byte* given = at(work.mask, own, size) + first * size;
      T* part = scores + (first - keys.begin);
      if (work.mask_type == DType::b8) return softmax.fill_unless(part, given, count, work.fill);
      if (size == sizeof(T)) return softmax.add(part, given, count);
      std::array<T, Attention::tile> offsets;
      for (Index done = 0; done < count; done += Attention::tile) {
        const Index length = std::min<Index>(Attention::tile, count - done);
        if (work.mask_type == DType::f32) {
          std::copy_n(reinterpret_cast<const float*>(given) + done, length, offsets.data());
        } else {
          widen_(offsets.data(), given + done * size, 1, length);
        }
        softmax.add(part + done, offsets.data(), length);
      }
    });
    if (!seen.is_empty()) std::fill(scores, scores + (seen.begin - keys.begin), -INFINITY);
    std::fill(scores + (seen.is_empty() ? 0 : seen.end - keys.begin), scores + padded(keys.size()),
              -INFINITY);
  }

  // A score that the mask has replaced passes no gradient on. With -∞ it has none anyway.
  void mask_gradients(T* gradients, Row own, Range keys) const {
    if (work.mask_type != DType::b8 || work.fill == -INFINITY) return;
    for_masked(own, keys, [&](Index first, Index count) {
      softmax.fill_unless(gradients + (first - keys.begin), at(work.mask, own, 1) + first, count,
                          0);
    });
  }

  const Attention& work;
  const Index heads, key_head, batch;
  const SoftmaxLoops softmax = routines().products.softmax(widened(work.type));

 private:
  const uint8_t* tiles_of(Row own) const {
    return reinterpret_cast<const uint8_t*>(
        at(work.tiles, {own.query / Attention::tile, own.head}, 1));
  }

  // Visits the runs of these keys at which the mask must be read.
  template <class Visit>
  void for_masked(Row own, Range keys, const Visit& visit) const {
    if (!work.mask.exists()) return;
    const uint8_t* tiles = tiles_of(own);
    for (Index key = keys.begin; key < keys.end; key += Attention::tile) {
      const Index first = key;
      while (key < keys.end && tiles[key / Attention::tile] != Attention::clear)
        key += Attention::tile;
      if (key > first) visit(first, std::min(key, keys.end) - first);
    }
  }

  const MatrixProduct loops_ = routines().products.matrix_product(work.type);
  const Conversion widen_ = routines().products.matrix_vector(work.type, widened(work.type)).widen;
  const Conversion narrow_ = routines().products.narrowing(widened(work.type), work.type);
};

}  // namespace kiln::cpu
