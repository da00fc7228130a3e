#include "ops/network/bands.h"

#include <cmath>

#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/network/steps.h"

namespace kiln::ops {
namespace {

constexpr int most_visits = 256;
constexpr int most_stretches = 16;

// `key` times a key's position, `query` times a query's, and `rest`.
struct Linear {
  double rest = 0, key = 0, query = 0;

  bool is_constant() const { return key == 0 && query == 0; }
  Linear operator+(const Linear& x) const { return {rest + x.rest, key + x.key, query + x.query}; }
  Linear operator*(double x) const {
    return is_constant() ? Linear{rest * x} : Linear{rest * x, key * x, query * x};
  }
};

using Found = std::optional<Linear>;
// One for each axis. That of a batch is missing.
using Position = std::vector<Found>;

// Finds an element on one diagonal, and how many of the following ones must have the same.
class DiagonalReader {
 public:
  DiagonalReader(Index diagonal, Index keys, Index queries)
      : diagonal_(static_cast<double>(diagonal)),
        last_key_(static_cast<double>(keys - 1)),
        last_query_(static_cast<double>(queries - 1)) {}

  double end() const { return end_; }

  Found read(const Array& x, Position at) {
    if (++visits_ > most_visits || is_complex(x.type()) || is_traced(x)) return std::nullopt;
    at.resize(x.rank());
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.size(axis) == 1) at[axis] = Linear();
    }
    const Found number = compute(Step(x), at);
    return number ? in_type(*number, x.type()) : number;
  }

 private:
  // A position must stay exact.
  Found in_type(const Linear& x, DType type) const {
    if (x.is_constant()) {
      const double held = decode(encode(x.rest, type), type);
      return is_floating(type) || (held == x.rest && std::abs(held) < 0x1p53) ? Found(Linear{held})
                                                                              : std::nullopt;
    }
    const auto is_whole = [](double part) { return std::trunc(part) == part; };
    const double low =
        x.rest + std::min(x.key, 0.0) * last_key_ + std::min(x.query, 0.0) * last_query_;
    const double high =
        x.rest + std::max(x.key, 0.0) * last_key_ + std::max(x.query, 0.0) * last_query_;
    const double most = type == DType::f32 ? 0x1p24 : 0x1p31 - 1;
    const bool has_sign = is_floating(type) || is_signed_integer(type);
    return size_of(type) >= 4 && is_whole(x.rest) && is_whole(x.key) && is_whole(x.query) &&
                   high <= most && low >= (has_sign ? -most : 0)
               ? Found(x)
               : std::nullopt;
  }

  // The sign of a - b.
  std::optional<double> compare(const Linear& a, const Linear& b) {
    if (a.is_constant() && b.is_constant()) return a.rest == b.rest ? 0 : a.rest - b.rest;
    const Linear gap = a + b * -1;
    if (gap.key != -gap.query || !std::isfinite(gap.rest)) return std::nullopt;
    const double root = gap.key == 0 ? -INFINITY : -gap.rest / gap.key;
    if (root >= diagonal_) end_ = std::min(end_, std::max(std::ceil(root), diagonal_ + 1));
    return gap.rest + gap.key * diagonal_;
  }

  Found compute(const Step& step, const Position& at) {
    const Array& x = step.array;
    switch (step.name) {
      case Step::constant: return Linear{decode(step.operation.values[0], x.type())};
      case Step::iota: return flat_position(x.shape(), at);
      case Step::view: return read_view(step, at);
      case Step::reshape: {
        const Array& source = step.inputs[0];
        // Where the long axes differ, only a constant gives an answer.
        Position own(source.rank());
        for (int axis = 0, from = 0;
             have_same_long_axes(x.shape(), source.shape()) && axis < source.rank(); ++axis) {
          if (source.size(axis) == 1) continue;
          while (x.size(from) == 1) ++from;
          own[axis] = at[from++];
        }
        return read(source, own);
      }
      default: break;
    }
    if (step.name > Step::identity) {
      const auto number = x.elements() == 1 ? element_at_hand(x, 0) : std::nullopt;
      return number ? Found(Linear{number->value().real()}) : std::nullopt;
    }
    std::vector<Linear> operands;
    for (const Array& input : step.inputs) {
      const Found operand = read(input, at);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    return compute_map(step.name, operands);
  }

  static Found flat_position(const Shape& shape, const Position& at) {
    Linear flat;
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      if (!at[axis]) return std::nullopt;
      flat = flat * static_cast<double>(shape[axis]) + *at[axis];
    }
    return flat;
  }

