#include "device/cuda/source.h"

#include <algorithm>

#include "base/error.h"
#include "base/scalar.h"

namespace kiln::cuda {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

constexpr const char* types_prelude = R"(typedef float f32; typedef double f64; typedef bool b8;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
typedef unsigned char u8; typedef unsigned short u16, f16; typedef unsigned u32;
typedef unsigned long long u64;
template <class T, int n> struct alignas(n * sizeof(T) < 16 ? n * sizeof(T) : 16) Wide { T at[n]; };
template <class To, class From> __device__ To bit_cast(From x) {
  union { From from; To to; } both = {x};
  return both.to;
}
)";

constexpr const char* half_prelude = R"(
__device__ f32 from_half(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
__device__ f16 to_half(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
__device__ f16 to_half(f64 x) { f16 y; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y) : "d"(x)); return y; }
)";

constexpr const char* reduce_prelude = R"(
template <int team, int lanes, class T, class F> __device__ T reduce(T x, F combine) {
  for (int gap = (team < 32 ? team : 32) / 2; gap > 0; gap /= 2) {
    x = combine(x, __shfl_xor_sync(~0u, x, gap));
  }
  if (team <= 32) return x;
  __shared__ T warps[lanes / 32];
  __syncthreads();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x;
  __syncthreads();
  x = warps[threadIdx.x / team * (team / 32) + (threadIdx.x & (team / 32 - 1))];
  for (int gap = team / 64; gap > 0; gap /= 2) x = combine(x, __shfl_xor_sync(~0u, x, gap));
  return x;
}
)";

constexpr const char* scan_prelude = R"(
template <int lanes, class T, class F> __device__ T scan(T x, F combine) {
  for (int gap = 1; gap < 32; gap *= 2) {
    const T before = __shfl_up_sync(~0u, x, gap);
    if (threadIdx.x % 32 >= gap) x = combine(before, x);
  }
  __shared__ T warps[lanes / 32];
  __syncthreads();
  if (threadIdx.x % 32 == 31) warps[threadIdx.x / 32] = x;
  __syncthreads();
  if (threadIdx.x < 32) return x;
  T before = warps[0];
  for (int warp = 1; warp < threadIdx.x / 32; ++warp) before = combine(before, warps[warp]);
  return combine(before, x);
}
)";

std::string literal(uint64_t bits, DType type) {
  if (type == DType::f32) return text("__uint_as_float({:#x}u) /* {} */", bits, decode(bits, type));
  if (type == DType::f64) return text("bit_cast<f64>({:#x}ull) /* {} */", bits, decode(bits, type));
  return text("({}){}{}", type, bits, size_of(type) == 8 ? "ull" : "u");
}

const char* symbol(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::sub: return "-";
    case Op::mul: return "*";
    case Op::div: return "/";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    case Op::less: return "<";
    case Op::less_equal: return "<=";
    case Op::equal: return "==";
    case Op::not_equal: return "!=";
    default: return nullptr;
  }
}

// Signed overflow, division by zero and over-wide shifts are undefined in C++, so none may appear.
std::string integer_arithmetic(Op op, DType type, const std::string& a, const std::string& b) {
  const DType word = size_of(type) == 8 ? DType::u64 : DType::u32;
  const int last_bit = 8 * size_of(type) - 1;
  switch (op) {
    case Op::add:
    case Op::sub:
    case Op::mul: return text("({0})(({1}){2} {3} ({1}){4})", type, word, a, symbol(op), b);
    case Op::div:
      if (!is_signed_integer(type)) return text("{1} == 0 ? 0 : {0} / {1}", a, b);
      return text("{1} == 0 ? 0 : {1} == -1 ? ({2})(0 - ({3}){0}) : {0} / {1}", a, b, type, word);
    case Op::rem:
      if (!is_signed_integer(type)) return text("{1} == 0 ? {0} : {0} % {1}", a, b);
      return text("{1} == 0 ? {0} : {1} == -1 ? 0 : {0} % {1}", a, b);
    case Op::min:
    case Op::max: return text("{}({}, {})", op, a, b);
    case Op::mul_high: return text("__umulhi({}, {})", a, b);
    case Op::shift_left: return text("({})(({}){} << ({} & {}))", type, word, a, b, last_bit);
    case Op::shift_right: return text("{} >> ({} & {})", a, b, last_bit);
    default: return text("{} {} {}", a, symbol(op), b);
  }
}

