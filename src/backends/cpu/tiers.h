// A kernel starts in the interpreter, and moves to its machine code when that is ready. Each launch
// is shared among as many threads as its expected time is worth.
#pragma once

#include <array>

#include "backends/cpu/interpreter/bytecode.h"
#include "backends/cpu/machine_tier.h"

#include <optional>

namespace kiln::cpu {

class TieredProgram final : public Program {
 public:
  explicit TieredProgram(const ir::Kernel& kernel);

  void run(const Launch& launch) const;

  // These three are for a launch that waits (backlog.h).

  // In nanoseconds of one thread. Nothing until `run` has timed the present tier.
  std::optional<double> expected_time(const Launch& launch) const;
  void note_waiting(double time) const;
  void run_alone(const Launch& launch, Index first, Index last) const;

 private:
  double work_of(const Launch& launch) const;
  void run_groups(const Launch& launch, Index begin, Index end) const;
  bool is_interpreter_faster() const;

  Bytecode bytecode_;
  std::shared_ptr<MachineTier> machine_;
  // In nanoseconds of one thread, as lately measured. 0 until then.
  mutable std::atomic<double> time_per_work_ = 0;
  // The same at its recent best in long launches, in the interpreter and as machine code.
  mutable std::array<std::atomic<double>, 2> best_times_{};
  mutable std::atomic<uint32_t> launches_ = 0;
  mutable std::atomic<bool> has_timed_machine_code_ = false;
};

}  // namespace kiln::cpu
