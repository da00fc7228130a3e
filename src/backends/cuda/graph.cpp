#include "backends/cuda/graph.h"

#include "backends/cuda/function.h"

namespace kiln::cuda {
namespace {

class Graph final : public Recording {
 public:
  Graph(const Runtime& runtime, void* stream)
      : runtime_(runtime), driver_(runtime.driver), stream_(stream) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  // The driver lets a launch that is under way finish.
  ~Graph() override {
    if (executable_ != nullptr) driver_.destroy_executable(executable_);
    if (graph_ != nullptr) driver_.destroy_graph(graph_);
  }

  bool record(Commands launches) {
    if (driver_.create_graph(&graph_, 0) != 0) return false;
    for (const Command* launch : launches) {
      const KernelNode parameters = parameters_of(*launch);
      void* const before = nodes_.empty() ? nullptr : nodes_.back().handle;
      void* handle = nullptr;
      if (driver_.add_kernel_node(&handle, graph_, &before, nodes_.empty() ? 0 : 1, &parameters) !=
          0)
        return false;
      nodes_.push_back({handle, launch->groups, launch->arguments});
    }
    return driver_.instantiate_graph(&executable_, graph_, 0) == 0;
  }

  void replay(Commands launches) override {
    for (auto node = nodes_.begin(); const Command* launch : launches) {
      if (node->groups != launch->groups || node->arguments != launch->arguments) {
        const KernelNode parameters = parameters_of(*launch);
        runtime_.call(driver_.update_kernel_node, executable_, node->handle, &parameters);
        node->groups = launch->groups;
        node->arguments = launch->arguments;
      }
      ++node;
    }
    runtime_.call(driver_.launch_graph, executable_, stream_);
  }

 private:
  struct Node {
    void* handle;
    Index groups;
    std::vector<uint64_t> arguments;
  };

  KernelNode parameters_of(const Command& launch) {
    return static_cast<const Function&>(*launch.program)
        .prepare(launch.groups, launch.arguments, room_);
  }

  const Runtime& runtime_;
  const Driver& driver_;
  void* stream_;
  void* graph_ = nullptr;
  void* executable_ = nullptr;
  std::vector<Node> nodes_;
  LaunchRoom room_;
};

}  // namespace

std::unique_ptr<Recording> record_graph(const Runtime& runtime, void* stream, Commands launches) {
  if (!runtime.driver.instantiate_graph.exists()) return nullptr;
  auto graph = std::make_unique<Graph>(runtime, stream);
  return graph->record(launches) ? std::move(graph) : nullptr;
}

}  // namespace kiln::cuda
