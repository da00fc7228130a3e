// Work that has been asked for and not yet launched, so that the next may share its kernel: stores,
// or the steps of a loop that evaluates each, if they are small or a GPU's stencils. Each device
// has a short queue.
//
// Stores of one shape are a *stage* if one thread can do the same element of each. On a GPU,
// several small stages are one kernel too (compiler/schedule/sequence.h).
//
// Every leaf stands for what its memory will hold once the queue has run. So whatever launches a
// kernel, reads memory or reports on it flushes the queue first. If that fails, the work stays.
#pragma once

#include "exec/evaluate.h"

namespace kiln {

// These also run the thread's waiting calls (call.h).
void flush_queue(Device& device);
void flush_all_queues();
// The lock is the graph's, which is let go meanwhile. False if there was nothing to do.
bool flush_queue(Device& device, std::unique_lock<BriefMutex>& lock);
// Whether this thread is doing so, and so must evaluate nothing else.
bool is_flushing_stores();

// As `evaluate`, for a user's `eval`.
void evaluate_soon(std::span<const Array> arrays, const char* reason = on_request);
bool has_queued_stencils(Device& device);

// Queues the writing of `values` to this place in the target's storage, where nothing stands in the
// way (hazards.h). It needs the graph's lock. False if it cannot join the queue as that stands.
bool queue_store(const Array& target, const Window& place, const Array& values, bool reads_in_step);
// Whether a store to this place could start a new stage. What only the queue reads would then not
// be in its way. These two need the graph's lock too.
bool can_end_stage(Device& device, const Window& place);
void end_stage(Device& device);

}  // namespace kiln
