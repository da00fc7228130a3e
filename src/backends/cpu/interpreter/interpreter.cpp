#include "backends/cpu/interpreter/interpreter.h"

#include <atomic>
#include <cstring>

#include "backends/cpu/interpreter/linear.h"
#include "backends/cpu/interpreter/lookahead.h"
#include "base/own_of_thread.h"
#include "base/scalar.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

using ir::none;
using ir::Op;

constexpr size_t cache_line = 64;
constexpr Index cached_bytes = Index{2} << 20;
constexpr int piece = 4 * chunk;

// Where a register's lanes are.
enum class Place : uint8_t {
  closed,    // Nowhere: `linear` describes them.
  own,       // In its slot.
  input,     // In memory that the kernel only reads.
  borrowed,  // In a variable's slot.
};

struct Register {
  Linear linear;
  const std::byte* lanes = nullptr;
  const std::byte* last_read = nullptr;  // By a load, in its previous iteration.
  Place place = Place::closed;
  int spelled = 0;  // How many lanes of a closed form its slot holds.
  int count = 0;    // For a variable, the lanes that were running when it was made.
};

// The lanes that run: those among the first `count` that `mask` allows. There is always one.
struct Activity {
  int count;
  const int32_t* mask;
};

class Machine {
 public:
  void run(const Bytecode& bytecode, const Launch& launch, Index first, Index last) {
    prepare(bytecode, launch);
    activity_ = {bytecode.block, nullptr};
    execute(0, bytecode.prologue);
    const auto end = static_cast<int>(bytecode.steps.size());
    for (group_ = first; group_ < last; ++group_) {
      for (first_lane_ = 0; first_lane_ < bytecode.lanes; first_lane_ += bytecode.block) {
        execute(bytecode.prologue, end);
      }
    }
    if (streams_) routines_.fence();
  }

 private:
  void prepare(const Bytecode& bytecode, const Launch& launch) {
    bytecode_ = &bytecode;
    steps_ = bytecode.steps.data();
    arguments_ = launch.arguments.data();
    streams_ = launch.bytes >= streaming_bytes;
    looks_ahead_ = launch.bytes >= cached_bytes;
    lookahead_ = {};
    const auto padded = [](const ir::Memory& memory) {
      return ceil_div(Index{memory.length} * size_of(memory.type), cache_line) * cache_line;
    };
    size_t bytes = static_cast<size_t>(bytecode.slots + 1) * bytecode.slot_bytes;
    for (const ir::Memory& memory : bytecode.memories) bytes += padded(memory);
    std::byte* next = thread_scratch(bytes);
    slots_.resize(bytecode.slots + 1);
    for (std::byte*& slot : slots_) slot = std::exchange(next, next + bytecode.slot_bytes);
    memories_.clear();
    for (const ir::Memory& memory : bytecode.memories) {
      memories_.push_back(memory.parameter == none
                              ? std::exchange(next, next + padded(memory))
                              : std::bit_cast<std::byte*>(arguments_[memory.parameter]));
    }
    if (registers_.size() < bytecode.steps.size()) registers_.resize(bytecode.steps.size());
    outer_.clear();
  }

  size_t width(int id) const { return steps_[id].is_wide ? 8 : 4; }
  std::byte*& slot(int id) { return slots_[steps_[id].slot]; }
  bool is_closed(int id) const { return registers_[id].place == Place::closed; }
  bool is_uniform(int id) const { return is_closed(id) && registers_[id].linear.is_uniform(); }
  const Linear& linear(int id) const { return registers_[id].linear; }

  void close(int id, const Linear& value) {
    registers_[id].linear = value;
    registers_[id].place = Place::closed;
    registers_[id].spelled = 0;
  }

  std::byte* own(int id) {
    registers_[id].place = Place::own;
    registers_[id].lanes = slot(id);
    return slot(id);
  }

  // At least the first `count` lanes, in a row.
  const std::byte* spell(int id, int count) {
    Register& value = registers_[id];
    if (value.place != Place::closed) return value.lanes;
    if (value.spelled < count) {
      const Fill fill = steps_[id].is_wide ? routines_.fill_wide : routines_.fill_narrow;
      const Linear& form = value.linear;
      fill(slot(id), form.base, form.step, count);
      if (form.jump != 0 && form.split < count) {
        fill(slot(id) + form.split * width(id), form.at(form.split), form.step, count - form.split);
      }
      value.spelled = count;
    }
    return slot(id);
  }

