// Each group posts the sum of its tile, and waits for those before it. Tiles form blocks, whose
// last group also posts the block's sum. So no wait is a long chain, and the order of additions is
// fixed.
#include "ops/reduce/single_pass_sum.h"

#include "exec/launch.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr int threads = 256;
// Odd, so that the threads' runs start in different banks.
constexpr int run = 31;
constexpr Index tile_length = Index{threads} * run;

// Atomics have 32 bits, so a sum is posted in two halves, each with a mark above it.
class LookBack {
 public:
  explicit LookBack(Elements words) : words_(words) {}

  void post(Value place, Value sum, Value guard) const {
    const Value bits = bit_cast(sum, DType::u32);
    words_.add_atomically(2 * place, (bits & (mark - 1)) | mark, guard);
    words_.add_atomically(2 * place + 1, (bits >> 16) | mark, guard);
  }

  // The total of `count` sums from `first` on, once they are all there.
  Value total(Value first, Value count, DType type) const {
    ir::Builder& builder = *first.builder;
    const Value thread = cast(builder.thread(), first.type());
    const Value nothing = builder.integer(0, DType::u32);
    const Value start = select(thread < count, nothing, mark);
    const std::array halves = {builder.variable(start), builder.variable(start)};
    builder.repeat_while([&] { return (halves[0].get() & halves[1].get()) < mark; },
                         [&] {
                           for (const int half : {0, 1})
                             halves[half].set(words_.update_atomically(
                                 Op::add, 2 * (first + thread) + half, nothing));
                         });
    return builder.reduce(
        Op::add, bit_cast((halves[0].get() - mark) | (halves[1].get() << 16), type), threads);
  }

 private:
  static constexpr int mark = 1 << 16;

  Elements words_;
};

void write_sums(ir::Builder& builder, Elements in, Elements out, Elements words, Value length,
                Value tiles) {
  const LookBack look_back(words);
  const Value own = cast(builder.group(), length.type());
  const Value thread = builder.thread();
  const ir::MemoryId staged = builder.shared(in.type(), tile_length);
  const ir::MemoryId ends = builder.shared(in.type(), threads);
  const auto place = [&](int iteration) {
    return own * tile_length + cast(thread, own.type()) + iteration * threads;
  };
  for (int iteration = 0; iteration < run; ++iteration)
    builder.store(staged, thread + iteration * threads,
                  in.load(place(iteration), place(iteration) < length).real);
  builder.barrier();
  // The sums wait in the group's memory, since fewer registers let more groups run.
  Value sum = builder.load(staged, thread * run);
  for (int step = 1; step < run; ++step) {
    sum = sum + builder.load(staged, thread * run + step);
    builder.store(staged, thread * run + step, sum);
  }
  builder.store(ends, thread, builder.scan(Op::add, sum));
  builder.barrier();

  const Value whole = builder.load(ends, like(thread, threads - 1));
  const Value block = own / threads;
  const Value rank = own % threads;
  look_back.post(own, whole, equal(thread, 0));
  const Value within_block = look_back.total(own - rank, rank, in.type());
  look_back.post(tiles + block, within_block + whole, equal(thread, 0) & equal(rank, threads - 1));
  const Value before = look_back.total(tiles, block, in.type()) + within_block;
  for (int iteration = 0; iteration < run; ++iteration) {
    const Value at = thread + iteration * threads;
    const Value owner = cast(cast(at, DType::u32) / run, DType::s32);
    const Value earlier = before + builder.load(ends, owner - 1, owner > 0);
    out.store(place(iteration), earlier + builder.load(staged, at), place(iteration) < length);
  }
}

}  // namespace

std::optional<Array> single_pass_sum(const Array& line) {
  Device& device = line.device();
  const Index tiles = ceil_div(line.elements(), tile_length);
  if (!device.target().groups_may_wait || tiles > Index{threads} * threads) return std::nullopt;
  const Array look_back = constant(device, {DType::u32}, {2 * (tiles + threads)});
  Array result = allocate(device, line.type(), line.shape());
  launch<write_sums>("single_pass_sum", device, {tiles, threads}, line, Out{result}, Out{look_back},
                     line.elements(), tiles);
  return result;
}

}  // namespace kiln::ops
