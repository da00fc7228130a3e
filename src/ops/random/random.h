// Random arrays. Philox and Threefry are functions of a counter, so their arrays are lazy and fuse.
#pragma once

#include <mutex>

#include "exec/primitives.h"

namespace kiln::ops {

enum class Algorithm { philox, threefry, mersenne };

// Uniform floats lie from 0 to 1, and uniform integers anywhere in their type. Normals are floats.
enum class Distribution { uniform, normal };

// Any thread may use an engine. Its stream is the same on every device.
class RandomEngine {
 public:
  RandomEngine(Algorithm algorithm, uint64_t seed, uint64_t counter = 0)
      : algorithm_(algorithm), seed_(seed), counter_(counter) {}

  Algorithm algorithm() const { return algorithm_; }
  uint64_t seed() const { return seed_; }
  void set_algorithm(Algorithm algorithm) { algorithm_ = algorithm; }
  // Starts the stream again.
  void set_seed(uint64_t seed);

  Array draw(Device& device, Distribution distribution, DType type, const Shape& shape);
  // Integers from 0 up to `bounds`, each exactly as likely. Both are u64, and a bound of 0 stands
  // for 2^64. It needs an engine with a counter.
  Array draw_below(const Array& bounds);

 private:
  // It needs the lock.
  Array draw_next(Device& device, Distribution distribution, DType type, const Shape& shape);

  std::mutex mutex_;
  std::atomic<Algorithm> algorithm_;
  std::atomic<uint64_t> seed_;
  uint64_t counter_;
  std::optional<Array> twisters_;  // The Mersenne generators' states.
};

}  // namespace kiln::ops
