#include "compiler/fusion/costs.h"

#include "graph/fast_axis.h"
#include "graph/formula.h"

namespace kiln {
namespace {

using ir::none;

constexpr int load_cost = 2;

Cost cost_of_map(const PlanNode& node, const Expression& expression) {
  std::vector<DType> types;
  for (const int input : node.inputs) {
    if (input != none) types.push_back(expression[input].type);
  }
  return cost_of(*node.operation.formula, types, node.type);
}

bool is_always_stored(const PlanNode& node) {
  return node.kind() == Kind::scan || node.space.chunks > 1;
}

// `stored_by` is that of a Fusion, or empty.
void add_inputs(PlanNode& node, const Expression& expression, std::span<const int> stored_by) {
  node.code = node.own_code;
  node.cost = node.own_cost;
  if (node.kind() == Kind::product) return;
  for (const auto* input = node.inputs.begin(); input != node.inputs.end(); ++input) {
    if (*input == none || std::find(std::as_const(node.inputs).begin(), input, *input) != input)
      continue;
    const bool is_loaded = !stored_by.empty() && stored_by[*input] != none &&
                           expression[*input].demand != Demand::required;
    node.code += is_loaded ? load_cost : expression[*input].code;
    node.cost += is_loaded ? load_cost : expression[*input].cost;
  }
  if (is_always_stored(node)) {
    node.code = node.cost = load_cost;
  } else if (node.kind() == Kind::reduce) {
    const Index length = node.space.row_length();
    node.cost *= static_cast<double>(length);
    if (unrolls(length, node.code)) node.code *= static_cast<double>(length);
  }
}

void measure(PlanNode& node, const Expression& expression) {
  Cost own = {load_cost, load_cost};
  switch (node.kind()) {
    case Kind::constant:
    case Kind::reshape: own = {}; break;
    case Kind::generator:
      own = {node.operation.generator->cost, node.operation.generator->cost};
      break;
    case Kind::map: own = cost_of_map(node, expression); break;
    case Kind::view: own = {2, 1}; break;
    default: break;
  }
  node.own_code = own.code;
  node.own_cost = own.time;
  node.loops = own.loops;
  add_inputs(node, expression, {});
  for (const int input : node.inputs) {
    if (input != none)
      node.source_elements = std::max(node.source_elements, expression[input].source_elements);
  }
  if (is_source(node.kind()) || is_always_stored(node)) node.source_elements = node.elements();
}

bool follows_own_rows(const PlanNode& node, const Expression& expression) {
  return std::ranges::any_of(node.inputs, [&](int input) {
    const int reduction = input == none ? none : expression[input].follows;
    return reduction != none && expression[reduction].space.shape == node.shape &&
           expression[input].shape != node.shape;
  });
}

}  // namespace

Cost cost_of(const Formula& formula, std::span<const DType> operand_types, DType result) {
  ir::Builder builder("probe", 1);
  std::vector<Number> operands;
  for (const DType type : operand_types) {
    const ir::Value real = builder.argument(real_type(type));
    operands.emplace_back(real, is_complex(type) ? builder.argument(real_type(type)) : ir::Value());
  }
  const int first = builder.instruction_count();
  trace(formula, operands, result);
  Cost size;
  for (int id = first; id < builder.instruction_count(); ++id) {
    const ir::Op op = builder.op_of({&builder, id});
    if (op == ir::Op::constant) continue;
    const bool is_slow =
        op == ir::Op::div || op == ir::Op::rem || op == ir::Op::sqrt || op == ir::Op::rsqrt;
    ++size.code;
    if (op == ir::Op::loop) size.time += 200;
    size.loops |= op == ir::Op::loop;
    size.time += is_slow ? 6 : is_maths(op) && op > ir::Op::round ? 16 : 1;
  }
  return size;
}

void estimate_costs(Expression& expression) {
  for (int id = 0; id < expression.size(); ++id) {
    PlanNode& node = expression.nodes[id];
    measure(node, expression);
    if (node.kind() == Kind::reduce && node.space.chunks == 1) node.follows = id;
    std::vector<SourceAxis> sources;
    for (const int input : node.inputs) {
      if (input == none) continue;
      const PlanNode& source = expression[input];
      sources.push_back({&source.shape, source.source_elements, source.fast_axis});
      if (node.kind() == Kind::map && node.follows == none && source.shape == node.shape)
        node.follows = source.follows;
    }
    // It belongs in the kernel of the later reduction.
    if (node.kind() == Kind::map && follows_own_rows(node, expression)) node.follows = none;
    node.fast_axis = fast_axis_of(node.operation, node.shape, sources);
  }
}

void discount_stored(Expression& expression, std::span<const int> stored_by) {
  for (PlanNode& node : expression.nodes) add_inputs(node, expression, stored_by);
}

}  // namespace kiln
