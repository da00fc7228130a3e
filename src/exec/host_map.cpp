#include "exec/host_map.h"

#include <unordered_map>

#include "base/own_of_thread.h"
#include "compiler/codegen/lowering.h"
#include "exec/reclaim.h"
#include "platform/settings.h"
#include "runtime/host_routines.h"

namespace kiln {
namespace {

// Past any of these, a kernel that keeps its values in registers is quicker.
constexpr int most_nodes = 24;
constexpr Index most_lanes = 2047;
constexpr Index most_lanes_in_all = 12'000;
constexpr Index most_lines = 16;
constexpr int most_instructions = 48;

constexpr int argument_registers = 2 * usual_inputs;

// A formula for some types. Each instruction has the next register.
struct LaneFormula {
  struct Instruction {
    cpu::OnLanes run;  // Null for a constant.
    std::array<uint8_t, 3> operands;
    DType type;
    int64_t constant;
  };

  std::vector<Instruction> code;
  std::vector<uint8_t> results;  // None if it has a branch, or is too long.
};

// It takes both parts of each operand, and stores each part of the result.
ir::Kernel kernel_of_map(const Node& node) {
  ir::Builder builder("lanes", 1);
  std::vector<Number> operands;
  for (const NodeRef& input : node.inputs) {
    if (!input) break;
    ir::Value real = builder.argument(memory_type(input->type));
    const ir::Value imag = builder.argument(memory_type(input->type));
    if (input->type == DType::b8 && !node.operation.formula->keeps_bytes)
      real = cast(real, DType::b8);
    operands.emplace_back(real, is_complex(input->type) ? imag : ir::Value());
  }
  const Number result = trace(*node.operation.formula, operands, node.type);
  const ir::MemoryId out = builder.output(memory_type(node.type));
  for (const ir::Value part : {result.real, result.imag}) {
    if (part.exists())
      builder.store(out, builder.integer(0, DType::s32), cast(part, memory_type(node.type)));
  }
  return builder.finish();
}

LaneFormula translated(const ir::Kernel& kernel, const cpu::Routines& routines) {
  LaneFormula formula;
  std::vector<uint8_t> registers;
  for (const ir::Instruction& given : kernel.code) {
    registers.push_back(argument_registers + formula.code.size());
    if (given.op == ir::Op::argument) {
      registers.back() = given.immediate;
    } else if (given.op == ir::Op::store) {
      formula.results.push_back(registers[given.operands[2]]);
    } else if (given.op == ir::Op::constant) {
      formula.code.push_back({nullptr, {}, given.type, extended(given.immediate, given.type)});
    } else if (is_elementwise(given.op) && formula.code.size() < most_instructions) {
      const DType first = kernel.code[given.operands[0]].type;
      auto& own = formula.code.emplace_back(
          LaneFormula::Instruction{routines.arithmetic(given.op, first, given.type).on_lanes});
      for (size_t slot = 0; slot < own.operands.size(); ++slot)
        own.operands[slot] = registers[given.operands[given.operands[slot] != ir::none ? slot : 0]];
    } else {
      return {};
    }
  }
  return formula.code.size() <= most_instructions ? formula : LaneFormula();
}

const LaneFormula& formula_of(const Node& node) {
  using Key = std::pair<const Formula*, uint32_t>;
  using Hash =
      decltype([](const Key& key) { return std::bit_cast<uintptr_t>(key.first) + key.second; });
  static auto* const known = new std::unordered_map<Key, LaneFormula, Hash>;
  Key key = {node.operation.formula, static_cast<uint32_t>(node.type)};
  for (const NodeRef& input : node.inputs)
    key.second = key.second << 8 | (input ? static_cast<uint32_t>(input->type) : UINT8_MAX);
  const auto found = known->find(key);
  if (found != known->end()) return found->second;
  return known->emplace(key, translated(kernel_of_map(node), *node.device.host_routines()))
      .first->second;
}

bool is_readable(const Storage& storage) {
  return storage.is_at_rest() && storage.writer == std::thread::id();
}

// Other settings ask for kernels of some kind, or to see them.
bool may_skip_kernels(const Device& device, Index elements) {
  return device.target().kind == TargetKind::cpu && elements <= most_lanes &&
         settings().specialization == When::automatic && settings().cpu_compiler != When::always &&
         !debugging(Debug::launches);
}

class HostMap {
 public:
  HostMap(const cpu::Routines& routines, const Shape& shape)
      : routines_(routines),
        shape_(shape),
        axis_(first_long_axis(shape)),
        lanes_(static_cast<int>(element_count(shape))),
        length_(static_cast<int>(extent_of(shape, axis_))) {}

