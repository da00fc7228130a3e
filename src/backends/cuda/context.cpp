#include "backends/cuda/context.h"

#include <atomic>

namespace kiln::cuda {
namespace {

std::atomic<bool> restores_contexts = false;

}  // namespace

void restore_contexts() { restores_contexts = true; }

CurrentContext::CurrentContext(const Runtime& runtime, void* context) noexcept
    : driver_(runtime.driver) {
  if (runtime.start.is_lost()) return;
  if (restores_contexts.load(std::memory_order_relaxed)) {
    driver_.get_context(&previous_);
    if (previous_ == context) return;
    restores_ = true;
  }
  driver_.set_context(context);
}

CurrentContext::~CurrentContext() {
  if (restores_) driver_.set_context(previous_);
}

}  // namespace kiln::cuda
