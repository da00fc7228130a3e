#include "exec/scalar_function.h"

#include "compiler/codegen/lowering.h"

namespace kiln {
namespace {

// It takes both parts of each operand, and stores each part of the result.
std::optional<ir::Kernel> kernel_of(std::span<const Array> operands, const Array& result) {
  ir::Builder builder("scalar", 1);
  std::vector<Number> arguments;
  for (const Array& operand : operands) {
    const ir::Value real = builder.argument(memory_type(operand.type()));
    const ir::Value imag = builder.argument(memory_type(operand.type()));
    arguments.emplace_back(real, is_complex(operand.type()) ? imag : ir::Value());
  }
  const auto lock = lock_graph();
  const Walk walk(result.node());
  std::vector<Number> numbers;
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    const Operation& operation = node.operation;
    const auto operand = std::ranges::find(operands, walk.reference(position), &Array::node);
    if (operand != operands.end()) {
      numbers.push_back(arguments[operand - operands.begin()]);
    } else if (operation.kind == Kind::constant) {
      const auto part = [&](int which) {
        return builder.constant_bits(operation.values.at(which), memory_type(node.type));
      };
      numbers.emplace_back(part(0), is_complex(node.type) ? part(1) : ir::Value());
    } else if (operation.kind == Kind::map) {
      std::vector<Number> inputs;
      for (const NodeRef& input : node.inputs) {
        if (!input) break;
        Number& number = inputs.emplace_back(numbers[input->walk_position]);
        if (input->type == DType::b8 && !operation.formula->keeps_bytes)
          number = cast(number.real, DType::b8);
      }
      numbers.push_back(trace(*operation.formula, inputs, node.type));
    } else {
      return std::nullopt;
    }
  }
  const DType type = memory_type(result.type());
  const ir::MemoryId out = builder.output(type);
  for (const ir::Value part : {numbers.back().real, numbers.back().imag}) {
    if (part.exists()) builder.store(out, builder.integer(0, DType::s32), cast(part, type));
  }
  return builder.finish();
}

}  // namespace

std::optional<ScalarFunction> ScalarFunction::of(std::span<const Array> operands,
                                                 const Array& result) {
  const cpu::Routines* routines = result.device().host_routines();
  if (routines == nullptr) return std::nullopt;
  const std::optional<ir::Kernel> kernel = kernel_of(operands, result);
  if (!kernel || kernel->code.size() + first_free_register > most_registers) return std::nullopt;
  ScalarFunction function;
  function.type_ = result.type();
  uint8_t* next_result = function.results_.data();
  std::vector<uint8_t> registers;
  for (const ir::Instruction& instruction : kernel->code) {
    registers.push_back(first_free_register + function.steps_.size());
    Step step = {.is_choice = instruction.op == ir::Op::select};
    for (size_t slot = 0; slot < step.operands.size(); ++slot) {
      const int operand = instruction.operands[slot];
      step.operands[slot] = operand != ir::none ? registers[operand] : step.operands[0];
    }
    if (instruction.op == ir::Op::argument) {
      registers.back() = instruction.immediate;
    } else if (instruction.op == ir::Op::store) {
      *next_result++ = step.operands[2];
    } else if (instruction.op == ir::Op::constant) {
      step.constant = extended(instruction.immediate, instruction.type);
      function.steps_.push_back(step);
    } else {
      if (!is_elementwise(instruction.op)) return std::nullopt;
      const DType first = kernel->code[instruction.operands[0]].type;
      step.run = routines->arithmetic(instruction.op, first, instruction.type).on_one;
      if (step.run == nullptr && !step.is_choice) return std::nullopt;
      function.steps_.push_back(step);
    }
  }
  return function;
}

Scalar ScalarFunction::operator()(const Scalar& a, const Scalar& b) const {
  std::array<int64_t, most_registers> registers;
  int64_t* next = registers.data();
  for (const Scalar* operand : {&a, &b}) {
    *next++ = extended(operand->real, memory_type(operand->type));
    *next++ = static_cast<int64_t>(operand->imag);
  }
  for (const Step& step : steps_) {
    const auto [x, y, z] = step.operands;
    *next++ = step.run != nullptr ? step.run(registers[x], registers[y])
              : step.is_choice    ? registers[registers[x] != 0 ? y : z]
                                  : step.constant;
  }
  const uint64_t bits = ~uint64_t{0} >> (64 - 8 * size_of(real_type(type_)));
  return {type_, registers[results_[0]] & bits,
          is_complex(type_) ? registers[results_[1]] & bits : 0};
}

}  // namespace kiln