  const std::byte* spell(int id) { return spell(id, activity_.count); }

  Source source(int id) {
    if (is_uniform(id)) return {spell(id, chunk), Source::repeated};
    return {spell(id)};
  }

  int64_t lane_value(int id, int lane) const {
    const Register& value = registers_[id];
    if (value.place == Place::closed) return value.linear.at(lane);
    uint64_t bits = 0;
    if (steps_[id].is_wide) {
      std::memcpy(&bits, value.lanes + size_t{8} * lane, 8);
      return static_cast<int64_t>(bits);
    }
    std::memcpy(&bits, value.lanes + size_t{4} * lane, 4);
    return extended(bits, widened(steps_[id].type));
  }

  // Gives `to` the value of operand `position` of `step`, without a copy if that is safe.
  void assign(int to, const BytecodeOp& step, int position) {
    const int from = step.operands[position];
    const Register& value = registers_[from];
    if (value.place == Place::closed) return close(to, value.linear);
    if (value.place == Place::input) {
      registers_[to].place = Place::input;
      registers_[to].lanes = value.lanes;
    } else if (value.place == Place::own && (step.last_uses >> position & 1) != 0) {
      std::swap(slot(to), slot(from));
      own(to);
    } else {
      const std::byte* lanes = value.lanes;
      std::memmove(own(to), lanes, activity_.count * width(to));
    }
  }

  // Most steps of most kernels are index arithmetic on small numbers, so that has a path of its
  // own.
  bool compute_index(int id, const BytecodeOp& step) {
    if (!is_closed(step.operands[0]) || !is_closed(step.operands[1])) return false;
    const Linear& a = linear(step.operands[0]);
    const Linear& b = linear(step.operands[1]);
    Register& result = registers_[id];
    if (!apply_small(step.op, a, b, result.linear)) return false;
    result.place = Place::closed;
    result.spelled = 0;
    return true;
  }

  void compute(int id, const BytecodeOp& step) {
    if (step.pair != nullptr) {
      const std::array operands = {source(step.operands[0]), source(step.operands[1]),
                                   source(step.operands[2])};
      return step.pair(own(id), operands.data(), activity_.count);
    }
    const int a = step.operands[0];
    const int b = step.operands[1] == none ? a : step.operands[1];
    if (is_closed(a) && is_closed(b)) {
      if (linear(a).is_uniform() && linear(b).is_uniform()) {
        return close(id, {step.arithmetic.on_one(linear(a).base, linear(b).base)});
      }
      if (step.is_index) {
        const auto result = apply_linear(step.op, step.type, linear(a), linear(b), activity_.count);
        if (result) return close(id, *result);
      }
    }
    std::array operands = {source(a), source(b)};
    std::byte* out = own(id);
    int left = activity_.count;
    // Memory would idle through a slow step, so the next block is fetched between pieces of it.
    for (; step.is_slow && left > piece && lookahead_.fetch_some(); left -= piece) {
      step.arithmetic.on_lanes(out, operands.data(), piece);
      out += piece * width(id);
      for (Source& operand : operands) {
        operand.lanes =
            static_cast<const std::byte*>(operand.lanes) + (piece & operand.mask) * width(id);
      }
    }
    step.arithmetic.on_lanes(out, operands.data(), left);
  }

  void select(int id, const BytecodeOp& step) {
    const auto [condition, a, b, unused] = step.operands;
    if (is_uniform(condition)) return assign(id, step, linear(condition).base != 0 ? 1 : 2);
    const bool is_index = step.type == DType::s32 || step.type == DType::s64;
    if (is_index && is_closed(condition) && is_closed(a) && is_closed(b)) {
      const auto result = select_linear(linear(condition), linear(a), linear(b));
      if (result) return close(id, *result);
    }
    const std::array operands = {source(condition), source(a), source(b)};
    step.arithmetic.on_lanes(own(id), operands.data(), activity_.count);
  }

