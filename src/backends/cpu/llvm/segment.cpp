#include "backends/cpu/llvm/segment.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "backends/cpu/llvm/arithmetic.h"
#include "backends/cpu/llvm/runs.h"
#include "base/scalar.h"

namespace kiln::cpu::llvm {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

// A shorter run would not repay aligning, whose first and last lines are written twice.
constexpr int least_aligned_vectors = 32;
// What is fetched less far ahead comes too late, and what is further leaves the first cache again.
constexpr int least_bytes_ahead = 2 << 10;
constexpr int most_bytes_ahead = 8 << 10;
// Of the neighbours that a lane moves together. More would not stay in registers.
constexpr int longest_row = 16;

Value neutral_of(const Instruction& reduction) {
  const DType type = reduction.type;
  if (reduction.combine == Op::min) return constant_bits(Scalar::highest(type).real, type);
  if (reduction.combine == Op::max) return constant_bits(Scalar::lowest(type).real, type);
  return integer(reduction.combine == Op::mul ? 1 : 0, type);
}

class Segment {
 public:
  // If there is a label, control goes there as soon as a lane passes the gates.
  Segment(Frame& frame, int begin, int end, Label found = {})
      : frame_(frame),
        writer_(frame.writer),
        code_(frame.kernel.code),
        uniformities_(frame.uniformities),
        width_(frame.width),
        is_short_(frame.kernel.threads <= most_lanes_of_short_group),
        begin_(begin),
        end_(end),
        found_(std::move(found)),
        starts_(code_.size()) {}

  void write() {
    const int lanes = frame_.kernel.threads;
    const Slot next = writer_.slot(DType::s64);
    writer_.set(next, integer(0));
    const Instruction* reduction =
        end_ > begin_ && frame_.is_totalled_by_segment(end_ - 1) ? &code_[end_ - 1] : nullptr;
    if (reduction != nullptr) {
      total_ = writer_.slot(reduction->type, width_);
      writer_.set(total_, neutral_of(*reduction));
    }
    const Label again = writer_.label();
    const Label general = writer_.label();
    const Label advanced = writer_.label();
    writer_.place(again);
    first_ = writer_.get(next);
    const bool overlaps = may_repeat_lanes();
    if (overlaps) first_ = apply(Op::min, first_, integer(lanes - width_));
    Run run(integer(lanes) - first_, lanes);
    const auto steady_length = [&] {
      Value length = overlaps ? run.length() : run.length() & integer(-width_);
      if (run.may_end_early()) writer_.jump(general, length < integer(width_));
      writer_.set(next, first_ + length);
      return length;
    };

    for (const int gate : frame_.gates) {
      if (uniformities_[gate].level != Level::run) continue;
      writer_.when(!start_of(gate, run), [&] {
        steady_length();
        writer_.jump(advanced);
      });
    }
    for_each_input([&](int id) { start_of(id, run); });
    if (found_.empty()) guess_next_loads();
    const Value length = steady_length();
    const Value may_stream = {DType::b8, 0, "%streams"};
    if (overlaps) {
      const int least_aligned = least_aligned_vectors * width_;
      const Value lead = lanes < least_aligned
                             ? integer(0)
                             : select(length < integer(least_aligned), integer(0), misalignment());
      const Value last = length - integer(width_);
      // It is very slow to write a line both past the caches and through them.
      const auto spared = [&](const Value& overlap) {
        return select(cast(overlap & integer(width_ - 1), DType::b8), integer(width_), integer(0));
      };
      const Value first_streamed = spared(lead);
      const Value last_streamed = select(may_stream, last - spared(length + lead), integer(-1));
      writer_.count(length + lead, width_, [&](const Value& step) {
        const Value offset = apply(Op::min, apply(Op::max, step - lead, integer(0)), last);
        streams_ = (first_streamed <= offset) & (offset <= last_streamed);
        write_vector(offset);
      });
    } else {
      streams_ = may_stream;
      writer_.count(length, width_, [&](const Value& offset) { write_vector(offset); });
    }
    if (run.may_end_early()) {
      writer_.jump(advanced);
      writer_.place(general);
      write_vector({});
      writer_.set(next, first_ + width_);
    }
    writer_.place(advanced);
    writer_.jump(again, writer_.get(next) < integer(lanes));
    if (reduction != nullptr) writer_.write(frame_.lanes_of(end_ - 1), writer_.get(total_));
  }

