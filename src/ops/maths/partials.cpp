// Within a formula the mode is forward: each instruction is repeated with its tangent. So branches
// and loops need no tape, and a NaN in a choice that is not taken stays there.
#include "ops/maths/partials.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "ops/maths/tangents.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr std::array derivative_name = std::to_array("derivative");
constexpr std::array masked_name = std::to_array("masked_derivative");

// Writes a formula down as a kernel, with a parameter for each part of each operand. It stores the
// parts of the result, in order.
class Listing {
 public:
  Number operand(DType type) {
    const DType part = is_floating(type) ? real_type(widened(type)) : type;
    const Value real = builder_.argument(part);
    return {real, is_complex(type) ? builder_.argument(part) : Value()};
  }

  ir::Builder& builder() { return builder_; }

  ir::Kernel finish(const Number& result) {
    const ir::MemoryId memory = builder_.output(result.real.type());
    builder_.store(memory, builder_.integer(0, DType::s32), result.real);
    if (result.is_complex()) builder_.store(memory, builder_.integer(1, DType::s32), result.imag);
    return builder_.finish();
  }

 private:
  ir::Builder builder_ = {"listing", 1};
};

void append_parts(std::vector<Dual>& parts, const Number& number) {
  parts.push_back({number.real});
  if (number.is_complex()) parts.push_back({number.imag});
}

// The floats that may depend on an argument with a tangent. Other variables must get none, since 0
// times an infinite slope is NaN.
std::vector<bool> changing(const ir::Kernel& listing, std::span<const Dual> arguments) {
  std::vector<bool> changes(listing.code.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t id = 0; id < changes.size(); ++id) {
      const ir::Instruction& own = listing.code[id];
      const size_t target = own.op == Op::set ? own.operands[0] : id;
      if (changes[target] || !is_floating(own.type)) continue;
      const auto is_changing = [&](int operand) { return operand != ir::none && changes[operand]; };
      if (own.op == Op::argument ? arguments[own.immediate].tangent.exists()
                                 : std::ranges::any_of(own.operands, is_changing))
        changes[target] = has_grown = true;
    }
  }
  return changes;
}

// Repeats a listing in another kernel.
class Replay {
 public:
  Replay(const ir::Kernel& listing, ir::Builder& builder, std::span<const Dual> arguments)
      : listing_(listing),
        builder_(builder),
        arguments_(arguments),
        changes_(changing(listing, arguments)),
        known_(listing.code.size()) {
    run_block();
  }

  std::vector<Dual> results;
  bool is_opaque = false;  // Something that changes went where no tangent can follow.
  bool has_special_cases = false;

 private:
  void run_block() {
    while (next_ < listing_.code.size()) {
      const size_t id = next_++;
      if (listing_.code[id].op == Op::end) return;
      known_[id] = run(listing_.code[id]);
    }
  }

  Dual run(const ir::Instruction& instruction) {
    const auto operand = [&](int slot) {
      return instruction.operands[slot] == ir::none ? Dual() : known_[instruction.operands[slot]];
    };
    const Dual a = operand(0);
    const Dual b = operand(1);
    const Dual c = operand(2);
    const DType type = instruction.type;
    const auto or_zero = [&](Value t) { return t.exists() ? t : builder_.integer(0, type); };
    switch (instruction.op) {
      case Op::constant: return {builder_.constant_bits(instruction.immediate, type)};
      case Op::argument: return arguments_[instruction.immediate];
      case Op::store: results.push_back(c); return {};
      case Op::select:
        return {select(a.value, b.value, c.value), either(a.value, b.tangent, c.tangent), true};
      case Op::cast:
        return {cast(a.value, type),
                a.tangent.exists() && is_floating(type) ? cast(a.tangent, type) : Value(),
                a.is_masked};
      case Op::bit_cast: is_opaque |= a.tangent.exists(); return {bit_cast(a.value, type)};
      case Op::multiply_add:
        return {multiply_add(a.value, b.value, c.value),
                sum_of(tangent_of(Op::mul, a, b, {}), c.tangent), are_masked({a, b, c})};
      case Op::variable: {
        const Value slot = builder_.variable(a.value).slot;
        if (!changes_[next_ - 1]) return {slot};
        return {slot, builder_.variable(or_zero(a.tangent)).slot};
      }
      case Op::get: {
        const Value value = ir::Variable{a.value}.get();
        return {value, a.tangent.exists() ? ir::Variable{a.tangent}.get() : Value(), true};
      }
      case Op::set:
        ir::Variable{a.value}.set(b.value);
        if (a.tangent.exists()) ir::Variable{a.tangent}.set(or_zero(b.tangent));
        return {};
      case Op::branch: builder_.when(a.value, [&] { run_block(); }); return {};
      case Op::loop: builder_.loop([&] { run_block(); }); return {};
      case Op::leave: builder_.leave(a.value); return {};
      default: return arithmetic(instruction.op, a, b);
    }
  }

