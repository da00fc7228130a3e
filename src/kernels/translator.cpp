#include "kernels/translator.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "kernels/arithmetic.h"

namespace kiln::kernels {
namespace {

using ir::none;
using ir::Value;

// OpenCL's compilers stop at 256 brackets.
constexpr int deepest_nesting = 200;

}  // namespace

Translator::Translator(const Listing& listing, ir::Builder& builder)
    : listing_(listing), builder_(builder), values_(listing.size()), variables_(listing.size()) {}

std::vector<Value> Translator::translate(std::span<const Value> parameters) {
  for (int position = 0; position < listing_.parameters; ++position) {
    if (parameters[position].exists()) define(position, parameters[position]);
  }
  declare(2 * none);
  Place whole = {listing_.parameters, listing_.size(), false};
  sequence(whole);
  return results_;
}

Value Translator::translate_other(int position) {
  bug("instruction {} of '{}' needs a kernel of its own", position, listing_.name);
}

Value Translator::value(int position) {
  if (position == none) return {};
  Value& known = values_[position];
  if (listing_[position].is_variable && (!known.exists() || !builder_.in_scope(known)))
    known = variables_[position].get();
  return known;
}

bool Translator::is_first_test_of(Value condition) {
  if (std::ranges::find(tested_, condition.id) != tested_.end()) return false;
  tested_.push_back(condition.id);
  return true;
}

void Translator::define(int position, Value value) {
  values_[position] = value;
  if (listing_[position].is_variable) variables_[position] = builder_.variable(value);
  reach_ = std::max(reach_, listing_[position].last_use);
}

void Translator::set(const Statement& statement) {
  const int target = statement.operands[0];
  const Value next = value(statement.operands[1]);
  if (!listing_[target].is_variable) return define(target, next);
  variables_[target].set(next);
  values_[target] = next;
}

void Translator::forget_changes(int begin, int end) {
  for (int at = begin; at < end; ++at) {
    const int target = listing_[at].operands[0];
    if (listing_[at].op == KILN_OP_SET && listing_[target].is_variable) values_[target] = {};
  }
}

void Translator::declare(Label label) {
  flags_[label] = builder_.variable(builder_.integer(0, DType::b8));
}

Value Translator::any_of(const Jumps& jumps) {
  Value any = builder_.integer(0, DType::b8);
  for (const auto& [label, known] : jumps)
    any = any | (known.exists() ? known : flags_.at(label).get());
  return any;
}

void Translator::nested(const std::function<void()>& body) {
  if (++depth_ > deepest_nesting) {
    fail(Error::argument,
         "kernel '{}' nests its branches, loops and early exits deeper than the limit of {}",
         listing_.name, deepest_nesting);
  }
  const size_t tested = tested_.size();
  body();
  tested_.resize(tested);
  --depth_;
}

// If it may, it pauses at a jump after which nothing that it made is needed. So a row of jumps
// gives a row of guards, and not a nest of them.
Translator::Jumps Translator::sequence(Place& place, bool may_pause) {
  Jumps jumps;
  while (place.at < place.end) {
    if (jumps.empty()) {
      jumps = statement(place);
    } else if (may_pause && reach_ < place.at) {
      break;
    } else {
      Place rest = {place.at, place.end, false};
      for (const auto& raised : guarded(!any_of(jumps), rest, true)) jumps[raised.first] = {};
      place.at = rest.at;
    }
    if (place.is_loop_body) leave_loop_for(jumps);
  }
  return jumps;
}

Translator::Jumps Translator::guarded(Value condition, Place& place, bool may_pause) {
  Jumps jumps;
  const int reach = std::exchange(reach_, 0);
  nested([&] { builder_.when(condition, [&] { jumps = sequence(place, may_pause); }); });
  reach_ = reach;
  for (auto& raised : jumps) raised.second = {};
  return jumps;
}

void Translator::leave_loop_for(Jumps& jumps) {
  const Jumps leaving(jumps.begin(), jumps.upper_bound(innermost_loop_));
  if (leaving.empty()) return;
  builder_.leave(any_of(leaving));
  for (const auto& raised : leaving) {
    escaped_[raised.first] = {};
    jumps.erase(raised.first);
  }
}

Translator::Jumps Translator::statement(Place& place) {
  const int position = place.at++;
  const Statement& own = listing_[position];
  const auto [a, b, c, unused] = own.operands;
  if (own.is_idle) return {};
  switch (own.op) {
    case KILN_OP_CONSTANT: define(position, builder_.constant_bits(own.immediate, own.type)); break;
    case KILN_OP_COPY: define(position, value(a)); break;
    case KILN_OP_SET: set(own); break;
    case KILN_OP_RESULT: results_.push_back(value(a)); break;
    case KILN_OP_IF: return branch(position, place);
    case KILN_OP_BLOCK:
    case KILN_OP_LOOP:
      place.at = own.end + 1;
      return own.op == KILN_OP_LOOP ? loop(position) : block(position, place.is_loop_body);
    case KILN_OP_BREAK:
    case KILN_OP_CONTINUE:
      if (b == none) place.at = place.end;
      return jump(own, b == none ? builder_.integer(1, DType::b8) : value(b));
    default:
      if (is_arithmetic(own.op)) {
        const std::array operands = {value(a), value(b), value(c)};
        define(position, compute(own, operands[0], operands[1], operands[2]));
      } else if (const Value result = translate_other(position); result.exists()) {
        define(position, result);
      }
  }
  return {};
}

Translator::Jumps Translator::jump(const Statement& statement, Value condition) {
  const Label label = 2 * statement.operands[0] + (statement.op == KILN_OP_CONTINUE ? 1 : 0);
  flags_.at(label).set(condition);
  return {{label, condition}};
}

Translator::Jumps Translator::block(int position, bool is_loop_body) {
  declare(2 * position);
  Place inside = {position + 1, listing_[position].end, is_loop_body};
  const size_t tested = tested_.size();
  Jumps jumps = sequence(inside);
  tested_.resize(tested);
  jumps.erase(2 * position);
  forget_changes(position, inside.end);
  return jumps;
}

Translator::Jumps Translator::loop(int position) {
  const Label label = 2 * position;
  const Label outer_loop = std::exchange(innermost_loop_, label);
  Jumps outer_escaped = std::exchange(escaped_, {});
  Place body = {position + 1, listing_[position].end, true};
  declare(label);
  forget_changes(position, body.end);
  nested([&] {
    builder_.loop([&] {
      declare(label + 1);
      sequence(body);
    });
  });
  forget_changes(position, body.end);
  innermost_loop_ = outer_loop;
  escaped_.erase(label);
  return std::exchange(escaped_, std::move(outer_escaped));
}

Translator::Jumps Translator::branch(int position, Place& place) {
  const Value condition = value(listing_[position].operands[0]);
  const int middle = listing_[position].end;
  const bool has_else = listing_[middle].op == KILN_OP_ELSE;
  const int end = has_else ? listing_[middle].end : middle;
  place.at = end + 1;
  const Statement& first = listing_[position + 1];
  if (!has_else && is_jump(first.op) && first.operands[1] == none) return jump(first, condition);

  // Threads that take the second way have seen none of the first's changes.
  std::vector<std::pair<int, Value>> before;
  for (int at = position; at < middle && has_else; ++at) {
    const int target = listing_[at].operands[0];
    if (listing_[at].op == KILN_OP_SET) before.emplace_back(target, values_[target]);
  }
  Place taken = {position + 1, middle, false};
  Jumps jumps = guarded(condition, taken, false);
  if (has_else) {
    for (const auto& [target, known] : before) values_[target] = known;
    Place otherwise = {middle + 1, end, false};
    jumps.merge(guarded(!condition, otherwise, false));
  }
  forget_changes(position, end);
  return jumps;
}

}  // namespace kiln::kernels
