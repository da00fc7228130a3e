// Names the instructions and prints kernels.
#include "ir/kernel.h"

#include "base/scalar.h"
#include "base/text.h"

namespace kiln::ir {
namespace {

constexpr std::array op_names = {
    "constant",   "argument",  "thread",    "group",      "add",          "sub",
    "mul",        "div",       "rem",       "min",        "max",          "mul_high",
    "bit_and",    "bit_or",    "bit_xor",   "shift_left", "shift_right",  "less",
    "less_equal", "equal",     "not_equal", "select",     "multiply_add", "cast",
    "bit_cast",   "fabs",      "sqrt",      "rsqrt",      "cbrt",         "floor",
    "ceil",       "trunc",     "round",     "exp",        "expm1",        "log",
    "log1p",      "log2",      "log10",     "sin",        "cos",          "tan",
    "asin",       "acos",      "atan",      "sinh",       "cosh",         "tanh",
    "asinh",      "acosh",     "atanh",     "erf",        "erfc",         "tgamma",
    "lgamma",     "pow",       "atan2",     "hypot",      "remainder",    "copysign",
    "load",       "component", "store",     "atomic",     "exchange",     "compare_exchange",
    "barrier",    "reduce",    "scan",      "variable",   "get",          "set",
    "stop",       "branch",    "loop",      "leave",      "end"};
static_assert(op_names.size() == static_cast<size_t>(Op::end) + 1);

std::string details(const Instruction& instruction) {
  const uint64_t immediate = instruction.immediate;
  switch (instruction.op) {
    case Op::constant: return text(" {} ({:#x})", decode(immediate, instruction.type), immediate);
    case Op::argument: return text(" p{}", immediate);
    case Op::component: return text(" {} of", immediate);
    case Op::load:
    case Op::store:
      return text(instruction.width > 1 ? " m{} x{}" : " m{}", immediate, instruction.width);
    case Op::atomic: return text(" {} m{}", instruction.combine, immediate);
    case Op::reduce: return text(" {} over {}", instruction.combine, immediate);
    case Op::scan: return text(" {}", instruction.combine);
    default: return "";
  }
}

}  // namespace

const char* describe(Op op) { return op_names[static_cast<int>(op)]; }

bool has_result(const Instruction& instruction) {
  const Op op = instruction.op;
  return op != Op::store && op != Op::barrier && op < Op::set;
}

std::string describe(const Kernel& kernel) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : kernel.parameters) {
    parameters.push_back(
        text("p{}: {}{}", parameters.size(), parameter.type, parameter.is_pointer ? "*" : ""));
  }
  std::string listing =
      text("kernel {}({}), {} threads\n", kernel.name, joined(parameters, ", "), kernel.threads);
  if (const auto& product = kernel.product) {
    listing +=
        text("  product of {} along depth {} {} into m{}, {} by {} with pitch {}\n", product->type,
             int{product->lies_along_depth[0]}, int{product->lies_along_depth[1]}, product->memory,
             product->rows, product->columns, product->pitch);
  }
  for (size_t id = 0; id < kernel.memories.size(); ++id) {
    const Memory& memory = kernel.memories[id];
    listing +=
        memory.parameter == none
            ? text("  m{} = {} {}[{}]\n", id, memory.is_private ? "private" : "shared", memory.type,
                   memory.length)
            : text("  m{} = {} p{}\n", id, memory.writable ? "output" : "input", memory.parameter);
  }
  size_t indent = 2;
  for (size_t id = 0; id < kernel.code.size(); ++id) {
    const Instruction& instruction = kernel.code[id];
    if (instruction.op == Op::end) indent -= 2;
    listing.append(indent, ' ');
    if (has_result(instruction)) listing += text("v{}: {} = ", id, instruction.type);
    listing += describe(instruction.op) + details(instruction);
    const bool accesses =
        instruction.op == Op::load || instruction.op == Op::store || instruction.op == Op::atomic;
    for (size_t position = 0; position < instruction.operands.size(); ++position) {
      const int operand = instruction.operands[position];
      if (operand != none) listing += text(accesses && position == 1 ? " if v{}" : " v{}", operand);
    }
    listing += '\n';
    if (instruction.op == Op::branch || instruction.op == Op::loop) indent += 2;
  }
  return listing;
}

}  // namespace kiln::ir
