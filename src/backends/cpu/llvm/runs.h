// How far a run of lanes goes before a comparison of positions changes its answer.
#pragma once

#include "backends/cpu/llvm/writer.h"

namespace kiln::cpu::llvm {

// An integer at the run's first lane, and how much it grows from one lane to the next.
struct Progression {
  Value first;
  int64_t step;
};

class Run {
 public:
  Run(Value length, int lanes) : length_(std::move(length)), lanes_(lanes) {}

  const Value& length() const { return length_; }  // s64
  bool may_end_early() const { return may_end_early_; }

  // Ends it where `a op b` changes.
  void keep(ir::Op comparison, const Progression& a, const Progression& b);
  // Ends it where the quotient changes. The dividend grows by 1.
  void keep_quotient(const Value& dividend, const Value& divisor);
  void keep_from_wrapping(const Progression& progression) { exact(progression); }
  // Leaves it no lanes unless this holds.
  void require(const Value& condition);

 private:
  Value exact(const Progression& progression);
  void keep_sign(const Value& gap, int64_t step);

  Value length_;
  int lanes_;
  bool may_end_early_ = false;
};

}  // namespace kiln::cpu::llvm
