#include "backends/cpu/llvm/source.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/cpu/llvm/arithmetic.h"
#include "backends/cpu/llvm/segment.h"
#include "backends/cpu/routines.h"
#include "base/shape.h"
#include "platform/native.h"

namespace kiln::cpu::llvm {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

// Two registers with AVX2, whose work overlaps. More compile slower.
constexpr int vector_lanes = 16;
// In cycles. A processor looks past a shorter chain, to the next vector's work.
constexpr double longest_hidden_chain = 120;

// Writes what runs once for each group, and the segments between.
class Outline {
 public:
  explicit Outline(Frame& frame) : frame_(frame), writer_(frame.writer), code_(frame.kernel.code) {}

  void write(const Value& group) {
    group_ = group;
    int begin = 0;
    const auto size = static_cast<int>(code_.size());
    for (int id = 0; id < size; ++id) {
      const Uniformity& uniformity = frame_.uniformities[id];
      if (uniformity.ends_segment) write_segment(frame_, std::exchange(begin, id + 1), id + 1);
      if (uniformity.ends_segment || uniformity.level == Level::group) write_instruction(id);
    }
    write_segment(frame_, begin, size);
  }

 private:
  Value value(int id) const { return id == none ? Value() : frame_.values[id]; }

  Value argument(const Instruction& instruction) {
    constexpr std::array words = {DType::u8, DType::u16, DType::u32, DType::u64};
    const DType word = words.at(std::countr_zero(static_cast<unsigned>(size_of(instruction.type))));
    return bit_cast(cast(frame_.argument(instruction.immediate), word), instruction.type);
  }

  // Folds the upper half of the subgroup onto the lower until one lane is left.
  Value folded(const Pointer& lanes, const Instruction& instruction, int subgroup) {
    const DType type = instruction.type;
    const int width = std::min(subgroup, frame_.width);
    const auto at = [&](const Value& lane) { return writer_.element(lanes, type, lane); };
    // The order of these folds does not depend on how many of them one pass makes.
    const std::function<Value(const Value&, int, int)> fold = [&](const Value& lane, int half,
                                                                  int whole) {
      if (half == whole) return writer_.read(at(lane), type, width);
      const Value lower = fold(lane, 2 * half, whole);
      return apply(instruction.combine, lower, fold(lane + half, 2 * half, whole));
    };
    int left = subgroup;
    for (; left > 8 * width; left /= 8) {
      writer_.count(integer(left / 8), width, [&](const Value& lane) {
        writer_.write(at(lane), fold(lane, left / 8, left));
      });
    }
    Value rest = fold(integer(0), width, left);
    for (int half = width / 2; half > 0; half /= 2) {
      const Value lower = writer_.shuffle(rest, rest, half, [](int lane) { return lane; });
      rest = apply(instruction.combine, lower,
                   writer_.shuffle(rest, rest, half, [&](int lane) { return lane + half; }));
    }
    return writer_.make(type, 0, "extractelement {}, i32 0", rest);
  }

  void write_reduction(int id) {
    const Instruction& instruction = code_[id];
    const Pointer lanes = frame_.lanes_of(id);
    const auto subgroup = static_cast<int>(instruction.immediate);
    if (!frame_.uniformities[id].varies) {
      frame_.values[id] =
          folded(lanes, instruction, frame_.is_totalled_by_segment(id) ? frame_.width : subgroup);
      return;
    }
    const int width = std::min(subgroup, frame_.width);
    writer_.count(integer(frame_.kernel.threads), subgroup, [&](const Value& first) {
      const Pointer own = writer_.element(lanes, instruction.type, first);
      const Value total = writer_.splat(folded(own, instruction, subgroup), width);
      writer_.count(integer(subgroup), width, [&](const Value& lane) {
        writer_.write(writer_.element(own, instruction.type, lane), total);
      });
    });
  }

  void write_scan(int id) {
    const Instruction& instruction = code_[id];
    const auto scan =
        routines().arithmetic(instruction.combine, instruction.type, instruction.type).scan;
    const std::string routine =
        frame_.functions.import(reinterpret_cast<const void*>(scan), "void (i8*, i8*, i8*, i32)");
    const Pointer lanes = frame_.lanes_of(id);
    const Pointer firsts = instruction.operands[1] == none ? "null" : frame_.lanes_of(id, 1);
    writer_.line("call void {0}(i8* {1}, i8* {1}, i8* {2}, i32 {3})", routine, lanes, firsts,
                 frame_.kernel.threads);
  }