  // Lists the nodes, each after its inputs. The budget bounds the recursion.
  bool take(Node& node, int budget) {
    const Operation& operation = node.operation;
    const LaneFormula* formula = nullptr;
    if (operation.kind == Kind::map) {
      // What keeps being computed is left to the store policy.
      if (budget == 0 || operation.formula->serial != 0 || node.inputs.size() > usual_inputs ||
          node.evaluations >= 2)
        return false;
      for (const NodeRef& input : node.inputs) {
        if (input && !take(*input, budget - 1)) return false;
      }
      formula = &formula_of(node);
      if (formula->results.empty()) return false;
      registers_ += static_cast<Index>(formula->code.size());
    } else if (node.is_leaf() ? !is_readable(*node.storage) : operation.kind != Kind::constant) {
      return false;
    } else {
      registers_ += is_complex(node.type) ? 2 : 1;
    }
    if (count_ == most_nodes) return false;
    nodes_[count_++] = {&node, formula};
    return true;
  }

  bool is_worth_it() const {
    return lanes_ <= most_lines * length_ && registers_ * lanes_ <= most_lanes_in_all;
  }

  void run(Storage& storage, const Window& place) {
    // Another line apart, so that the registers do not all fall in one set of the cache.
    register_bytes_ = ceil_div(lanes_, cpu::chunk) * cpu::chunk * 8 + Index{sizeof(CacheLine)};
    auto& room = own_of_thread<std::vector<CacheLine>>();
    room.resize(
        std::max<size_t>(room.size(), (registers_ + 2) * register_bytes_ / sizeof(CacheLine)));
    free_ = reinterpret_cast<std::byte*>(room.data());
    std::array<Parts, most_nodes> stack;
    Parts* top = stack.data();
    for (const auto& [node, formula] : std::span(nodes_).first(count_)) {
      if (formula == nullptr) {
        *top++ = read(*node);
        continue;
      }
      const size_t inputs = node->inputs[2] ? 3 : node->inputs[1] ? 2 : 1;
      top -= inputs;
      *top = apply(*formula, {top, inputs});
      ++top;
      ++node->evaluations;
    }
    write(nodes_[count_ - 1].first->type, stack[0], storage, place);
  }

 private:
  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };
  using Parts = std::array<cpu::Source, 2>;

  static Index lane_bytes(DType type) { return size_of(type) == 8 ? 8 : 4; }

  const cpu::Transfer& transfer_of(DType type) const {
    static const auto all = [&] {
      std::array<cpu::Transfer, dtype_count> table{};
      for (int each = 0; each < dtype_count; ++each)
        table[each] = routines_.transfer(memory_type(static_cast<DType>(each)), DType::s64);
      return table;
    }();
    return all[static_cast<int>(type)];
  }

  std::byte* new_register() { return std::exchange(free_, free_ + register_bytes_); }

  cpu::Source filled(int64_t value, DType type, int count = cpu::chunk) {
    std::byte* lanes = new_register();
    (size_of(type) == 8 ? routines_.fill_wide : routines_.fill_narrow)(lanes, value, 0, count);
    return {lanes, cpu::Source::repeated};
  }

  // Calls `visit(first lane, offset, step)` for each line of a window that stretches to the shape.
  template <class Visit>
  void for_lines(const Window& window, const Visit& visit) const {
    const auto stride = [&](int axis) {
      return extent_of(window.shape, axis) > 1 ? window.strides[axis] : 0;
    };
    for (int line = 0; line * length_ < lanes_; ++line) {
      Index offset = window.offset;
      Index rest = line;
      for (int axis = axis_ + 1; rest > 0; rest /= shape_[axis++])
        offset += rest % shape_[axis] * stride(axis);
      visit(line * length_, offset, stride(axis_));
    }
  }

