#include "backends/cpu/llvm/accesses.h"

#include "backends/cpu/llvm/arithmetic.h"
#include "backends/cpu/routines.h"

namespace kiln::cpu::llvm {
namespace {

using ir::Op;

constexpr int prefetch_distance = 10 * cache_line;

bool is_block(const LaneStride& step) {
  return step && *step != 0 && std::abs(*step) <= longest_block_step;
}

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

std::string Accesses::pointers(const Places& places) {
  const std::string element = type_name(places.type);
  const std::string first = writer_.typed(places.memory, places.type);
  return text("<{} x {}*> {}", width_, element,
              writer_.named("getelementptr {}, {}, {}", element, first, indices(places)));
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

// If the lanes want neighbours in order, as when resampling, two loads and a shuffle fetch them
// all.
void Accesses::load_if_near(const Places& places, const Value& mask, const Slot& result,
                            const Label& done) {
  const Value wanted = indices(places);
  const Value bits = writer_.bits(mask);
  const auto index_at = [&](const Value& lane) {
    return writer_.make(DType::s32, 0, "extractelement {}, {}", wanted, lane);
  };
  const Value least = index_at(writer_.first_bit(bits));
  const Value reach = bit_cast(index_at(writer_.last_bit(bits)) - least, DType::u32);
  writer_.when(reach < integer(int64_t{2} * width_, DType::u32), [&] {
    const Value places_in_window = bit_cast(wanted - least, DType::u32);
    writer_.when(!writer_.any(mask & (reach < places_in_window)), [&] {
      const Pointer first = writer_.element(places.memory, places.type, least);
      const auto half = [&](int start) {
        const Value is_needed = writer_.ramp(DType::u32, width_, 1) + start <= reach;
        return describe(
            masked_load(writer_.element(first, DType::u32, integer(start)), DType::u32, is_needed));
      };
      const Value picked = {
          DType::u32, width_,
          writer_.call(type_name(DType::u32, width_), "x86.avx512.vpermi2var.d.512",
                       {half(0), describe(places_in_window), half(width_)})};
      writer_.set(result, select(mask, bit_cast(picked, places.type), integer(0, places.type)));
      writer_.jump(done);
    });
  });
}

// No processor gathers narrow elements, so they are cut from the aligned words that hold them.
Value Accesses::gather_narrow(const Places& places) {
  const int size = size_of(places.type);
  const Value address = writer_.address(places.memory, DType::s64);
  const Value wanted = indices(places);
  const auto number = [&](int value) { return integer(value, wanted.type); };
  const Value lead = address & integer(3);
  const Value at = wanted + apply(Op::shift_right, cast(lead, wanted.type), number(size - 1));
  Places words = {writer_.element(places.memory, DType::u8, integer(0) - lead), DType::u32,
                  apply(Op::shift_right, at, number(3 - size))};
  words.allowed = places.allowed;
  words.mask = places.mask;
  const Value shift = cast((at & number(4 / size - 1)) * (int64_t{8} * size), DType::u32);
  return cast(apply(Op::shift_right, gather(words), shift), size == 1 ? DType::u8 : DType::u16);
}

Value Accesses::gather(const Places& places) {
  const DType type = places.type;
  if (size_of(type) < 4) return bit_cast(gather_narrow(places), type);
  const Slot result = writer_.slot(type, width_);
  const Label done = writer_.label();
  const Value mask = whole_mask(places.allowed, places.mask);
  writer_.set(result, integer(0, type));
  writer_.jump(done, !writer_.any(mask));
  if (routines().vector_bytes == 64 && width_ == 16 && size_of(type) == 4 && !places.step &&
      places.origin.type == DType::s32)
    load_if_near(places, mask, result, done);
  if (!places.mask.exists() && !places.allowed.exists()) {
    writer_.set(result, load_one_by_one(places));
    writer_.place(done);
    return writer_.get(result);
  }
  const std::string from = pointers(places);
  const std::string name =
      text("masked.gather.{}.v{}p0{}", type_suffix(type, width_), width_, type_suffix(type));
  const std::string vector = type_name(type, width_);
  writer_.set(result, {type, width_,
                       writer_.call(vector, name,
                                    {from, text("i32 {}", size_of(type)), describe(mask),
                                     vector + " zeroinitializer"})});
  writer_.place(done);
  return writer_.get(result);
}

std::vector<Pointer> Accesses::places_of_lanes(const Places& places) {
  std::vector<Pointer> all;
  const Pointer first = places.step ? first_of(places, {}, {}) : places.memory;
  for (int lane = 0; lane < width_; ++lane) {
    const Value index =
        places.step
            ? integer(place_in_block(lane, width_, *places.step))
            : writer_.make(places.origin.type, 0, "extractelement {}, i32 {}", places.origin, lane);
    all.push_back(writer_.element(first, places.type, index));
  }
  return all;
}

// With no mask, these two are faster than the processor's own gather and scatter.
Value Accesses::load_one_by_one(const Places& places) {
  Value result = writer_.splat(integer(0, places.type), width_);
  for (int lane = 0; const Pointer& place : places_of_lanes(places)) {
    const Value one = writer_.read(place, places.type);
    result = writer_.make(places.type, width_, "insertelement {}, {}, i32 {}", result, one, lane++);
  }
  return result;
}

void Accesses::store_one_by_one(const Places& places, const Value& lanes) {
  for (int lane = 0; const Pointer& place : places_of_lanes(places))
    writer_.write(place, writer_.make(lanes.type, 0, "extractelement {}, i32 {}", lanes, lane++));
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

void Accesses::prefetch(const Pointer& place) {
  writer_.call("void", "prefetch.p0i8", {"i8* " + place, "i32 0", "i32 3", "i32 1"});
}

void Accesses::prefetch_beyond(const Places& places) {
  if (places.step == 1)
    prefetch(writer_.element(first_of(places, places.allowed, zeros_), DType::u8,
                             integer(prefetch_distance)));
}

Value Accesses::load(const Places& places) {
  const DType type = places.type;
  if (places.step == 0) {
    const Value allowed =
        both(places.allowed, places.mask.exists() ? writer_.any(places.mask) : Value());
    const Value one = writer_.read(first_of(places, allowed, zeros_), type);
    return places.mask.exists() ? select(places.mask, one, integer(0, type)) : one;
  }
  const bool is_regular = places.step && !places.mask.exists() && !places.allowed.exists();
  if (!is_block(places.step)) return is_regular ? load_one_by_one(places) : gather(places);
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
  if (!places.mask.exists())
    return writer_.when(places.allowed, [&] { store_one_by_one(places, lanes); });
  const Value mask = whole_mask(places.allowed, places.mask);
  const Label done = writer_.label();
  writer_.jump(done, !writer_.any(mask));
  const std::string to = pointers(places);
  writer_.call("void",
               text("masked.scatter.{}.v{}p0{}", type_suffix(value.type, width_), width_,
                    type_suffix(value.type)),
               {describe(lanes), to, text("i32 {}", size_of(value.type)), describe(mask)});
  writer_.place(done);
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
