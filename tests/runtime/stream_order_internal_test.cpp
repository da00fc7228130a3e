// A device that runs nothing, and works out from its events what is sure to come before what.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "runtime/device.h"
#include "runtime/stream.h"

namespace kiln {
namespace {

using Done = std::set<size_t>;  // Commands, by their numbers.

struct Point final : Event {
  explicit Point(Done done) : done(std::move(done)) {}
  void wait() const override {}
  bool is_over() const override { return done.empty(); }
  Done done;
};

class OrderedDevice final : public Device {
 public:
  struct Command {
    std::vector<MemoryAccess> accesses;
    Done predecessors;
  };

  OrderedDevice() : Device({.target = {.kind = TargetKind::gpu, .memory = size_t{1} << 30}}) {}

  EventRef mark(NativeQueue queue) override { return std::make_shared<Point>(queues_[queue]); }
  void follow(NativeQueue queue, const Event& event) override {
    queues_[queue].merge(Done(static_cast<const Point&>(event).done));
  }
  std::shared_ptr<void> open_queue(NativeQueue /*given*/) override {
    return std::make_shared<char>();
  }

  // As the program's own kernel would be, or any other.
  void add(NativeQueue queue, std::vector<MemoryAccess> accesses) {
    std::erase_if(accesses, [](const MemoryAccess& access) { return access.memory == nullptr; });
    queues_[queue].insert(finished_.begin(), finished_.end());
    commands.push_back({std::move(accesses), queues_[queue]});
    queues_[queue].insert(commands.size() - 1);
  }

  testing::AssertionResult has_no_race() const {
    for (size_t later = 0; later < commands.size(); ++later) {
      for (size_t earlier = 0; earlier < later; ++earlier) {
        if (!commands[later].predecessors.contains(earlier) && conflict(earlier, later))
          return testing::AssertionFailure() << later << " may overtake " << earlier;
      }
    }
    return testing::AssertionSuccess();
  }

  std::vector<Command> commands;

 private:
  bool conflict(size_t first, size_t second) const {
    for (const MemoryAccess& a : commands[first].accesses) {
      for (const MemoryAccess& b : commands[second].accesses) {
        if (a.memory == b.memory && (a.writes || b.writes)) return true;
      }
    }
    return false;
  }

  void* allocate(Space /*space*/, size_t /*bytes*/) override { return &blocks_.emplace_back(); }
  void release(Space /*space*/, void* /*memory*/) noexcept override {}
  void move(const Transfer& transfer, NativeQueue queue) override {
    const bool is_upload = transfer.kind == Transfer::upload;
    add(queue, {{(is_upload ? transfer.to : transfer.from).memory, is_upload}});
  }
  void finish(NativeQueue queue) override { finished_.merge(Done(queues_[queue])); }
  std::unique_ptr<Program> compile(const ir::Kernel& /*kernel*/) override { return nullptr; }
  void run(const Launch& launch) override {
    add(launch.queue, {{std::bit_cast<void*>(launch.arguments[0]), true},
                       {std::bit_cast<void*>(launch.arguments[1]), false}});
  }
  bool run(const Sort& sort) override {
    const Workspace room(*this, 1, 1);
    add(nullptr, {{sort.keys.memory, true}, {room.memory(), true}});
    return true;
  }

  std::map<NativeQueue, Done> queues_;
  Done finished_;
  std::deque<char> blocks_;
};

class StreamOrders : public testing::Test {
 protected:
  StreamOrders() { program.buffers = {{0, true}, {1, false}}; }

  std::unique_ptr<Buffer> buffer() { return std::make_unique<Buffer>(device, 1, 1); }
  StreamRef stream() { return std::make_shared<Stream>(device, nullptr); }

  void launch(const Buffer& out, const Buffer& in) {
    const std::array words = {std::bit_cast<uint64_t>(out.memory()),
                              std::bit_cast<uint64_t>(in.memory())};
    device.launch({program, 1, words, 1});
  }

