#include "backends/cuda/function.h"

#include "backends/cuda/context.h"
#include "base/interrupt.h"
#include "platform/background.h"
#include "platform/exit.h"

namespace kiln::cuda {

Function::Module::~Module() {
  if (handle == nullptr || runtime.start.is_lost()) return;
  const CurrentContext current(runtime, context);
  runtime.driver.wait_for_stream(stream);
  runtime.driver.unload_module(handle);
}

void Function::Module::make(bool is_in_background) {
  const Compiling compiling;
  if (handle == nullptr) handle = load(is_in_background);
  const CurrentContext current(runtime, context);
  runtime.call(runtime.driver.find_function, &function, handle, symbol.c_str());
  load = nullptr;
  stage = Stage::ready;
}

Function::Function(const Runtime& runtime, void* context, void* stream, const std::string& kernel,
                   int threads, Load load)
    : module_(new Module{runtime, context, stream, "kiln_" + kernel, std::move(load)}),
      threads_(threads) {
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

void point_to(std::span<const uint64_t> arguments, std::vector<void*>& pointers) {
  pointers.clear();
  for (const uint64_t& word : arguments) pointers.push_back(const_cast<uint64_t*>(&word));
}

}  // namespace kiln::cuda