  Dual arithmetic(Op op, const Dual& a, const Dual& b) {
    const Value value = builder_.apply(op, a.value, b.value);
    if (!a.tangent.exists() && !b.tangent.exists()) return {value};
    has_special_cases |= op == Op::equal || op == Op::not_equal || op == Op::copysign;
    return {value, is_comparison(op) ? Value() : tangent_of(op, a, b, value),
            op == Op::min || op == Op::max || are_masked({a, b})};
  }

  static bool are_masked(std::initializer_list<Dual> operands) {
    return std::ranges::all_of(operands,
                               [](const Dual& x) { return x.is_masked || !x.tangent.exists(); });
  }

  const ir::Kernel& listing_;
  ir::Builder& builder_;
  std::span<const Dual> arguments_;
  std::vector<bool> changes_;
  std::vector<Dual> known_;
  size_t next_ = 0;
};

// Whether it only does arithmetic on its operands. It has no memory but that of its result.
bool can_replay(const ir::Kernel& listing) {
  return listing.memories.size() == 1 &&
         std::ranges::all_of(listing.code, [](const ir::Instruction& instruction) {
           const Op op = instruction.op;
           return op <= Op::argument || is_elementwise(op) || op == Op::store || op >= Op::variable;
         });
}

int parts_of(DType type) { return is_complex(type) ? 2 : 1; }

class Derived : public Partial {
 public:
  // False if there is no derivative.
  bool derive(const Formula& original, std::span<const DType> operands, DType result, int which) {
    Listing forward;
    std::vector<Number> numbers;
    for (const DType type : operands) numbers.push_back(forward.operand(type));
    const ir::Kernel listing = forward.finish(trace(original, numbers, widened(result)));
    if (!can_replay(listing)) return false;
    // The plain form is last, since it is the one that describes the original.
    for (const bool is_masked : {true, false}) {
      auto code = differentiate(original, listing, operands, result, which, is_masked);
      if (!code) return false;
      (is_masked ? masked_listing_ : listing_) = *std::move(code);
    }
    find_needed(operands);
    formula = {derivative_name.data(), nullptr, &closure_};
    masked = {masked_name.data(), nullptr, &masked_closure_};
    return true;
  }

