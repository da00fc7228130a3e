#include "backends/printer.h"

#include <algorithm>

#include "base/error.h"

namespace kiln {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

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

std::string guarded(const Instruction& access, const std::string& value) {
  return access.operands[1] == none ? value : text("v{} ? {} : 0", access.operands[1], value);
}

std::string condition(const Instruction& access) {
  return access.operands[1] == none ? "" : text("if (v{}) ", access.operands[1]);
}

}  // namespace

Printer::Printer(const ir::Kernel& kernel) : kernel_(kernel), parts_used_(kernel.code.size()) {
  for (const Instruction& instruction : kernel.code) {
    if (instruction.op == Op::component) ++parts_used_[instruction.operands[0]];
  }
}

bool Printer::uses(Op op) const {
  return std::ranges::count(kernel_.code, op, &Instruction::op) > 0;
}

bool Printer::uses(DType type) const {
  return std::ranges::count(kernel_.code, type, &Instruction::type) > 0 ||
         std::ranges::count(kernel_.parameters, type, &ir::Parameter::type) > 0;
}

std::string Printer::name(int id) { return id == none ? "" : text("v{}", id); }

std::string Printer::element(const Instruction& access, uint64_t part) {
  return text(part == 0 ? "m{}[{}]" : "m{}[{} + {}]", access.immediate, name(access.operands[0]),
              part);
}

std::string Printer::first_thread(const ir::Instruction& collective) const {
  if (collective.op != Op::scan) return "";
  return ", " + (collective.operands[1] == none ? "0" : name(collective.operands[1]));
}

std::string Printer::atomic_arguments(const Instruction& atomic) {
  return text("&{}, {}{}{}", element(atomic), name(atomic.operands[2]),
              atomic.operands[3] == none ? "" : ", ", name(atomic.operands[3]));
}

std::string Printer::atomic_suffix(Op combine, const char* exchange, const char* compare_exchange) {
  if (combine == Op::exchange) return exchange;
  if (combine == Op::compare_exchange) return compare_exchange;
  if (combine >= Op::bit_and && combine <= Op::bit_xor) return split(describe(combine), '_').back();
  if (combine != Op::add && combine != Op::min && combine != Op::max)
    bug("{} is not atomic", combine);
  return describe(combine);
}

std::vector<std::string> Printer::parameters(const char* space, const char* restrict_word) const {
  std::vector<std::string> list(kernel_.parameters.size());
  for (size_t id = 0; id < list.size(); ++id)
    list[id] = text("{} p{}", kernel_.parameters[id].type, id);
  for (size_t id = 0; id < kernel_.memories.size(); ++id) {
    const ir::Memory& memory = kernel_.memories[id];
    if (memory.parameter == none) continue;
    list[memory.parameter] = text("{}{}{}* {} m{}", space, memory.writable ? "" : "const ",
                                  memory.type, restrict_word, id);
  }
  return list;
}

// Signed overflow, division by zero and over-wide shifts are undefined in C, so none may appear.
std::string Printer::integer_arithmetic(Op op, DType type, const std::string& a,
                                        const std::string& b) const {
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
    case Op::mul_high: return text("mul_hi({}, {})", a, b);
    case Op::shift_left: return text("({})(({}){} << ({} & {}))", type, word, a, b, last_bit);
    case Op::shift_right: return text("{} >> ({} & {})", a, b, last_bit);
    default: return text("{} {} {}", a, symbol(op), b);
  }
}

std::string Printer::arithmetic(Op op, DType type, const std::string& a,
                                const std::string& b) const {
  if (!is_floating(type)) return integer_arithmetic(op, type, a, b);
  if (symbol(op) != nullptr) return text("{} {} {}", a, symbol(op), b);
  const std::string c_name = op == Op::rem ? "fmod" : text(is_maths(op) ? "{}" : "f{}", op);
  return text("{}({}{}{})", function(c_name, type), a, b.empty() ? "" : ", ", b);
}

std::string Printer::conversion(const std::string& x, DType from, DType to) const {
  if (to == DType::b8) return text("{} != 0", x);
  if (is_narrow_float(to) || is_narrow_float(from)) return text("{}_to_{}({})", from, to, x);
  return is_floating(from) && !is_floating(to) ? float_to_integer(x, from, to)
                                               : text("({}){}", to, x);
}

// A wide load of which one element is used fetches only that one.
bool Printer::is_narrowed(size_t load) const {
  return parts_used_[load] == 1 && !kernel_.memories[kernel_.code[load].immediate].writable;
}

std::string Printer::expression(const Instruction& instruction) const {
  const auto& operands = instruction.operands;
  if (std::string own = shortcut(instruction); !own.empty()) return own;
  const std::string a = name(operands[0]);
  switch (instruction.op) {
    case Op::constant: return literal(instruction.immediate, instruction.type);
    case Op::select: return text("{} ? {} : {}", a, name(operands[1]), name(operands[2]));
    case Op::multiply_add:
      return text("{}({}, {}, {})", function("fma", instruction.type), a, name(operands[1]),
                  name(operands[2]));
    case Op::cast: return conversion(a, kernel_.code[operands[0]].type, instruction.type);
    case Op::bit_cast: return bit_cast(a, instruction.type);
    case Op::load: return guarded(instruction, element(instruction));
    case Op::atomic: return guarded(instruction, special(instruction));
    case Op::component: {
      const Instruction& load = kernel_.code[operands[0]];
      return is_narrowed(operands[0]) ? guarded(load, element(load, instruction.immediate))
                                      : wide_part(a, instruction.type, instruction.immediate);
    }
    case Op::variable:
    case Op::get: return name(operands[0]);
    default:
      if (!is_elementwise(instruction.op)) return special(instruction);
      return arithmetic(instruction.op, kernel_.code[operands[0]].type, a, name(operands[1]));
  }
}

std::string Printer::wide_element(const Instruction& access, const char* qualifier) const {
  return text("*({}{}{}*)&{}", space_of(kernel_.memories[access.immediate]), qualifier,
              wide_type(access), element(access));
}

std::string Printer::store(const Instruction& instruction) const {
  const auto& operands = instruction.operands;
  if (instruction.width == 1)
    return text("{}{} = {};", condition(instruction), element(instruction), name(operands[2]));
  std::vector<std::string> parts(instruction.width);
  std::transform(&operands[2], &operands[2] + instruction.width, parts.begin(), name);
  return text("{}{} = {};", condition(instruction), wide_element(instruction, ""),
              wide_value(instruction, joined(parts, ", ")));
}

std::string Printer::statement(size_t id) const {
  const Instruction& instruction = kernel_.code[id];
  const std::string a = name(instruction.operands[0]);
  switch (instruction.op) {
    case Op::store: return store(instruction);
    case Op::stop:
    case Op::barrier: return special(instruction) + ";";
    case Op::set: return text("{} = {};", a, name(instruction.operands[1]));
    case Op::branch: return text("if ({}) {{", a);
    case Op::loop: return "for (;;) {";
    case Op::leave: return text("if ({}) break;", a);
    case Op::end: return "}";
    default: break;
  }
  if (instruction.width == 1)
    return text("{} v{} = {};", instruction.type, id, expression(instruction));
  if (is_narrowed(id)) return "";
  return text("{0} v{1} = {2}; {3}v{1} = {4};", wide_type(instruction), id,
              wide_value(instruction, "0"), condition(instruction),
              wide_element(instruction, "const "));
}

std::string Printer::print() const {
  std::string source = opening();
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

}  // namespace kiln
