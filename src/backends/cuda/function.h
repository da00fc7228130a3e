// A kernel's module, which is compiled and loaded in the background.
#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "backends/cuda/driver.h"
#include "base/shape.h"
#include "runtime/program_cache.h"

namespace kiln::cuda {

// What one tensor copy brings: so many rows, of a fixed number of bytes.
struct TensorBox {
  static constexpr int row_bytes = 128;
  int element_bytes;
  int rows;
};

// How a kernel is launched.
struct Signature {
  std::string symbol;
  int threads;
  int shared_bytes = 0;
  int groups = 0;             // If not 0, so many share out the launch's groups among them.
  bool takes_struct = false;  // Its first words are one parameter, and the rest are not passed.
  // It takes a tensor map for each, last. Their words end the arguments, as `ir::Product` has them.
  std::vector<TensorBox> tensors;
};

// What the driver's parameters point to.
struct LaunchRoom {
  struct alignas(64) TensorMap {
    std::array<uint64_t, 16> opaque;
  };
  std::vector<void*> pointers;
  std::vector<TensorMap> maps;
};

class Function final : public Program {
 public:
  // Gives a module. In the background it must not free memory to make room.
  using Load = std::function<void*(bool is_in_background)>;

  Function(const Runtime& runtime, void* context, Signature signature, Load load);

  bool is_ready() const override { return module_->stage == Stage::ready; }
  bool is_compiling() const override { return module_->stage == Stage::compiling; }
  void complete() const override;

  // It is complete, and its context is current.
  KernelNode prepare(Index groups, std::span<const uint64_t> arguments, LaunchRoom& room) const;

 private:
  enum class Stage { compiling, failed, ready };

  struct Module {
    ~Module();
    void make(bool is_in_background);

    const Runtime& runtime;
    void* context;
    Signature signature;
    Load load;
    void* handle = nullptr;
    void* function = nullptr;
    std::atomic<Stage> stage = Stage::compiling;
    std::mutex retrying;
  };

  std::shared_ptr<Module> module_;
};

}  // namespace kiln::cuda