  // The running lanes that a guard allows, as a mask; null for all of the first `count`.
  const int32_t* allowed(int guard) {
    if (guard == none) return activity_.mask;
    const auto* lanes = reinterpret_cast<const int32_t*>(spell(guard));
    if (activity_.mask == nullptr) return lanes;
    auto* both = reinterpret_cast<int32_t*>(slots_.back());
    for (int lane = 0; lane < activity_.count; ++lane)
      both[lane] = lanes[lane] & activity_.mask[lane];
    return both;
  }

  struct Range {
    int begin, end;
  };

  // The lanes that an access touches, if they are consecutive.
  std::optional<Range> touched(int guard) const {
    const int count = activity_.count;
    if (guard != none && is_uniform(guard) && linear(guard).base == 0) return Range{0, 0};
    if (activity_.mask != nullptr || (guard != none && !is_closed(guard))) return std::nullopt;
    if (guard == none || is_uniform(guard)) return Range{0, count};
    const int split = std::min(linear(guard).split, count);
    return linear(guard).base != 0 ? Range{0, split} : Range{split, count};
  }

  // Calls `visit` for the parts of the range in which the index has no jump.
  template <class Visit>
  static void for_pieces(const Linear& index, Range range, const Visit& visit) {
    const int split = index.jump != 0 ? std::clamp(index.split, range.begin, range.end) : range.end;
    if (split > range.begin) visit(range.begin, split - range.begin);
    if (split < range.end) visit(split, range.end - split);
  }

  std::byte* memory_of(const BytecodeOp& step) const {
    return memories_[step.immediate] + static_cast<ptrdiff_t>(step.part) * size_of(step.type);
  }

  void load(int id, const BytecodeOp& step) {
    const int index = step.operands[0];
    const int guard = step.operands[1];
    const std::byte* memory = memory_of(step);
    const int count = activity_.count;
    const auto range = touched(guard);
    if (range && range->begin == range->end) return close(id, {0});
    const bool is_whole = range && range->end - range->begin == count;
    if (is_uniform(index) && (guard == none || is_whole)) {
      return close(id, {step.transfer.read_one(memory, linear(index).base)});
    }
    if (!range || !is_closed(index)) {
      const int32_t* mask = is_whole ? nullptr : allowed(guard);
      return step.transfer.gather(own(id), memory, spell(index), mask, count);
    }
    const Linear& at = linear(index);
    if (is_whole && at.step == 1 && at.jump == 0 && count % chunk == 0 && size_of(step.type) >= 4 &&
        !bytecode_->memories[step.immediate].writable) {
      Register& loaded = registers_[id];
      loaded.place = Place::input;
      loaded.lanes = memory + at.base * size_of(step.type);
      if (looks_ahead_)
        lookahead_.expect(std::exchange(loaded.last_read, loaded.lanes), loaded.lanes,
                          count * width(id));
      return;
    }
    std::byte* lanes = own(id);
    if (range->begin > 0) std::memset(lanes, 0, range->begin * width(id));
    if (range->end < count)
      std::memset(lanes + range->end * width(id), 0, (count - range->end) * width(id));
    for_pieces(at, *range, [&](int begin, int length) {
      step.transfer.read(lanes + begin * width(id), memory, at.at(begin), at.step, length);
    });
  }

  void store(int id, const BytecodeOp& step) {
    const auto [index, guard, value, unused] = step.operands;
    std::byte* memory = memory_of(step);
    const auto range = touched(guard);
    if (range && range->begin == range->end) return;
    if (!range || !is_closed(index)) {
      return step.transfer.scatter(memory, spell(index), spell(value), allowed(guard),
                                   activity_.count);
    }
    const Linear& at = linear(index);
    const std::byte* lanes = spell(value, range->end);
    const bool streams = streams_ && at.step == 1 && size_of(step.type) >= 4 &&
                         bytecode_->memories[step.immediate].parameter != none;
    for_pieces(at, *range, [&](int begin, int length) {
      const std::byte* from = lanes + begin * width(id);
      if (streams && length >= chunk) {
        routines_.stream(memory + at.at(begin) * width(id), from, length * width(id));
      } else {
        step.transfer.write(memory, at.at(begin), at.step, from, length);
      }
    });
  }

