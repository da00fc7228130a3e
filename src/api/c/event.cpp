#include "af/event.h"

#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "runtime/stream.h"

namespace kiln::api {
namespace {

struct Mark {
  Device* device = nullptr;
  EventRef event;  // Null if there is nothing to wait for.
};

// One thread may mark it while another waits.
class SharedMark {
 public:
  Mark get() const {
    const std::lock_guard lock(mutex_);
    return mark_;
  }
  void set(Mark mark) {
    const std::lock_guard lock(mutex_);
    std::swap(mark_, mark);
  }

 private:
  mutable std::mutex mutex_;
  Mark mark_;
};

HandleTable<SharedMark>& events() {
  static auto* const table = new HandleTable<SharedMark>('E');
  return *table;
}

SharedMark& event_of(af_event handle) { return events().at(handle, "eventHandle", "an event"); }

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_event(af_event* eventHandle) {
  return entry(eventHandle, [] { return events().add(); });
}

af_err af_delete_event(af_event eventHandle) {
  return entry([&] {
    if (eventHandle == nullptr) return;
    event_of(eventHandle);
    events().remove(eventHandle);
  });
}

af_err af_mark_event(af_event eventHandle) {
  return entry([&] {
    SharedMark& mark = event_of(eventHandle);
    Device& device = active_device();
    launch_owed_work(device);
    mark.set({&device, device.mark(current_queue(device))});
  });
}

// Only the host can wait for another device's event.
af_err af_enqueue_wait_event(af_event eventHandle) {
  return entry([&] {
    const Mark mark = event_of(eventHandle).get();
    Device& device = active_device();
    if (!mark.event) return;
    if (mark.device != &device) return mark.event->wait();
    if (device.order().is_needed()) device.follow(current_queue(device), *mark.event);
  });
}

af_err af_block_event(af_event eventHandle) {
  return entry([&] {
    const Mark mark = event_of(eventHandle).get();
    const Recorded recorded({ActivityKind::wait, "for an event", mark.device});
    if (mark.event) mark.event->wait();
    if (mark.device != nullptr) mark.device->faults().raise();
  });
}