  Found read_view(const Step& step, const Position& at) {
    Position own;
    for (const AxisMap& map : step.operation.view) {
      if (!map.is_movable()) return std::nullopt;
      const auto [axis, factor] = map.steps[0];
      const Found along = factor == 0 || axis >= std::ssize(at) ? Linear() : at[axis];
      own.push_back(along ? Found(*along * static_cast<double>(factor) +
                                  Linear{static_cast<double>(map.offset)})
                          : along);
    }
    return read(step.inputs[0], own);
  }

  Found compute_map(Step::Name name, const std::vector<Linear>& operands) {
    const Linear& a = operands.front();
    const Linear& b = operands.back();
    const auto truth = [](bool is_true) { return Linear{is_true ? 1.0 : 0.0}; };
    switch (name) {
      case Step::identity:
      case Step::cast: return a;
      case Step::add: return a + b;
      case Step::sub: return a + b * -1;
      case Step::mul: return a.is_constant() ? b * a.rest : b.is_constant() ? a * b.rest : Found();
      case Step::select: return a.is_constant() ? operands[a.rest != 0 ? 1 : 2] : Found();
      default: break;
    }
    if (name >= Step::less && name <= Step::not_equal) {
      const auto sign = compare(a, b);
      if (!sign) return std::nullopt;
      return truth(std::array{(*sign < 0), *sign <= 0, *sign == 0, *sign != 0}[name - Step::less]);
    }
    if (name == Step::nonzero || name == Step::is_zero) {
      const auto sign = compare(a, {});
      return sign ? truth((*sign == 0) == (name == Step::is_zero)) : Found();
    }
    if (!a.is_constant() || !b.is_constant()) return std::nullopt;
    const auto is_bit = [](double x) { return x == 0 || x == 1; };
    if (name >= Step::bit_and && !(is_bit(a.rest) && is_bit(b.rest))) return std::nullopt;
    switch (name) {
      case Step::div: return b.rest != 0 ? Linear{a.rest / b.rest} : Found();
      case Step::exp: return Linear{std::exp(a.rest)};
      case Step::log: return Linear{std::log(a.rest)};
      case Step::sqrt: return Linear{std::sqrt(a.rest)};
      case Step::bit_and:
      case Step::logical_and: return truth(a.rest != 0 && b.rest != 0);
      case Step::bit_xor: return truth(a.rest != b.rest);
      default: return truth(a.rest != 0 || b.rest != 0);
    }
  }

  double diagonal_, last_key_, last_query_;
  double end_ = INFINITY;
  int visits_ = 0;
};

}  // namespace

std::optional<std::vector<DiagonalRun>> diagonal_runs(const Array& mask, int key_axis, Index keys,
                                                      Index queries) {
  Position at(2);
  at[key_axis] = Linear{.key = 1};
  at[1 - key_axis] = Linear{.query = 1};
  std::vector<DiagonalRun> runs;
  Index diagonal = 1 - queries;
  for (int stretch = 0; stretch < most_stretches; ++stretch) {
    DiagonalReader reader(diagonal, keys, queries);
    const Found number = reader.read(mask, at);
    if (!number || !number->is_constant()) break;
    if (runs.empty() || runs.back().value != number->rest) runs.push_back({diagonal, number->rest});
    if (reader.end() >= static_cast<double>(keys)) return runs;
    diagonal = static_cast<Index>(reader.end());
  }
  return std::nullopt;
}

std::optional<double> uniform_value(const Array& x) {
  const Found number = DiagonalReader(0, 1, 1).read(x, {});
  return number ? std::optional(number->rest) : std::nullopt;
}

}  // namespace kiln::ops
