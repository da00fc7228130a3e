#include "backends/cpu/llvm/accesses.h"

#include "backends/cpu/llvm/arithmetic.h"

namespace kiln::cpu::llvm {
namespace {

using ir::Op;

constexpr int prefetch_distance = 16 * cache_line;

// Where a lane's element lies in the block that starts at the lowest address.
int place_in_block(int lane, int width, int64_t step) {
  return static_cast<int>(step > 0 ? lane * step : (width - 1 - lane) * -step);
}

}  // namespace

// The lowest address of a block, or the one element.
Pointer Accesses::first_of(const Places& places, const Value& allowed, const Pointer& otherwise) {
  const int64_t step = places.step.value_or(0);
  Pointer place = writer_.element(places.memory, places.type, places.origin);
  if (allowed.exists())
    place = writer_.named("select {}, i8* {}, i8* {}", allowed, place, otherwise);
  if (step < 0) place = writer_.element(place, places.type, integer((width_ - 1) * step));
  return places.offset.exists() && step != 0
             ? writer_.element(place, places.type, places.offset * step)
             : place;
}

Value Accesses::indices(const Places& places) {
  if (!places.step) return places.origin;
  const DType type = places.origin.type;
  const Value first = places.offset.exists()
                          ? places.origin + cast(places.offset, type) * *places.step
                          : places.origin;
  return first + writer_.ramp(type, width_, *places.step);
}

Value Accesses::whole_mask(const Value& allowed, const Value& lanes) {
  const Value mask = both(allowed, lanes);
  return writer_.splat(mask.exists() ? mask : integer(1, DType::b8), width_);
}

// The lanes at their places in a block, with zeros between them.
Value Accesses::spread(const Value& lanes, int64_t step) {
  if (step == 1) return lanes;
  const auto span = static_cast<int>(width_ * std::abs(step));
  std::vector<int> sources(span, width_);
  for (int lane = 0; lane < width_; ++lane) sources[place_in_block(lane, width_, step)] = lane;
  return writer_.shuffle(lanes, writer_.splat(integer(0, lanes.type), width_), span,
                         [&](int at) { return sources[at]; });
}

Value Accesses::masked_load(const Pointer& first, DType type, const Value& mask) {
  const std::string result = type_name(type, mask.width);
  return {type, mask.width,
          writer_.call(result, text("masked.load.{0}.p0{0}", type_suffix(type, mask.width)),
                       {writer_.typed(first, type, mask.width), text("i32 {}", size_of(type)),
                        describe(mask), result + " zeroinitializer"})};
}

std::vector<Value> Accesses::load_interleaved(const Places& places) {
  const auto count = static_cast<int>(places.step.value_or(1));
  const Value block =
      writer_.read(first_of(places, places.allowed, zeros_), places.type, count * width_);
  std::vector<Value> parts;
  parts.reserve(count);
  for (int part = 0; part < count; ++part)
    parts.push_back(
        writer_.shuffle(block, block, width_, [&](int lane) { return lane * count + part; }));
  return parts;
}

void Accesses::prefetch(const Pointer& first, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += cache_line) {
    writer_.call(
        "void", "prefetch.p0i8",
        {"i8* " + writer_.element(first, DType::u8, integer(done)), "i32 0", "i32 3", "i32 1"});
  }
}

void Accesses::prefetch_beyond(const Places& places) {
  const int64_t step = places.step.value_or(0);
  if (step < 1 || !is_block(step)) return;
  prefetch(writer_.element(first_of(places, places.allowed, zeros_), DType::u8,
                           integer(prefetch_distance)),
           step * width_ * size_of(places.type));
}

Value Accesses::load(const Places& places) {
  const DType type = places.type;
  if (places.step == 0) {
    const Value allowed =
        both(places.allowed, places.mask.exists() ? writer_.any(places.mask) : Value());
    const Value one = writer_.read(first_of(places, allowed, zeros_), type);
    return places.mask.exists() ? select(places.mask, one, integer(0, type)) : one;
  }
  if (!is_block(places.step)) return gather(places, 1).front();
  const int64_t step = places.step.value_or(1);
  const Pointer first = first_of(places, places.allowed, zeros_);
  Value block = std::abs(step) == 1 && !places.mask.exists()
                    ? writer_.read(first, type, width_)
                    : masked_load(first, type, spread(whole_mask({}, places.mask), step));
  if (step == 1) return block;
  return writer_.shuffle(block, block, width_,
                         [&](int lane) { return place_in_block(lane, width_, step); });
}

