#include <af/internal.h>

#include <cstdlib>
#include <map>
#include <numeric>
#include <thread>
#include <utility>

#include "support/naive.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using af::array;
using naive::holds;
using naive::refuses;

struct Use {
  size_t bytes, buffers, bytes_in_use, buffers_in_use;
};

Use use() {
  Use counts{};
  af::deviceMemInfo(&counts.bytes, &counts.buffers, &counts.bytes_in_use, &counts.buffers_in_use);
  return counts;
}

array stored_range(dim_t count) { return af::eval(af::range(count).copy()); }

// Changes device memory behind the back of the arrays over it.
void overwrite(void* memory, const std::vector<float>& values) {
  array alias(static_cast<dim_t>(values.size()), static_cast<float*>(memory), afDevice);
  alias.write(values.data(), values.size() * sizeof(float));
}

TEST(DevicePointer, IsTheArraysOwnAndIsCopiedOnlyIfShared) {
  const array a = stored_range(3);
  void* raw = af::getRawPtr(a);
  EXPECT_FALSE(a.isLocked());
  EXPECT_EQ(a.device<float>(), raw);
  EXPECT_TRUE(a.isLocked());
  a.unlock();

  const array twin = a.as(f32);
  void* own = twin.device<float>();
  EXPECT_NE(own, raw);
  overwrite(own, {7, 8, 9});
  twin.unlock();
  EXPECT_TRUE(holds(twin, {7, 8, 9}));
  EXPECT_TRUE(holds(a, {0, 1, 2}));
  EXPECT_EQ(array().device<float>(), nullptr);
}

TEST(DevicePointer, ResultsMadeBeforeAWriteDoNotSeeIt) {
  const array a = stored_range(3);
  const array earlier = a * 2;
  void* memory = a.device<float>();
  const array later = af::sum(a + 1);
  array assigned = af::constant(0, 3);
  assigned(af::span) = a;
  overwrite(memory, {7, 8, 9});
  EXPECT_TRUE(holds(earlier, {0, 2, 4}));
  EXPECT_TRUE(holds(later, {6}));
  EXPECT_TRUE(holds(assigned, {0, 1, 2}));
  a.unlock();
  EXPECT_EQ(naive::launches([&] { const array lazy = a * 2; }), 0);
}

// What lies in memory that stays the program's.
array peek(float* memory, dim_t count) {
  array copy(count);
  copy.write(memory, count * sizeof(float), afDevice);
  return copy;
}

TEST(DevicePointer, OfAPartLastsUntilThatIsUnlocked) {
  array a = naive::counting(3, 4);
  const array mask = af::eval(array{1, 0, 1} > 0);
  const array other_mask = af::eval(!mask);
  const size_t before = use().buffers_in_use;
  auto* const kept = a.col(2).device<float>();
  const auto copies = [&] { return use().buffers_in_use - before; };
  using Part = std::function<array::array_proxy()>;
  for (const auto& [part, wanted] :
       {std::pair<Part, naive::Line>([&] { return a.col(1); }, {3, 4, 5}),
        {[&] { return a.row(1); }, {1, 4, 7, 10}},
        {[&] { return a(af::seq(2, 3)); }, {2, 3}},
        {[&] { return a.cols(1, 2).row(2); }, {5, 8}},
        {[&] { return a(mask, 3); }, {9, 11}}}) {
    auto* const memory = part().device<float>();
    a(other_mask, 3).unlock();
    EXPECT_TRUE(part().isLocked());
    EXPECT_TRUE(holds(peek(memory, std::ssize(wanted)), wanted));
    part().unlock();
    EXPECT_FALSE(part().isLocked());
    EXPECT_EQ(copies(), 1);
  }
  EXPECT_TRUE(holds(peek(kept, 3), {6, 7, 8}));
  for (int column = 0; column < 4; ++column) a.col(column).device<float>();
  a = af::eval(a + 1);
  a.unlock();
  EXPECT_EQ(copies(), 0);
}

TEST(DevicePointer, OfAPartMayBeFreedOrOutliveItsArray) {
  const size_t before = use().buffers_in_use;
  auto* const memory = naive::counting(3, 4).col(1).device<float>();
  {
    const array a = naive::counting(3, 4);
    af::freeV2(a.col(0).device<float>());
    EXPECT_EQ(use().buffers_in_use, before + 2);
    const array next = af::eval(af::constant(7, 3).copy());
    next.lock();
    a.unlock();
    EXPECT_TRUE(next.isLocked());
    next.unlock();
  }
  EXPECT_TRUE(holds(peek(memory, 3), {3, 4, 5}));
  af::freeV2(memory);
  EXPECT_EQ(use().buffers_in_use, before);
}