std::string arithmetic(Op op, DType type, const std::string& a, const std::string& b) {
  if (!is_floating(type)) return integer_arithmetic(op, type, a, b);
  if (symbol(op) != nullptr) return text("{} {} {}", a, symbol(op), b);
  const std::string name = op == Op::rem ? "fmod" : text(is_maths(op) ? "{}" : "f{}", op);
  return text("{}{}({}{}{})", name, type == DType::f32 ? "f" : "", a, b.empty() ? "" : ", ", b);
}

std::string conversion(const std::string& x, DType from, DType to) {
  if (to == DType::b8) return text("{} != 0", x);
  if (to == DType::f16) return text("to_half({})", x);
  if (from == DType::f16) return text("from_half({})", x);
  if (!is_floating(from) || is_floating(to)) return text("({}){}", to, x);
  // These intrinsics saturate, but not all of them turn NaN into 0.
  std::string whole =
      text("{0} != {0} ? 0 : __{1}2{2}{3}_rz({0})", x, from == DType::f32 ? "float" : "double",
           is_signed_integer(to) ? "" : "u", size_of(to) == 8 ? "ll" : "int");
  if (size_of(to) >= 4) return whole;
  return text("({})min(max({}, ({}){}), ({}){})", to, whole, widened(to),
              Scalar::lowest(to).value().real(), widened(to), Scalar::highest(to).value().real());
}

class Printer {
 public:
  explicit Printer(const ir::Kernel& kernel) : kernel_(kernel), parts_used_(kernel.code.size()) {
    for (const Instruction& instruction : kernel.code) {
      if (instruction.op == Op::component) ++parts_used_[instruction.operands[0]];
    }
  }

  std::string print() const {
    std::string source = prelude() + signature();
    for (size_t id = 0; id < kernel_.memories.size(); ++id) {
      const ir::Memory& memory = kernel_.memories[id];
      if (memory.parameter != none) continue;
      source += text("  __shared__ __align__(16) {} m{}[{}];\n", memory.type, id, memory.length);
    }
    size_t indent = 2;
    for (size_t id = 0; id < kernel_.code.size(); ++id) {
      const Op op = kernel_.code[id].op;
      if (op == Op::end) indent -= 2;
      const std::string line = statement(id);
      if (!line.empty()) source.append(indent, ' ').append(line).append("\n");
      if (op == Op::branch || op == Op::loop) indent += 2;
    }
    return source + "}\n";
  }

 private:
  static std::string name(int id) { return id == none ? "" : text("v{}", id); }

  std::string prelude() const {
    const auto any = [&](const auto& test) {
      return std::any_of(kernel_.code.begin(), kernel_.code.end(), test);
    };
    std::string source = types_prelude;
    if (any([](const Instruction& i) { return i.type == DType::f16; })) source += half_prelude;
    if (any([](const Instruction& i) { return i.op == Op::reduce; })) source += reduce_prelude;
    if (any([](const Instruction& i) { return i.op == Op::scan; })) source += scan_prelude;
    return source;
  }

  std::string signature() const {
    std::vector<std::string> parameters;
    for (const ir::Parameter& parameter : kernel_.parameters) {
      parameters.push_back(text("{} p{}", parameter.type, parameters.size()));
    }
    for (size_t id = 0; id < kernel_.memories.size(); ++id) {
      const ir::Memory& memory = kernel_.memories[id];
      if (memory.parameter == none) continue;
      parameters[memory.parameter] =
          text("{}{}* __restrict__ m{}", memory.writable ? "" : "const ", memory.type, id);
    }
    return text("\nextern \"C\" __global__ void __launch_bounds__({}) kiln_{}({}) {{\n",
                kernel_.lanes, kernel_.name, joined(parameters, ", "));
  }

  static std::string element(const Instruction& access, uint64_t part = 0) {
    return text(part == 0 ? "m{}[{}]" : "m{}[{} + {}]", access.immediate, name(access.operands[0]),
                part);
  }

  static std::string wide_type(const Instruction& access) {
    return text("Wide<{}, {}>", access.type, access.width);
  }