 private:
  bool is_steady() const { return offset_.exists(); }
  bool is_own(int id) const { return id >= begin_ && id < end_; }
  LaneStride step_of(int id) const {
    return is_steady() ? uniformities_[id].steady : uniformities_[id].general;
  }
  bool has_work(int id) const {
    return uniformities_[id].level == Level::vector || is_collective(code_[id].op);
  }

  // Then a run's first and last vectors overlap their neighbours. So it needs no masks at its end,
  // and its stores can be aligned.
  bool may_repeat_lanes() const {
    bool stores = false;
    for (int id = begin_; id < end_; ++id) {
      const Instruction& instruction = code_[id];
      if (!has_work(id)) continue;
      if (instruction.op == Op::atomic || frame_.is_totalled_by_segment(id) ||
          (instruction.op == Op::set && !is_own(instruction.operands[0])) ||
          (instruction.op == Op::store && !is_only_written(instruction.immediate)))
        return false;
      stores |= instruction.op == Op::store;
    }
    return stores;
  }

  // How many lanes past a vector's boundary the run's first plain store is.
  Value misalignment() {
    for (int id = begin_; id < end_; ++id) {
      const Instruction& store = code_[id];
      const int index = store.operands[0];
      if (store.op != Op::store || uniformities_[index].level != Level::run ||
          uniformities_[index].steady != 1)
        continue;
      const Value address = writer_.address(
          writer_.element(frame_.memories[store.immediate], store.type, starts_[index]),
          DType::s64);
      return apply(Op::shift_right, address,
                   integer(std::countr_zero(static_cast<unsigned>(size_of(store.type))))) &
             integer(width_ - 1);
    }
    return integer(0);
  }

  // What the vectors' instructions take from those of the run.
  template <class Visit>
  void for_each_input(const Visit& visit) const {
    for (int id = begin_; id < end_; ++id) {
      for (const int operand : code_[id].operands) {
        if (has_work(id) && operand != none && uniformities_[operand].level == Level::run)
          visit(operand);
      }
    }
  }

  // The value at the run's first lane. The run is cut short wherever that stops telling the rest.
  Value start_of(int id, Run& run) {
    if (id == none) return {};
    if (uniformities_[id].level == Level::group) return frame_.values[id];
    if (starts_[id].exists()) return starts_[id];
    const Instruction& instruction = code_[id];
    if (instruction.op == Op::thread) return starts_[id] = cast(first_, DType::s32);
    std::vector<Value> operands;
    for (const int operand : instruction.operands) {
      if (operand != none) operands.push_back(start_of(operand, run));
    }
    if (instruction.op == Op::load) {
      Value allowed = start_of(instruction.operands[1], run);
      for (int block = uniformities_[id].block; block != none; block = uniformities_[block].block)
        allowed = both(allowed, start_of(code_[block].operands[0], run));
      Places one = {frame_.memories[instruction.immediate], instruction.type, operands[0], 0};
      one.allowed = allowed;
      return starts_[id] = frame_.accesses.load(one);
    }
    limit(id, operands, run);
    return starts_[id] = frame_.functions.compute(instruction.op, instruction.type, operands);
  }

