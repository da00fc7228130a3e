#include "exec/executor.h"

#include <chrono>

#include "base/own_of_thread.h"
#include "exec/bounds.h"
#include "exec/call.h"
#include "exec/plan_cache.h"
#include "exec/queue.h"
#include "exec/reclaim.h"
#include "exec/tuner.h"
#include "platform/settings.h"

#include <cmath>

namespace kiln {
namespace {

// One of the thread's captures. An evaluation that is short of memory starts others.
class BorrowedCapture {
 public:
  BorrowedCapture() : shelf_(own_of_thread<Shelf>()) {
    if (shelf_.used == shelf_.captures.size())
      shelf_.captures.push_back(std::make_unique<Capture>());
    capture_ = shelf_.captures[shelf_.used++].get();
  }
  BorrowedCapture(const BorrowedCapture&) = delete;
  BorrowedCapture& operator=(const BorrowedCapture&) = delete;
  ~BorrowedCapture() {
    capture_->clear();
    --shelf_.used;
  }

  Capture& get() const { return *capture_; }

 private:
  struct Shelf {
    std::vector<std::unique_ptr<Capture>> captures;
    size_t used = 0;
  };

  Shelf& shelf_;
  Capture* capture_;
};

// Null if a buffer is the user's, and so might overlap another.
const Footprint* footprint_of(const PlannedFootprint& planned, Capture& capture) {
  Footprint& footprint = capture.footprint;
  footprint = planned.order;
  for (const auto& [rule, offsets] : planned.accesses) {
    Footprint::Access access = rule;
    const Storage* storage = capture.buffers[access.buffer].get();
    if (storage == nullptr || storage->is_foreign) return nullptr;
    access.buffer = std::bit_cast<uint64_t>(storage->buffer.memory());
    Index moved = 0;
    for (const auto& [position, step] : offsets)
      moved += static_cast<Index>(capture.values[position]) * step;
    access.bytes = {access.bytes.begin + moved, access.bytes.end + moved};
    footprint.add(access);
  }
  return &footprint;
}

double seconds_to_run(Device& device, const Launch& launch) {
  device.wait();
  const auto start = std::chrono::steady_clock::now();
  device.launch(launch);
  try {
    device.wait();
  } catch (const std::exception&) {
    return INFINITY;  // The launch stands, so a later call reports this.
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// A kernel belongs to the line that made its last result, and the others are listed beside that.
// The first half of a split reduction may have none of its own, and then takes the second's.
Activity activity_of(const Plan::Step& step, const Launch& launch, const Capture& capture,
                     std::vector<const Origin*>& origins) {
  origins.clear();
  const std::vector<Plan::Step>& steps = capture.prepared.plan->steps;
  for (const Plan::Step& each : std::span(steps).subspan(&step - steps.data())) {
    for (const size_t slot : each.computed) {
      const Origin* origin = slot < capture.origins.size() ? capture.origins[slot] : nullptr;
      if (origin != nullptr && (origins.empty() || origins.back() != origin))
        origins.push_back(origin);
    }
    if (!origins.empty()) break;
  }
  WorkSize size = step.product.operations > 0 ? step.product : WorkSize{0, launch.work};
  size.bytes = launch.bytes;
  return {ActivityKind::kernel,
          "",
          &capture.device(),
          size,
          origins.empty() ? find_origin() : origins.back(),
          origins};
}

void run(Capture& capture, Device& device, const char* reason) {
  const Plan& plan = *capture.prepared.plan;
  auto& buffers = capture.buffers;
  const std::vector<uint64_t>& values = capture.values;
  std::vector<const Origin*> origins;
  buffers.resize(plan.slots);
  for (auto program = capture.prepared.programs.begin(); const Plan::Step& step : plan.steps) {
    for (const Plan::Output& output : step.outputs) {
      if (debugging(Debug::stores)) {
        note("storing {} because {}", output.name,
             output.reason != nullptr ? output.reason : reason);
      }
      if (!buffers[output.slot])
        buffers[output.slot] = new_storage(device, output.type, value_of(output.elements, values));
    }
    capture.arguments.resize(step.arguments.size());
    std::ranges::transform(step.arguments, capture.arguments.begin(), [&](const Binding& binding) {
      if (binding.source == Binding::fixed) return binding.word;
      if (binding.source == Binding::value) return values[binding.word];
      return std::bit_cast<uint64_t>(buffers[binding.word]->buffer.memory());
    });
    const double scale =
        static_cast<double>(value_of(step.volume, values)) / static_cast<double>(step.volume.value);
    Launch launch = {**program++,
                     value_of(step.groups, values),
                     capture.arguments,
                     static_cast<Index>(static_cast<double>(step.bytes) * scale),
                     step.work * scale,
                     step.assigns,
                     step.footprint ? footprint_of(*step.footprint, capture) : nullptr};
    std::optional<Activity> activity;
    if (is_profiling())
      launch.activity = &activity.emplace(activity_of(step, launch, capture, origins));
    if (capture.step_times.empty() || step.tuning_recipe.empty()) {
      device.launch(launch);
    } else {
      capture.step_times[&step - plan.steps.data()] = seconds_to_run(device, launch);
    }
    for (const int slot : step.expired) buffers[slot].reset();
  }
}

}  // namespace

size_t execute(std::span<const Array> arrays, const Execution& how) {
  const BorrowedCapture borrowed;  // Unloading a program may wait, so this outlives the lock.
  Capture& capture = borrowed.get();
  auto lock = lock_graph();
  for (;; lock.lock()) {
    flush_queue(arrays.front().device(), lock);
    const Capture::Outcome outcome = capture.take(arrays, how);
    if (outcome == Capture::taken) break;
    lock.unlock();
    capture.clear();
    if (outcome == Capture::must_wait) std::this_thread::yield();
    if (outcome == Capture::has_calls) run_calls_under(arrays);
    if (outcome == Capture::too_large) halve(arrays.front().node());
  }
  if (!capture.is_empty()) {
    if (!prepare(capture, how.is_optional, lock)) return 0;
    lock.unlock();
    run(capture, capture.device(), how.reason);
    lock.lock();
    if (!capture.step_times.empty()) note_times(capture);
  }
  capture.install(capture.is_empty() ? std::span<const float>() : capture.prepared.plan->costs);
  return capture.arrays_taken();
}

}  // namespace kiln
