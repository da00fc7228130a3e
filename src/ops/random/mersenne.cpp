// A generator makes 624 words in a round, and each gives a draw a run of whole rounds. The runs
// depend only on the draw's size and type, and never on the device.
#include "ops/random/mersenne.h"

#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/random/blocks.h"

namespace kiln::ops {
namespace {

using ir::Value;

// MT19937, as Matsumoto and Nishimura define it.
constexpr int degree = 624;
constexpr int middle = 397;

Value next_word(Value oldest, Value second, Value middle_word) {
  const Value mixed = (oldest & 0x80000000) | (second & 0x7FFFFFFF);
  return middle_word ^ (mixed >> 1) ^ ((second & 1) * 0x9908B0DF);
}

Value tempered(Value word) {
  word = word ^ (word >> 11);
  word = word ^ ((word << 7) & 0x9D2C5680);
  word = word ^ ((word << 15) & 0xEFC60000);
  return word ^ (word >> 18);
}

// No word depends on the `degree - middle` before it, so a quarter of a round is made at once.
// Block n has word n of each quarter, and its values lie a quarter apart too.
constexpr int quarter = degree / 4;

constexpr Index most_generators = 1024;
// Fewer would not repay seeding a generator, or moving its state.
constexpr Index fewest_rounds = 8;

int elements_per_block(Distribution distribution, DType type) {
  return 16 / size_of(drawn_type(distribution, type));
}

void for_each_block(ir::Builder& builder, const std::function<void(Value)>& body) {
  const Value thread = builder.thread();
  const int threads = builder.threads();
  if (threads >= quarter) return builder.when(thread < quarter, [&] { body(thread); });
  for_range(like(thread, 0), (quarter - thread + (threads - 1)) / threads,
            [&](Value iteration) { body(thread + iteration * threads); });
}

void store_block(const Block& block, Distribution distribution, DType type, Elements out,
                 Value first, Value end) {
  const auto value = [&](int number) {
    return value_from(block, distribution, drawn_type(distribution, real_type(type)),
                      [&](int /*count*/, const auto& option) { return option(number); });
  };
  for (int number = 0; number < elements_per_block(distribution, type); ++number) {
    const Value place = first + number * quarter;
    out.store(
        place,
        is_complex(type) ? Number(value(2 * number), value(2 * number + 1)) : Number(value(number)),
        place < end);
  }
}

void write_draws(ir::Builder& builder, Elements states, Elements out, Value seed, Value seeded,
                 Value run, Value count, Index distribution_number, Index type_number) {
  const auto type = static_cast<DType>(type_number);  // `out` shows b8 as u8.
  const auto distribution = static_cast<Distribution>(distribution_number);
  const DType index = out.index_type();
  const Value generator = cast(builder.group(), index);
  // The state, and then the round's new words.
  const ir::MemoryId words = builder.shared(DType::u32, 2 * degree);
  const auto for_each_word = [&](const std::function<void(Value, Value)>& body) {
    for_each_block(builder, [&](Value block) {
      for (int word = 0; word < degree; word += quarter)
        body(block + word, generator * degree + cast(block, index) + word);
    });
  };

  for_each_word(
      [&](Value own, Value place) { builder.store(words, own, states.load(place).real); });
  builder.when(generator >= seeded, [&] {
    for_each_block(builder, [&](Value block) {
      const Block start = philox(cast(generator * quarter + cast(block, index), DType::u64), seed);
      for (int part = 0; part < 4; ++part)
        builder.store(words, block + part * quarter, start[part]);
    });
  });
  builder.barrier();

  const Value first = generator * run;
  const Value length = min(run, count - first);
  const int per_round = quarter * elements_per_block(distribution, type);
  builder.repeat((length + (per_round - 1)) / per_round, [&](Value round) {
    for (int word = 0; word < degree; word += quarter) {
      for_each_block(builder, [&](Value block) {
        const auto old = [&](int distance) {
          return builder.load(words, block + (word + distance));
        };
        builder.store(words, block + (word + degree), next_word(old(0), old(1), old(middle)));
      });
      builder.barrier();
    }
    for_each_block(builder, [&](Value block) {
      Block bits;
      for (int part = 0; part < 4; ++part) {
        const Value fresh = builder.load(words, block + (part * quarter + degree));
        builder.store(words, block + part * quarter, fresh);
        bits[part] = tempered(fresh);
      }
      store_block(bits, distribution, type, out, first + round * per_round + cast(block, index),
                  count);
    });
    builder.barrier();
  });
  for_each_word([&](Value own, Value place) { states.store(place, builder.load(words, own)); });
}

}  // namespace

Array draw_twisted(std::optional<Array>& states, uint64_t seed, Device& device,
                   Distribution distribution, DType type, const Shape& shape) {
  Array result = allocate(device, type, shape);
  if (result.is_empty()) return result;
  const Index per_round = Index{quarter} * elements_per_block(distribution, type);
  const Index run =
      per_round * std::max(ceil_div(result.elements(), per_round * most_generators), fewest_rounds);
  const Index generators = ceil_div(result.elements(), run);
  const Index seeded = states ? states->elements() / degree : 0;
  const Shape room = {generators * degree};
  Array next = states ? moved_to(device, *states) : constant(device, {DType::u32}, room);
  if (next.elements() < room[0]) next = resized(next, room);
  with_threads(device, [&](int most) {
    // Whole warps, unless it must be a power of two.
    const int threads = std::min(most, device.target().runs_in_step ? 256 : 160);
    launch<write_draws>("mersenne", device, {generators, threads}, Out{next}, Out{result},
                        Scalar{DType::u64, seed}, seeded, run, result.elements(),
                        Fixed{static_cast<Index>(distribution)}, Fixed{static_cast<Index>(type)});
  });
  states = next;
  return result;
}

}  // namespace kiln::ops
