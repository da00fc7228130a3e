#include "ops/sort/bisection.h"

namespace kiln::ops {

using ir::Value;

// Each digit is the greatest that leaves no more than `rank` keys below the answer.
Value bisect(const std::function<void(const KeyVisitor&)>& for_each_key, DType type, Value rank,
             int digit_bits) {
  ir::Builder& builder = *rank.builder;
  const int digits = 8 * size_of(type) / digit_bits;
  const ir::Variable answer = builder.variable(builder.integer(0, type));
  builder.repeat(builder.integer(digits, type), [&](Value iteration) {
    const Value unit = 1 << ((digits - 1 - iteration) * digit_bits);
    std::vector<std::pair<Value, ir::Variable>> trials;
    for (int digit = 1; digit < 1 << digit_bits; ++digit)
      trials.emplace_back(answer.get() + unit * digit, builder.variable(like(rank, 0)));
    for_each_key([&](Value key) {
      for (const auto& [trial, below] : trials)
        below.set(below.get() + cast(key < trial, rank.type()));
    });
    for (const auto& [trial, below] : trials)
      answer.set(select(below.get() <= rank, trial, answer.get()));
  });
  return answer.get();
}

}  // namespace kiln::ops
