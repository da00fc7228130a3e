#include "ops/linear/elimination.h"

#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/maths/number.h"

namespace kiln::ops {
namespace {

using ir::Value;

// Each system is a matrix with its right-hand sides after it. Neighbours in memory belong to
// neighbouring systems.
void write_elimination(ir::Builder& builder, Elements systems, Value count, Value side,
                       Value width) {
  const Value own = global_thread(builder, systems.index_type());
  const auto place = [&](Value row, Value column) { return (column * side + row) * count + own; };
  const auto get = [&](Value row, Value column) { return systems.load(place(row, column)); };
  const auto subtract = [&](Value row, Value column, const Number& amount) {
    systems.store(place(row, column), get(row, column) - amount);
  };
  const auto pivot_below = [&](Value step) {
    const ir::Variable best = builder.variable(step);
    const auto size_at = [&](Value row) { return apply(ir::Op::fabs, rank_of(get(row, step))); };
    const ir::Variable largest = builder.variable(size_at(step));
    for_range(step + 1, side, [&](Value row) {
      const Value size = size_at(row);
      best.set(select(size > largest.get(), row, best.get()));
      largest.set(max(size, largest.get()));
    });
    return best.get();
  };
  builder.when(own < count, [&] {
    for_range(like(side, 0), side, [&](Value step) {
      const Value pivot = pivot_below(step);
      const Number lead = get(pivot, step);
      for_range(step, width, [&](Value column) {
        const Number chosen = get(pivot, column) / lead;
        systems.store(place(pivot, column), get(step, column));
        systems.store(place(step, column), chosen);
      });
      for_range(step + 1, side, [&](Value row) {
        const Number factor = get(row, step);
        for_range(step + 1, width,
                  [&](Value column) { subtract(row, column, factor * get(step, column)); });
      });
    });
    for_range(side, width, [&](Value column) {
      for_range(like(side, 1), side, [&](Value done) {
        const Value step = side - done;
        const Number known = get(step, column);
        for_range(like(side, 0), step,
                  [&](Value row) { subtract(row, column, get(row, step) * known); });
      });
    });
  });
}

}  // namespace

bool suits_elimination(const Array& a) {
  return a.size(0) <= (a.device().target().kind == TargetKind::gpu ? 32 : 8) &&
         a.size(2) * a.size(3) >= 64;
}

Array eliminate(const Array& a, const Array& b) {
  const Index side = a.size(0);
  const Index width = side + b.size(1);
  const Index count = a.size(2) * a.size(3);
  return with_threads(a.device(), [&](int threads) {
    const Array systems =
        copy(transpose(reshape(join(std::array{a, b}, 1), {side * width, count})));
    launch<write_elimination>("eliminate", a.device(), {ceil_div(count, threads), threads},
                              Out{systems}, count, side, width);
    Array x = reshape(transpose(slice(systems, 1, {side * side, side * b.size(1)})), b.shape());
    evaluate(x);
    return x;
  });
}

}  // namespace kiln::ops
