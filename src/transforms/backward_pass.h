// Runs a closed tape backwards.
#pragma once

#include "ops/derivation.h"

namespace kiln {

enum class Pass {
  repeatable,
  last,    // It frees each step once it has used it.
  traced,  // So does this. It is only for another tape to hear of, and its values mean nothing.
};

class BackwardPass {
 public:
  BackwardPass(Tape& tape, Pass kind);

  // Adds to the cotangent of an entry, whose type and shape it has.
  void seed(int position, const Array& cotangent);
  // The cotangents of the watched arrays, by position.
  std::vector<std::optional<Array>> run();

 private:
  void run_rule(int position);
  // Evaluates the totals that are much smaller than the arrays that they keep alive.
  void settle_small_totals();
  // From the record's segment, traced as it was by the recordings that are still open.
  Array recomputed(const Record& record, const Record::Forgotten& forgotten);

  Tape& tape_;
  Pass kind_;
  std::vector<std::optional<Array>> totals_;
  std::vector<Masking> maskings_;
  std::vector<int> changed_;  // The positions of totals, since they were last settled.
  std::vector<BatchRef> inner_batches_;
  std::shared_ptr<Segment> segment_;
  std::vector<std::unique_ptr<Held>> values_;  // Of its recipes.
};

}  // namespace kiln
