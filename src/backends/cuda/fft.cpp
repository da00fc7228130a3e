#include "backends/cuda/libraries.h"

namespace kiln::cuda {

// It has no work space of its own, so keeping it costs little.
struct Libraries::FftPlan {
  const Cufft& cufft;
  int handle = 0;
  size_t room_bytes = 0;
  bool is_usable = false;

  ~FftPlan() { cufft.destroy(handle); }
};

std::shared_ptr<Libraries::FftPlan> Libraries::make_plan(const Cufft& cufft, const Fft& fft) const {
  int handle = 0;
  call(cufft.create, &handle);
  std::shared_ptr<FftPlan> plan(new FftPlan{cufft, handle});
  call(cufft.set_allocation, handle, 0);
  std::vector<long long> extents(fft.extents.begin(), fft.extents.end());
  std::ranges::reverse(extents);
  const int kind = Cufft::kinds.at(fft.kind) + (is_double(fft.type) ? Cufft::double_precision : 0);
  // It refuses some very large sizes, which Kiln's own kernels take.
  plan->is_usable = cufft.plan(handle, fft.extents.size(), extents.data(), nullptr, 1, 0, nullptr,
                               1, 0, kind, fft.batches, &plan->room_bytes) == 0;
  if (plan->is_usable) call(cufft.set_stream, handle, stream_);
  return plan;
}

bool Libraries::transform(const Fft& fft) {
  const auto* cufft = open<Cufft>();
  if (cufft == nullptr) return false;
  const bool is_inverse = fft.kind == Fft::inverse || fft.kind == Fft::to_real;
  std::vector<Index> key = {size_of(fft.type), Cufft::kinds.at(fft.kind), fft.batches};
  key.insert(key.end(), fft.extents.begin(), fft.extents.end());
  const std::lock_guard lock(mutex_);
  const auto plan = fft_plans_.find_or_make(key, [&] { return make_plan(*cufft, fft); });
  if (!plan->is_usable) return false;
  const Workspace room(device_, std::max<Index>(plan->room_bytes, 1), 1);
  call(cufft->set_room, plan->handle, room.memory());
  call(cufft->execute, plan->handle, fft.in.pointer(), fft.out.pointer(), is_inverse ? 1 : -1);
  return true;
}

}  // namespace kiln::cuda