  // `update` changes a cell by a lane's operand, and returns what the cell held.
  template <class Update>
  void update_cells(int id, const BytecodeOp& step, const Update& update) {
    const auto [index, guard, value, unused] = step.operands;
    const int32_t* mask = allowed(guard);
    auto* cells = reinterpret_cast<uint32_t*>(memory_of(step));
    const auto* operands = reinterpret_cast<const uint32_t*>(spell(value));
    const std::byte* places = spell(index);
    auto* olds = reinterpret_cast<uint32_t*>(own(id));
    const auto visit = [&, count = activity_.count](const auto* at) {
      for (int lane = 0; lane < count; ++lane)
        olds[lane] =
            mask == nullptr || mask[lane] != 0 ? update(cells[at[lane]], operands[lane], lane) : 0;
    };
    steps_[index].is_wide ? visit(reinterpret_cast<const int64_t*>(places))
                          : visit(reinterpret_cast<const int32_t*>(places));
  }

  void atomic(int id, const BytecodeOp& step) {
    if (step.is_private_sum) {
      return update_cells(id, step, [](uint32_t& cell, uint32_t amount, int /*lane*/) {
        return std::exchange(cell, cell + amount);
      });
    }
    if (step.combine == Op::compare_exchange) {
      const auto* values = reinterpret_cast<const uint32_t*>(spell(step.operands[3]));
      return update_cells(id, step, [&](uint32_t& place, uint32_t expected, int lane) {
        std::atomic_ref(place).compare_exchange_strong(expected, values[lane]);
        return expected;
      });
    }
    update_cells(id, step, [&](uint32_t& place, uint32_t operand, int /*lane*/) {
      const std::atomic_ref cell(place);
      if (step.combine == Op::exchange) return cell.exchange(operand);
      uint32_t old = cell.load();
      while (!cell.compare_exchange_weak(
          old, static_cast<uint32_t>(step.arithmetic.on_one(old, operand)))) {
      }
      return old;
    });
  }

