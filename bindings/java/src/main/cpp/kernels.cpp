// Arrays on a device, and translated kernels.
#include <bit>

#include "api/c/arguments.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "glue.h"
#include "kiln/instructions.h"

namespace kiln::java {
namespace {

// The collector waits while an array is pinned, so it is let go between pieces.
constexpr size_t most_pinned_bytes = size_t{256} << 20;

void transfer(JNIEnv* java, jlong handle, jlong first, jarray host, bool is_upload) {
  const Array& array = api::held(pointer_in<void>(handle)).array();
  const Index count = java->GetArrayLength(host);
  if (count == 0) return;
  if (first < 0 || first + count > array.elements())
    bug("{} elements from {} on do not fit in {}", count, first, array);
  const size_t size = size_of(array.type());
  const Address start = layout_of(array).address(array.type());
  for (size_t done = 0, total = count * size; done < total; done += most_pinned_bytes) {
    const auto unpin = [&](void* elements) {
      java->ReleasePrimitiveArrayCritical(host, elements, is_upload ? JNI_ABORT : 0);
    };
    const std::unique_ptr<void, decltype(unpin)> pinned(
        made(java->GetPrimitiveArrayCritical(host, nullptr)), unpin);
    std::byte* here = static_cast<std::byte*>(pinned.get()) + done;
    const Address there = {start.memory, start.offset + first * size + done};
    const size_t bytes = std::min(most_pinned_bytes, total - done);
    is_upload ? array.device().upload(there, here, bytes)
              : array.device().download(here, there, bytes);
  }
}

struct Call {
  Call(JNIEnv* java, jlong device, jintArray sizes, jlongArray words) {
    const DeviceInfo& info = pointer_in<Device>(device)->info();
    activate(info.backend);
    activate_device(info.index);
    const auto all = sizes_of(java, sizes);
    std::copy_n(all.begin(), 3, range.items);
    std::copy_n(all.begin() + 3, 3, range.group);
    const std::vector<jlong> numbers = numbers_of(java, words);
    for (size_t at = 0; at + 1 < numbers.size(); at += 2)
      arguments.push_back({pointer_in<void>(numbers[at]), static_cast<uint64_t>(numbers[at + 1])});
  }

  int count() const { return static_cast<int>(arguments.size()); }

  kiln_range range{};
  std::vector<kiln_argument> arguments;
};

}  // namespace
}  // namespace kiln::java

using namespace kiln;
using namespace kiln::java;

KILN_NATIVE(jlong, allocate)
(JNIEnv* java, jclass /*engine*/, jlong device, jint type, jlong count) {
  return guarded(java, [&] {
    const DType element = api::to_dtype(static_cast<af_dtype>(type));
    return std::bit_cast<jlong>(
        api::wrap(allocate(*pointer_in<Device>(device), element, api::column(count))));
  });
}

KILN_NATIVE(void, release)(JNIEnv* java, jclass /*engine*/, jlong array) {
  guarded(java, [&] { api::release(pointer_in<void>(array)); });
}

KILN_NATIVE(void, upload)(JNIEnv* java, jclass /*engine*/, jlong array, jlong first, jarray from) {
  guarded(java, [&] { transfer(java, array, first, from, true); });
}

KILN_NATIVE(void, download)(JNIEnv* java, jclass /*engine*/, jlong array, jlong first, jarray to) {
  guarded(java, [&] { transfer(java, array, first, to, false); });
}

KILN_NATIVE(jlong, createKernel)
(JNIEnv* java, jclass /*engine*/, jbyteArray name, jlongArray code) {
  return guarded(java, [&] {
    constexpr size_t words_of_one = 7;
    const std::vector<jlong> words = numbers_of(java, code);
    std::vector<kiln_instruction> instructions(words.size() / words_of_one);
    const jlong* next = words.data();
    for (kiln_instruction& instruction : instructions) {
      instruction.op = static_cast<kiln_op>(*next++);
      instruction.type = static_cast<af_dtype>(*next++);
      for (int& operand : instruction.operands) operand = static_cast<int>(*next++);
      instruction.immediate = *next++;
    }
    kiln_kernel kernel = nullptr;
    require_success(kiln_create_kernel(&kernel, text_of(java, name).c_str(), instructions.data(),
                                       static_cast<int>(instructions.size())));
    return std::bit_cast<jlong>(kernel);
  });
}

KILN_NATIVE(void, releaseKernel)(JNIEnv* java, jclass /*engine*/, jlong kernel) {
  guarded(java, [&] { require_success(kiln_release_kernel(pointer_in<void>(kernel))); });
}

KILN_NATIVE(void, compile)
(JNIEnv* java, jclass /*engine*/, jlong device, jlong kernel, jintArray sizes, jlongArray words) {
  const KeptSignals signals;
  guarded(java, [&] {
    const Call call(java, device, sizes, words);
    require_success(kiln_compile_kernel(pointer_in<void>(kernel), &call.range,
                                        call.arguments.data(), call.count(), true));
  });
}

KILN_NATIVE(jlongArray, run)
(JNIEnv* java, jclass /*engine*/, jlong device, jlong kernel, jintArray sizes, jlongArray words) {
  return guarded(java, [&]() -> jlongArray {
    const Call call(java, device, sizes, words);
    kiln_fault fault{};
    require_success(kiln_run_kernel(pointer_in<void>(kernel), &call.range, call.arguments.data(),
                                    call.count(), &fault));
    if (fault.instruction < 0) return nullptr;
    return array_of(java,
                    {fault.instruction, fault.value, fault.item[0], fault.item[1], fault.item[2]});
  });
}
