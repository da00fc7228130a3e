#include "ops/signal/recurrence.h"

#include "exec/call.h"
#include "exec/evaluate.h"
#include "exec/launch.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/maths/number.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"
#include "ops/signal/convolve.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr Index most_in_registers = 8;
constexpr int loads_in_flight = 8;

// One thread takes each line. Results that it no longer remembers are read back.
void write_recurrence(ir::Builder& builder, Elements in, Elements factors, Elements out,
                      Value length, Value lines, Value order, Value factor_stride,
                      Index remembered) {
  const Value line = global_thread(builder, in.index_type());
  const auto factor = [&](Value lag) { return factors.load(line * factor_stride + lag - 1); };
  builder.when(line < lines, [&] {
    std::vector<Cell> recent;
    for (Index lag = 1; lag <= remembered; ++lag) recent.emplace_back(builder, in.type());
    builder.repeat((length + (loads_in_flight - 1)) / loads_in_flight, [&](Value iteration) {
      std::array<Number, loads_in_flight> inputs;
      const auto along = [&](int step) { return iteration * loads_in_flight + step; };
      for (int step = 0; step < loads_in_flight; ++step)
        inputs[step] = in.load(line * length + along(step), along(step) < length);
      for (int step = 0; step < loads_in_flight; ++step) {
        const Value at = along(step);
        const Cell rest(builder, in.type());
        rest.set(inputs[step]);
        if (remembered == most_in_registers) {
          for_range(like(at, remembered + 1), select(at < length, min(order, at) + 1, 0),
                    [&](Value lag) {
                      rest.set(rest.get() - factor(lag) * out.load(line * length + at - lag));
                    });
        }
        Number value = rest.get();
        for (Index lag = remembered; lag > 0; --lag) {
          value = value - factor(like(at, lag)) * recent[lag - 1].get();
          recent[lag - 1].set(lag > 1 ? recent[lag - 2].get() : value);
        }
        out.store(line * length + at, value, at < length);
      }
    });
  });
}

Array run_recurrence(const Array& x, const Array& a) {
  const Array lead = slice(a, 0, {0, 1});
  const Index order = a.size(0) - 1;
  const Array in = copy(x / lead);
  if (order == 0) return in;
  const Array factors = slice(a, 0, {1, order}) / lead;
  const Index length = x.size(0);
  const Index lines = x.elements() / length;
  const bool shares_factors = factors.elements() == order;
  Array out = allocate(x.device(), x.type(), x.shape());
  const auto address = [](const Array& array) { return layout_of(array).address(array.type()); };
  if (x.device().perform(Recurrence{x.type(), length, lines, order, shares_factors,
                                    address(factors), address(in), address(out)}))
    return out;
  return with_threads(x.device(), [&](int most_threads) {
    const int threads = std::min(most_threads, 64);
    launch<write_recurrence>("recurrence", x.device(), {ceil_div(lines, threads), threads}, in,
                             factors, Out{out}, length, lines, order, shares_factors ? 0 : order,
                             Fixed{std::min(order, most_in_registers)});
    return out;
  });
}

// The adjoint is the same filter, run backwards.
Array traced_recurrence(const Array& x, const Array& a) {
  Derivation step({&x, &a});
  step.keep(a);
  step.keep_result();
  return step.finish(recurrence(x, a), [](Pullback& back) {
    const Array adjoint = flip(recurrence(flip(back.cotangent, 0), conjugate(back.kept(0))), 0);
    if (back.wants(0)) back.add(0, adjoint);
    if (!back.wants(1)) return;
    std::vector<Array> slopes;
    for (Index lag = 0; lag < back.kept(0).size(0); ++lag) {
      const Array earlier = neighbours(back.result(), 0, -lag, Border::zero);
      slopes.push_back(negate(sum(adjoint * conjugate(earlier), axis_bit(0))));
    }
    back.add(1, join(slopes, 0));
  });
}

}  // namespace

Array recurrence(const Array& x, const Array& a) {
  if (is_traced(x, a)) return traced_recurrence(x, a);
  return call({x.type(), x.shape(), "recurrence"}, &run_recurrence, x, a);
}

Array iir_filter(const Array& x, const Array& b, const Array& a) {
  const Array driven = slice(convolve_by_cost(x, b, 1, true), 0, {0, x.size(0)});
  const bool is_shared = a.elements() == a.size(0);
  return recurrence(driven,
                    is_shared ? a : broadcast(a, with_extent(driven.shape(), 0, a.size(0))));
}

}  // namespace kiln::ops
