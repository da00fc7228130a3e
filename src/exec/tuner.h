// A GPU's busy plan tries other schedules (compiler/schedule/tuning.h), one plan at a time. They
// compile in the background. Then each takes its turn at the program's own launches, and is timed.
// The best for each kernel stays, in the disk cache too. These need the graph's lock.
#pragma once

#include "exec/capture.h"

namespace kiln {

// It may put a rival in the place of the capture's plan, and ask for it to be timed. True if that
// is the winner, which should be kept. The lock is let go while planning.
bool tune(Capture& capture, std::unique_lock<BriefMutex>& lock);

// After a timed run.
void note_times(const Capture& capture);

}  // namespace kiln
