#include "exec/evaluate.h"

#include "base/lru_cache.h"
#include "compiler/compile.h"
#include "exec/bounds.h"
#include "exec/capture.h"
#include "exec/reclaim.h"
#include "exec/tracing.h"
#include "platform/settings.h"

namespace kiln {
namespace {

// Guarded by the graph's lock.
auto& plan_cache() {
  constexpr size_t capacity = 4096;
  static auto* const cache = new LruCache<PlanKey, std::shared_ptr<const Plan>>(capacity);
  return *cache;
}

// It is null if there is none, or the device has let go of one of its programs.
Prepared known_plan(const PlanKey& key) {
  const auto* plan = plan_cache().find(key);
  if (plan == nullptr) return {};
  Prepared prepared = {*plan};
  prepared.programs.reserve(prepared.plan->steps.size());
  for (const Plan::Step& step : prepared.plan->steps) {
    if (!prepared.programs.emplace_back(step.program.lock())) return {};
  }
  return prepared;
}

void run(const Prepared& prepared, Capture& capture, Device& device, const char* reason) {
  const Plan& plan = *prepared.plan;
  auto& buffers = capture.buffers;
  buffers.resize(plan.slots);
  std::vector<uint64_t> arguments;
  for (auto program = prepared.programs.begin(); const Plan::Step& step : plan.steps) {
    for (const Plan::Output& output : step.outputs) {
      if (debugging(Debug::stores)) {
        note("storing {} because {}", output.name,
             output.reason != nullptr ? output.reason : reason);
      }
      if (!buffers[output.slot])
        buffers[output.slot] = new_storage(device, output.type, output.elements);
    }
    arguments.resize(step.arguments.size());
    std::ranges::transform(step.arguments, arguments.begin(), [&](const Binding& binding) {
      if (binding.source == Binding::fixed) return binding.word;
      if (binding.source == Binding::value) return capture.values[binding.word];
      return std::bit_cast<uint64_t>(buffers[binding.word]->buffer.memory());
    });
    device.launch({**program++, step.groups, arguments, step.bytes, step.work, step.assigns});
    for (const int slot : step.expired) buffers[slot].reset();
  }
}

// Evaluates as many of the arrays as fit one capture, and returns the rest.
std::span<const Array> evaluate_some(std::span<const Array> arrays, const char* reason) {
  Prepared prepared;  // Unloading a program may wait, so this outlives the lock.
  auto lock = lock_graph();
  Capture capture(arrays);
  if (!capture.is_empty()) {
    Device& device = capture.device();
    prepared = known_plan(capture.key());
    if (!prepared.plan) {
      std::vector<PlanNode> nodes = capture.plan_nodes();
      lock.unlock();
      prepared = compile(std::move(nodes), device);
      lock.lock();
      plan_cache().keep(capture.key(), prepared.plan);
    }
    lock.unlock();
    run(prepared, capture, device, reason);
    lock.lock();
  }
  capture.install(prepared.plan ? prepared.plan->costs : std::span<const float>());
  lock.unlock();
  return arrays.subspan(capture.arrays_taken());
}

void make_room_for(std::span<const Array> arrays) {
  Device& device = arrays.front().device();
  Index bytes = 0;
  for (const Array& array : arrays) bytes += array.node()->bytes();
  if (device.pool().growth(bytes) == 0) return;
  auto lock = lock_graph();
  for (const Array& array : arrays) bytes -= array.node()->storage ? array.node()->bytes() : 0;
  lock.unlock();
  bound_memory(device, bytes);
}

}  // namespace

void evaluate(std::span<const Array> arrays, const char* reason) {
  if (arrays.empty()) return;
  make_room_for(arrays);
  while (!arrays.empty()) arrays = evaluate_some(arrays, reason);
}

void launch_owed_work(Device& device) {
  auto lock = lock_graph();
  // Newest first, so that the steps towards a result are fused into it and need nothing more.
  const std::vector<NodeRef> nodes = nodes_that_owe_work(device);
  for (const NodeRef& node : nodes) {
    if (!node->owes_work) continue;
    lock.unlock();
    evaluate_owed_work(node, "the program is waiting for the device");
    lock.lock();
  }
}

void finish(Device& device) {
  launch_owed_work(device);
  device.synchronize();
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
  array.device().read(elements, layout.address(array.type()), array.node()->bytes());
}

Array moved_to(Device& device, const Array& array) {
  if (&array.device() == &device) return array;
  if (Tracer* tracer = tracer_of(array)) return tracer->moved_to(device, array);
  std::vector<std::byte> bytes(array.node()->bytes());
  download(array, bytes.data());
  return upload(device, array.type(), array.shape(), bytes.data());
}

Scalar first_element(const Array& array) {
  require_untraced(array, reading_to_host);
  std::array<uint64_t, 2> bits{};
  const Layout layout = layout_of(array);
  array.device().read(bits.data(), layout.address(array.type()), size_of(array.type()));
  return Scalar::read(bits.data(), array.type());
}

}  // namespace kiln