void Accesses::store_whole(const Pointer& first, const Value& block, const Value& streams) {
  if (!streams.exists() || block.width * size_of(block.type) % cache_line != 0)
    return writer_.write(first, block);
  const Value start = writer_.address(first);
  const Value bypasses = streams & !cast(start & integer(cache_line - 1, DType::u64), DType::b8);
  const Label done = writer_.label();
  writer_.when(bypasses, [&] {
    writer_.line("store {}, {}, align {}, !nontemporal !{{i32 1}}", block,
                 writer_.typed(first, block.type, block.width), cache_line);
    writer_.jump(done);
  });
  writer_.write(first, block);
  writer_.place(done);
}

void Accesses::store_block(const Places& places, int64_t step, const Value& value,
                           const Value& streams) {
  const Pointer first = first_of(places, {}, {});
  const Value block = spread(value, step);
  if (std::abs(step) == 1 && !places.mask.exists()) return store_whole(first, block, streams);
  const Value mask = spread(whole_mask({}, places.mask), step);
  writer_.call("void", text("masked.store.{0}.p0{0}", type_suffix(block.type, block.width)),
               {describe(block), writer_.typed(first, block.type, block.width),
                text("i32 {}", size_of(block.type)), describe(mask)});
}

void Accesses::store_interleaved(const Places& places, std::vector<Value> values,
                                 const Value& streams) {
  const auto count = static_cast<int>(values.size());
  values.resize(longest_block_step, values.back());
  const auto joined = [&](int first) {
    return writer_.shuffle(values[first], values[first + 1], 2 * width_, std::identity());
  };
  const Value lower = joined(0);
  const Value upper = joined(2);
  writer_.when(places.allowed, [&] {
    const Pointer first = first_of(places, {}, {});
    for (int start = 0; start < count * width_; start += width_) {
      const Value part = writer_.shuffle(lower, upper, width_, [&](int lane) {
        return (start + lane) % count * width_ + (start + lane) / count;
      });
      store_whole(writer_.element(first, part.type, integer(start)), part, streams);
    }
  });
}

void Accesses::store(const Places& places, const Value& value, const Value& streams) {
  if (places.step == 0) {
    // The last lane's value stays.
    const Value bits = writer_.bits(whole_mask(places.allowed, places.mask));
    const Value last = value.width == 0
                           ? value
                           : writer_.make(value.type, 0, "extractelement {}, {}", value,
                                          writer_.last_bit(bits | integer(1, DType::u64)));
    return writer_.write(first_of(places, cast(bits, DType::b8), sink_), last);
  }
  const Value lanes = writer_.splat(value, width_);
  if (is_block(places.step))
    return writer_.when(places.allowed,
                        [&] { store_block(places, places.step.value_or(1), lanes, streams); });
  scatter(places, {lanes});
}

Value Accesses::update(const Places& places, Op combine, std::vector<Value> operands,
                       bool is_atomic) {
  const DType type = places.type;
  const auto update_one = [&](const std::vector<Value>& scalars) {
    const Pointer cell = writer_.element(places.memory, type, scalars.back());
    const auto next = [&](const Value& old) {
      if (combine == Op::compare_exchange)
        return select(apply(Op::equal, old, scalars[0]), scalars[1], old);
      return combine == Op::exchange ? scalars[0] : apply(combine, old, scalars[0]);
    };
    if (!is_atomic) {
      Value old = writer_.read(cell, type);
      writer_.write(cell, next(old));
      return old;
    }
    const Label again = writer_.label();
    writer_.place(again);
    const std::string place = writer_.typed(cell, DType::u32);
    const Value bits = writer_.make(DType::u32, 0, "load atomic i32, {} monotonic, align 4", place);
    Value old = bit_cast(bits, type);
    const std::string outcome = writer_.named("cmpxchg {}, {}, {} monotonic monotonic", place, bits,
                                              bit_cast(next(old), DType::u32));
    writer_.jump(again, !writer_.make(DType::b8, 0, "extractvalue {{i32, i1}} {}, 1", outcome));
    return old;
  };
  operands.push_back(indices(places));
  return writer_.each_lane(whole_mask(places.allowed, places.mask), type, operands, update_one);
}

}  // namespace kiln::cpu::llvm
