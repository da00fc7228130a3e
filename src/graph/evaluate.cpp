#include "graph/evaluate.h"

#include "base/settings.h"
#include "graph/bounds.h"
#include "graph/plan.h"
#include "graph/tape.h"
#include "graph/tracing.h"

namespace kiln {
namespace {

class PlanCache {
 public:
  std::shared_ptr<const Plan> find(const Tape::Key& key) const {
    const auto known = plans_.find(key);
    return known == plans_.end() ? nullptr : known->second;
  }

  void keep(const Tape::Key& key, std::shared_ptr<const Plan> plan) {
    // Plans are quick to make again, because devices keep the kernels.
    if (plans_.size() >= capacity) plans_.clear();
    plans_.emplace(key, std::move(plan));
  }

 private:
  static constexpr size_t capacity = 4096;

  struct Hash {
    size_t operator()(const Tape::Key& key) const {
      return std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(key.data()), key.size() * sizeof(key[0])});
    }
  };

  std::unordered_map<Tape::Key, std::shared_ptr<const Plan>, Hash> plans_;
};

// Guarded by the graph's lock.
PlanCache& plan_cache() {
  static auto* const cache = new PlanCache;
  return *cache;
}

void run(const Plan& plan, Tape& tape, Device& device, const char* reason) {
  auto& buffers = tape.buffers;
  buffers.resize(plan.slots);
  std::vector<uint64_t> arguments;
  for (const Plan::Step& step : plan.steps) {
    for (const Plan::Output& output : step.outputs) {
      if (debugging(Debug::stores)) {
        note("storing {} because {}", output.name,
             output.reason != nullptr ? output.reason : reason);
      }
      if (!buffers[output.slot])
        buffers[output.slot] = std::make_shared<Storage>(device, output.type, output.elements);
    }
    arguments.resize(step.arguments.size());
    std::ranges::transform(step.arguments, arguments.begin(), [&](const Binding& binding) {
      if (binding.source == Binding::fixed) return binding.word;
      if (binding.source == Binding::value) return tape.values[binding.word];
      return std::bit_cast<uint64_t>(buffers[binding.word]->buffer.memory());
    });
    device.launch({*step.program, step.groups, arguments, step.bytes});
    for (const int slot : step.expired) buffers[slot].reset();
  }
}

// Evaluates as many of the arrays as fit one tape, and returns the rest.
std::span<const Array> evaluate_some(std::span<const Array> arrays, const char* reason) {
  auto lock = lock_graph();
  Tape tape(arrays);
  if (!tape.is_empty()) {
    Device& device = tape.device();
    std::shared_ptr<const Plan> plan = plan_cache().find(tape.key());
    if (!plan) {
      const std::vector<Term> terms = tape.terms();
      lock.unlock();
      plan = std::make_shared<const Plan>(make_plan(terms, device));
      lock.lock();
      plan_cache().keep(tape.key(), plan);
    }
    lock.unlock();
    run(*plan, tape, device, reason);
    lock.lock();
  }
  tape.install();
  lock.unlock();
  return arrays.subspan(tape.arrays_taken());
}

}  // namespace

void evaluate(std::span<const Array> arrays, const char* reason) {
  if (arrays.empty()) return;
  Device& device = arrays.front().device();
  while (!arrays.empty()) arrays = evaluate_some(arrays, reason);
  bound_memory(device);
}

void launch_owed_work(Device& device) {
  auto lock = lock_graph();
  // Newest first, so that the steps towards a result are fused into it and need nothing more.
  const std::vector<NodeRef> nodes = nodes_that_owe_work(device);
  for (const NodeRef& node : nodes) {
    if (!node->owes_work) continue;
    lock.unlock();
    evaluate(Array(node), "the program is waiting for the device");
    lock.lock();
  }
}

void finish(Device& device) {
  launch_owed_work(device);
  device.wait();
}

std::optional<Layout> current_layout(const Array& array) {
  const auto lock = lock_graph();
  const Node& node = *array.node();
  if (!node.is_leaf()) return std::nullopt;
  return Layout{node.storage, node.operation.offset, node.operation.strides};
}

std::shared_ptr<Storage> storage_of(const Array& array) {
  const auto lock = lock_graph();
  return array.node()->storage;
}

Layout layout_of(const Array& array) {
  require_untraced(array, "this operation");
  for (;;) {
    if (auto layout = current_layout(array)) return *std::move(layout);
    evaluate(array);
  }
}

Layout dense_layout_of(const Array& array) {
  Layout layout = layout_of(array);
  return is_dense(array.shape(), layout.strides) ? layout : layout_of(copy(array));
}

Array array_over(Device& device, DType type, const Shape& shape, const Layout& layout) {
  auto node = std::make_shared<Node>(device, type, shape, Operation{});
  const auto lock = lock_graph();
  become_leaf(*node, layout.storage, layout.offset, layout.strides);
  return Array(std::move(node));
}

Array upload(Device& device, DType type, const Shape& shape, const void* elements) {
  Array array = allocate(device, type, shape);
  if (!array.is_empty())
    device.upload(layout_of(array).address(type), elements, array.node()->bytes());
  return array;
}

void download(const Array& array, void* elements) {
  require_untraced(array, reading_to_host);
  if (array.is_empty()) return;
  const Layout layout = dense_layout_of(array);
  array.device().download(elements, layout.address(array.type()), array.node()->bytes());
}

Array moved_to(Device& device, const Array& array) {
  if (&array.device() == &device) return array;
  if (is_traced(array)) return tracer()->moved_to(device, array);
  std::vector<std::byte> bytes(array.node()->bytes());
  download(array, bytes.data());
  return upload(device, array.type(), array.shape(), bytes.data());
}

Scalar first_element(const Array& array) {
  require_untraced(array, reading_to_host);
  std::array<uint64_t, 2> bits{};
  const Layout layout = layout_of(array);
  array.device().download(bits.data(), layout.address(array.type()), size_of(array.type()));
  return Scalar::read(bits.data(), array.type());
}

}  // namespace kiln