  void limit(int id, const std::vector<Value>& operands, Run& run) const {
    const Instruction& instruction = code_[id];
    const Op op = instruction.op;
    const int favourite = uniformities_[id].favourite;
    if (op == Op::select && favourite != none)
      return run.require(favourite == instruction.operands[1] ? operands[0] : !operands[0]);
    if (const int source = instruction.operands[0];
        may_wrap_apart(instruction, code_[source]) && uniformities_[source].steady != 0)
      return run.keep_from_wrapping({operands[0], uniformities_[source].steady.value_or(0)});
    const bool divides = op == Op::div || op == Op::rem;
    if (!is_comparison(op) && !divides && op != Op::min && op != Op::max) return;
    Progression a = {operands[0], uniformities_[instruction.operands[0]].steady.value_or(0)};
    Progression b = {operands[1], uniformities_[instruction.operands[1]].steady.value_or(0)};
    if (a.step == 0 && b.step == 0) return;
    if (divides) return run.keep_quotient(a.first, b.first);
    if (is_comparison(op)) return run.keep(op, a, b);
    if ((favourite == instruction.operands[0]) != (op == Op::min)) std::swap(a, b);
    if (favourite != none) run.require(a.first <= b.first);
    run.keep(Op::less_equal, a, b);
  }

  bool is_in_outer_loop(int id) const {
    for (int block = uniformities_[id].block; block != none; block = uniformities_[block].block) {
      if (code_[block].op == Op::loop && uniformities_[block].is_outer) return true;
    }
    return false;
  }

  // A load that has moved since the last group or iteration will probably move as far again. Of a
  // stencil's loads, only the one furthest on reaches new lines.
  void guess_next_loads() {
    std::map<std::pair<uint64_t, int>, std::vector<int>> streams;
    int bytes = 0;
    bool walks = false;
    for (int id = begin_; id < end_; ++id) {
      const Instruction& load = code_[id];
      if (load.op != Op::load || !has_work(id) ||
          frame_.kernel.memories[load.immediate].parameter == none)
        continue;
      const Uniformity& index = uniformities_[load.operands[0]];
      if (index.level != Level::run || index.steady != 1) continue;
      walks = is_in_outer_loop(id);
      if (!walks && !is_among_few_loads(id)) continue;
      std::vector<int>& stream = streams[{load.immediate, is_among_few_loads(id) ? id : none}];
      if (stream.empty()) bytes += frame_.kernel.threads * size_of(load.type);
      stream.push_back(id);
    }
    const bool is_early = uniformities_[begin_].segment < frame_.busiest_segment;
    if (!is_early && !(walks && bytes <= most_bytes_ahead)) return;
    writer_.when(first_ <= integer(0), [&] {
      for (const auto& [key, loads] : streams) {
        const DType type = code_[loads.front()].type;
        Value now = integer(0, DType::u64);
        for (const int id : loads) {
          const Value& index = starts_[code_[id].operands[0]];
          now = apply(Op::max, now,
                      writer_.address(writer_.element(frame_.memories[key.first], type, index)));
        }
        const Slot before = writer_.slot(DType::u64);
        auto& guesses = is_early ? frame_.guesses : own_guesses_;
        guesses.push_back({writer_.slot(DType::u64), type});
        writer_.set(guesses.back().address,
                    now + (now - writer_.get(before)) *
                              (is_early ? 1 : std::max(least_bytes_ahead / bytes, 1)));
        writer_.set(before, now);
      }
    });
  }

  void fetch(const std::vector<Frame::Guess>& guesses) {
    for (const auto& [address, type] : guesses)
      frame_.accesses.prefetch(
          writer_.element(writer_.named("inttoptr {} to i8*", writer_.get(address)), type, lane_),
          int64_t{width_} * size_of(type));
  }

  Pointer own_lanes(int id, DType type, int part = 0) {
    return writer_.element(frame_.lanes_of(id, part), type, lane_);
  }

  // A vector or, if the value has a step, its first lane.
  Value value(int id) {
    if (id == none) return {};
    const Uniformity& uniformity = uniformities_[id];
    if (uniformity.level == Level::group) return frame_.values[id];
    if (uniformity.level == Level::run && is_steady()) {
      const int64_t step = uniformity.steady.value_or(0);
      return step == 0 ? starts_[id] : starts_[id] + cast(offset_, code_[id].type) * step;
    }
    if (values_[id].exists()) return values_[id];
    return writer_.read(own_lanes(id, code_[id].type), code_[id].type, width_);
  }

  Value vector(int id) {
    const int64_t step = step_of(id).value_or(0);
    const Value first = value(id);
    return step == 0 ? writer_.splat(first, width_)
                     : first + writer_.ramp(first.type, width_, step);
  }

