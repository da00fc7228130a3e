#include "ops/sort/search.h"

#include "exec/launch.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

using ir::Value;

void write_search(ir::Builder& builder, Elements line, Elements wanted, Elements out, Value length,
                  Value count, Index counts_equals) {
  const Value own = global_thread(builder, out.index_type());
  builder.when(own < count, [&] {
    const Value key = wanted.load(own).real;
    const auto comes_before = [&](Value place) {
      const Value met = line.load(place).real;
      const Value is_less = counts_equals != 0 ? met <= key : met < key;
      if (!is_floating(key.type())) return is_less;
      const Value wants_nan = !equal(key, key);
      return is_less | (counts_equals != 0 ? wants_nan : wants_nan & equal(met, met));
    };
    // The span shrinks alike whatever is met, so neighbouring threads never part.
    const ir::Variable first = builder.variable(like(length, 0));
    const ir::Variable span = builder.variable(length + 1);
    const auto halve = [&] {
      const Value half = span.get() >> 1;
      const Value middle = first.get() + half;
      first.set(select(comes_before(middle - 1), middle, first.get()));
      span.set(span.get() - half);
    };
    builder.repeat_while([&] { return span.get() > 1; }, halve);
    out.store(own, cast(first.get(), DType::s64));
  });
}

}  // namespace

Array count_before(const Array& line, const Array& wanted, bool counts_equals) {
  const NoGradScope no_grad;
  Device& device = line.device();
  if (line.is_empty() || wanted.is_empty()) return constant(device, {DType::s64}, wanted.shape());
  if (is_batched(line)) {
    const auto one = [&](std::span<const Array> own) {
      return std::vector{count_before(own[0], own[1], counts_equals)};
    };
    return for_each_example(one, std::array{&line, &wanted}).front();
  }
  if (is_batched(wanted))
    return on_stack(wanted,
                    [&](const Array& own) { return count_before(line, own, counts_equals); });
  const Array keys = stop_gradient(cast(line, widened(line.type())));
  const Array wanted_keys = stop_gradient(cast(wanted, keys.type()));
  return with_threads(device, [&](int threads) {
    Array result = allocate(device, DType::s64, wanted.shape());
    launch<write_search>("search", device, {ceil_div(wanted.elements(), threads), threads}, keys,
                         wanted_keys, Out{result}, line.elements(), wanted.elements(),
                         Fixed{counts_equals ? 1 : 0});
    return result;
  });
}

}  // namespace kiln::ops
