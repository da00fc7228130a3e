#include "backends/cuda/source.h"

#include "backends/cuda/hopper/product.h"
#include "backends/printer.h"
#include "base/scalar.h"
#include "base/text.h"

namespace kiln::cuda {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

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
__device__ f32 rounded_to_bf16(f32 x) {
  u32 y = __float_as_uint(x);
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;" : "=r"(y) : "f"(x));
#else
  y = (x != x ? y | 0x400000 : y + 0x7fff + (y >> 16 & 1)) & 0xffff0000;
#endif
  return __uint_as_float(y);
}
)";

// f32 has over twice their digits, so rounding its result gives the same as these.
constexpr const char* half_arithmetic = R"(
__device__ f16 f16_{0}(f16 a, f16 b, f32 wide) {{
#if __CUDA_ARCH__ >= 530
  asm("{0}.rn.f16 %0, %0, %1;" : "+h"(a) : "h"(b));
  return a;
#else
  return f32_to_f16(wide);
#endif
}}
)";

// As a pair, an f32 that holds a bf16 is that and a 0. So the result is widened already.
constexpr const char* bfloat_arithmetic = R"(
__device__ f32 bf16_{0}(f32 a, f32 b, f32 wide) {{
#if __CUDA_ARCH__ >= 900
  u32 y;
  asm("{0}.rn.bf16x2 %0, %1, %2;" : "=r"(y) : "r"(__float_as_uint(a)), "r"(__float_as_uint(b)));
  return __uint_as_float(y);
#else
  return rounded_to_bf16(wide);
#endif
}}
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
    for (const Op op : {Op::add, Op::sub, Op::mul}) {
      if (uses(DType::f16)) source += text(half_arithmetic, op);
      if (uses(DType::bf16)) source += text(bfloat_arithmetic, op);
    }
    if (uses(Op::reduce)) source += reduce_prelude;
    if (uses(Op::scan)) source += scan_prelude;
    const std::string list = joined(parameters("", "__restrict__"), ", ");
    if (kernel().product) return source + hopper::product_opening(kernel(), list);
    source += text("\nextern \"C\" __global__ void __launch_bounds__({}) kiln_{}({}) {{\n",
                   kernel().threads, kernel().name, list);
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
      case Op::group: return kernel().product ? "group" : "blockIdx.x";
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

  const Instruction& at(int id) const { return kernel().code[id]; }
  int operand_if(Op op, int id) const {
    return id != none && at(id).op == op ? at(id).operands[0] : none;
  }

  // The value of this type that the instruction widens to f32, or `none`.
  int narrow_source(const Instruction& wide, DType type) const {
    int source = type == DType::f16 && wide.op == Op::cast ? wide.operands[0] : none;
    if (type == DType::bf16 && wide.op == Op::bit_cast &&
        at(wide.operands[0]).op == Op::shift_left) {
      const auto& shift = at(wide.operands[0]).operands;
      if (at(shift[1]).op == Op::constant && at(shift[1]).immediate == 16)
        source = operand_if(Op::bit_cast, operand_if(Op::cast, shift[0]));
    }
    return wide.type == DType::f32 && source != none && at(source).type == type ? source : none;
  }

  bool is_narrow_arithmetic(const Instruction& wide, DType type) const {
    return wide.op >= Op::add && wide.op <= Op::mul &&
           narrow_source(at(wide.operands[0]), type) != none &&
           narrow_source(at(wide.operands[1]), type) != none;
  }

  // As an f32.
  std::string rounded_to_bfloat(int id) const {
    const Instruction& wide = at(id);
    // A byte has no more digits.
    if (wide.op == Op::cast && size_of(at(wide.operands[0]).type) == 1) return name(id);
    if (!is_narrow_arithmetic(wide, DType::bf16)) return text("rounded_to_bf16({})", name(id));
    return text("bf16_{}({}, {}, {})", wide.op, name(wide.operands[0]), name(wide.operands[1]),
                name(id));
  }

  // It goes to the bottom of a fraction. The instruction that converts has an eighth of the speed.
  std::string byte_to_float(int id) const {
    const Instruction& byte = at(id);
    const int load = operand_if(Op::component, id);
    if (load == none || is_narrowed(load))
      return text("__uint_as_float(0x4b400000 + (s32){}) - 12582912.0f", name(id));
    // An instruction has room for one constant, so the compiler must not know the other.
    const bool has_sign = byte.type == DType::s8;
    return text(
        "__uint_as_float(__byte_perm({}.at[{}]{}, 0x4b000000 * blockDim.y, 0x744{})) - {}.0f",
        name(load), byte.immediate / 4, has_sign ? " ^ 0x80808080" : "", byte.immediate % 4,
        (1 << 23) + (has_sign ? 128 : 0));
  }

  std::string shortcut(const Instruction& instruction) const override {
    if (const int wide = operand_if(Op::cast, narrow_source(instruction, DType::bf16));
        wide != none)
      return rounded_to_bfloat(wide);
    if (instruction.op != Op::cast) return "";
    const int id = instruction.operands[0];
    const Instruction& source = at(id);
    if (instruction.type == DType::bf16)
      return text("__float_as_uint({}) >> 16", rounded_to_bfloat(id));
    if (instruction.type == DType::f32 && (source.type == DType::u8 || source.type == DType::s8))
      return byte_to_float(id);
    if (instruction.type != DType::f16 || !is_narrow_arithmetic(source, DType::f16)) return "";
    return text("f16_{}({}, {}, {})", source.op, name(at(source.operands[0]).operands[0]),
                name(at(source.operands[1]).operands[0]), name(id));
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
    // The compiler would take narrow elements apart at once, and slowly.
    if (access.op == Op::load && size_of(access.type) < 4)
      return text("Wide<u32, {}>", access.width * size_of(access.type) / 4);
    return text("Wide<{}, {}>", access.type, access.width);
  }
  std::string wide_value(const Instruction& access, const std::string& parts) const override {
    return text("{}{{{{{}}}}}", wide_type(access), parts);
  }
  std::string wide_part(const std::string& value, DType type, uint64_t part) const override {
    const int size = size_of(type);
    if (size >= 4) return text("{}.at[{}]", value, part);
    return text("({})({}.at[{}] >> {})", type, value, part * size / 4, part * size % 4 * 8);
  }
  const char* space_of(const ir::Memory& /*memory*/) const override { return ""; }
};

}  // namespace

const char* const types_prelude = R"(typedef float f32; typedef double f64; typedef bool b8;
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

std::string source_of(const ir::Kernel& kernel) {
  return CudaPrinter(kernel).print() + (kernel.product ? hopper::product_closing : "");
}

}  // namespace kiln::cuda
