// A kernel's module, which is compiled and loaded in the background.
#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "backends/cuda/driver.h"
#include "runtime/program_cache.h"

namespace kiln::cuda {

class Function final : public Program {
 public:
  // Gives a module. In the background it must not free memory to make room.
  using Load = std::function<void*(bool is_in_background)>;

  Function(const Runtime& runtime, void* context, void* stream, const std::string& kernel,
           int threads, Load load);

  bool is_ready() const override { return module_->stage == Stage::ready; }
  bool is_compiling() const override { return module_->stage == Stage::compiling; }
  void complete() const override;

  void* handle() const { return module_->function; }
  unsigned threads() const { return threads_; }

 private:
  enum class Stage { compiling, failed, ready };

  struct Module {
    ~Module();
    void make(bool is_in_background);

    const Runtime& runtime;
    void* context;
    void* stream;
    std::string symbol;
    Load load;
    void* handle = nullptr;
    void* function = nullptr;
    std::atomic<Stage> stage = Stage::compiling;
    std::mutex retrying;
  };

  std::shared_ptr<Module> module_;
  unsigned threads_;
};

// As the driver takes them. A narrower parameter is the first bytes of its word.
void point_to(std::span<const uint64_t> arguments, std::vector<void*>& pointers);

}  // namespace kiln::cuda
