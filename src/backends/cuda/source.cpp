#include "backends/cuda/source.h"

#include "backends/printer.h"
#include "base/scalar.h"
#include "base/text.h"

namespace kiln::cuda {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

constexpr const char* types_prelude = R"(typedef float f32; typedef double f64; typedef bool b8;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
typedef unsigned char u8, f8e4m3, f8e5m2; typedef unsigned short u16, f16, bf16;
typedef unsigned u32; typedef unsigned long long u64;
template <class T, int n> struct alignas(n * sizeof(T) < 16 ? n * sizeof(T) : 16) Wide { T at[n]; };
template <class To, class From> __device__ To bit_cast(From x) {
  union { From from; To to; } both = {x};
  return both.to;
}
__device__ inline u32 mul_hi(u32 a, u32 b) { return __umulhi(a, b); }
)";

constexpr const char* half_prelude = R"(
__device__ f32 f16_to_f32(f16 x) {
  f32 y;
  asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x));
  return y;
}
__device__ f16 f32_to_f16(f32 x) {
  f16 y;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x));
  return y;
}
__device__ f16 f64_to_f16(f64 x) {
  f16 y;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y) : "d"(x));
  return y;
}
)";

// The instruction that rounds two at once has several times the throughput of that for one.
constexpr const char* bfloat_prelude = R"(
__device__ bf16 f32_to_bf16(f32 x) {
  u32 y = __float_as_uint(x);
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;" : "=r"(y) : "f"(x));
#else
  y = x != x ? y | 0x400000 : y + 0x7fff + (y >> 16 & 1);
#endif
  return y >> 16;
}
)";

constexpr const char* reduce_prelude = R"(
template <int subgroup, int threads, class T, class F> __device__ T reduce(T x, F combine) {
  for (int gap = (subgroup < 32 ? subgroup : 32) / 2; gap > 0; gap /= 2) {
    x = combine(x, __shfl_xor_sync(~0u, x, gap));
  }
  if (subgroup <= 32) return x;
  __shared__ T warps[threads / 32];
  __syncthreads();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x;
  __syncthreads();
  x = warps[threadIdx.x / subgroup * (subgroup / 32) + (threadIdx.x & (subgroup / 32 - 1))];
  for (int gap = subgroup / 64; gap > 0; gap /= 2) x = combine(x, __shfl_xor_sync(~0u, x, gap));
  return x;
}
)";

constexpr const char* scan_prelude = R"(
template <int threads, class T, class F> __device__ T scan(T x, F combine, int first) {
  const int thread = threadIdx.x;
  for (int gap = 1; gap < 32; gap *= 2) {
    const T before = __shfl_up_sync(~0u, x, gap);
    if (thread - gap >= max(first, thread & -32)) x = combine(before, x);
  }
  __shared__ T warps[threads / 32];
  __syncthreads();
  if (thread % 32 == 31) warps[thread / 32] = x;
  __syncthreads();
  if (first / 32 == thread / 32) return x;
  T before = warps[first / 32];
#pragma unroll
  for (int warp = 1; warp < threads / 32 - 1; ++warp) {
    if (warp > first / 32 && warp < thread / 32) before = combine(before, warps[warp]);
  }
  return combine(before, x);
}
)";

class CudaPrinter final : public Printer {
 public:
  using Printer::Printer;

 private:
  std::string opening() const override {
    std::string source = types_prelude;
    if (uses(DType::f16)) source += half_prelude;
    if (uses(DType::bf16)) source += bfloat_prelude;
    if (uses(Op::reduce)) source += reduce_prelude;
    if (uses(Op::scan)) source += scan_prelude;
    source += text("\nextern \"C\" __global__ void __launch_bounds__({}) kiln_{}({}) {{\n",
                   kernel().threads, kernel().name, joined(parameters("", "__restrict__"), ", "));
    for (size_t id = 0; id < kernel().memories.size(); ++id) {
      const ir::Memory& memory = kernel().memories[id];
      if (memory.parameter != none) continue;
      source += text("  {}{} m{}[{}];\n", memory.is_private ? "" : "__shared__ __align__(16) ",
                     memory.type, id, memory.length);
    }
    return source;
  }

  std::string special(const Instruction& instruction) const override {
    switch (instruction.op) {
      case Op::argument: return text("p{}", instruction.immediate);
      case Op::thread: return "threadIdx.x";
      case Op::group: return "blockIdx.x";
      case Op::barrier: return "__syncthreads()";
      case Op::stop: return "return";
      case Op::atomic: {
        // Adding nothing only reads, and reads of one place need not queue.
        const Instruction& operand = kernel().code[instruction.operands[2]];
        if (instruction.combine == Op::add && operand.op == Op::constant && operand.immediate == 0)
          return text("*(volatile {}*)&{}", instruction.type, element(instruction));
        std::string suffix = atomic_suffix(instruction.combine, "exch", "cAS");
        suffix[0] += 'A' - 'a';
        return text("atomic{}({})", suffix, atomic_arguments(instruction));
      }
      default: break;
    }
    const std::string subgroup =
        instruction.op == Op::reduce ? text("{}, ", instruction.immediate) : "";
    return text("{0}<{1}{2}>({3}, []({4} a, {4} b) -> {4} {{ return {5}; }}{6})", instruction.op,
                subgroup, kernel().threads, name(instruction.operands[0]), instruction.type,
                arithmetic(instruction.combine, instruction.type, "a", "b"),
                first_thread(instruction));
  }

  std::string literal(uint64_t bits, DType type) const override {
    const std::string word = text("{}{}", bits, size_of(type) == 8 ? "ull" : "u");
    if (type != DType::f32 && type != DType::f64) return text("({}){}", type, word);
    return text("{} /* {} */", bit_cast(word, type), decode(bits, type));
  }

  std::string function(const std::string& c_name, DType type) const override {
    return type == DType::f32 ? c_name + "f" : c_name;
  }
  std::string bit_cast(const std::string& x, DType to) const override {
    return text("bit_cast<{}>({})", to, x);
  }

  // These intrinsics saturate, but not all of them turn NaN into 0.
  std::string float_to_integer(const std::string& x, DType from, DType to) const override {
    std::string whole =
        text("{0} != {0} ? 0 : __{1}2{2}{3}_rz({0})", x, from == DType::f32 ? "float" : "double",
             is_signed_integer(to) ? "" : "u", size_of(to) == 8 ? "ll" : "int");
    if (size_of(to) >= 4) return whole;
    return text("({})min(max({}, ({}){}), ({}){})", to, whole, widened(to),
                Scalar::lowest(to).value().real(), widened(to), Scalar::highest(to).value().real());
  }

  std::string wide_type(const Instruction& access) const override {
    return text("Wide<{}, {}>", access.type, access.width);
  }
  std::string wide_value(const Instruction& access, const std::string& parts) const override {
    return text("{}{{{{{}}}}}", wide_type(access), parts);
  }
  std::string wide_part(const std::string& value, uint64_t part) const override {
    return text("{}.at[{}]", value, part);
  }
  const char* space_of(const ir::Memory& /*memory*/) const override { return ""; }
};

}  // namespace

std::string source_of(const ir::Kernel& kernel) { return CudaPrinter(kernel).print(); }

}  // namespace kiln::cuda