 private:
  std::optional<ir::Kernel> differentiate(const Formula& original, const ir::Kernel& listing,
                                          std::span<const DType> operands, DType result, int which,
                                          bool is_masked) {
    first_parameters_.clear();
    chooses = false;
    Listing backward;
    std::vector<Dual> cotangent;
    append_parts(cotangent, backward.operand(result));
    std::vector<Dual> arguments;
    for (const DType type : operands) {
      first_parameters_.push_back(cotangent.size() + arguments.size());
      append_parts(arguments, backward.operand(type));
    }
    // The result's tangent is linear in the operand's, so seeding that with one part of the
    // cotangent gives what this part contributes.
    const size_t first = first_parameters_[which] - cotangent.size();
    const bool was_masked = original.name == masked_name.data();
    const bool is_derivative = was_masked || original.name == derivative_name.data();
    std::array<Value, 2> parts;
    for (int part = 0; part < parts_of(operands[which]); ++part) {
      Dual& seeded = arguments[first + part];
      seeded.is_masked = is_masked;
      for (size_t out = 0; out < cotangent.size(); ++out) {
        seeded.tangent = cast(cotangent[out].value, seeded.value.type());
        const Replay replay(listing, backward.builder(), arguments);
        // Complex functions treat the axes apart, where their instructions have other slopes.
        const bool misleads = replay.has_special_cases && is_complex(operands[which]) &&
                              is_floating(result) && !is_derivative;
        if (replay.is_opaque || misleads) return std::nullopt;
        const Dual& own = replay.results[out];
        if (!own.tangent.exists()) continue;
        parts[part] = sum_of(parts[part], cast(own.tangent, seeded.value.type()));
        chooses |= own.is_masked;
      }
      seeded = {seeded.value};
      // Where its own cotangent is masked, a derivative is 0 whatever its other operands are.
      if (was_masked && which > 0 && !is_complex(operands[0]))
        parts[part] = guarded(arguments[0].value, parts[part]);
    }
    is_zero = !parts[0].exists() && !parts[1].exists();
    is_identity = parts[0].id == cotangent[0].value.id &&
                  parts[1].id == (cotangent.size() > 1 ? cotangent[1].value.id : ir::none);
    for (int part = 0; part < parts_of(operands[which]); ++part) {
      if (!parts[part].exists()) parts[part] = like(arguments[first].value, 0);
    }
    return backward.finish({parts[0], parts[1]});
  }

  void find_needed(std::span<const DType> operands) {
    for (size_t operand = 0; operand < operands.size(); ++operand) {
      const size_t first = first_parameters_[operand];
      const auto reads_it = [&](const ir::Instruction& instruction) {
        return instruction.op == Op::argument && instruction.immediate >= first &&
               instruction.immediate < first + parts_of(operands[operand]);
      };
      if (std::ranges::any_of(masked_listing_.code, reads_it) ||
          std::ranges::any_of(listing_.code, reads_it))
        needed.push_back(static_cast<int>(operand));
    }
  }

  Number replay(const ir::Kernel& listing, std::span<const Number> numbers) const {
    std::vector<Dual> arguments;
    append_parts(arguments, numbers[0]);
    for (size_t slot = 0; slot < needed.size(); ++slot) {
      arguments.resize(first_parameters_[needed[slot]]);
      append_parts(arguments, numbers[slot + 1]);
    }
    const std::vector<Dual> parts = Replay(listing, *numbers[0].real.builder, arguments).results;
    return {parts[0].value, parts.size() > 1 ? parts[1].value : Value()};
  }

  ir::Kernel listing_;
  ir::Kernel masked_listing_;
  std::vector<size_t> first_parameters_;  // Of each operand of the original.
  std::function<Number(std::span<const Number>)> closure_ =
      [this](std::span<const Number> numbers) { return replay(listing_, numbers); };
  std::function<Number(std::span<const Number>)> masked_closure_ =
      [this](std::span<const Number> numbers) { return replay(masked_listing_, numbers); };
};

}  // namespace

const Partial* partial_of(const Formula& formula, std::span<const DType> operands, DType result,
                          int which) {
  using Key = std::tuple<uint64_t, int, DType, std::vector<DType>>;
  static auto* const mutex = new std::mutex;
  static auto* const known = new std::map<Key, std::unique_ptr<Derived>>;
  Key key(formula.identity(), which, result, std::vector(operands.begin(), operands.end()));
  const std::lock_guard lock(*mutex);
  if (const auto found = known->find(key); found != known->end()) return found->second.get();
  auto derived = std::make_unique<Derived>();
  if (!derived->derive(formula, operands, result, which)) derived.reset();
  return known->emplace(std::move(key), std::move(derived)).first->second.get();
}

}  // namespace kiln::ops
