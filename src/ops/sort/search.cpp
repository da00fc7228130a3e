#include "ops/sort/search.h"

#include "exec/launch.h"
#include "exec/tracing.h"
#include "ops/sort/keys.h"

namespace kiln::ops {
namespace {

using ir::Value;

void write_search(ir::Builder& builder, Elements line, Elements wanted, Elements out, Value length,
                  Value count, Index counts_equals) {
  const Value own = global_thread(builder, out.index_type());
  builder.when(own < count, [&] {
    const Value key = wanted.load(own).real;
    const ir::Variable low = builder.variable(like(length, 0));
    const ir::Variable high = builder.variable(length);
    const auto halve = [&] {
      const Value first = low.get();
      const Value end = high.get();
      const Value middle = first + ((end - first) >> 1);
      const Value met = line.load(middle).real;
      const Value is_before = counts_equals != 0 ? met <= key : met < key;
      low.set(select(is_before, middle + 1, first));
      high.set(select(is_before, end, middle));
    };
    builder.repeat_while([&] { return low.get() < high.get(); }, halve);
    out.store(own, cast(low.get(), DType::s64));
  });
}

}  // namespace

Array count_before(const Array& line, const Array& wanted, bool counts_equals) {
  const NoGradScope no_grad;
  Device& device = line.device();
  if (line.is_empty() || wanted.is_empty()) return constant(device, {DType::s64}, wanted.shape());
  const Array keys = tying_keys_of(line, Order::ascending);
  const Array wanted_keys = tying_keys_of(wanted, Order::ascending);
  return with_threads(device, [&](int threads) {
    Array result = allocate(device, DType::s64, wanted.shape());
    launch<write_search>("search", device, {ceil_div(wanted.elements(), threads), threads}, keys,
                         wanted_keys, Out{result}, line.elements(), wanted.elements(),
                         Fixed{counts_equals ? 1 : 0});
    return result;
  });
}

}  // namespace kiln::ops