  // In the general form, what an earlier segment worked out for each run is worked out again.
  void repeat_earlier(int id) {
    if (id == none || is_steady() || uniformities_[id].level != Level::run || is_own(id) ||
        values_[id].exists())
      return;
    for (const int operand : code_[id].operands) repeat_earlier(operand);
    write_instruction(id);
  }

  // Goes to the label if no lane is left.
  void narrow(const Value& condition, const Label& otherwise) {
    if (condition.width > 0) mask_ = both(mask_, condition);
    writer_.jump(otherwise, !(condition.width > 0 ? writer_.any(mask_) : condition));
  }

  // `offset` is from the start of the run, in the steady form.
  void write_vector(const Value& offset) {
    offset_ = offset;
    lane_ = is_steady() ? first_ + offset : first_;
    mask_ = {};
    values_.assign(code_.size(), {});
    const Label done = writer_.label();
    for (const int gate : frame_.gates) {
      repeat_earlier(gate);
      if (!is_steady() || uniformities_[gate].level != Level::run) narrow(value(gate), done);
    }
    if (!found_.empty()) writer_.jump(found_);
    if (is_steady() && uniformities_[begin_].segment == frame_.busiest_segment)
      fetch(frame_.guesses);
    if (is_steady()) fetch(own_guesses_);
    for (int id = begin_; id < end_; ++id) {
      if (!has_work(id) && (is_steady() || uniformities_[id].level == Level::group)) continue;
      for (const int operand : code_[id].operands) repeat_earlier(operand);
    }
    for (int id = begin_; id < end_; ++id) {
      if (has_work(id) || (!is_steady() && uniformities_[id].level == Level::run))
        write_instruction(id);
    }
    writer_.place(done);
  }

  Places places_of(int id) {
    const Instruction& instruction = code_[id];
    const int index = instruction.operands[0];
    const Value guard = value(instruction.operands[1]);
    Places places = {frame_.memories[instruction.immediate], instruction.type, {}, step_of(index)};
    const bool is_from_start = is_steady() && uniformities_[index].level == Level::run;
    places.origin = is_from_start ? starts_[index] : value(index);
    if (is_from_start) places.offset = offset_;
    if (guard.width == 0) places.allowed = guard;
    // Some lane is always running, so what is the same for all needs no mask.
    if (uniformities_[id].varies || instruction.op != Op::load)
      places.mask = both(mask_, guard.width > 0 ? guard : Value());
    return places;
  }

  // Many loads from one array are a stencil, whose lines are mostly in the cache already.
  bool is_among_few_loads(int id) const {
    const uint64_t memory = code_[id].immediate;
    const auto is_alike = [&](const Instruction& other) {
      return other.op == Op::load && other.immediate == memory;
    };
    return frame_.kernel.memories[memory].parameter != none &&
           std::count_if(code_.begin() + begin_, code_.begin() + end_, is_alike) <= 5;
  }

  // Whether nothing reads the memory back.
  bool is_only_written(uint64_t memory) const {
    return frame_.kernel.memories[memory].parameter != none &&
           std::ranges::none_of(code_, [&](const Instruction& other) {
             return other.op == Op::load && other.immediate == memory;
           });
  }

  Value get(int variable) {
    const DType type = code_[variable].type;
    return uniformities_[variable].escapes ? writer_.read(own_lanes(variable, type), type, width_)
                                           : writer_.get(frame_.variables[variable]);
  }

  void set(int variable, int source, bool is_new) {
    const Uniformity& uniformity = uniformities_[variable];
    Value next = uniformity.varies ? vector(source) : value(source);
    if (!is_new && uniformity.varies && mask_.exists()) next = select(mask_, next, get(variable));
    if (uniformity.escapes) return writer_.write(own_lanes(variable, next.type), next);
    if (is_new) frame_.variables[variable] = writer_.slot(next.type, next.width);
    writer_.set(frame_.variables[variable], next);
  }

