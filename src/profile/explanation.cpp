#include "profile/explanation.h"

#include <map>

#include "compiler/compile.h"
#include "compiler/fusion/stencils.h"
#include "exec/capture.h"
#include "exec/evaluate.h"
#include "exec/product.h"
#include "exec/tracing.h"
#include "graph/formula.h"

namespace kiln {
namespace {

using ir::none;
using Step = Explanation::Step;
using Value = Explanation::Value;

std::string number_in(const PlanNode& constant) {
  const auto [real, imag] = constant.operation.values;
  const std::complex<double> value = Scalar{constant.type, real, imag}.value();
  return is_complex(constant.type) ? text("{:g}{:+g}i", value.real(), value.imag())
                                   : text("{:g}", value.real());
}

std::string name_in(const Expression& expression, const PlanNode& node) {
  if (node.operation.formula != &identity_formula) return name_of(node);
  const PlanNode& input = expression[node.inputs[0]];
  return input.type != node.type ? "cast" : input.shape != node.shape ? "broadcast" : "copy";
}

class Explainer {
 public:
  explicit Explainer(Notation notation) : notation_(notation) {}

  Explanation run(std::span<const Array> arrays) && {
    for (const WaitingCall& call : calls_under(arrays)) add_call(call);
    add_kernels(arrays, on_request);
    return std::move(result_);
  }

 private:
  struct WaitingCall {
    const char* name;
    std::vector<Array> operands, results;
    const void* identity;
  };
  // One capture's nodes, and what stands for them so far.
  struct Planned {
    const Expression& expression;
    const Fusion& fusion;
    std::vector<const Node*> sources;  // By slot. They serve only as keys.
    std::map<int, int> stored;         // The values of its nodes that are in memory.
  };

  static std::vector<WaitingCall> calls_under(std::span<const Array> arrays) {
    const auto lock = lock_graph();
    Walk walk;
    for (const Array& array : arrays) walk.add(array.node());
    std::vector<WaitingCall> calls;
    for (int position = 0; position < walk.size(); ++position) {
      const Node& node = walk[position];
      if (!is_unready(node)) continue;
      const bool is_call = node.operation.kind == Kind::call;
      const void* identity = is_call ? node.operation.owner.get() : &node;
      auto call = std::ranges::find(calls, identity, &WaitingCall::identity);
      if (call == calls.end()) {
        call = calls.insert(call, {is_call ? name_of_call(node) : "matmul", {}, {}, identity});
        for (const NodeRef& input : node.inputs) {
          if (input) call->operands.emplace_back(input);
        }
      }
      call->results.emplace_back(walk.reference(position));
    }
    return calls;
  }

  std::string type_of(DType type, const Shape& shape) const {
    std::vector<Index> extents(shape.begin(), shape.end());
    if (notation_ == Notation::arrayfire) {
      while (extents.size() > 1 && extents.back() == 1) extents.pop_back();
      return text("{}[{}]", type, joined(extents, " "));
    }
    std::ranges::reverse(extents);
    return text("{}({})", traits_of(type).numpy_name, joined(extents, ", "));
  }

  int count() const { return static_cast<int>(result_.values.size()); }

  int add_input(const Node* node, DType type, const Shape& shape) {
    if (const auto found = in_memory_.find(node); found != in_memory_.end()) return found->second;
    if (result_.steps.empty() || result_.steps.back().kind != Step::memory)
      result_.steps.push_back({Step::memory, "in memory", count(), count()});
    result_.values.push_back({text("in{}", ++inputs_), "", type_of(type, shape), {}, ""});
    return in_memory_[node] = result_.steps.back().end++;
  }

  int add_result(Value value) {
    value.name = text("t{}", ++results_);
    result_.values.push_back(std::move(value));
    return result_.steps.back().end++;
  }

  // A call reads a view of memory where it lies.
  int operand_of_call(const Array& operand, const char* name) {
    auto lock = lock_graph();
    const Node* source = operand.node().get();
    const auto is_there = [&] { return source->is_leaf() || in_memory_.contains(source); };
    while (!is_there() && moves_elements(source->operation.kind)) source = source->inputs[0].get();
    if (is_there()) return add_input(source, source->type, source->shape);
    lock.unlock();
    add_kernels({&operand, 1}, text("{} reads it", name));
    return count() - 1;
  }

  void add_call(const WaitingCall& call) {
    std::vector<int> inputs;
    std::vector<std::string> names;
    for (const Array& operand : call.operands) {
      const auto known = in_memory_.find(operand.node().get());
      inputs.push_back(known != in_memory_.end() ? known->second
                                                 : operand_of_call(operand, call.name));
      in_memory_[operand.node().get()] = inputs.back();
      names.push_back(result_.values[inputs.back()].name);
    }
    result_.steps.push_back(
        {Step::call, text("call {}, which fuses with nothing", ++calls_), count(), count()});
    for (const Array& result : call.results) {
      in_memory_[result.node().get()] =
          add_result({"", text("{}({})", call.name, joined(names, ", ")),
                      type_of(result.type(), result.shape()), inputs, "a call makes it"});
    }
  }

  void add_kernels(std::span<const Array> arrays, const std::string& reason) {
    while (!arrays.empty()) {
      Capture capture;
      auto lock = lock_graph();
      const Capture::Outcome outcome = capture.take(arrays, {.only_plans = true});
      if (outcome != Capture::taken) {
        lock.unlock();
        if (outcome == Capture::must_wait) continue;
        add_oversized(arrays.front(), reason);
        arrays = arrays.subspan(1);
        continue;
      }
      std::vector<PlanNode> nodes = capture.plan_nodes();
      const std::vector<const Node*> sources(capture.nodes().begin(), capture.nodes().end());
      lock.unlock();
      if (capture.is_empty()) {
        for (const Array& array : arrays.first(capture.arrays_taken()))
          add_input(array.node().get(), array.type(), array.shape());
      } else {
        add_plan(std::move(nodes), sources, capture, reason);
      }
      arrays = arrays.subspan(capture.arrays_taken());
    }
  }

