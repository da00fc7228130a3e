#include "profile/roofline.h"

#include <map>

#include "exec/evaluate.h"
#include "exec/queue.h"
#include "exec/tracing.h"
#include "ops/linear/matmul.h"

namespace kiln {
namespace {

// In nanoseconds. The first turns compile, and let a CPU's kernel become machine code.
double best_time(Device& device, const std::function<Array()>& make) {
  constexpr int turns = 6;
  int64_t best = INT64_MAX;
  for (int turn = 0; turn < turns; ++turn) {
    const int64_t start = nanoseconds_now();
    evaluate(make());
    flush_queue(device);
    device.wait();
    best = std::min(best, nanoseconds_now() - start);
  }
  return static_cast<double>(best);
}

Array ones(Device& device, DType type, const Shape& shape) {
  Array x = constant(device, Scalar::of(1, type), shape);
  evaluate(x);
  return x;
}

double bytes_per_nanosecond(Device& device) {
  const size_t wanted = size_t{device.info().is_gpu ? 512U : 64U} << 20;
  const auto bytes = static_cast<Index>(std::min(wanted, device.target().memory / 16));
  const Array x = ones(device, DType::f32, {bytes / 4});
  return 2 * static_cast<double>(bytes) / best_time(device, [&] { return copy(x); });
}

double operations_per_nanosecond(Device& device, DType type) {
  const Index side = device.info().is_gpu ? 4096 : device.target().is_host ? 1024 : 256;
  const Array x = ones(device, type, {side, side, 1, 1});
  const double time = best_time(
      device, [&] { return ops::matmul(x, MatrixForm::transposed, x, MatrixForm::plain); });
  return 2 * static_cast<double>(side * side * side) / time;
}

// Of arithmetic in that type or, without one, of memory. 0 if it cannot be measured.
double speed_of(Device& device, std::optional<DType> type) {
  static std::mutex mutex;
  static auto* const known = new std::map<std::pair<Device*, std::optional<DType>>, double>;
  {
    const std::lock_guard lock(mutex);
    if (const auto found = known->find({&device, type}); found != known->end())
      return found->second;
  }
  const Unrecorded unrecorded;
  const NoGradScope no_grad;
  try {
    device.wait();
    const double speed =
        type ? operations_per_nanosecond(device, *type) : bytes_per_nanosecond(device);
    const std::lock_guard lock(mutex);
    return known->try_emplace({&device, type}, speed).first->second;
  } catch (const Failure&) {
    return 0;
  }
}

}  // namespace

std::optional<double> roofline_time(Device& device, double bytes, double operations, DType type) {
  // No device does fewer operations than this in the time that it takes to move a byte.
  constexpr double least_operations_per_byte = 0.5;
  const double bandwidth = bytes > 0 || operations > 0 ? speed_of(device, std::nullopt) : 0;
  if (bandwidth == 0) return std::nullopt;
  if (operations < least_operations_per_byte * bytes) return bytes / bandwidth;
  const double speed = speed_of(device, is_floating(type) && size_of(type) > 1 ? type : DType::f16);
  if (speed == 0) return std::nullopt;
  return std::max(bytes / bandwidth, operations / speed);
}

}  // namespace kiln
