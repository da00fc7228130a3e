#include "exec/call.h"

#include <deque>

#include "base/error.h"
#include "base/own_of_thread.h"
#include "exec/evaluate.h"
#include "exec/product.h"
#include "exec/segment.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

// A node would add to the time of a smaller call.
constexpr Index least_deferred_elements = 1 << 16;
// The device idles while they wait.
constexpr size_t most_waiting_calls = 8;

// Each of its results owns it, and has all the operands as inputs.
struct Call {
  detail::Routine routine;
  std::vector<WeakNodeRef> results;
  const char* name;
  const Origin* origin;
};

using Calls = std::deque<std::weak_ptr<const Call>>;

thread_local size_t waiting_calls = 0;
thread_local int call_depth = 0;

// Views of an earlier call's result can now be read where they lie.
void read_in_place(const NodeRef& operand) {
  std::vector<NodeRef> views;
  for (NodeRef at = operand; moves_elements(at->operation.kind); at = at->inputs[0])
    views.push_back(at);
  for (; !views.empty(); views.pop_back()) become_window(*views.back());
}

void run_call(const std::weak_ptr<const Call>& weak) {
  const std::shared_ptr<const Call> own = weak.lock();
  if (!own) return;
  std::vector<Array> operands;
  auto lock = lock_graph();
  for (const WeakNodeRef& result : own->results) {
    const NodeRef node = result.lock();
    if (!node || node->is_leaf() || !operands.empty()) continue;
    for (const NodeRef& input : node->inputs) {
      if (input) operands.emplace_back(input);
    }
  }
  if (operands.empty()) return;
  for (const Array& operand : operands) read_in_place(operand.node());
  lock.unlock();

  const auto leave = [](int* depth) { --*depth; };
  ++call_depth;
  const std::unique_ptr<int, decltype(leave)> guard(&call_depth);
  const NoGradScope no_grad;
  const OriginScope origin(own->origin != nullptr ? own->origin : current_origin());
  std::vector<Layout> layouts;
  for (const Array& result : own->routine(operands)) layouts.push_back(dense_layout_of(result));
  lock.lock();
  for (size_t position = 0; position < layouts.size(); ++position) {
    const NodeRef node = own->results[position].lock();
    // Another thread may have been quicker.
    if (!node || node->is_leaf()) continue;
    become_leaf(*node, layouts[position].storage, layouts[position].offset,
                dense_strides(node->shape));
  }
  lock.unlock();
}

}  // namespace

bool detail::runs_at_once(std::span<const CallResult> results,
                          std::span<const Array* const> operands) {
  Index elements = 0;
  for (const Array* operand : operands) {
    if (operand->is_empty() || is_traced(*operand)) return true;
    elements = std::max(elements, operand->elements());
  }
  for (const CallResult& result : results) {
    if (element_count(result.shape) == 0) return true;
    elements = std::max(elements, element_count(result.shape));
  }
  if (is_any_batched(operands)) return false;
  return (elements < least_deferred_elements && open_segment() == nullptr) || is_inside_call() ||
         !operands[0]->device().may_defer();
}

std::vector<Array> detail::make_call(std::span<const CallResult> results,
                                     std::span<const Array* const> operands, Routine routine,
                                     std::optional<std::array<bool, 2>> transposes) {
  if (is_any_batched(operands)) {
    const auto one_example = [&](std::span<const Array> own) {
      std::vector<const Array*> each;
      for (const Array& operand : own) each.push_back(&operand);
      return runs_at_once(results, each) ? routine(own) : make_call(results, each, routine);
    };
    return for_each_example(one_example, operands);
  }
  if (waiting_calls == most_waiting_calls) run_waiting_calls();
  const auto own =
      std::make_shared<Call>(Call{std::move(routine), {}, results.front().name, current_origin()});
  std::vector<Array> arrays;
  for (const CallResult& result : results)
    arrays.push_back(result_of_call(own, result.type, result.shape, operands));
  {
    const auto lock = lock_graph();
    for (const Array& array : arrays) own->results.emplace_back(array.node());
    arrays.front().node()->operation.transposes = transposes;
  }
  if (open_segment() != nullptr) note_call(arrays, operands, own->routine);
  if (transposes) return arrays;
  own_of_thread<Calls>().emplace_back(own);
  waiting_calls = own_of_thread<Calls>().size();
  return arrays;
}

bool awaits_call(const Array& x) {
  if (x.node()->weight == 1) return false;
  const auto lock = lock_graph();
  const Node& node = *x.node();
  return (node.operation.kind == Kind::reshape ? *node.inputs[0] : node).operation.kind >=
         Kind::call;
}

const char* name_of_call(const Node& result) {
  return static_cast<const Call*>(result.operation.owner.get())->name;
}

bool has_waiting_calls() { return waiting_calls > 0 && !is_inside_call(); }
bool is_inside_call() { return call_depth > 0; }

void run_waiting_calls() {
  Calls& calls = own_of_thread<Calls>();
  for (waiting_calls = calls.size(); has_waiting_calls();) {
    const std::weak_ptr<const Call> first = std::move(calls.front());
    calls.pop_front();
    --waiting_calls;
    try {
      run_call(first);
    } catch (const Failure& failure) {
      // Whatever needs its results will try again.
      if (failure.code() != Error::no_memory) throw;
    }
  }
}

void run_calls_under(std::span<const Array> arrays) {
  Calls calls;
  std::vector<NodeRef> products;
  {
    const auto lock = lock_graph();
    Walk walk;
    for (const Array& array : arrays) walk.add(array.node());
    for (int position = 0; position < walk.size(); ++position) {
      const Operation& operation = walk[position].operation;
      if (operation.kind == Kind::call)
        calls.emplace_back(std::static_pointer_cast<const Call>(operation.owner));
      if (operation.kind == Kind::product && is_unready(walk[position]))
        products.push_back(walk.reference(position));
    }
  }
  for (const NodeRef& product : products) lay_factors_again(product);
  for (const auto& each : calls) run_call(each);
}

}  // namespace kiln
