// Loads, stores and atomic updates, for a scalar or for a vector of lanes.
#pragma once

#include "backends/cpu/llvm/uniformity.h"
#include "backends/cpu/llvm/writer.h"

namespace kiln::cpu::llvm {

inline constexpr int cache_line = 64;

// The elements that an instruction touches. With a step, lane n's is `origin` + (`offset` + n)
// step. Without one, `origin` is a vector.
struct Places {
  Pointer memory;
  DType type;
  Value origin;
  LaneStride step = {};
  Value offset =
      {};  // Optional. Apart from `origin`, so that the rest need be worked out only once.
  Value allowed = {};  // Optional. A scalar: whether any lane may touch memory.
  Value mask = {};     // Optional. A vector.
};

inline bool is_block(const LaneStride& step) {
  return step && *step != 0 && std::abs(*step) <= longest_block_step;
}

class Accesses {
 public:
  // Forbidden lanes read from `zeros` and write to `sink`, which spares a branch.
  Accesses(Writer& writer, int width, Pointer zeros, Pointer sink)
      : writer_(writer), width_(width), zeros_(std::move(zeros)), sink_(std::move(sink)) {}

  // The result may be a scalar if the step is 0.
  Value load(const Places& places);
  // These, and the elements in the gaps between them. There is no mask.
  std::vector<Value> load_interleaved(const Places& places);
  // These, and the `count` - 1 elements after each. With a mask, `count` is 1.
  std::vector<Value> gather(const Places& places, int count);
  // Asks for what later lanes will touch.
  void prefetch_beyond(const Places& places);
  void prefetch(const Pointer& first, int64_t bytes);
  // Where `streams` is true, whole cache lines bypass the caches.
  void store(const Places& places, const Value& value, const Value& streams);
  // The same for as many neighbours in each lane as the step, with no mask. `places` are the
  // first's.
  void store_interleaved(const Places& places, std::vector<Value> values, const Value& streams);
  // The values are neighbours in each lane. With a mask, there is only one.
  void scatter(const Places& places, const std::vector<Value>& values);
  Value update(const Places& places, ir::Op combine, std::vector<Value> operands, bool is_atomic);

 private:
  Pointer first_of(const Places& places, const Value& allowed, const Pointer& otherwise);
  Value indices(const Places& places);
  Value whole_mask(const Value& allowed, const Value& lanes);
  std::string pointers(const Places& places);
  Value spread(const Value& lanes, int64_t step);
  Value masked_load(const Pointer& first, DType type, const Value& mask);
  void load_if_near(const Places& places, const Value& mask, std::span<const Slot> results,
                    const Label& done);
  Value gather_narrow(const Places& places);
  Value gather_masked(const Places& places, const Value& mask);
  // Gives the place of so many elements past a lane's own.
  using PlaceOfLane = std::function<Pointer(int lane, int part)>;
  PlaceOfLane places_of_lanes(const Places& places);
  std::vector<Value> transposed(std::vector<Value> vectors);
  std::vector<Value> load_pieces(const PlaceOfLane& place_of, DType type, int first, int length);
  void store_whole(const Pointer& first, const Value& block, const Value& streams);
  void store_block(const Places& places, int64_t step, const Value& value, const Value& streams);

  Writer& writer_;
  int width_;
  Pointer zeros_, sink_;
};

}  // namespace kiln::cpu::llvm