  static std::string guarded(const Instruction& access, const std::string& value) {
    if (access.operands[1] == none) return value;
    return text("{} ? {} : 0", name(access.operands[1]), value);
  }

  static std::string condition(const Instruction& access) {
    return access.operands[1] == none ? "" : text("if ({}) ", name(access.operands[1]));
  }

  static std::string combiner(const Instruction& instruction) {
    return text("[]({0} a, {0} b) -> {0} {{ return {1}; }}", instruction.type,
                arithmetic(instruction.combine, instruction.type, "a", "b"));
  }

  static const char* atomic_name(Op combine) {
    switch (combine) {
      case Op::add: return "atomicAdd";
      case Op::min: return "atomicMin";
      case Op::max: return "atomicMax";
      case Op::bit_and: return "atomicAnd";
      case Op::bit_or: return "atomicOr";
      case Op::bit_xor: return "atomicXor";
      default: bug("{} is not atomic", combine);
    }
  }

  std::string expression(const Instruction& instruction) const {
    const auto& operands = instruction.operands;
    const std::string a = name(operands[0]);
    switch (instruction.op) {
      case Op::constant: return literal(instruction.immediate, instruction.type);
      case Op::argument: return text("p{}", instruction.immediate);
      case Op::lane: return "threadIdx.x";
      case Op::group: return "blockIdx.x";
      case Op::select: return text("{} ? {} : {}", a, name(operands[1]), name(operands[2]));
      case Op::cast: return conversion(a, kernel_.code[operands[0]].type, instruction.type);
      case Op::bit_cast: return text("bit_cast<{}>({})", instruction.type, a);
      case Op::load: return guarded(instruction, element(instruction));
      case Op::component: {
        const Instruction& load = kernel_.code[operands[0]];
        return is_narrowed(operands[0]) ? guarded(load, element(load, instruction.immediate))
                                        : text("{}.at[{}]", a, instruction.immediate);
      }
      case Op::atomic:
        return guarded(instruction, text("{}(&{}, {})", atomic_name(instruction.combine),
                                         element(instruction), name(operands[2])));
      case Op::reduce:
        return text("reduce<{}, {}>({}, {})", instruction.immediate, kernel_.lanes, a,
                    combiner(instruction));
      case Op::scan: return text("scan<{}>({}, {})", kernel_.lanes, a, combiner(instruction));
      case Op::variable:
      case Op::get: return a;
      default:
        return arithmetic(instruction.op, kernel_.code[operands[0]].type, a, name(operands[1]));
    }
  }

  // A wide load of which one element is used fetches only that one.
  bool is_narrowed(size_t load) const {
    return parts_used_[load] == 1 && !kernel_.memories[kernel_.code[load].immediate].writable;
  }

  static std::string store(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    if (instruction.width == 1) {
      return text("{}{} = {};", condition(instruction), element(instruction), name(operands[2]));
    }
    std::vector<std::string> parts(instruction.width);
    std::transform(&operands[2], &operands[2] + instruction.width, parts.begin(), name);
    return text("{0}*({1}*)&{2} = {1}{{{{{3}}}}};", condition(instruction), wide_type(instruction),
                element(instruction), joined(parts, ", "));
  }

  std::string statement(size_t id) const {
    const Instruction& instruction = kernel_.code[id];
    const std::string a = name(instruction.operands[0]);
    switch (instruction.op) {
      case Op::store: return store(instruction);
      case Op::barrier: return "__syncthreads();";
      case Op::set: return text("{} = {};", a, name(instruction.operands[1]));
      case Op::branch: return text("if ({}) {{", a);
      case Op::loop: return "for (;;) {";
      case Op::leave: return text("if ({}) break;", a);
      case Op::end: return "}";
      default: break;
    }
    if (instruction.width == 1) {
      return text("{} v{} = {};", instruction.type, id, expression(instruction));
    }
    if (is_narrowed(id)) return "";
    return text("{0} v{1} = {{}}; {2}v{1} = *(const {0}*)&{3};", wide_type(instruction), id,
                condition(instruction), element(instruction));
  }

  const ir::Kernel& kernel_;
  std::vector<int> parts_used_;
};

}  // namespace

std::string source_of(const ir::Kernel& kernel) { return Printer(kernel).print(); }

}  // namespace kiln::cuda
