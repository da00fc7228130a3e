#include "backends/cuda/function.h"

#include "backends/cuda/context.h"
#include "base/interrupt.h"
#include "ir/kernel.h"
#include "platform/background.h"
#include "platform/exit.h"

namespace kiln::cuda {
namespace {

void encode(const Runtime& runtime, const TensorBox& box, std::span<const uint64_t> words,
            LaunchRoom::TensorMap& map) {
  const std::span extents = words.subspan(2, 4);
  std::array<uint64_t, 3> strides{};
  // Even an axis of extent 1 needs a stride that is aligned.
  for (int axis = 1; axis < 4; ++axis)
    strides[axis - 1] = extents[axis] > 1 ? words[5 + axis] * box.element_bytes : 16;
  const std::array<uint32_t, 4> sides = {
      static_cast<uint32_t>(TensorBox::row_bytes / box.element_bytes),
      static_cast<uint32_t>(box.rows), 1, 1};
  constexpr std::array<uint32_t, 4> steps = {1, 1, 1, 1};
  runtime.call(runtime.driver.encode_tensor_map, &map,
               box.element_bytes == 1 ? Driver::tensor_of_u8 : Driver::tensor_of_u16, 4,
               std::bit_cast<void*>(words[0] + words[1] * box.element_bytes), extents.data(),
               strides.data(), sides.data(), steps.data(), 0, Driver::swizzle_128_bytes,
               Driver::promote_128_bytes, 0);
}

}  // namespace

Function::Module::~Module() {
  if (handle == nullptr || runtime.start.is_lost()) return;
  const CurrentContext current(runtime, context);
  runtime.driver.wait_for_context();  // Any stream may be running it.
  runtime.driver.unload_module(handle);
}

void Function::Module::make(bool is_in_background) {
  const Compiling compiling;
  if (handle == nullptr) handle = load(is_in_background);
  const CurrentContext current(runtime, context);
  runtime.call(runtime.driver.find_function, &function, handle, signature.symbol.c_str());
  if (signature.shared_bytes > 0) {
    runtime.call(runtime.driver.set_function_attribute, function, Driver::most_dynamic_shared_bytes,
                 signature.shared_bytes);
  }
  load = nullptr;
  stage = Stage::ready;
}

Function::Function(const Runtime& runtime, void* context, Signature signature, Load load)
    : module_(new Module{runtime, context, std::move(signature), std::move(load)}) {
  run_in_background([module = module_] {
    try {
      module->make(true);
    } catch (...) {
      // Whoever needs it tries again, and so gets the error.
      module->stage = Stage::failed;
    }
  });
}

void Function::complete() const {
  if (is_ready()) return;
  module_->runtime.start.require_alive("CUDA");
  poll_until([&] { return !is_compiling(); }, std::chrono::milliseconds(0));
  const std::lock_guard lock(module_->retrying);
  if (!is_ready()) module_->make(false);
}

KernelNode Function::prepare(Index groups, std::span<const uint64_t> arguments,
                             LaunchRoom& room) const {
  const Signature& signature = module_->signature;
  room.pointers.clear();
  // A narrower parameter is the first bytes of its word.
  for (const uint64_t& word : signature.takes_struct ? arguments.first(1) : arguments)
    room.pointers.push_back(const_cast<uint64_t*>(&word));
  room.maps.resize(signature.tensors.size());
  for (size_t tensor = 0; tensor < room.maps.size(); ++tensor) {
    encode(module_->runtime, signature.tensors[tensor],
           arguments.last((room.maps.size() - tensor) * ir::Product::parameters_per_factor),
           room.maps[tensor]);
    room.pointers.push_back(&room.maps[tensor]);
  }
  return {module_->function,
          {static_cast<unsigned>(signature.groups != 0 ? signature.groups : groups), 1, 1},
          {static_cast<unsigned>(signature.threads), 1, 1},
          static_cast<unsigned>(signature.shared_bytes),
          room.pointers.data()};
}

}  // namespace kiln::cuda