  void write_control(int id) {
    const Instruction& instruction = code_[id];
    const Value condition = value(instruction.operands[0]);
    if (instruction.op == Op::leave) return narrow(!condition, blocks_.back().after);
    if (instruction.op == Op::end) {
      const Block& block = blocks_.back();
      if (!block.running.place.empty()) writer_.set(block.running, mask_);
      if (!block.again.empty()) writer_.jump(block.again);
      writer_.place(block.after);
      mask_ = block.mask;
      return blocks_.pop_back();
    }
    Block& block = blocks_.emplace_back(Block{mask_, writer_.label()});
    if (instruction.op == Op::branch) return narrow(condition, block.after);
    if (uniformities_[id].varies) {
      block.running = writer_.slot(DType::b8, width_);
      writer_.set(block.running, mask_.exists() ? mask_ : integer(1, DType::b8));
    }
    block.again = writer_.label();
    writer_.place(block.again);
    if (uniformities_[id].varies) mask_ = writer_.get(block.running);
  }

  Value result_of(int id) {
    const Instruction& instruction = code_[id];
    switch (instruction.op) {
      case Op::thread: return cast(lane_, DType::s32);
      case Op::load: return values_[id].exists() ? values_[id] : load(id);
      case Op::get: return get(instruction.operands[0]);
      case Op::atomic: {
        std::vector<Value> operands = {vector(instruction.operands[2])};
        if (instruction.operands[3] != none) operands.push_back(vector(instruction.operands[3]));
        return frame_.accesses.update(
            places_of(id), instruction.combine, std::move(operands),
            frame_.kernel.memories[instruction.immediate].parameter != none);
      }
      default: break;
    }
    std::vector<Value> operands;
    for (const int operand : instruction.operands) {
      if (operand != none) operands.push_back(step_of(id) ? value(operand) : vector(operand));
    }
    return frame_.functions.compute(instruction.op, instruction.type, operands);
  }

  // An index as a sum of some values and a constant.
  std::pair<std::vector<int>, int64_t> split_index(int index) const {
    constexpr int most_steps = 24;
    std::vector<int> terms = {index};
    int64_t constant = 0;
    for (size_t at = 0, steps = 0; at < terms.size() && steps < most_steps; ++steps) {
      const Instruction& term = code_[terms[at]];
      if (term.op == Op::add) {
        terms[at] = term.operands[0];
        terms.push_back(term.operands[1]);
      } else if (term.op == Op::constant && std::abs(decode(term.immediate, term.type)) < 0x1p20) {
        constant += extended(term.immediate, term.type);
        terms.erase(terms.begin() + static_cast<ptrdiff_t>(at));
      } else {
        ++at;
      }
    }
    std::ranges::sort(terms);
    return {terms, constant};
  }

  // Calls `visit(id, distance)` for the accesses to this one's memory, from it on, until control
  // changes or that gives false. The distance is in elements, if it is the same in every lane.
  template <class Visit>
  void for_each_later_access(int first, const Visit& visit) const {
    const Instruction& access = code_[first];
    const auto [base, own] = split_index(access.operands[0]);
    for (int id = first; id < end_ && code_[id].op < Op::stop; ++id) {
      const Instruction& other = code_[id];
      const bool accesses = other.op == Op::load || other.op == Op::store || other.op == Op::atomic;
      if (!accesses || other.immediate != access.immediate) continue;
      const auto [start, constant] = split_index(other.operands[0]);
      const bool is_alike = start == base && other.operands[1] == access.operands[1];
      if (other.op != access.op ||
          !visit(id, is_alike ? std::optional(constant - own) : std::nullopt))
        return;
    }
  }

  // The loads that are yet to come and lie side by side with this one in each lane, in order.
  std::vector<int> row_of_loads(int first, int64_t most) const {
    std::map<int64_t, int> found;
    for_each_later_access(first, [&](int id, std::optional<int64_t> distance) {
      if (distance && !values_[id].exists()) found.emplace(*distance, id);
      return true;
    });
    int64_t low = 0;
    int64_t high = 1;
    while (high < most && found.contains(high)) ++high;
    while (high - low < most && found.contains(low - 1)) --low;
    std::vector<int> row;
    for (; low < high; ++low) row.push_back(found[low]);
    return row;
  }