  void add_oversized(const Array& array, const std::string& reason) {
    const Step step{Step::kernel, "several kernels, since it is too large for one plan", count(),
                    count()};
    result_.steps.push_back(step);
    in_memory_[array.node().get()] =
        add_result({{}, "…", type_of(array.type(), array.shape()), {}, reason});
  }

  void add_plan(std::vector<PlanNode> nodes, const std::vector<const Node*>& sources,
                const Capture& capture, const std::string& reason) {
    for (PlanNode& node : nodes) {
      if (node.kind() == Kind::leaf || !in_memory_.contains(sources[node.slot])) continue;
      node.operation = {.strides = dense_strides(node.shape)};
      node.inputs = {};
      node.demand = Demand::none;
    }
    Sizes sizes;
    const auto slots = static_cast<int>(nodes.size());
    Expression expression = {capture.device().target(), std::move(nodes), sizes,
                             capture.knows_alignment(), slots};
    const Fusion fusion = plan_groups(expression);
    Planned planned = {expression, fusion, sources, {}};
    for (auto left = static_cast<int>(fusion.groups.size()); left > 0;) {
      const std::optional<Stencil> stencil = find_stencil(expression, fusion, left - 1);
      const int end = std::exchange(left, left - (stencil ? stencil->groups : 1));
      for (int group = end - 1; group >= left; --group) add_inputs(planned, group);
      result_.steps.push_back(
          {Step::kernel,
           text("kernel {}, {}", ++kernels_,
                stencil ? text("a stencil of {} steps", end - left) : job_of(fusion.groups[left])),
           count(), count()});
      for (int group = end - 1; group >= left; --group) add_group(planned, group, reason);
    }
  }

  static std::string job_of(const Group& group) {
    if (group.product != none) return "a matrix product and what follows it";
    const Index elements = element_count(group.space.shape);
    if (group.space.reduced == 0) return text("over {} elements", elements);
    const Index length = group.space.row_length();
    const std::string rows = elements == length ? "one line" : text("{} lines", elements / length);
    const std::string parts = text(", in {} parts", group.space.chunks);
    return text("along {} of {} elements{}", rows, length, group.space.chunks > 1 ? parts : "");
  }

  void add_inputs(Planned& planned, int group) {
    for (const int id : nodes_computed_by(planned.expression, planned.fusion, group)) {
      for (const int input : planned.expression[id].inputs) {
        if (input == none || planned.expression[input].kind() != Kind::leaf) continue;
        const PlanNode& leaf = planned.expression[input];
        planned.stored[input] = add_input(planned.sources[leaf.slot], leaf.type, leaf.shape);
      }
    }
  }

  // Constants are written where they are used, and reshapes are passed over.
  void add_group(Planned& planned, int group, const std::string& asked_because) {
    const Expression& expression = planned.expression;
    std::map<int, int> known = planned.stored;
    for (const int id : nodes_computed_by(expression, planned.fusion, group)) {
      const PlanNode& node = expression[id];
      const bool is_stored = planned.fusion.stored_by[id] == group;
      if (!is_stored && (node.kind() == Kind::constant || node.kind() == Kind::reshape)) continue;
      Value value = {.type = type_of(node.type, node.shape)};
      std::vector<std::string> operands;
      for (int input : node.inputs) {
        if (input == none) continue;
        while (!known.contains(input) && expression[input].kind() == Kind::reshape)
          input = expression[input].inputs[0];
        if (known.contains(input)) value.inputs.push_back(known[input]);
        operands.push_back(known.contains(input) ? result_.values[known[input]].name
                                                 : number_in(expression[input]));
      }
      if (node.kind() == Kind::constant) operands.push_back(number_in(node));
      value.formula = text("{}({})", name_in(expression, node), joined(operands, ", "));
      const char* reason = planned.fusion.reasons[id];
      if (is_stored) value.reason = reason != nullptr ? reason : asked_because;
      known[id] = add_result(std::move(value));
      if (!is_stored) continue;
      planned.stored[id] = known[id];
      if (node.demand != Demand::none) in_memory_[planned.sources[node.slot]] = known[id];
    }
  }

  Notation notation_;
  Explanation result_;
  std::map<const Node*, int> in_memory_;  // The values that stand for them.
  int inputs_ = 0, results_ = 0, kernels_ = 0, calls_ = 0;
};

}  // namespace

Explanation explain(std::span<const Array> arrays, Notation notation) {
  std::vector<Array> stacks;
  for (const Array& array : arrays)
    stacks.push_back(is_batched(array) ? all_examples(array) : array);
  return Explainer(notation).run(stacks);
}

std::string as_text(const Explanation& explanation) {
  const auto statement = [](const Value& value) {
    return value.formula.empty() ? value.name : text("{} = {}", value.name, value.formula);
  };
  size_t statements = 0;
  size_t types = 0;
  for (const Value& value : explanation.values) {
    statements = std::max(statements, statement(value).size());
    types = std::max(types, value.type.size());
  }
  std::string lines;
  for (const Step& step : explanation.steps) {
    lines += step.title + ":\n";
    for (int index = step.begin; index < step.end; ++index) {
      const Value& value = explanation.values[index];
      lines += text("  {:{}}  ", statement(value), statements);
      lines += value.reason.empty() ? value.type + '\n'
                                    : text("{:{}}  stored: {}\n", value.type, types, value.reason);
    }
  }
  return lines;
}

}  // namespace kiln