TEST(DevicePointer, StaysPutThroughWritesAndAssignments) {
  array a = stored_range(4);
  void* memory = a.device<float>();
  const float values[] = {5, 6};
  a.write(values, sizeof values);
  a(3) = 9;
  EXPECT_EQ(a.device<float>(), memory);
  EXPECT_TRUE(holds(a, {5, 6, 2, 9}));
  a.unlock();
}

TEST(DevicePointer, StaysPutThroughOperationsInPlace) {
  array a = af::eval(af::iota(af::dim4(2, 2)).copy());
  void* memory = a.device<float>();
  af::transposeInPlace(a);
  EXPECT_EQ(af::getRawPtr(a), memory);
  EXPECT_TRUE(holds(a, {0, 2, 1, 3}));
  af::replace(a, a < 3, 7.0);
  af::replace(a, a > 0, a - 1);
  EXPECT_EQ(af::getRawPtr(a), memory);
  EXPECT_TRUE(holds(a, {-1, 2, 1, 7}));
  const array twin = a;
  af::transposeInPlace(a);
  EXPECT_TRUE(holds(twin, {-1, 2, 1, 7}));
  twin.unlock();

  array one = stored_range(1);
  memory = one.device<float>();
  af::transposeInPlace(one);
  EXPECT_EQ(af::getRawPtr(one), memory);
  one.unlock();
}

TEST(DevicePointer, ARefusedSparseMatrixLeavesTheMemoryItsOwners) {
  if (af::getActiveBackend() != AF_BACKEND_CPU) GTEST_SKIP() << "the memory comes from malloc";
  auto* values = static_cast<float*>(std::calloc(2, sizeof(float)));
  const size_t before = use().buffers_in_use;
  EXPECT_TRUE(
      refuses([&] { af::sparse(2, 2, 2, values, nullptr, nullptr, f32, AF_STORAGE_COO, afDevice); },
              AF_ERR_ARG, {"rowIdx"}));
  EXPECT_EQ(use().buffers_in_use, before);
  // Had Kiln freed the memory, it would not know it here.
  EXPECT_EQ(af_free_device_v2(values), AF_SUCCESS);
}

TEST(DevicePointer, LockedMemoryOutlivesItsArray) {
  const size_t before = use().buffers_in_use;
  float* memory = stored_range(20)(af::seq(2, 4)).device<float>();
  af::deviceGC();
  EXPECT_EQ(use().buffers_in_use, before + 1);
  EXPECT_TRUE(holds(array(3, memory, afDevice), {2, 3, 4}));
  EXPECT_TRUE(refuses([&] { array(9999, memory, afDevice); }, AF_ERR_SIZE, {"39996"}));
  af::freeV2(memory);
  EXPECT_EQ(use().buffers_in_use, before);
  EXPECT_TRUE(refuses([&] { af::freeV2(memory); }, AF_ERR_ARG, {"has been freed"}));
}

