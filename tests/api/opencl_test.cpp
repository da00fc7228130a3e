#include <af/opencl.h>
#include <kiln/stream.h>

#include <memory>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using naive::refuses;

class OwnContext : public testing::Test {
 protected:
  void SetUp() override {
    if (af::getActiveBackend() != AF_BACKEND_OPENCL) {
      EXPECT_ANY_THROW(afcl::getContext());
      GTEST_SKIP() << "it needs OpenCL";
    }
    device = afcl::getDeviceId();
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
  }

  void TearDown() override {
    if (context == nullptr) return;
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }

  cl_mem buffer_of(std::vector<float> values) const {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float),
                          values.data(), nullptr);
  }

  static cl_uint references(cl_mem buffer) {
    cl_uint count = 0;
    clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof count, &count, nullptr);
    return count;
  }

  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

TEST_F(OwnContext, ComesAndGoes) {
  const int count = af::getDeviceCount();
  const array earlier = af::range(3);
  afcl::addDevice(device, context, queue);
  afcl::addDevice(device, context, queue);
  afcl::setDevice(device, context);
  EXPECT_EQ(af::getDeviceCount(), count + 1);
  EXPECT_EQ(af::getDevice(), count);
  EXPECT_EQ(afcl::getContext(), context);
  EXPECT_EQ(afcl::getQueue(), queue);

  cl_mem buffer = buffer_of({5, 3, 4});
  array result = af::eval(afcl::array(3, buffer, f32, true) + earlier);
  EXPECT_TRUE(holds(result, {5, 4, 6}));
  af::sync();
  EXPECT_EQ(references(buffer), 1);
  EXPECT_TRUE(refuses([&] { afcl::array(4, buffer, f32); }, AF_ERR_SIZE, {"16", "12"}));

  afcl::deleteDevice(device, context);
  EXPECT_EQ(af::getDeviceCount(), count);
  EXPECT_TRUE(holds(earlier + 1, {1, 2, 3}));
  EXPECT_TRUE(refuses([&] { result.scalar<float>(); }, AF_ERR_DEVICE, {"deleted"}));
  EXPECT_TRUE(refuses([&] { afcl::array(3, buffer, f32); }, AF_ERR_ARG, {"another context"}));
  clReleaseMemObject(buffer);
}

TEST_F(OwnContext, DeviceGivesANewClMem) {
  const auto first_of = [](cl_mem* made) {
    const std::unique_ptr<cl_mem> buffer(made);
    float value = -1;
    clEnqueueReadBuffer(afcl::getQueue(), *buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr,
                        nullptr);
    return value;
  };
  const array a = naive::counting(2, 2) + 5;
  EXPECT_EQ(first_of(a.device<cl_mem>()), 5);
  EXPECT_EQ(first_of(a.col(1).device<cl_mem>()), 7);
  EXPECT_TRUE(a.isLocked() && a.col(1).isLocked());
  a.unlock();
}

TEST_F(OwnContext, MistakesAreNamed) {
  EXPECT_TRUE(refuses([&] { afcl::setDevice(device, context); }, AF_ERR_ARG, {"addDevice"}));
  EXPECT_TRUE(refuses([&] { afcl::addDevice(device, context, afcl::getQueue()); }, AF_ERR_ARG,
                      {"another context"}));
  EXPECT_TRUE(
      refuses([&] { afcl::deleteDevice(device, afcl::getContext()); }, AF_ERR_ARG, {"Kiln's own"}));
}

TEST_F(OwnContext, AMemoryManagerIsTold) {
  static std::vector<int> heard;
  af_memory_manager manager = nullptr;
  af_create_memory_manager(&manager);
  af_memory_manager_set_alloc_fn(
      manager, [](af_memory_manager m, void** ptr, int, unsigned, dim_t* dims, unsigned size) {
        return af_memory_manager_native_alloc(m, ptr, dims[0] * size);
      });
  af_memory_manager_set_unlock_fn(manager, [](af_memory_manager m, void* ptr, int) {
    return af_memory_manager_native_free(m, ptr);
  });
  af_memory_manager_set_add_memory_management_fn(
      manager, [](af_memory_manager, int id) { heard.push_back(id); });
  af_memory_manager_set_remove_memory_management_fn(
      manager, [](af_memory_manager, int id) { heard.push_back(-id); });
  af_set_memory_manager(manager);
  const int count = af::getDeviceCount();
  afcl::addDevice(device, context, nullptr);
  afcl::setDevice(device, context);
  EXPECT_TRUE(holds(af::range(3) + 1, {1, 2, 3}));
  afcl::deleteDevice(device, context);
  af_release_memory_manager(manager);
  EXPECT_EQ(heard, (std::vector{count, -count}));
}

TEST(Streams, TheProgramsOwnQueueIsInOrderWithKilns) {
  if (af::getActiveBackend() != AF_BACKEND_OPENCL) GTEST_SKIP() << "it needs OpenCL";
  constexpr dim_t length = 300'001;
  const std::unique_ptr<_cl_command_queue, decltype(&clReleaseCommandQueue)> queue(
      clCreateCommandQueue(afcl::getContext(), afcl::getDeviceId(), 0, nullptr),
      clReleaseCommandQueue);
  const kiln::stream own(queue.get());
  EXPECT_EQ(own.native(), queue.get());
  const array x = naive::slowly(af::constant(1, length, s32));
  const std::unique_ptr<cl_mem> memory(x.device<cl_mem>());
  const std::vector<int> fives(length - 1, 5);
  clEnqueueWriteBuffer(queue.get(), *memory, CL_FALSE, 0, fives.size() * sizeof(int), fives.data(),
                       0, nullptr, nullptr);
  x.unlock();
  EXPECT_EQ(af::sum<int>(x), 5 * (length - 1) + 1);
}

}  // namespace
