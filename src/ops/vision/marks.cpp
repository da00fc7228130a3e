#include "ops/vision/marks.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/scan.h"
#include "ops/vision/bits.h"

namespace kiln::ops {
namespace {

using ir::Value;

void write_spots(ir::Builder& builder, Value count, Elements words, Elements ends, Elements owners,
                 Value height, Value border, Elements rows, Elements columns) {
  for_each_item(builder, count, [&](Value item) {
    const Value owner = cast(owners.load(item).real, item.type());
    const Value word = words.load(owner).real;
    const Value later = cast(ends.load(owner).real, DType::u32) - cast(item, DType::u32);
    const Value bit = position_of_bit(word, bit_count(word) - later);
    const Value strip = owner / height;
    rows.store(item, owner - strip * height + border);
    columns.store(item, strip * marks_per_word + cast(bit, item.type()) + border);
  });
}

void write_peaks(ir::Builder& /*builder*/, Value height, Value strips, Value columns, Value border,
                 Elements out, Elements image, Value least) {
  write_marks({{height, strips}, columns, border, out}, 4, [&](const Neighbour& at) {
    const auto pixel = [&](int down, int across) { return image.load(at(down, across)).real; };
    const auto ends = [&](int across) { return max(pixel(-1, across), pixel(1, across)); };
    const auto whole = [&](int across) { return max(ends(across), pixel(0, across)); };
    return (pixel(0, 0) > max(max(whole(-1), whole(1)), ends(0))) & (pixel(0, 0) >= least);
  });
}

}  // namespace

void write_marks(const Marking& marking, int together,
                 const std::function<Value(const Neighbour&)>& test) {
  ir::Builder& builder = *marking.border.builder;
  const Value rows = marking.words.rows + 2 * marking.border;
  for_each_pixel(builder, marking.words, [&](const Pixel& word) {
    const Value row = word.row + marking.border;
    const Value first = word.line * marks_per_word + marking.border;
    const Value width = min(marking.columns - marking.border - first, marks_per_word);
    const Value none = builder.integer(0, DType::u32);
    const ir::Variable bits = builder.variable(none);
    builder.repeat((width + (together - 1)) / together, [&](Value iteration) {
      const Value done = iteration * together;
      Value found = bits.get();
      for (int own = 0; own < together; ++own) {
        const Value passes = test([&](int down, int across) {
          return min(first + done + (own + across), marking.columns - 1) * rows + (row + down);
        });
        const Value bit = like(none, 1) << cast(done + own, DType::u32);
        found = found ^ select(passes, select(done + own < width, bit, none), none);
      }
      bits.set(found);
    });
    marking.out.store(word.place(), bits.get());
  });
}

Marks listed(const Array& words, Index border) {
  Device& device = words.device();
  const Array none = allocate(device, DType::s32, {0});
  if (words.is_empty()) return {words, none, {none, none}};
  const Index length = words.elements();
  const DType type = index_type(length * marks_per_word);
  const Array line = reshape(words, {length});
  const Array counts = elementwise(
      "bit_count", type, [](Number word) { return bit_count(word.real); }, line);
  const Array ends = cumulative(Combine::sum, counts, 0);
  evaluate(ends);
  const auto count = static_cast<Index>(first_element(slice(ends, 0, {length - 1, 1})).real);
  if (count == 0) return {words, none, {none, none}};

  // Each word names itself at its first mark, and a running maximum passes that to the others.
  Array firsts = constant(device, {type}, {count});
  scatter(firsts, select(is_zero(line), integer_like(ends, -1), ends - counts),
          iota(device, type, {length}));
  const Spots spots = {allocate(device, DType::s32, {count}),
                       allocate(device, DType::s32, {count})};
  launch_items<write_spots>("spots", device, count, words, ends,
                            cumulative(Combine::max, firsts, 0), words.size(0), border,
                            Out{spots.rows}, Out{spots.columns});
  return {words, ends, spots};
}

Spots peaks(const Array& image, Index border, double least) {
  return mark<write_peaks>("peaks", image, border, image, Scalar::of(least, image.type())).spots;
}

}  // namespace kiln::ops