  static void on(const StreamRef& chosen, const std::function<void()>& work) {
    if (chosen) push_stream(chosen);
    work();
    if (chosen) pop_stream();
  }

  OrderedDevice device;
  Program program;
  std::array<char, 64> host{};
};

TEST_F(StreamOrders, NoRandomProgramHasARace) {
  std::mt19937 random(3);  // NOLINT(cert-msc51-cpp)
  std::array<StreamRef, 4> streams;
  std::array<std::unique_ptr<Buffer>, 6> buffers;
  for (auto& each : buffers) each = buffer();
  for (int step = 0; step < 1200; ++step) {
    StreamRef& chosen = streams[random() % streams.size()];
    auto& out = buffers[random() % buffers.size()];
    const auto& in = buffers[random() % buffers.size()];
    const unsigned choice = random() % 64;
    if (choice < 2 && &chosen != streams.data()) chosen = choice == 0 ? nullptr : stream();
    on(chosen, [&] {
      if (choice % 8 == 2) out.reset(), out = buffer();
      if (choice % 8 == 3) device.perform(Sort{DType::u32, 1, 1, {out->memory()}, {}});
      if (choice % 8 == 4)
        device.start_transfer({Transfer::upload, {out->memory()}, {host.data()}, 1}, nullptr);
      if (choice % 8 == 5) device.download(&host[1], {in->memory()}, 1);
      if (choice % 8 > 5) launch(*out, *in);
    });
  }
  EXPECT_GT(device.commands.size(), 600U);
  EXPECT_TRUE(device.has_no_race());
}

TEST_F(StreamOrders, ACopyDoesNotWaitForTheKernelOfTheTurnBefore) {
  const StreamRef sending = stream();
  const StreamRef fetching = stream();
  constexpr size_t turns = 40;
  for (size_t turn = 0; turn < turns; ++turn) {
    std::unique_ptr<Buffer> in;
    on(sending, [&] {
      in = buffer();
      device.start_transfer({Transfer::upload, {in->memory()}, {host.data()}, 1}, nullptr);
    });
    const auto out = std::make_unique<Buffer>(device, 5000, 1);
    launch(*out, *in);
    on(fetching, [&] {
      device.start_transfer({Transfer::download, {&host[1 + turn]}, {out->memory()}, 1}, nullptr);
    });
  }
  EXPECT_TRUE(device.has_no_race());
  for (size_t upload = 3; upload < 3 * turns; upload += 3) {
    EXPECT_FALSE(device.commands[upload].predecessors.contains(upload - 2)) << upload;
    EXPECT_FALSE(device.commands[upload + 1].predecessors.contains(upload - 1)) << upload;
  }
  const MemoryUse use = device.pool().free_lists().use();
  EXPECT_LE(use.buffers_cached, 8U);
}

TEST_F(StreamOrders, StreamsThatOnlyReadTheSameArrayAreIndependent) {
  const auto shared = buffer();
  const std::array outs = {buffer(), buffer()};
  const std::array streams = {stream(), stream()};
  for (int turn = 0; turn < 6; ++turn)
    on(streams[turn % 2], [&] { launch(*outs[turn % 2], *shared); });
  EXPECT_EQ(device.commands.back().predecessors, (Done{1, 3}));
}

TEST_F(StreamOrders, TheProgramsOwnWorkOnExposedMemoryIsKeptInOrder) {
  auto exposed = buffer();
  const auto other = buffer();
  const std::array streams = {stream(), stream()};
  device.order().set_exposed(exposed->memory(), true);
  for (int turn = 0; turn < 4; ++turn) {
    device.add(streams[turn % 2]->queue(), {{exposed->memory(), true}});
    on(turn < 2 ? streams[0] : nullptr, [&] { launch(*other, *exposed); });
  }
  device.add(streams[0]->queue(), {{exposed->memory(), true}});
  device.order().set_exposed(exposed->memory(), false);
  on(streams[1], [&] { launch(*exposed, *other); });
  EXPECT_TRUE(device.has_no_race());
}

}  // namespace
}  // namespace kiln
