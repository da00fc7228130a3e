// Turns a listing's variables and jumps into the engine's values, branches and loops.
//
// The engine has no jumps. So a jump raises a flag, and what follows is skipped, or the loop left,
// while that is up. Each label has a flag of its own, so that a CPU can tell which are the same in
// every thread.
#pragma once

#include <map>

#include "ir/builder.h"
#include "kernels/listing.h"

namespace kiln::kernels {

class Translator {
 public:
  Translator(const Listing& listing, ir::Builder& builder);
  virtual ~Translator() = default;

  // `parameters` has a value for each scalar among them. Gives the listing's results.
  std::vector<ir::Value> translate(std::span<const ir::Value> parameters);

 protected:
  // Whatever a function cannot have: ids, arrays, barriers and checks.
  virtual ir::Value translate_other(int position);

  const Listing& listing() const { return listing_; }
  ir::Builder& builder() const { return builder_; }
  // None for `ir::none`.
  ir::Value value(int position);
  // False if this was already asked, about the same condition, on every way here.
  bool is_first_test_of(ir::Value condition);

 private:
  // Twice the position of a block or loop, plus 1 for its next iteration. So outer labels are less.
  using Label = int;
  // The labels whose flags may be up, each with its flag's value if that is at hand.
  using Jumps = std::map<Label, ir::Value>;

  struct Place {
    int at, end;
    bool is_loop_body;  // No branch of the engine's stands between it and the innermost loop.
  };

  void define(int position, ir::Value value);
  void set(const Statement& statement);
  void forget_changes(int begin, int end);
  void declare(Label label);
  ir::Value any_of(const Jumps& jumps);
  void nested(const std::function<void()>& body);

  Jumps sequence(Place& place, bool may_pause = false);
  Jumps guarded(ir::Value condition, Place& place, bool may_pause);
  void leave_loop_for(Jumps& jumps);
  Jumps statement(Place& place);
  Jumps jump(const Statement& statement, ir::Value condition);
  Jumps block(int position, bool is_loop_body);
  Jumps loop(int position);
  Jumps branch(int position, Place& place);

  const Listing& listing_;
  ir::Builder& builder_;
  std::vector<ir::Value> values_;  // Of a variable, none unless it is at hand.
  std::vector<ir::Variable> variables_;
  std::map<Label, ir::Variable> flags_;
  std::vector<ir::Value> results_;
  std::vector<int> tested_;
  int reach_ = 0;  // The last use of anything made since the innermost guard began.
  int depth_ = 0;
  Label innermost_loop_ = 0;
  Jumps escaped_;  // From the innermost loop.
};

}  // namespace kiln::kernels