  // The same for stores, which must also follow each other.
  std::vector<int> row_of_stores(int first, int64_t most) const {
    std::vector<int> row;
    for_each_later_access(first, [&](int id, std::optional<int64_t> distance) {
      if (distance != std::ssize(row)) return false;
      row.push_back(id);
      return std::ssize(row) < most;
    });
    return row;
  }

  // The longest row worth looking for. Lanes that form a block need one that fills their gaps.
  static int64_t row_limit(const Places& places) {
    if (places.mask.exists() || places.step == 0) return 1;
    return is_block(places.step) ? std::max<int64_t>(places.step.value_or(1), 1) : longest_row;
  }

  static bool moves_as_row(const Places& places, const std::vector<int>& row) {
    return row.size() > 1 && (!is_block(places.step) || places.step == std::ssize(row));
  }

  Value load(int id) {
    Places places = places_of(id);
    const int64_t most = row_limit(places);
    const std::vector<int> row = most > 1 ? row_of_loads(id, most) : std::vector<int>();
    // A short run may have no steady vector.
    if ((is_steady() || is_short_) && own_guesses_.empty() && is_among_few_loads(id))
      frame_.accesses.prefetch_beyond(places);
    if (!moves_as_row(places, row)) return frame_.accesses.load(places);
    places.origin = places.origin - (std::ranges::find(row, id) - row.begin());
    const std::vector<Value> parts =
        is_block(places.step) ? frame_.accesses.load_interleaved(places)
                              : frame_.accesses.gather(places, static_cast<int>(row.size()));
    for (size_t part = 0; part < parts.size(); ++part) values_[row[part]] = parts[part];
    return values_[id];
  }

  void write_store(int id) {
    const Instruction& store = code_[id];
    // Short runs fill few whole lines.
    const Value streams =
        is_steady() && !is_short_ && is_only_written(store.immediate) ? streams_ : Value();
    std::vector<int>& waiting = waiting_[store.immediate];
    if (waiting.empty()) {
      const Places places = places_of(id);
      if (is_short_ && is_only_written(store.immediate)) frame_.accesses.prefetch_beyond(places);
      const std::vector<int> row = row_of_stores(id, row_limit(places));
      if (!moves_as_row(places, row)) {
        const int source = store.operands[2];
        return frame_.accesses.store(places, step_of(source) == 0 ? value(source) : vector(source),
                                     streams);
      }
      waiting = row;
    }
    if (id != waiting.back()) return;
    const std::vector<int> row = std::exchange(waiting, {});
    std::vector<Value> parts;
    parts.reserve(row.size());
    for (const int each : row) parts.push_back(vector(code_[each].operands[2]));
    const Places places = places_of(row.front());
    is_block(places.step) ? frame_.accesses.store_interleaved(places, std::move(parts), streams)
                          : frame_.accesses.scatter(places, parts);
  }

  void write_instruction(int id) {
    const Instruction& instruction = code_[id];
    const auto& operands = instruction.operands;
    if (instruction.op >= Op::branch) return write_control(id);
    if (instruction.op == Op::stop) return writer_.end_early();
    if (instruction.op == Op::variable) return set(id, operands[0], true);
    if (instruction.op == Op::set) return set(operands[0], operands[1], false);
    if (instruction.op == Op::store) return write_store(id);
    if (frame_.is_totalled_by_segment(id))
      return writer_.set(total_,
                         apply(instruction.combine, writer_.get(total_), vector(operands[0])));
    if (is_collective(instruction.op)) {
      for (int part = 0; part < 2 && operands[part] != none; ++part)
        writer_.write(own_lanes(id, code_[operands[part]].type, part), vector(operands[part]));
      return;
    }
    const Value result = result_of(id);
    values_[id] = step_of(id) ? result : writer_.splat(result, width_);
    if (uniformities_[id].escapes) writer_.write(own_lanes(id, instruction.type), values_[id]);
  }

