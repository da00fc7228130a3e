#include "graph/expression.h"

#include <bit>

#include "base/settings.h"
#include "graph/fast_axis.h"
#include "graph/formula.h"

namespace kiln {
namespace {

using ir::none;

constexpr int load_cost = 2;
constexpr Index tallest_stack = 16;
// Below this many elements a kernel is over before its quality matters.
constexpr Index least_specialized = 1 << 14;

// Rows up to this long stay with one team, so that what follows the reduction can be fused.
constexpr Index longest_whole_row = 32768;

struct Size {
  int code = 0;
  int cost = 0;
  bool loops = false;
};

Size size_of_formula(const Item& item, const Expression& expression) {
  ir::Builder builder("probe", 1);
  std::vector<Number> operands;
  for (const int input : item.inputs) {
    if (input == none) continue;
    const DType type = expression[input].type;
    const ir::Value real = builder.argument(real_type(type));
    operands.emplace_back(real, is_complex(type) ? builder.argument(real_type(type)) : ir::Value());
  }
  const int first = builder.instruction_count();
  trace(*item.operation.formula, operands, item.type);
  Size size;
  for (int id = first; id < builder.instruction_count(); ++id) {
    const ir::Op op = builder.op_of({&builder, id});
    if (op == ir::Op::constant) continue;
    const bool is_slow =
        op == ir::Op::div || op == ir::Op::rem || op == ir::Op::sqrt || op == ir::Op::rsqrt;
    ++size.code;
    if (op == ir::Op::loop) size.cost += 200;
    size.loops |= op == ir::Op::loop;
    size.cost += is_slow ? 6 : is_maths(op) && op > ir::Op::round ? 16 : 1;
  }
  return size;
}

}  // namespace

Index Frame::row_length() const {
  return element_count(shape) / element_count(collapsed(shape, reduced));
}

Shape Frame::rows_shape() const {
  const Shape rows = collapsed(shape, reduced);
  return chunks == 1 ? rows : with_extent(rows, std::countr_zero(reduced), chunks);
}

int Frame::stack_axis(Style style) const {
  const Shape rows = collapsed(shape, reduced);
  int axis = rows.size() - 1;
  while (axis >= 0 && rows[axis] == 1) --axis;
  if (by_teams || axis <= first_long_axis(rows) || rows[axis] > tallest_stack) return none;
  const When specialization = settings().specialization;
  const bool has_lanes_enough =
      element_count(rows_shape()) / rows[axis] >= (style == Style::threads ? 1 << 16 : 1 << 14);
  return specialization == When::always || (specialization == When::automatic && has_lanes_enough)
             ? axis
             : none;
}

bool Frame::is_specialized() const {
  const When wanted = settings().specialization;
  return wanted == When::automatic ? element_count(shape) >= least_specialized
                                   : wanted == When::always;
}

const char* name_of(const Term& term) {
  constexpr std::array kinds = {"leaf",    "constant", "",       "",     "view",
                                "reshape", "gather",   "reduce", "scan", "assign"};
  constexpr std::array combines = {"sum", "product", "min", "max", "imin", "imax"};
  const Operation& operation = term.operation;
  if (operation.kind == Kind::map) return operation.formula->name;
  if (operation.kind == Kind::generator) return operation.generator->name;
  if (operation.kind == Kind::reduce) return combines[static_cast<int>(operation.combine)];
  return kinds[static_cast<int>(operation.kind)];
}

Index team_chunk_length(Style style) { return style == Style::threads ? 8192 : 32768; }

Expression::Expression(const std::vector<Term>& terms, const DeviceInfo& device)
    : device_(device), next_slot_(static_cast<int>(terms.size())) {
  std::vector<int> moved_to;
  for (Term term : terms) {
    for (int& input : term.inputs) {
      if (input != none) input = moved_to[input];
    }
    if (term.kind() == Kind::reduce) {
      moved_to.push_back(add_reduction(std::move(term)));
    } else {
      moved_to.push_back(add(term, term.kind() == Kind::scan ? frame_of(term) : Frame{}));
    }
  }
}

// It depends on nothing but the term and its input's shape, since the order of a sum follows.
Frame Expression::frame_of(const Term& term) const {
  const Item& input = items_[term.inputs[0]];
  Frame frame = {input.shape, term.operation.axes};
  const bool has_threads = style() == Style::threads;
  const int fast_axis = term.operation.fast_axis;
  const Index length = frame.row_length();
  const Index rows = input.elements() / length;
  // One lane for each row reads well when neighbouring rows are neighbours in memory, unless there
  // are so few that most of the device would idle.
  const AxisSet inner_axes = (frame.reduced & -frame.reduced) - 1;
  const Index neighbours = element_count(collapsed(frame.shape, ~inner_axes));
  const bool is_across_thin_side = neighbours > 1 && neighbours <= thin_extent && length > 256 &&
                                   contains(inner_axes, fast_axis);
  const bool is_along_memory = contains(frame.reduced, fast_axis) || is_across_thin_side;
  const bool is_small = input.elements() <= (1 << 16) && (has_threads || rows < 64);
  const bool can_share = !is_complex(term.type) || term.operation.combine == Combine::sum;
  const Index longest_alone =
      has_threads ? (is_along_memory ? 16 : 64) : std::min<Index>(8 + 2 * rows, 47);
  frame.by_teams = can_share && length > longest_alone && (is_along_memory || is_small);
  if (term.kind() == Kind::scan) return frame;

  if (frame.by_teams) {
    const bool has_enough_rows = rows >= (has_threads ? 1024 : 64) && length <= (1 << 22);
    if (length > longest_whole_row && !has_enough_rows) {
      frame.chunks = ceil_div(length, team_chunk_length(style()));
    }
  } else if (length > 64 && (!is_small || !can_share)) {
    const Index wanted_lanes = has_threads ? 1 << 18 : 1 << 16;
    const bool is_worth_it = has_threads || rows < 256 || input.elements() > (1 << 20);
    const Index for_speed = is_worth_it ? std::min(wanted_lanes / rows, length / 32) : 1;
    // No lane adds up so many floats that their total drifts.
    frame.chunks = std::max(for_speed, ceil_div(length, 1 << 14));
  }
  return frame;
}

int Expression::add_reduction(Term term) {
  for (;;) {
    const Frame frame = frame_of(term);
    if (frame.chunks == 1) return add(term, frame);
    Term partial = term;
    partial.shape = frame.rows_shape();
    partial.demand = Demand::none;
    const auto add_partial = [&](const Term& made) {
      // A minimum and its position ask for the same partial minima.
      for (int known = 0; known < size(); ++known) {
        const Item& item = items_[known];
        if (item.frame == frame && item.inputs == made.inputs &&
            item.operation.combine == made.operation.combine) {
          return known;
        }
      }
      const int position = add(made, frame);
      items_[position].slot = next_slot_++;
      return position;
    };
    if (finds_label(term.operation.combine)) {
      term.inputs[1] = add_partial(partial);
      partial.type = items_[partial.inputs[0]].type;
      partial.inputs[1] = none;
      partial.operation.combine =
          term.operation.combine == Combine::last_min_label ? Combine::min : Combine::max;
    }
    term.inputs[0] = add_partial(partial);
    term.operation.axes = axis_bit(std::countr_zero(frame.reduced));
    term.operation.fast_axis = items_[term.inputs[0]].fast_axis;
  }
}

int Expression::add(const Term& term, const Frame& frame) {
  Item item = {term, frame};
  measure(item);
  std::vector<Footprint> inputs;
  for (const int input : item.inputs) {
    if (input != none)
      inputs.push_back(
          {items_[input].shape, items_[input].source_elements, items_[input].fast_axis});
  }
  item.fast_axis = fast_axis_of(item.operation, item.shape, inputs);
  if (item.kind() == Kind::reduce && frame.chunks == 1) item.follows = size();
  for (const int input : item.inputs) {
    if (input != none && item.kind() == Kind::map && item.follows == none &&
        items_[input].shape == item.shape) {
      item.follows = items_[input].follows;
    }
  }
  items_.push_back(std::move(item));
  return size() - 1;
}

void Expression::measure(Item& item) const {
  Size own = {load_cost, load_cost};
  switch (item.kind()) {
    case Kind::constant:
    case Kind::reshape: own = {}; break;
    case Kind::generator:
      own = {item.operation.generator->cost, item.operation.generator->cost};
      break;
    case Kind::map: own = size_of_formula(item, *this); break;
    case Kind::view: own = {2, 1}; break;
    default: break;
  }
  item.code = item.own_code = own.code;
  item.cost = own.cost;
  item.loops = own.loops;
  if (item.kind() == Kind::leaf || item.kind() == Kind::generator)
    item.source_elements = item.elements();
  for (const auto* input = item.inputs.begin(); input != item.inputs.end(); ++input) {
    if (*input == none || std::find(std::as_const(item.inputs).begin(), input, *input) != input)
      continue;
    item.code += items_[*input].code;
    item.cost += items_[*input].cost;
    item.source_elements = std::max(item.source_elements, items_[*input].source_elements);
  }
  if (item.kind() == Kind::scan || item.frame.chunks > 1) {
    // These are always stored, so their users only load them.
    item.code = item.cost = load_cost;
    item.source_elements = item.elements();
  } else if (item.kind() == Kind::reduce) {
    const Index length = item.frame.row_length();
    item.cost *= static_cast<double>(length);
    if (unrolls(length, item.code)) item.code *= static_cast<double>(length);
  }
}

}  // namespace kiln
