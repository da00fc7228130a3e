// Keeps the most recently used of the plans that an FFT library has made.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/library_call.h"

namespace kiln {

template <class Plan>
class FftPlans {
 public:
  using Key = std::vector<Index>;

  template <class Make>
  std::shared_ptr<const Plan> find_or_make(const Key& key, const Make& make) {
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(plans_, key, &Entry::first);
    if (known != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, known);
    } else {
      plans_.emplace_front(key, make());
    }
    std::shared_ptr<const Plan> plan = plans_.front().second;
    while (plans_.size() > fft_plan_limit) plans_.pop_back();
    return plan;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const Plan>>;

  std::mutex mutex_;
  std::list<Entry> plans_;
};

}  // namespace kiln
