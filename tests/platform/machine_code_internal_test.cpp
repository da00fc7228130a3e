#include "platform/machine_code.h"

#include <gtest/gtest.h>
#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <bit>
#include <thread>
#include <vector>

#include "backends/cpu/llvm/llvm.h"
#include "base/error.h"

namespace kiln::cpu {
namespace {

// Its constants are of three sizes, and so in three sections.
constexpr const char* with_constants = R"(
  @table = private constant [3 x i8] [i8 5, i8 7, i8 11]
  define double @f(i64 %n, float %x) nounwind {
    %place = getelementptr [3 x i8], [3 x i8]* @table, i64 0, i64 %n
    %byte = load i8, i8* %place
    %a = uitofp i8 %byte to double
    %b = fmul float %x, 1234.5625
    %c = fpext float %b to double
    %d = fmul double %a, 0.123456789
    %sum = fadd double %c, %d
    ret double %sum
  })";

class Objects : public testing::Test {
 protected:
  void SetUp() override {
    if (llvm::Llvm::open() == nullptr) GTEST_SKIP() << "it needs LLVM";
  }
  static std::string compile(const char* source) { return llvm::Llvm::open()->compile(source); }
};

TEST_F(Objects, CodeFindsItsConstants) {
  const MachineCode code = load_object(compile(with_constants), "f");
  EXPECT_DOUBLE_EQ(std::bit_cast<double (*)(int64_t, float)>(code.entry)(1, 4),
                   4938.25 + 7 * 0.123456789);
}

// It fills the deepest word of a frame of 128 KiB first, and gives that to a function.
constexpr const char* with_large_frame = R"(
  define i64 @f(i64 (i64*)* %visit, i64 %x) uwtable {
    %room = alloca [16384 x i64], align 64
    %first = getelementptr [16384 x i64], [16384 x i64]* %room, i64 0, i64 0
    store i64 %x, i64* %first
    %answer = call i64 %visit(i64* %first)
    %sum = add i64 %answer, %x
    ret i64 %sum
  })";
using Visit = int64_t(const int64_t*);

TEST_F(Objects, ALargeFrameFitsOnANewThread) {
  const MachineCode code = load_object(compile(with_large_frame), "f");
  Visit* const triple = [](const int64_t* word) { return 3 * *word; };
  int64_t answer = 0;
  std::thread([&] {
    answer = std::bit_cast<int64_t (*)(Visit*, int64_t)>(code.entry)(triple, 10);
  }).join();
  EXPECT_EQ(answer, 40);
}

#ifdef _WIN32
TEST_F(Objects, WindowsCanUnwindThroughThem) {
  const MachineCode code = load_object(compile(with_large_frame), "f");
  Visit* const refuse = [](const int64_t* word) -> int64_t { throw *word; };
  EXPECT_THROW(std::bit_cast<int64_t (*)(Visit*, int64_t)>(code.entry)(refuse, 10), int64_t);
}
#else
TEST_F(Objects, CodeFindsItsConstantsWhereverThereIsRoom) {
  const std::string object = compile(with_constants);
  const auto page = static_cast<size_t>(getpagesize());
  const size_t apart = size_t{3} << 30;
  const size_t holes = 16;
  // Older gaps are filled first, so that the only small ones left are 3 GiB from each other.
  const auto reserve = [](size_t size) {
    return mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  };
  auto* wide = static_cast<char*>(reserve(holes * apart));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (wide == MAP_FAILED) GTEST_SKIP() << "it needs 48 GiB of addresses";
  std::vector<void*> fillers(4000);
  for (void*& filler : fillers) filler = reserve(page);
  for (size_t hole = 0; hole < holes; ++hole) munmap(wide + hole * apart, page);

  std::vector<MachineCode> copies;
  for (size_t copy = 0; copy < holes; ++copy) copies.push_back(load_object(object, "f"));
  for (const MachineCode& code : copies) {
    EXPECT_DOUBLE_EQ(std::bit_cast<double (*)(int64_t, float)>(code.entry)(2, 2),
                     2469.125 + 11 * 0.123456789);
  }
  for (size_t hole = 0; hole < holes; ++hole) munmap(wide + hole * apart + page, apart - page);
  for (void* filler : fillers) munmap(filler, page);
}
#endif

TEST_F(Objects, WhatCannotBeLinkedIsRefused) {
  const std::string object = compile(with_constants);
  EXPECT_THROW(load_object(object, "g"), Failure);
  EXPECT_THROW(load_object(object.substr(0, object.size() - 1), "f"), Failure);
  const char* calls_out = "declare void @g() define void @f() { call void @g() ret void }";
  EXPECT_THROW(load_object(compile(calls_out), "f"), Failure);
}

}  // namespace
}  // namespace kiln::cpu
