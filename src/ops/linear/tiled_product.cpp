#include "ops/linear/tiled_product.h"

#include <bit>

#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/maths/number.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr int run_length = ir::max_width;

// A factor has lines, which are the result's rows or columns, and a depth.
enum Traits { lies_along_depth = 1, is_conjugated = 2 };

// The threads form a square, and each owns a square of results.
struct Tiling {
  int side;
  int per_thread;

  int tile() const { return side * per_thread; }
  int strip_depth(DType type) const { return std::max(size_of(type) == 16 ? side / 2 : side, 2); }
  // Runs of neighbours that lie a tile's part apart are read without conflicts.
  Value owned(Value thread, int step) const {
    return thread * run_length + (step / run_length * side * run_length + step % run_length);
  }
};

// Brings one factor into the group's memory, a strip at a time.
class Strip {
 public:
  Strip(ir::Builder& builder, Tiling tiling, Elements source, Index traits, Value start,
        Value leading, Value first_line, Value lines, Value depth)
      : builder_(builder),
        tiling_(tiling),
        source_(source),
        traits_(traits),
        depth_(depth),
        step_(is_along() ? like(leading, 1) : leading) {
    const DType type = widened(source.type());
    const int strip_depth = tiling.strip_depth(type);
    for (int part = 0; part < (is_complex(type) ? 2 : 1); ++part)
      parts_.push_back(builder.shared(real_type(type), strip_depth * pitch()));
    for (int first = 0; first < strip_depth * tiling.tile(); first += builder.threads()) {
      const Value at = builder.thread() + first;
      const int fast = is_along() ? strip_depth : tiling.tile();
      const Value low = at & (fast - 1);
      const Value high = at >> std::countr_zero(static_cast<unsigned>(fast));
      const Value own_line = is_along() ? high : low;
      const Value own_depth = is_along() ? low : high;
      const Value line = first_line + cast(own_line, start.type());
      shares_.push_back({own_depth * pitch() + own_line, cast(own_depth, start.type()),
                         start + (is_along() ? line * leading : line), line < lines,
                         Cell(builder, type)});
    }
  }

  // Into registers, so that the wait overlaps the arithmetic.
  void fetch(Value first_depth) const {
    for (const Share& share : shares_) {
      const Value at = first_depth + share.depth;
      Number number =
          converted(source_.load(share.start + at * step_, share.exists & (at < depth_)),
                    widened(source_.type()));
      if ((traits_ & is_conjugated) != 0) number.imag = -number.imag;
      share.fetched.set(number);
    }
  }

  void publish() const {
    for (const Share& share : shares_) {
      const Number number = share.fetched.get();
      builder_.store(parts_[0], share.place, number.real);
      if (number.is_complex()) builder_.store(parts_[1], share.place, number.imag);
    }
  }

  std::vector<Number> owned(Value thread, Value depth) const {
    std::vector<Number> numbers;
    for (int step = 0; step < tiling_.per_thread; ++step) {
      const int part = step % run_length;
      const Value run = depth * pitch() + tiling_.owned(thread, step - part);
      const auto load = [&](ir::MemoryId memory) {
        return builder_.load_part(memory, run, {}, run_length, part);
      };
      const Value real = load(parts_[0]);
      numbers.emplace_back(real, parts_.size() > 1 ? load(parts_[1]) : Value());
    }
    return numbers;
  }

 private:
  // One element of each strip that this thread moves.
  struct Share {
    Value place, depth, start, exists;
    Cell fetched;
  };

  bool is_along() const { return (traits_ & lies_along_depth) != 0; }
  int pitch() const { return tiling_.tile() + run_length; }

  ir::Builder& builder_;
  Tiling tiling_;
  Elements source_;
  Index traits_;
  Value depth_;
  Value step_;
  std::vector<ir::MemoryId> parts_;
  std::vector<Share> shares_;
};

