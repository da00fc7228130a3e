// Accesses whose lanes lie apart. Moving them one by one is faster than the processor's own gather
// and scatter. Where each lane has several neighbours, such as a point's coordinates, it moves them
// as one piece, and the pieces are transposed in registers.
#include <bit>

#include "backends/cpu/llvm/accesses.h"
#include "backends/cpu/llvm/arithmetic.h"
#include "backends/cpu/routines.h"

namespace kiln::cpu::llvm {
namespace {

using ir::Op;

// Every processor shuffles quickly within so many.
constexpr int piece_bytes = 16;
constexpr int smallest_page = 4096;

struct Piece {
  int first, length;
};

// Their lengths are powers of two, so the last may overlap the one before.
std::vector<Piece> pieces_of(int count, DType type, int width) {
  const auto whole = static_cast<unsigned>(count);
  const unsigned longest = std::min<unsigned>(std::min(piece_bytes / size_of(type), width), whole);
  std::vector<Piece> pieces;
  for (unsigned done = 0; done < whole;) {
    const unsigned length = std::min(std::bit_floor(longest), std::bit_ceil(whole - done));
    done = std::min(done + length, whole);
    pieces.push_back({static_cast<int>(done - length), static_cast<int>(length)});
  }
  return pieces;
}

}  // namespace

std::string Accesses::pointers(const Places& places) {
  const std::string element = type_name(places.type);
  const std::string first = writer_.typed(places.memory, places.type);
  return text("<{} x {}*> {}", width_, element,
              writer_.named("getelementptr {}, {}, {}", element, first, indices(places)));
}

Accesses::PlaceOfLane Accesses::places_of_lanes(const Places& places) {
  if (places.step) {
    const int lowest = *places.step < 0 ? width_ - 1 : 0;
    return [=, this, first = first_of(places, {}, {}), step = *places.step](int lane, int part) {
      return writer_.element(first, places.type, integer((lane - lowest) * step + part));
    };
  }
  // Indices go by way of memory, which is quicker than extracting each. LLVM would do that instead
  // if the accesses were not volatile.
  const Value& all = places.origin;
  const std::string vector = type_name(all.type, width_);
  const Slot room = writer_.slot(all.type, width_);
  writer_.line("store volatile {}, {}* {}", all, vector, room.place);
  const Pointer first = writer_.named("bitcast {}* {} to i8*", vector, room.place);
  return [=, this](int lane, int part) {
    const DType type = places.origin.type;
    const Value index =
        writer_.make(type, 0, "load volatile {}, {}", type_name(type),
                     writer_.typed(writer_.element(first, type, integer(lane)), type));
    return writer_.element(places.memory, places.type, cast(index, DType::s64) + part);
  };
}

// Of n vectors, each square of n lanes from all of them.
std::vector<Value> Accesses::transposed(std::vector<Value> vectors) {
  const auto count = static_cast<int>(vectors.size());
  for (int round = 1; round < count; round *= 2) {
    std::vector<Value> next;
    next.reserve(count);
    for (int at = 0; at < count; ++at) {
      next.push_back(
          writer_.shuffle(vectors[at / 2], vectors[(at + count) / 2], width_, [&](int lane) {
            return lane % 2 * width_ + lane - lane % count + (lane % count + at % 2 * count) / 2;
          }));
    }
    vectors = std::move(next);
  }
  return vectors;
}

std::vector<Value> Accesses::load_pieces(const PlaceOfLane& place_of, DType type, int first,
                                         int length) {
  const int bytes = length * size_of(type);
  const int count = width_ / length;
  std::vector<Value> vectors;
  for (int which = 0; which < length; ++which) {
    const auto place = [&](int piece) { return place_of(piece * length + which, first); };
    if (bytes == piece_bytes) {
      std::vector<Value> parts(count);
      for (int at = 0; at < count; ++at) parts[at] = writer_.read(place(at), type, length);
      vectors.push_back(writer_.concatenated(parts));
      continue;
    }
    constexpr std::array words = {DType::u8, DType::u16, DType::f32, DType::f64};
    const DType word = words.at(std::countr_zero(static_cast<unsigned>(bytes)));
    Value all = writer_.splat(integer(0, word), count);
    for (int at = 0; at < count; ++at) {
      const Value one = writer_.make(word, 0, "load {}, {}, align 1", type_name(word),
                                     writer_.typed(place(at), word));
      all = writer_.make(word, count, "insertelement {}, {}, i32 {}", all, one, at);
    }
    vectors.push_back(writer_.make(type, width_, "bitcast {} to {}", all, type_name(type, width_)));
  }
  return transposed(std::move(vectors));
}

// If the lanes want neighbours in order, as when resampling, two loads and a shuffle fetch them
// all.
void Accesses::load_if_near(const Places& places, const Value& mask, std::span<const Slot> results,
                            const Label& done) {
  const auto extra = static_cast<int>(results.size()) - 1;
  if (routines().vector_bytes != 64 || width_ != 16 || size_of(places.type) != 4 || places.step ||
      places.origin.type != DType::s32 || extra >= longest_block_step)
    return;
  const Value& wanted = places.origin;
  const Value bits = writer_.bits(mask);
  const auto index_at = [&](const Value& lane) {
    return writer_.make(DType::s32, 0, "extractelement {}, {}", wanted, lane);
  };
  const Value least = index_at(writer_.first_bit(bits));
  const Value reach = bit_cast(index_at(writer_.last_bit(bits)) - least, DType::u32);
  writer_.when(reach < integer(2 * width_ - extra, DType::u32), [&] {
    const Value places_in_window = bit_cast(wanted - least, DType::u32);
    writer_.when(!writer_.any(mask & (reach < places_in_window)), [&] {
      const Pointer first = writer_.element(places.memory, places.type, least);
      prefetch_beyond({first, places.type, integer(0), 1});
      const auto half = [&](int start) {
        const Value is_needed = writer_.ramp(DType::u32, width_, 1) + start <= reach + extra;
        return describe(
            masked_load(writer_.element(first, DType::u32, integer(start)), DType::u32, is_needed));
      };
      const std::array halves = {half(0), half(width_)};
      for (int part = 0; part <= extra; ++part) {
        const Value picked = {
            DType::u32, width_,
            writer_.call(type_name(DType::u32, width_), "x86.avx512.vpermi2var.d.512",
                         {halves[0], describe(places_in_window + part), halves[1]})};
        writer_.set(results[part],
                    select(mask, bit_cast(picked, places.type), integer(0, places.type)));
      }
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
  const Value bits = apply(Op::shift_right, gather(words, 1).front(), shift);
  return bit_cast(cast(bits, size == 1 ? DType::u8 : DType::u16), places.type);
}

Value Accesses::gather_masked(const Places& places, const Value& mask) {
  const DType type = places.type;
  const std::string from = pointers(places);
  const std::string name =
      text("masked.gather.{}.v{}p0{}", type_suffix(type, width_), width_, type_suffix(type));
  const std::string vector = type_name(type, width_);
  return {type, width_,
          writer_.call(
              vector, name,
              {from, text("i32 {}", size_of(type)), describe(mask), vector + " zeroinitializer"})};
}

std::vector<Value> Accesses::gather(const Places& places, int count) {
  const DType type = places.type;
  const bool is_masked = places.mask.exists();
  if (size_of(type) < 4 && count == 1 && (is_masked || !places.step))
    return {gather_narrow(places)};
  std::vector<Slot> results(count);
  for (Slot& result : results) {
    result = writer_.slot(type, width_);
    writer_.set(result, integer(0, type));
  }
  const Label done = writer_.label();
  if (places.allowed.exists()) writer_.jump(done, !places.allowed);
  if (is_masked) writer_.jump(done, !writer_.any(places.mask));
  const Value mask = whole_mask({}, places.mask);
  load_if_near(places, mask, results, done);

  std::vector<Piece> pieces = pieces_of(count, type, width_);
  if (count == 3 && size_of(type) == 4 && width_ >= 4) {
    // One piece is quicker than two, and its spare element does no harm within the same page.
    pieces = {{0, 4}};
    const Value end = cast(indices(places), DType::u32) * 4 +
                      cast(writer_.address(places.memory), DType::u32) + (piece_bytes - 1);
    const Value crosses = (end & integer(smallest_page - 1, DType::u32)) < integer(4, DType::u32);
    writer_.when(writer_.any(crosses), [&] {
      for (Places part = places; const Slot& result : results) {
        writer_.set(result, gather_masked(part, mask));
        part.memory = writer_.element(part.memory, type, integer(1));
      }
      writer_.jump(done);
    });
  }
  if (is_masked) {
    writer_.set(results.front(), gather_masked(places, mask));
  } else {
    const PlaceOfLane place_of = places_of_lanes(places);
    for (const auto& [first, length] : pieces) {
      const std::vector<Value> parts = load_pieces(place_of, type, first, length);
      for (int part = 0; part < std::min(length, count); ++part)
        writer_.set(results[first + part], parts[part]);
    }
  }
  writer_.place(done);
  std::vector<Value> values;
  values.reserve(count);
  for (const Slot& result : results) values.push_back(writer_.get(result));
  return values;
}

void Accesses::scatter(const Places& places, const std::vector<Value>& values) {
  const DType type = places.type;
  if (places.mask.exists()) {
    const Value mask = whole_mask(places.allowed, places.mask);
    return writer_.when(writer_.any(mask), [&] {
      const std::string to = pointers(places);
      writer_.call(
          "void",
          text("masked.scatter.{}.v{}p0{}", type_suffix(type, width_), width_, type_suffix(type)),
          {describe(values.front()), to, text("i32 {}", size_of(type)), describe(mask)});
    });
  }
  writer_.when(places.allowed, [&] {
    const PlaceOfLane place_of = places_of_lanes(places);
    for (const Piece& piece : pieces_of(static_cast<int>(values.size()), type, width_)) {
      const auto first = values.begin() + piece.first;
      const std::vector<Value> vectors = transposed({first, first + piece.length});
      for (int lane = 0; lane < width_; ++lane) {
        const int which = lane % piece.length;
        writer_.write(place_of(lane, piece.first),
                      writer_.shuffle(vectors[which], vectors[which], piece.length,
                                      [&](int at) { return lane - which + at; }));
      }
    }
  });
}

}  // namespace kiln::cpu::llvm