TEST(DevicePointer, AnArrayMayStartAtAnyElement) {
  if (af::getActiveBackend() == AF_BACKEND_OPENCL) GTEST_SKIP() << "a cl_mem is no address";
  const array whole = stored_range(300'001);
  {
    const array tail(300'000, whole.device<float>() + 1, afDevice);
    EXPECT_TRUE(naive::matches(
        tail * 2, naive::generate({300'000}, [](const naive::At& at) { return 2 * at[0] + 2; })));
  }
  whole.unlock();
}

TEST(Memory, SizesRoundUpToTheStep) {
  af::setMemStepSize(300);
  af::deviceGC();
  const Use before = use();
  void* memory = af::allocV2(301);
  EXPECT_EQ(array(100).allocated(), 600);
  EXPECT_EQ(use().bytes - before.bytes, 1200);
  EXPECT_EQ(use().bytes_in_use - before.bytes_in_use, 600);
  af::freeV2(memory);
  EXPECT_EQ(af::getMemStepSize(), 300);
  af::setMemStepSize(1024);
  EXPECT_TRUE(refuses([] { af::setMemStepSize(0); }, AF_ERR_ARG, {"step_bytes is 0"}));
}

TEST(Memory, TheOlderAllocatorGivesTheAddressOfAClMem) {
  const size_t before = use().buffers_in_use;
  auto* const given = af::alloc<float>(2);
  const bool is_opencl = af::getActiveBackend() == AF_BACKEND_OPENCL;
  overwrite(is_opencl ? *reinterpret_cast<void**>(given) : given, {3, 4});
  EXPECT_TRUE(holds(array(2, given, afDevice), {3, 4}));
  EXPECT_EQ(use().buffers_in_use, before + 1);
  af::free(given);
  EXPECT_EQ(use().buffers_in_use, before);
  EXPECT_TRUE(refuses([&] { af::free(given); }, AF_ERR_ARG, {"has been freed"}));
  EXPECT_EQ(af::alloc(0, f32), nullptr);
}

TEST(Memory, AskingLaunchesNothing) {
  const array pending = af::sum(af::range(1000));
  EXPECT_EQ(naive::launches(use), 0);
}

TEST(Memory, PinnedMemoryCarriesArrays) {
  auto* memory = af::pinned<float>(3);
  std::iota(memory, memory + 3, 1.F);
  (array(3, memory) * 2).host(memory);
  EXPECT_EQ(std::vector(memory, memory + 3), (std::vector{2.F, 4.F, 6.F}));
  af::freePinned(memory);
  EXPECT_TRUE(refuses([&] { af::freePinned(memory); }, AF_ERR_ARG, {"pinned"}));
}

TEST(Events, FollowTheWorkThatSyncWouldWaitFor) {
  af::event event;
  event.block();
  const array total = af::sum(af::range(1000));
  EXPECT_EQ(naive::launches([&] { event.mark(); }), 1);
  event.enqueue();
  const af::event moved = std::move(event);
  std::thread([&] { moved.block(); }).join();
  EXPECT_EQ(naive::launches([&] { total.eval(); }), 0);
  EXPECT_EQ(af_block_event(total.get()), AF_ERR_ARG);
}

// A manager without a cache, which keeps a log of its calls.
class Managed : public testing::Test {
 protected:
  struct Block {
    size_t bytes;
    bool has_array, is_locked;
  };

  static Managed& self(af_memory_manager manager, const std::string& call) {
    void* payload = nullptr;
    af_memory_manager_get_payload(manager, &payload);
    static_cast<Managed*>(payload)->log += call + ' ';
    return *static_cast<Managed*>(payload);
  }

  void SetUp() override {
    using Manager = af_memory_manager;
    af_create_memory_manager(&handle);
    af_memory_manager_set_payload(handle, this);
    af_memory_manager_set_initialize_fn(handle,
                                        [](Manager m) { return self(m, "initialize").status; });
    af_memory_manager_set_shutdown_fn(handle, [](Manager m) { return self(m, "shutdown").status; });
    af_memory_manager_set_signal_memory_cleanup_fn(
        handle, [](Manager m) { return self(m, "cleanup").status; });
    af_memory_manager_set_alloc_fn(handle, [](Manager m, void** ptr, int user_lock,
                                              unsigned /*ndims*/, dim_t* dims, unsigned size) {
      Managed& test = self(m, "alloc" + std::to_string(dims[0]) + 'x' + std::to_string(size));
      if (test.status != AF_SUCCESS) return test.status;
      af_memory_manager_native_alloc(m, ptr, dims[0] * size);
      test.blocks[*ptr] = {static_cast<size_t>(dims[0] * size), user_lock == 0, user_lock != 0};
      return AF_SUCCESS;
    });
    af_memory_manager_set_unlock_fn(handle, [](Manager m, void* ptr, int by_user) {
      auto& blocks = self(m, by_user != 0 ? "free" : "drop").blocks;
      Block& block = blocks.at(ptr);
      (by_user != 0 ? block.is_locked : block.has_array) = false;
      if (block.is_locked || block.has_array) return AF_SUCCESS;
      blocks.erase(ptr);
      return af_memory_manager_native_free(m, ptr);
    });
    af_memory_manager_set_allocated_fn(handle, [](Manager m, size_t* size, void* ptr) {
      *size = self(m, "allocated").blocks.at(ptr).bytes;
      return AF_SUCCESS;
    });
    af_memory_manager_set_user_lock_fn(handle, [](Manager m, void* ptr) {
      self(m, "lock").blocks.at(ptr).is_locked = true;
      return AF_SUCCESS;
    });
    af_memory_manager_set_user_unlock_fn(handle, [](Manager m, void* ptr) {
      self(m, "unlock").blocks.at(ptr).is_locked = false;
      return AF_SUCCESS;
    });
    af_memory_manager_set_is_user_locked_fn(handle, [](Manager m, int* out, void* ptr) {
      *out = self(m, "locked?").blocks.at(ptr).is_locked ? 1 : 0;
      return AF_SUCCESS;
    });
    af_memory_manager_set_print_info_fn(handle, [](Manager m, char* title, int id) {
      return self(m, title + std::to_string(id)).status;
    });
  }

  void TearDown() override {
    EXPECT_EQ(af_unset_memory_manager(), AF_SUCCESS);
    EXPECT_EQ(af_unset_memory_manager_pinned(), AF_SUCCESS);
    EXPECT_EQ(af_release_memory_manager(handle), AF_SUCCESS);
    EXPECT_TRUE(blocks.empty());
  }

  af_memory_manager handle = nullptr;
  af_err status = AF_SUCCESS;
  std::map<void*, Block> blocks;
  std::string log;
};

TEST_F(Managed, HearsOfEveryUse) {
  ASSERT_EQ(af_set_memory_manager(handle), AF_SUCCESS);
  af::freeV2(af::allocV2(10));
  {
    const array a(3, 5, f64);
    a.lock();
    EXPECT_TRUE(a.isLocked());
    a.unlock();
    EXPECT_EQ(a.allocated(), 120);
  }
  af::deviceGC();
  af::printMemInfo("title", 0);
  EXPECT_EQ(
      log,
      "initialize alloc10x1 free alloc15x8 lock locked? unlock allocated drop cleanup title0 ");
  EXPECT_TRUE(refuses(use, AF_ERR_NOT_SUPPORTED, {"own memory manager"}));
}

TEST_F(Managed, ArraysSurviveItsComingAndGoing) {
  const array before = stored_range(5);
  ASSERT_EQ(af_set_memory_manager(handle), AF_SUCCESS);
  const array during = af::eval(af::sort(-before));
  EXPECT_EQ(blocks.size(), 1);
  ASSERT_EQ(af_unset_memory_manager(), AF_SUCCESS);
  EXPECT_TRUE(log.ends_with("shutdown "));
  EXPECT_TRUE(blocks.empty());
  EXPECT_TRUE(holds(during + before, {-4, -2, 0, 2, 4}));
}

TEST_F(Managed, HearsNothingOnceItIsReleased) {
  ASSERT_EQ(af_set_memory_manager(handle), AF_SUCCESS);
  {
    array survivor = stored_range(3);
    log.clear();
    ASSERT_EQ(af_release_memory_manager(handle), AF_SUCCESS);
    EXPECT_TRUE(blocks.contains(af::getRawPtr(survivor)));
    survivor(0) = 7;
    survivor.lock();
    survivor.unlock();
    EXPECT_TRUE(holds(survivor + stored_range(3), {7, 2, 4}));
  }
  af::deviceGC();
  EXPECT_NO_THROW(use());
  EXPECT_EQ(af_unset_memory_manager(), AF_SUCCESS);
  EXPECT_EQ(log, "");
  af_create_memory_manager(&handle);
  for (const auto& [memory, block] : std::exchange(blocks, {}))
    af_memory_manager_native_free(handle, memory);
}

TEST_F(Managed, GetsTheCallersOwnMessage) {
  static const char* const message = "title";
  af_memory_manager_set_print_info_fn(handle, [](af_memory_manager m, char* title, int) {
    self(m, title == message ? "same" : "copy");
    return AF_SUCCESS;
  });
  ASSERT_EQ(af_set_memory_manager(handle), AF_SUCCESS);
  af::printMemInfo(message);
  EXPECT_EQ(log, "initialize same ");
}

TEST_F(Managed, ItsErrorsReachTheCaller) {
  ASSERT_EQ(af_set_memory_manager(handle), AF_SUCCESS);
  const array lazy = af::range(3) + 1;
  status = AF_ERR_NO_MEM;
  EXPECT_TRUE(refuses([&] { lazy.eval(); }, AF_ERR_NO_MEM, {"alloc callback"}));
  status = AF_SUCCESS;
  EXPECT_TRUE(holds(lazy, {1, 2, 3}));
}

TEST_F(Managed, ItsPressureEvaluatesPendingResults) {
  af_memory_manager_set_get_memory_pressure_fn(handle, [](af_memory_manager, float* pressure) {
    *pressure = 0.5;
    return AF_SUCCESS;
  });
  af_memory_manager_set_jit_tree_exceeds_memory_pressure_fn(
      handle, [](af_memory_manager, int* out, size_t size) {
        *out = size >= 400'000 ? 1 : 0;
        return AF_SUCCESS;
      });
  ASSERT_EQ(af_set_memory_manager(handle), AF_SUCCESS);
  const array pending = stored_range(100'000) + 1;
  const array first(1'000'000);
  EXPECT_EQ(pending.allocated(), 0);
  af_memory_manager_set_memory_pressure_threshold(handle, 0.4F);
  const array second(10);
  EXPECT_EQ(pending.allocated(), 400'000);
}

TEST_F(Managed, ServesPinnedMemoryOffTheCpu) {
  if (af::getActiveBackend() == AF_BACKEND_CPU) {
    EXPECT_EQ(af_set_memory_manager_pinned(handle), AF_ERR_NOT_SUPPORTED);
    return;
  }
  ASSERT_EQ(af_set_memory_manager_pinned(handle), AF_SUCCESS);
  auto* memory = af::pinned<float>(2);
  stored_range(2).host(memory);
  EXPECT_EQ(memory[1], 1);
  af::freePinned(memory);
  EXPECT_EQ(log, "initialize alloc8x1 free ");
}

}  // namespace