void write_product(ir::Builder& builder, Elements out, Value rows, Value columns, Value depth,
                   Value inner_batches, Index side, Index per_thread, Elements lhs,
                   Index lhs_traits, Value lhs_leading, Value lhs_inner, Value lhs_outer,
                   Elements rhs, Index rhs_traits, Value rhs_leading, Value rhs_inner,
                   Value rhs_outer) {
  const Tiling tiling = {static_cast<int>(side), static_cast<int>(per_thread)};
  const DType type = widened(lhs.type());
  const int tile = tiling.tile();
  const Value down = (rows + (tile - 1)) / tile;
  const Value across = (columns + (tile - 1)) / tile;
  const Value group = cast(builder.group(), out.index_type());
  const Value batch = group / down / across;
  const Value first_row = group % down * tile;
  const Value first_column = group / down % across * tile;
  const auto start = [&](Value inner, Value outer) {
    return batch % inner_batches * inner + batch / inner_batches * outer;
  };
  const std::array strips = {Strip(builder, tiling, lhs, lhs_traits, start(lhs_inner, lhs_outer),
                                   lhs_leading, first_row, rows, depth),
                             Strip(builder, tiling, rhs, rhs_traits, start(rhs_inner, rhs_outer),
                                   rhs_leading, first_column, columns, depth)};
  const Value own_row = builder.thread() & (side - 1);
  const Value own_column = builder.thread() >> std::countr_zero(static_cast<unsigned>(side));
  std::vector<Cell> totals;
  for (int step = 0; step < per_thread * per_thread; ++step) totals.emplace_back(builder, type);

  const int strip_depth = tiling.strip_depth(type);
  for (const Strip& strip : strips) strip.fetch(like(depth, 0));
  builder.repeat((depth + (strip_depth - 1)) / strip_depth, [&](Value iteration) {
    builder.barrier();
    for (const Strip& strip : strips) strip.publish();
    builder.barrier();
    for (const Strip& strip : strips) strip.fetch((iteration + 1) * strip_depth);
    builder.repeat(builder.integer(strip_depth, DType::s32), [&](Value at) {
      const std::vector<Number> left = strips[0].owned(own_row, at);
      auto total = totals.begin();
      for (const Number& right : strips[1].owned(own_column, at)) {
        for (const Number& factor : left) {
          total->set(factor.is_complex()
                         ? total->get() + factor * right
                         : multiply_add(factor.real, right.real, total->get().real));
          ++total;
        }
      }
    });
  });
  for (int step = 0; step < per_thread * per_thread; ++step) {
    const Value row =
        first_row + cast(tiling.owned(own_row, step % tiling.per_thread), rows.type());
    const Value column =
        first_column + cast(tiling.owned(own_column, step / tiling.per_thread), rows.type());
    out.store((batch * columns + column) * rows + row, totals[step].get(),
              (row < rows) & (column < columns));
  }
}

// A factor as the kernel takes it: all the memory that it reaches, and its strides.
struct StoredFactor {
  Layout layout;
  Array memory;
  Fixed traits;

  StoredFactor(const Array& x, bool is_along_depth, MatrixForm form)
      : layout(layout_of(x)),
        memory(array_over(x.device(), x.type(), {reach(x)}, {layout.storage, layout.offset, {1}})),
        traits{(is_along_depth ? lies_along_depth : 0) +
               (form == MatrixForm::adjoint && is_complex(x.type()) ? is_conjugated : 0)} {
    for (const int axis : {2, 3}) {
      if (x.size(axis) == 1) layout.strides[axis] = 0;
    }
  }

  Index reach(const Array& x) const {
    Index last = 0;
    for (int axis = 0; axis < x.rank(); ++axis) last += (x.size(axis) - 1) * layout.strides[axis];
    return last + 1;
  }
};

}  // namespace

Array tiled_product(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form,
                    const Shape& shape, DType type) {
  const StoredFactor a(lhs, lhs_form != MatrixForm::plain, lhs_form);
  const StoredFactor b(rhs, rhs_form == MatrixForm::plain, rhs_form);
  const Index depth = lhs.size(lhs_form == MatrixForm::plain ? 1 : 0);
  // Large tiles load less, but only many of them fill the device.
  const bool is_large = size_of(lhs.type()) <= 4 && std::min(shape[0], shape[1]) > 64 &&
                        element_count(shape) >= (1 << 21);
  return with_threads(lhs.device(), [&](int most_threads) {
    const Tiling tiling = {1 << std::countr_zero(static_cast<unsigned>(most_threads)) / 2,
                           is_large ? 8 : 4};
    const Index tiles = ceil_div(shape[0], tiling.tile()) * ceil_div(shape[1], tiling.tile());
    Array result = allocate(lhs.device(), type, shape);
    launch<write_product>("matmul", lhs.device(),
                          {tiles * shape[2] * shape[3], tiling.side * tiling.side}, Out{result},
                          shape[0], shape[1], depth, shape[2], Fixed{tiling.side},
                          Fixed{tiling.per_thread}, a.memory, a.traits, a.layout.strides[1],
                          a.layout.strides[2], a.layout.strides[3], b.memory, b.traits,
                          b.layout.strides[1], b.layout.strides[2], b.layout.strides[3]);
    return result;
  });
}

}  // namespace kiln::ops