  struct Block {
    Value mask;  // Outside it.
    Label after;
    Label again;   // For a loop.
    Slot running;  // For a loop that lanes leave at different times.
  };

  Frame& frame_;
  Writer& writer_;
  const std::vector<Instruction>& code_;
  const std::vector<Uniformity>& uniformities_;
  int width_;
  bool is_short_;
  int begin_, end_;
  Label found_;
  Value first_;  // The run's first lane.
  std::vector<Value> starts_;
  Value offset_, lane_, mask_;
  Slot total_;     // Of the reduction that ends the segment.
  Value streams_;  // Whether this vector may bypass the caches.
  std::vector<Value> values_;
  std::vector<Block> blocks_;
  std::vector<Frame::Guess> own_guesses_;         // For a loop's next iteration.
  std::map<uint64_t, std::vector<int>> waiting_;  // For each memory, stores that wait for the last.
};

// One that stores results keeps memory busy by itself, so its work counts for less.
int busiest_of(const Analysis& analysis) {
  std::vector<int> work(analysis.uniformities.size() + 1);
  std::set<int> storing;
  for (size_t id = 0; id < analysis.uniformities.size(); ++id) {
    const Uniformity& uniformity = analysis.uniformities[id];
    const Instruction& instruction = analysis.kernel.code[id];
    const Op op = instruction.op;
    if (uniformity.level != Level::vector) continue;
    work[uniformity.segment] += is_maths(op) || op == Op::div ? 12 : 1;
    if (op == Op::store && analysis.kernel.memories[instruction.immediate].parameter != none)
      storing.insert(uniformity.segment);
  }
  for (const int segment : storing) work[segment] /= 8;
  return static_cast<int>(std::ranges::max_element(work) - work.begin());
}

}  // namespace

Frame::Frame(const Analysis& analysis, int width)
    : kernel(analysis.kernel),
      uniformities(analysis.uniformities),
      width(width),
      values(uniformities.size()),
      variables(uniformities.size()),
      busiest_segment(busiest_of(analysis)),
      offsets_(uniformities.size()),
      scratch_bytes_(cache_line) {
  for (const ir::Memory& memory : kernel.memories) {
    if (memory.parameter == none) {
      memories.push_back(
          scratch_at(reserve(static_cast<size_t>(memory.length) * size_of(memory.type))));
    } else {
      memories.push_back(writer.named("inttoptr {} to i8*", argument(memory.parameter)));
    }
  }
}

bool Frame::is_totalled_by_segment(int id) const {
  const Instruction& instruction = kernel.code[id];
  return instruction.op == Op::reduce && is_associative(instruction.combine) &&
         is_integer(instruction.type) && !uniformities[id].varies;
}

Value Frame::argument(uint64_t position) {
  return writer.read(
      writer.element("%arguments", DType::u64, integer(static_cast<int64_t>(position))),
      DType::u64);
}

// The odd line keeps arrays from all falling into the same sets of the cache.
size_t Frame::reserve(size_t bytes) {
  return std::exchange(scratch_bytes_, scratch_bytes_ + (bytes / cache_line + 1) * cache_line);
}

Pointer Frame::scratch_at(size_t offset) {
  return writer.named("getelementptr i8, i8* %scratch, i64 {}", offset);
}

Pointer Frame::lanes_of(int id, int part) {
  size_t& offset = offsets_[id][part];
  if (offset == 0)
    offset = reserve(static_cast<size_t>(kernel.threads) * size_of(kernel.code[id].type));
  return scratch_at(offset);
}

void write_segment(Frame& frame, int begin, int end) {
  for (int id = begin; id < end; ++id) {
    if (frame.uniformities[id].level == Level::vector || is_collective(frame.kernel.code[id].op))
      return Segment(frame, begin, end).write();
  }
}

void write_probe(Frame& frame, const Label& otherwise) {
  const Label found = frame.writer.label();
  Segment(frame, 0, 0, found).write();
  frame.writer.jump(otherwise);
  frame.writer.place(found);
}

}  // namespace kiln::cpu::llvm
