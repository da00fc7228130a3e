#include "backends/opencl/source.h"

#include <set>

#include "backends/printer.h"
#include "base/scalar.h"
#include "base/text.h"

namespace kiln::opencl {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

constexpr const char* types_prelude = R"(#pragma OPENCL FP_CONTRACT OFF
typedef float f32; typedef bool b8; typedef char s8; typedef short s16; typedef int s32;
typedef long s64; typedef uchar u8, f8e4m3, f8e5m2; typedef ushort u16, f16, bf16;
typedef uint u32; typedef ulong u64;
)";

constexpr const char* double_prelude = R"(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
)";

// Every device can load and store halves, even if it cannot compute with them.
constexpr const char* from_half =
    "f32 f16_to_f32(f16 x) { return vload_half(0, (const half*)&x); }\n";
constexpr const char* to_half =
    "f16 {0}_to_f16({0} x) {{ f16 y; vstore_half_rte(x, 0, (half*)&y); return y; }}\n";

constexpr const char* to_bfloat = R"(bf16 f32_to_bf16(f32 x) {
  const u32 y = as_uint(x);
  return (x != x ? y | 0x400000 : y + 0x7fff + (y >> 16 & 1)) >> 16;
}
)";

// The arguments are the function's name, its type, and how it combines a and b.
constexpr const char* reduce_function = R"(
{1} {0}({1} a, __local {1}* threads, int subgroup) {{
  const int thread = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  threads[thread] = a;
  for (int gap = subgroup / 2; gap > 0; gap /= 2) {{
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((thread & (subgroup - 1)) < gap) {{
      const {1} b = threads[thread + gap];
      threads[thread] = a = {2};
    }}
  }}
  barrier(CLK_LOCAL_MEM_FENCE);
  return threads[thread & -subgroup];
}}
)";

constexpr const char* scan_function = R"(
{1} {0}({1} b, __local {1}* threads, int subgroup, int first) {{
  const int thread = get_local_id(0);
  for (int gap = 1; gap < subgroup; gap *= 2) {{
    barrier(CLK_LOCAL_MEM_FENCE);
    threads[thread] = b;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread - gap >= first) {{
      const {1} a = threads[thread - gap];
      b = {2};
    }}
  }}
  return b;
}}
)";

// OpenCL 1 has no atomics on floats. The arguments are the function's name and the address space.
constexpr const char* float_adder_function = R"(
f32 {0}({1}f32* place, f32 amount) {{
  for (u32 old = *(volatile {1}u32*)place;;) {{
    const u32 found = atomic_cmpxchg((volatile {1}u32*)place, old, as_uint(as_float(old) + amount));
    if (found == old) return as_float(old);
    old = found;
  }}
}}
)";

// Built-in functions and vectors have the language's own names for types in theirs.
const char* native_name(DType type) {
  constexpr std::array<const char*, dtype_count> names = {
      "float", "",      "double", "",       "bool", "int",    "uint",  "uchar", "long",
      "ulong", "short", "ushort", "ushort", "char", "ushort", "uchar", "uchar"};
  return names[static_cast<int>(type)];
}

std::string collective_name(const Instruction& instruction) {
  return text("{}_{}_{}", instruction.op, instruction.combine, instruction.type);
}

class OpenClPrinter final : public Printer {
 public:
  OpenClPrinter(const ir::Kernel& kernel, bool spills) : Printer(kernel), spills_(spills) {}

 private:
  static std::string float_adder(const Instruction& atomic) {
    return text("add_to_m{}", atomic.immediate);
  }