  void write_control(int id) {
    const Instruction& instruction = code_[id];
    const int condition = instruction.operands[0];
    if (instruction.op == Op::leave) return writer_.jump(blocks_.back().after, value(condition));
    if (instruction.op == Op::end) {
      if (!blocks_.back().again.empty()) writer_.jump(blocks_.back().again);
      if (frame_.uniformities[frame_.uniformities[id].block].varies) frame_.gates.pop_back();
      writer_.place(blocks_.back().after);
      return blocks_.pop_back();
    }
    Block& block = blocks_.emplace_back(Block{writer_.label()});
    if (instruction.op == Op::loop) {
      block.again = writer_.label();
      writer_.place(block.again);
    } else if (frame_.uniformities[id].varies) {
      frame_.gates.push_back(condition);
      write_probe(frame_, block.after);
    } else {
      writer_.jump(block.after, !value(condition));
    }
  }

  Value result_of(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    switch (instruction.op) {
      case Op::constant: return constant_bits(instruction.immediate, instruction.type);
      case Op::argument: return argument(instruction);
      case Op::group: return group_;
      case Op::get: return writer_.get(frame_.variables[operands[0]]);
      case Op::load: {
        Places one = {frame_.memories[instruction.immediate], instruction.type, value(operands[0]),
                      0};
        one.allowed = value(operands[1]);
        return frame_.accesses.load(one);
      }
      default: break;
    }
    std::vector<Value> values;
    for (const int operand : operands) {
      if (operand != none) values.push_back(value(operand));
    }
    return frame_.functions.compute(instruction.op, instruction.type, values);
  }

  void write_instruction(int id) {
    const Instruction& instruction = code_[id];
    const auto& operands = instruction.operands;
    if (instruction.op >= Op::branch) return write_control(id);
    switch (instruction.op) {
      case Op::barrier: return;
      case Op::reduce: return write_reduction(id);
      case Op::scan: return write_scan(id);
      case Op::variable:
        frame_.variables[id] = writer_.slot(instruction.type);
        return writer_.set(frame_.variables[id], value(operands[0]));
      case Op::set: return writer_.set(frame_.variables[operands[0]], value(operands[1]));
      default: frame_.values[id] = result_of(instruction);
    }
  }

  struct Block {
    Label after, again;
  };

  Frame& frame_;
  Writer& writer_;
  const std::vector<Instruction>& code_;
  Value group_;
  std::vector<Block> blocks_;
};

}  // namespace

int lanes_for(const ir::Kernel& kernel, int vector_bytes) {
  std::vector<double> ready(kernel.code.size());  // In cycles.
  double chain = 0;
  double busy = 0;
  for (size_t id = 0; id < kernel.code.size(); ++id) {
    const Instruction& instruction = kernel.code[id];
    const Op op = instruction.op;
    for (const int operand : instruction.operands) {
      if (operand != none) ready[id] = std::max(ready[id], ready[operand]);
    }
    if (!is_elementwise(op) || !is_floating(instruction.type)) continue;
    const bool is_function = is_maths(op) && (op > Op::round || op == Op::cbrt);
    const bool divides = op == Op::div || op == Op::sqrt || op == Op::rsqrt;
    ready[id] += is_function ? 125 : divides ? 16 : 3;
    busy += (is_function ? 8 : divides ? 4 : 0.3) * (size_of(instruction.type) == 8 ? 2 : 1);
    chain = std::max(chain, ready[id]);
  }
  const bool waits = vector_bytes == 64 && chain > std::max(longest_hidden_chain, 1.5 * busy);
  return std::min(waits ? 2 * vector_lanes : vector_lanes, kernel.threads);
}

std::optional<Source> source_of(const ir::Kernel& kernel, int vector_bytes) {
  const auto analysis = analyse_uniformity(kernel);
  if (!analysis || size_t{8} * longest_block_step * kernel.threads > zeros_reach)
    return std::nullopt;
  Frame frame(*analysis, lanes_for(kernel, vector_bytes));
  frame.writer.line("%streams = trunc i32 %streaming to i1");
  const Value first = {DType::s64, 0, "%first"};
  frame.writer.count(Value{DType::s64, 0, "%last"} - first, 1, [&](const Value& iteration) {
    Outline(frame).write(cast(first + iteration, DType::s32));
  });
  const std::string name =
      text("{}_{:016x}", kernel.name, std::hash<std::string>()(describe(kernel)));
  // Without builtins, no loop becomes a call that would need linking. Windows requires an unwind
  // table for every function.
  const std::string signature = text(
      "@{0}(i8* noalias %arguments, i8* noalias %routines, i8* %zeros, i8* noalias align 64 "
      "%scratch, "
      "i64 %first, i64 %last, i32 %streaming) nounwind {2}\"no-builtins\" "
      "\"prefer-vector-width\"=\"{1}\" \"min-legal-vector-width\"=\"{1}\"",
      name, 8 * vector_bytes, is_windows ? "uwtable " : "");
  return Source{name, frame.writer.finish(signature), frame.functions.called(),
                frame.scratch_bytes()};
}

}  // namespace kiln::cpu::llvm
