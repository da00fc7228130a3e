#include "ops/signal/median_filter.h"

#include "exec/launch.h"
#include "ops/signal/derivatives.h"
#include "ops/sort/bisection.h"
#include "ops/sort/keys.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr Index largest_network = 81;

// Batcher's network. Whatever does not lead to the wanted rank is dead code.
void sort_by_network(std::vector<Value>& keys) {
  const size_t count = keys.size();
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t gap = run; gap > 0; gap /= 2) {
      for (size_t start = gap % run; start + gap < count; start += 2 * gap) {
        for (size_t at = start; at < start + gap && at + gap < count; ++at) {
          if (at / (2 * run) != (at + gap) / (2 * run)) continue;
          const Value least = min(keys[at], keys[at + gap]);
          keys[at + gap] = max(keys[at], keys[at + gap]);
          keys[at] = least;
        }
      }
    }
  }
}

// Integers are cut towards zero.
Value average(Value a, Value b) {
  if (is_floating(a.type())) return a * 0.5 + b * 0.5;
  const Value rounded_down = (a & b) + ((a ^ b) >> 1);
  return rounded_down + select(rounded_down < 0, (a ^ b) & 1, 0);
}

// A coordinate, and whether it is inside.
std::pair<Value, Value> bordered(Value at, Value extent, bool reflects, bool may_wrap) {
  if (!reflects) return {at, (at >= 0) & (at < extent)};
  const Value period = max(2 * extent - 2, 1);
  Value distance = max(at, 0 - at);
  if (may_wrap) distance = distance % period;
  return {min(distance, period - distance), {}};
}

enum Edge { zeros, reflection, repeated_reflection };

using Keys = std::vector<Value>;

// The one or two middle keys. Each column is sorted. Once the rows are too, a key has a rectangle
// of smaller ones behind it and of larger ones ahead, which rules most of them out.
Keys middle_of(std::span<const Keys> columns) {
  const auto width = std::ssize(columns);
  const auto height = std::ssize(columns.front());
  const Index count = height * width;
  Keys candidates;
  Index smaller = 0;
  for (Index i = 0; i < height; ++i) {
    Keys row;
    for (const Keys& column : columns) row.push_back(column[i]);
    sort_by_network(row);
    for (Index j = 0; j < width; ++j) {
      if (count - (height - i) * (width - j) < (count - 1) / 2) {
        ++smaller;
      } else if ((i + 1) * (j + 1) - 1 <= count / 2) {
        candidates.push_back(row[j]);
      }
    }
  }
  sort_by_network(candidates);
  return {candidates.begin() + (count - 1) / 2 - smaller,
          candidates.begin() + count / 2 + 1 - smaller};
}

// The pixels side by side that a thread takes, which share their sorted columns.
Index strip_for(Index height, Index width) {
  return width == 1 || height * width > 25 ? 1 : height * width > 9 ? 3 : 8;
}