  std::string opening() const override {
    std::string source = types_prelude;
    if (uses(DType::f64)) source += double_prelude;
    if (uses(DType::f16)) source += from_half + text(to_half, DType::f32);
    if (uses(DType::f16) && uses(DType::f64)) source += text(to_half, DType::f64);
    if (uses(DType::bf16)) source += to_bfloat;
    std::set<std::string> functions;
    std::set<std::string> locals;
    for (const Instruction& instruction : kernel().code) {
      if (instruction.op == Op::atomic && instruction.type == DType::f32) {
        functions.insert(text(float_adder_function, float_adder(instruction),
                              space_of(kernel().memories[instruction.immediate])));
      }
      if (instruction.op != Op::reduce && instruction.op != Op::scan) continue;
      functions.insert(text(instruction.op == Op::reduce ? reduce_function : scan_function,
                            collective_name(instruction), instruction.type,
                            arithmetic(instruction.combine, instruction.type, "a", "b")));
      locals.insert(text("  __local {0} threads_{0}[{1}];\n", instruction.type, kernel().threads));
    }
    for (size_t id = 0; id < kernel().memories.size(); ++id) {
      const ir::Memory& memory = kernel().memories[id];
      if (memory.parameter != none) continue;
      locals.insert(text("  {} {} m{}[{}] __attribute__((aligned(32)));\n",
                         memory.is_private ? "__private" : "__local", memory.type, id,
                         memory.length));
    }
    std::vector<std::string> list = parameters("__global ", "restrict");
    if (spills_) {
      std::erase_if(
          list, [](const std::string& parameter) { return !parameter.starts_with("__global"); });
      list.emplace_back("__global const u64* restrict scalars");
    }
    return text(
        "{}{}\n__kernel __attribute__((reqd_work_group_size({}, 1, 1)))\nvoid kiln_{}({}) {{\n{}",
        source, joined(functions, ""), kernel().threads, kernel().name, joined(list, ", "),
        joined(locals, ""));
  }

  std::string special(const Instruction& instruction) const override {
    switch (instruction.op) {
      case Op::argument:
        if (!spills_) return text("p{}", instruction.immediate);
        return bit_cast(
            text("(u{})scalars[{}]", 8 * size_of(instruction.type), instruction.immediate),
            instruction.type);
      case Op::thread: return "get_local_id(0)";
      case Op::group: return "get_group_id(0)";
      case Op::barrier: return "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
      // In OpenCL the others might wait for this thread for ever.
      case Op::stop: return uses(Op::barrier) ? "" : "return";
      case Op::atomic:
        if (instruction.type == DType::f32)
          return text("{}({})", float_adder(instruction), atomic_arguments(instruction));
        return text("atomic_{}({})", atomic_suffix(instruction.combine, "xchg", "cmpxchg"),
                    atomic_arguments(instruction));
      default:
        return text("{}({}, threads_{}, {}{})", collective_name(instruction),
                    name(instruction.operands[0]), instruction.type,
                    instruction.op == Op::reduce ? instruction.immediate : kernel().threads,
                    first_thread(instruction));
    }
  }

  std::string literal(uint64_t bits, DType type) const override {
    const std::string word = text("{}{}", bits, size_of(type) == 8 ? "ul" : "u");
    if (type != DType::f32 && type != DType::f64) return text("({}){}", type, word);
    return text("{} /* {} */", bit_cast(word, type), decode(bits, type));
  }

  std::string function(const std::string& c_name, DType /*type*/) const override { return c_name; }
  std::string bit_cast(const std::string& x, DType to) const override {
    return text("as_{}({})", native_name(to), x);
  }

  // The specification says that NaN becomes 0, but not every driver has read it.
  std::string float_to_integer(const std::string& x, DType /*from*/, DType to) const override {
    return text("{0} != {0} ? 0 : convert_{1}_sat_rtz({0})", x, native_name(to));
  }

  std::string wide_type(const Instruction& access) const override {
    return text("{}{}", native_name(access.type), access.width);
  }
  std::string wide_value(const Instruction& access, const std::string& parts) const override {
    return text("({})({})", wide_type(access), parts);
  }
  std::string wide_part(const std::string& value, DType /*type*/, uint64_t part) const override {
    return text("{}.s{:x}", value, part);
  }
  const char* space_of(const ir::Memory& memory) const override {
    return memory.parameter == none ? "__local " : "__global ";
  }

  bool spills_;
};

}  // namespace

std::string source_of(const ir::Kernel& kernel, bool spills) {
  return OpenClPrinter(kernel, spills).print();
}

}  // namespace kiln::opencl