  // Folds the upper half of each subgroup onto the lower until one lane is left.
  void reduce(int id, const BytecodeOp& step) {
    const auto subgroup = static_cast<int>(step.immediate);
    const int count = activity_.count;
    const std::byte* values = spell(step.operands[0]);
    std::byte* lanes = own(id);
    for (int start = 0; start < count; start += subgroup) {
      std::byte* kept = lanes + start * width(id);
      const std::byte* from = values + start * width(id);
      if (subgroup <= chunk) std::memcpy(kept, from, subgroup * width(id));
      for (int half = subgroup / 2; half >= chunk; half /= 2, from = kept) {
        const std::array<Source, 2> halves = {{{from}, {from + half * width(id)}}};
        step.arithmetic.on_lanes(kept, halves.data(), half);
      }
      std::array<int64_t, chunk> rest{};
      const int left = std::min(subgroup, chunk);
      for (int lane = 0; lane < left; ++lane) rest[lane] = lane_value(id, start + lane);
      for (int half = left / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane) {
          rest[lane] = step.arithmetic.on_one(rest[lane], rest[lane + half]);
        }
      }
      if (subgroup == count) return close(id, {rest[0]});
      (step.is_wide ? routines_.fill_wide : routines_.fill_narrow)(kept, rest[0], 0, subgroup);
    }
  }

  void scan(int id, const BytecodeOp& step) {
    const int value = step.operands[0];
    const int first_lane = step.operands[1];
    const auto* firsts =
        first_lane == none ? nullptr : reinterpret_cast<const int32_t*>(spell(first_lane));
    const std::byte* lanes = spell(value);
    step.arithmetic.scan(own(id), lanes, firsts, activity_.count);
  }

  void get(int id, const BytecodeOp& step) {
    const Register& variable = registers_[step.operands[0]];
    if (step.copies || variable.place != Place::own) return assign(id, step, 0);
    registers_[id].place = Place::borrowed;
    registers_[id].lanes = variable.lanes;
  }

  void set(const BytecodeOp& step) {
    const int variable = step.operands[0];
    const int value = step.operands[1];
    const int all = registers_[variable].count;
    if (activity_.mask == nullptr && activity_.count == all) return assign(variable, step, 1);
    const std::byte* old = spell(variable, all);
    std::byte* lanes = own(variable);
    if (old != lanes) std::memcpy(lanes, old, all * width(variable));
    if (activity_.mask == nullptr) {
      std::memmove(lanes, spell(value), activity_.count * width(variable));
      return;
    }
    const std::array<Source, 3> operands = {{{activity_.mask}, source(value), {lanes}}};
    step.arithmetic.on_lanes(lanes, operands.data(), activity_.count);
  }

  // Keeps running the lanes where `condition` is `wanted`. False if none is left.
  bool narrow(int opener, int condition, bool wanted) {
    if (is_closed(condition)) {
      const Linear& form = linear(condition);
      const bool first_stays = (form.base != 0) == wanted;
      if (form.is_uniform() || form.split >= activity_.count) return first_stays;
      if (first_stays && activity_.mask == nullptr) {
        activity_.count = form.split;
        return true;
      }
    }
    const auto* lanes = reinterpret_cast<const int32_t*>(spell(condition));
    const int32_t* outer = activity_.mask;
    auto* mask = reinterpret_cast<int32_t*>(slot(opener));
    const int32_t flip = wanted ? 0 : -1;
    const int count = activity_.count;
    int32_t any = 0;
    int32_t all = -1;
    for (int lane = 0; lane < count; ++lane) {
      mask[lane] = (lanes[lane] ^ flip) & (outer != nullptr ? outer[lane] : -1);
      any |= mask[lane];
      all &= mask[lane];
    }
    // A masked `set` blends whole chunks.
    std::fill(mask + count, mask + ceil_div(count, chunk) * chunk, 0);
    activity_.mask = all != 0 ? nullptr : mask;
    return any != 0;
  }

  void leave_block() {
    activity_ = outer_.back();
    outer_.pop_back();
  }

  void execute(int begin, int end) {
    for (int id = begin; id < end; ++id) {
      const BytecodeOp& step = steps_[id];
      if (step.is_simple_index && compute_index(id, step)) continue;
      switch (step.op) {
        case Op::constant: close(id, {extended(step.immediate, step.type)}); break;
        case Op::argument: close(id, {extended(arguments_[step.immediate], step.type)}); break;
        case Op::thread: close(id, {first_lane_, 1}); break;
        case Op::group: close(id, {group_}); break;
        case Op::select: select(id, step); break;
        case Op::load: load(id, step); break;
        case Op::store: store(id, step); break;
        case Op::atomic: atomic(id, step); break;
        case Op::barrier: break;  // The group's lanes are never out of step.
        case Op::reduce: reduce(id, step); break;
        case Op::scan: scan(id, step); break;
        case Op::variable:
          assign(id, step, 0);
          registers_[id].count = activity_.count;
          break;
        case Op::get: get(id, step); break;
        case Op::set: set(step); break;
        case Op::stop:
          while (!outer_.empty()) leave_block();
          return;
        case Op::loop: outer_.push_back(activity_); break;
        case Op::branch: outer_.push_back(activity_); [[fallthrough]];
        case Op::leave: {
          const bool enters = step.op == Op::branch;
          if (narrow(steps_[step.partner].partner, step.operands[0], enters)) break;
          leave_block();
          id = step.partner;
          break;
        }
        case Op::end:
          if (steps_[step.partner].op == Op::loop) {
            id = step.partner;
          } else {
            leave_block();
          }
          break;
        default: compute(id, step);
      }
    }
  }

  const Routines& routines_ = routines();
  const Bytecode* bytecode_ = nullptr;
  const BytecodeOp* steps_ = nullptr;
  const uint64_t* arguments_ = nullptr;
  bool streams_ = false;
  bool looks_ahead_ = false;
  Lookahead lookahead_;
  std::vector<std::byte*> slots_;  // The last is scratch.
  std::vector<std::byte*> memories_;
  std::vector<Register> registers_;
  std::vector<Activity> outer_;
  Activity activity_{};
  Index group_ = 0;
  int first_lane_ = 0;
};

}  // namespace

void interpret(const Bytecode& bytecode, const Launch& launch, Index first, Index last) {
  own_of_thread<Machine>().run(bytecode, launch, first, last);
}

}  // namespace kiln::cpu