// A window whose size is not fixed is walked in loops.
void write_filter(ir::Builder& builder, Elements in, Elements out, Value total, Value rows,
                  Value columns, Value height, Value width, Index fixed_height, Index fixed_width,
                  Index edge) {
  const Value own = global_thread(builder, in.index_type());
  const Index strip = fixed_height > 0 ? strip_for(fixed_height, fixed_width) : 1;
  builder.when(own < total, [&] {
    const Value strips = (columns + (strip - 1)) / strip;
    const Value number = own / rows;
    const Value row = own - number * rows;
    const Value plane = number / strips;
    const Value column = (number - plane * strips) * strip;
    const auto place_of = [&](Value i, Value j) { return (plane * columns + j) * rows + i; };
    const auto key_at = [&](Value down, Value across) {
      const auto [i, has_row] =
          bordered(row + down, rows, edge != zeros, edge == repeated_reflection);
      // The last strip may reach further than any window does.
      const auto [j, has_column] = bordered(min(column + across, columns + (width - 1) / 2 - 1),
                                            columns, edge != zeros, edge == repeated_reflection);
      return key_of(
          cast(in.load(place_of(i, j), both(has_row, has_column)).real, widened(in.type())));
    };
    const auto value = [&](Value key) { return value_of(key, widened(in.type())); };
    if (fixed_height > 0) {
      std::vector<Keys> sorted(strip + fixed_width - 1);
      for (Index j = 0; j < std::ssize(sorted); ++j) {
        for (Index i = 0; i < fixed_height; ++i)
          sorted[j].push_back(
              key_at(like(row, i - fixed_height / 2), like(row, j - fixed_width / 2)));
        sort_by_network(sorted[j]);
      }
      for (Index j = 0; j < strip; ++j) {
        const Keys middle = middle_of(std::span(sorted).subspan(j, fixed_width));
        out.store(
            place_of(row, column + j),
            middle.size() == 1 ? value(middle[0]) : average(value(middle[0]), value(middle[1])),
            j > 0 ? column + j < columns : Value());
      }
      return;
    }
    const auto for_each_key = [&](const KeyVisitor& visit) {
      builder.repeat(width, [&](Value across) {
        builder.repeat(height,
                       [&](Value down) { visit(key_at(down - height / 2, across - width / 2)); });
      });
    };
    const Value count = height * width;
    const DType type = key_type(in.type());
    const ir::Variable middle = builder.variable(value(bisect(for_each_key, type, count / 2, 2)));
    builder.when(equal(count % 2, 0), [&] {
      middle.set(average(value(bisect(for_each_key, type, count / 2 - 1, 2)), middle.get()));
    });
    out.store(own, middle.get());
  });
}

void write_ranks(ir::Builder& builder, Elements in, Elements offsets, Elements out, Value total,
                 Value count, Value rank, Index fixed_count, Index fixed_rank) {
  const Value own = global_thread(builder, in.index_type());
  const DType type = widened(in.type());
  builder.when(own < total, [&] {
    const auto key_at = [&](Value entry) {
      return key_of(cast(in.load(own + cast(offsets.load(entry).real, own.type())).real, type));
    };
    if (fixed_count > 0) {
      std::vector<Value> keys;
      for (Index entry = 0; entry < fixed_count; ++entry) keys.push_back(key_at(like(own, entry)));
      sort_by_network(keys);
      return out.store(own, value_of(keys[fixed_rank], type));
    }
    const auto for_each_key = [&](const KeyVisitor& visit) {
      builder.repeat(count, [&](Value entry) { visit(key_at(entry)); });
    };
    out.store(own, value_of(bisect(for_each_key, key_type(type), rank, 2), type));
  });
}

}  // namespace

Array rank_filter(const Array& x, const Array& offsets, Index rank, Index count) {
  const bool is_small = offsets.elements() <= largest_network;
  return with_threads(x.device(), [&](int threads) {
    Array result = allocate(x.device(), x.type(), x.shape());
    launch<write_ranks>("rank_filter", x.device(), {ceil_div(count, threads), threads}, x, offsets,
                        Out{result}, count, offsets.elements(), rank,
                        Fixed{is_small ? offsets.elements() : 0}, Fixed{is_small ? rank : 0});
    return result;
  });
}

Array median_filter(const Array& x, Index height, Index width, bool reflects) {
  if (is_traced(x)) return traced::median_filter(x, height, width, reflects);
  if (is_batched(x) && x.rank() >= 2)
    return on_stack(x,
                    [=](const Array& all) { return median_filter(all, height, width, reflects); });
  const bool is_small = height * width <= largest_network;
  const bool may_wrap = height / 2 >= x.size(0) || width / 2 >= x.size(1);
  const Index strip = is_small ? strip_for(height, width) : 1;
  const Index total = element_count(with_extent(x.shape(), 1, ceil_div(x.size(1), strip)));
  return with_threads(x.device(), [&](int threads) {
    Array result = allocate(x.device(), x.type(), x.shape());
    launch<write_filter>("median_filter", x.device(), {ceil_div(total, threads), threads}, x,
                         Out{result}, total, x.size(0), x.size(1), height, width,
                         Fixed{is_small ? height : 0}, Fixed{is_small ? width : 0},
                         Fixed{!reflects  ? zeros
                               : may_wrap ? repeated_reflection
                                          : reflection});
    return result;
  });
}

}  // namespace kiln::ops
