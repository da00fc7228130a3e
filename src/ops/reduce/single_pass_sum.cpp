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

// A tile takes 32 KB. The number is odd, so that the threads' runs start in different banks.
int run_of(DType type) { return 128 / size_of(type) - 1; }
int parts_of(DType type) { return size_of(type) / 2; }

// Atomics have 32 bits, so a sum is posted 16 at a time, each with a mark above it.
class LookBack {
 public:
  LookBack(Elements words, DType type)
      : words_(words),
        type_(type),
        word_(size_of(type) == 8 ? DType::u64 : DType::u32),
        parts_(parts_of(type)) {}

  void post(Value place, Value sum, Value guard) const {
    for (int part = 0; part < parts_; ++part) {
      const Value bits = cast(bit_cast(sum, word_) >> (16 * part), DType::u32);
      words_.add_atomically(parts_ * place + part, (bits & (mark - 1)) | mark, guard);
    }
  }

  // The total of `count` sums from `first` on, once they are all there.
  Value total(Value first, Value count) const {
    ir::Builder& builder = *first.builder;
    const Value thread = cast(builder.thread(), first.type());
    const Value nothing = builder.integer(0, DType::u32);
    std::vector<ir::Variable> parts(parts_);
    for (ir::Variable& part : parts) part = builder.variable(select(thread < count, nothing, mark));
    const auto is_missing = [&] {
      Value all = like(nothing, mark);
      for (const ir::Variable& part : parts) all = all & part.get();
      return all < mark;
    };
    builder.repeat_while(is_missing, [&] {
      for (int part = 0; part < parts_; ++part)
        parts[part].set(
            words_.update_atomically(Op::add, parts_ * (first + thread) + part, nothing));
    });
    Value bits = builder.integer(0, word_);
    for (int part = 0; part < parts_; ++part)
      bits = bits | (cast(parts[part].get() - mark, word_) << (16 * part));
    return builder.reduce(Op::add, bit_cast(bits, type_), threads);
  }

 private:
  static constexpr int mark = 1 << 16;

  Elements words_;
  DType type_, word_;
  int parts_;
};

void write_sums(ir::Builder& builder, Elements in, Elements out, Elements words, Value length,
                Value tiles) {
  const LookBack look_back(words, in.type());
  const int run = run_of(in.type());
  const int tile_length = threads * run;
  const Value line = cast(builder.group(), length.type()) / tiles;
  const Value own = cast(builder.group(), length.type()) - line * tiles;
  const Value start = line * length;
  // A line has a place for each tile's sum, and then for each block's.
  const Value first_tile = line * (tiles + threads);
  const Value first_block = first_tile + tiles;
  const Value thread = builder.thread();
  const ir::MemoryId staged = builder.shared(in.type(), tile_length);
  const ir::MemoryId ends = builder.shared(in.type(), threads);
  const auto place = [&](int iteration) {
    return own * tile_length + cast(thread, own.type()) + iteration * threads;
  };
  for (int iteration = 0; iteration < run; ++iteration)
    builder.store(staged, thread + iteration * threads,
                  in.load(start + place(iteration), place(iteration) < length).real);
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
  look_back.post(first_tile + own, whole, equal(thread, 0));
  const Value within_block = look_back.total(first_tile + own - rank, rank);
  look_back.post(first_block + block, within_block + whole,
                 equal(thread, 0) & equal(rank, threads - 1));
  const Value before = look_back.total(first_block, block) + within_block;
  for (int iteration = 0; iteration < run; ++iteration) {
    const Value at = thread + iteration * threads;
    const Value owner = cast(cast(at, DType::u32) / run, DType::s32);
    const Value earlier = before + builder.load(ends, owner - 1, owner > 0);
    out.store(start + place(iteration), earlier + builder.load(staged, at),
              place(iteration) < length);
  }
}

}  // namespace

std::optional<Array> single_pass_sum(const Array& x, Index length) {
  Device& device = x.device();
  const Index lines = x.elements() / length;
  const Index tiles = ceil_div(length, Index{threads} * run_of(x.type()));
  if (!device.target().groups_may_wait || tiles > Index{threads} * threads) return std::nullopt;
  const Array look_back =
      constant(device, {DType::u32}, {parts_of(x.type()) * (tiles + threads) * lines});
  Array result = allocate(device, x.type(), x.shape());
  launch<write_sums>("single_pass_sum", device, {tiles * lines, threads}, x, Out{result},
                     Out{look_back}, length, tiles);
  return result;
}

}  // namespace kiln::ops