  Parts read(const Node& node) {
    const DType type = memory_type(node.type);
    const int parts = is_complex(node.type) ? 2 : 1;
    const cpu::Transfer& transfer = transfer_of(node.type);
    Parts result{};
    for (int part = 0; part < parts; ++part) {
      if (!node.is_leaf()) {
        result[part] = filled(extended(node.operation.values[part], type), type);
        continue;
      }
      const void* memory = node.storage->buffer.memory();
      if (element_count(node.shape) == 1) {
        result[part] =
            filled(transfer.read_one(memory, node.operation.offset * parts + part), type);
        continue;
      }
      std::byte* lanes = new_register();
      for_lines(node.window(), [&](int first, Index offset, Index step) {
        transfer.read(lanes + first * lane_bytes(type), memory, offset * parts + part, step * parts,
                      length_);
      });
      result[part] = {lanes};
    }
    return result;
  }

  Parts apply(const LaneFormula& formula, std::span<const Parts> operands) {
    std::array<cpu::Source, argument_registers + most_instructions> registers;
    cpu::Source* next = registers.data();
    for (const Parts& operand : operands) next = std::ranges::copy(operand, next).out;
    next = &registers[argument_registers];
    for (const auto& [run, from, type, constant] : formula.code) {
      if (run == nullptr) {
        *next++ = filled(constant, type);
        continue;
      }
      const std::array sources = {registers[from[0]], registers[from[1]], registers[from[2]]};
      const bool varies = (sources[0].mask | sources[1].mask | sources[2].mask) != 0;
      std::byte* lanes = new_register();
      run(lanes, sources.data(), varies ? lanes_ : cpu::chunk);
      *next++ = {lanes, varies ? cpu::Source::consecutive : cpu::Source::repeated};
    }
    return {registers[formula.results.front()], registers[formula.results.back()]};
  }

  void write(DType element, const Parts& values, Storage& storage, const Window& place) {
    const DType type = memory_type(element);
    const int parts = is_complex(element) ? 2 : 1;
    for (int part = 0; part < parts; ++part) {
      const auto* lanes = static_cast<const std::byte*>(values[part].lanes);
      if (values[part].mask == cpu::Source::repeated && lanes_ > cpu::chunk) {
        const int64_t value =
            transfer_of(size_of(type) == 8 ? DType::s64 : DType::s32).read_one(lanes, 0);
        lanes = static_cast<const std::byte*>(filled(value, type, lanes_).lanes);
      }
      for_lines(place, [&](int first, Index offset, Index step) {
        transfer_of(element).write(storage.buffer.memory(), offset * parts + part, step * parts,
                                   lanes + first * lane_bytes(type), length_);
      });
    }
  }

  const cpu::Routines& routines_;
  const Shape& shape_;
  int axis_;
  int lanes_;
  int length_;  // Of a line.
  std::array<std::pair<Node*, const LaneFormula*>, most_nodes> nodes_;
  int count_ = 0;
  Index registers_ = 0;
  Index register_bytes_ = 0;
  std::byte* free_ = nullptr;
};

}  // namespace

bool map_at_once(Node& values, Storage& storage, const Window& place) {
  if (values.operation.kind != Kind::map || values.weight > most_nodes ||
      !may_skip_kernels(values.device, element_count(place.shape)) || !is_readable(storage))
    return false;
  HostMap map(*values.device.host_routines(), place.shape);
  if (!map.take(values, most_nodes) || !map.is_worth_it()) return false;
  map.run(storage, place);
  storage.indices = {};
  values.device.count_launch();
  return true;
}

bool evaluate_at_once(const Array& x) {
  Node& node = *x.node();
  if (node.weight == 1 || node.owes_work || !may_skip_kernels(node.device, x.elements()))
    return false;
  std::shared_ptr<Storage> storage = new_storage(node.device, node.type, x.elements());
  const Strides strides = dense_strides(node.shape);
  const auto lock = lock_graph();
  if (!map_at_once(node, *storage, {node.shape, 0, strides})) return false;
  become_leaf(node, std::move(storage), 0, strides);
  return true;
}

}  // namespace kiln
