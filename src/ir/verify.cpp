// Checks scopes and types, so that a mistake in a kernel is an error and not a wrong answer.
#include <bit>

#include "base/error.h"
#include "ir/kernel.h"

namespace kiln::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel) : kernel_(kernel), visible_(kernel.code.size()) {}

  void run() {
    for (; position_ < static_cast<int>(kernel_.code.size()); ++position_) {
      const Instruction& instruction = kernel_.code[position_];
      require(!is_complex(instruction.type), "a complex type");
      check_operands(instruction);
      check_types(instruction);
      track_scope(instruction);
    }
    require(open_.empty(), "a missing end");
  }

 private:
  void require(bool condition, const char* fault) const {
    if (!condition) bug("instruction {} has {} in\n{}", position_, fault, kernel_);
  }

  DType type_of(int operand) const {
    require(operand != none, "too few operands");
    return kernel_.code[operand].type;
  }

  void check_operands(const Instruction& instruction) const {
    for (size_t slot = 0; slot < instruction.operands.size(); ++slot) {
      const int operand = instruction.operands[slot];
      if (operand == none) continue;
      require(operand >= 0 && operand < position_ && visible_[operand], "an operand out of scope");
      const Instruction& source = kernel_.code[operand];
      const bool names_variable =
          slot == 0 && (instruction.op == Op::get || instruction.op == Op::set);
      require((source.op == Op::variable) == names_variable, "a variable mistaken for a value");
      require((source.width > 1) == (instruction.op == Op::component), "a wide load misused");
    }
  }

  void check_arithmetic(const Instruction& instruction) const {
    const Op op = instruction.op;
    const DType type = type_of(instruction.operands[0]);
    const bool is_logic = op >= Op::bit_and && op <= Op::bit_xor;
    const bool is_unary = op >= Op::fabs && op <= Op::lgamma;
    require(is_unary || type_of(instruction.operands[1]) == type, "operands of two types");
    require(instruction.type == (is_comparison(op) ? DType::b8 : type), "the wrong result type");
    require(size_of(type) >= 4 || (is_logic && type == DType::b8), "a narrow type");
    if (op == Op::multiply_add) require(type_of(instruction.operands[2]) == type, "two types");
    if (is_maths(op) || op == Op::multiply_add) require(is_floating(type), "an integer operand");
    if (op >= Op::bit_and && op <= Op::shift_right) require(!is_floating(type), "a float operand");
    if (op == Op::mul_high) require(type == DType::u32, "an operand that is not u32");
  }

  void check_access(const Instruction& instruction) const {
    require(instruction.immediate < kernel_.memories.size(), "an unknown memory");
    const Memory& memory = kernel_.memories[instruction.immediate];
    const auto& operands = instruction.operands;
    require(memory.type == instruction.type && memory.type != DType::b8, "the wrong element type");
    require(type_of(operands[0]) == DType::s32 || type_of(operands[0]) == DType::s64,
            "an index that is not s32 or s64");
    require(operands[1] == none || type_of(operands[1]) == DType::b8, "a guard that is not b8");
    if (instruction.op == Op::load) return;
    require(memory.writable, "a write to an input");
    for (int part = 0; part < instruction.width; ++part) {
      require(type_of(operands[2 + part]) == memory.type, "a value of the wrong type");
    }
    if (instruction.op == Op::atomic) {
      const bool adds_floats = memory.type == DType::f32 && instruction.combine == Op::add;
      require(memory.type == DType::s32 || memory.type == DType::u32 || adds_floats,
              "a type without atomics");
      if (instruction.combine == Op::compare_exchange)
        require(type_of(operands[3]) == memory.type, "a value of the wrong type");
    }
  }

  void check_types(const Instruction& instruction) const {
    const auto& operands = instruction.operands;
    const DType type = instruction.type;
    switch (instruction.op) {
      case Op::cast: return require(type_of(operands[0]) != type, "nothing to convert");
      case Op::bit_cast:
        return require(size_of(type_of(operands[0])) == size_of(type), "two sizes");
      case Op::select:
        return require(type_of(operands[0]) == DType::b8 && type_of(operands[1]) == type &&
                           type_of(operands[2]) == type,
                       "mismatched choices");
      case Op::load:
      case Op::store:
      case Op::atomic: return check_access(instruction);
      case Op::reduce:
        require(std::has_single_bit(instruction.immediate) &&
                    instruction.immediate <= static_cast<uint64_t>(kernel_.threads),
                "a subgroup that does not divide the group");
        [[fallthrough]];
      case Op::scan:
        require(is_associative(instruction.combine), "no way to combine threads");
        require(operands[1] == none || type_of(operands[1]) == DType::s32,
                "a thread that is not s32");
        return require(size_of(type) >= 4, "a narrow type");
      case Op::set: return require(type_of(operands[0]) == type_of(operands[1]), "two types");
      case Op::branch:
      case Op::leave: return require(type_of(operands[0]) == DType::b8, "a condition not b8");
      default:
        if (is_elementwise(instruction.op)) check_arithmetic(instruction);
    }
  }

  void track_scope(const Instruction& instruction) {
    visible_[position_] = has_result(instruction);
    if (instruction.op == Op::branch || instruction.op == Op::loop) open_.push_back(position_);
    if (instruction.op == Op::leave) {
      require(!open_.empty() && kernel_.code[open_.back()].op == Op::loop, "no loop to leave");
    }
    if (instruction.op == Op::end) {
      require(!open_.empty(), "nothing to end");
      std::fill(visible_.begin() + open_.back(), visible_.begin() + position_, false);
      open_.pop_back();
    }
  }

  const Kernel& kernel_;
  std::vector<bool> visible_;
  std::vector<int> open_;
  int position_ = 0;
};

}  // namespace

void verify(const Kernel& kernel) { Verifier(kernel).run(); }

}  // namespace kiln::ir
