#include "graph/sweep.h"

#include <bit>

#include "graph/neutral.h"

namespace kiln {
namespace {

using ir::none;
using ir::Op;
using ir::Value;

// Floats are added in blocks of this many turns, so that errors grow with the square root of it.
constexpr Index turns_per_block = 64;

// What a reduction has gathered: a number, or the best element in `real` and its label in `imag`.
using Total = Number;

Op op_of(Combine combine) {
  constexpr std::array ops = {Op::add, Op::mul, Op::min, Op::max, Op::min, Op::max};
  return ops[static_cast<int>(combine)];
}

class Totaller {
 public:
  Totaller(Lowering& lowering, int term)
      : lowering_(&lowering),
        item_(&lowering.expression()[term]),
        combine_(item_->operation.combine) {}

  bool adds_floats() const { return combine_ == Combine::sum && is_floating(item_->type); }

  Total neutral() const {
    const DType type = lowering_->expression()[item_->inputs[0]].type;
    const Scalar value = neutral_of(combine_, type);
    ir::Builder& builder = lowering_->builder();
    const Value real = builder.constant_bits(value.real, real_type(type));
    if (finds_label(combine_)) return {real, worst_label()};
    return {real, is_complex(type) ? builder.constant_bits(value.imag, real_type(type)) : Value()};
  }

  // The element at the site, or the neutral one where `inside` is false.
  Total element(const Site& site, Value inside) const {
    Total total = lowering_->value(item_->inputs[0], site);
    if (finds_label(combine_)) total.imag = lowering_->value(item_->inputs[1], site).real;
    if (!inside.exists()) return total;
    const Total otherwise = neutral();
    total.real = select(inside, total.real, otherwise.real);
    if (total.imag.exists()) total.imag = select(inside, total.imag, otherwise.imag);
    return total;
  }

  // `total` is never NaN where NaN is to be passed over.
  Total joined(const Total& total, const Total& next) const {
    if (finds_label(combine_)) {
      const bool is_min = combine_ == Combine::last_min_label;
      const Value wins = is_min ? next.real < total.real : next.real > total.real;
      const Value ties = equal(next.real, total.real);
      const Value takes =
          wins | (ties & (is_min ? next.imag > total.imag : next.imag < total.imag));
      const Value best = select(takes, next.real, total.real);
      return {best, select(takes, next.imag, total.imag)};
    }
    if (total.is_complex() && combine_ == Combine::product) {
      const Value real = total.real * next.real - total.imag * next.imag;
      return {real, total.real * next.imag + total.imag * next.real};
    }
    const Value real = apply(op_of(combine_), total.real, next.real);
    return {real, total.is_complex() ? total.imag + next.imag : Value()};
  }

  Number across(const Total& total, int team) const {
    ir::Builder& builder = lowering_->builder();
    if (finds_label(combine_) && team == 1) return total.imag;
    const Value real = builder.reduce(op_of(combine_), total.real, team);
    if (!finds_label(combine_)) {
      return {real, total.is_complex() ? builder.reduce(Op::add, total.imag, team) : Value()};
    }
    const Value label = select(equal(total.real, real), total.imag, worst_label());
    return builder.reduce(combine_ == Combine::last_min_label ? Op::max : Op::min, label, team);
  }

 private:
  Value worst_label() const {
    return lowering_->builder().integer(combine_ == Combine::last_min_label ? 0 : -1, item_->type);
  }

  Lowering* lowering_;
  const Item* item_;
  Combine combine_;
};

// A loop whose body may change `totals`.
void repeat_carrying(ir::Builder& builder, Value count, std::vector<Total>& totals,
                     const std::function<void(Value)>& body) {
  std::vector<std::pair<Value*, ir::Variable>> carried;
  for (Total& total : totals) {
    for (Value* part : {&total.real, &total.imag}) {
      if (part->exists()) carried.emplace_back(part, builder.variable(*part));
    }
  }
  const auto fetch = [&] {
    for (const auto& [part, variable] : carried) *part = variable.get();
  };
  builder.repeat(count, [&](Value turn) {
    fetch();
    body(turn);
    for (const auto& [part, variable] : carried) variable.set(*part);
  });
  fetch();
}

struct Element {
  Site site;
  Value inside;  // Whether it is within its row, taking the row itself for granted.
};

Element element_of(Lowering& lowering, const Frame& frame, const Site& row, Position along) {
  Indexer& indexer = lowering.indexer();
  if (frame.chunks > 1) {
    // Lanes that stand side by side take neighbouring elements, whichever chunks those belong to.
    const Position& chunk = row.at[std::countr_zero(frame.reduced)];
    along = frame.by_teams ? along + chunk * chunk_length(frame, indexer.options().style)
                           : along * frame.chunks + chunk;
  }
  const Value inside = indexer.below(along, frame.row_length());
  Site site = {row.at, both(row.guard, inside)};
  indexer.unflatten(within(along, 0, frame.row_length() - 1), frame.shape, frame.reduced, site.at);
  return {std::move(site), inside};
}

class Sweep {
 public:
  Sweep(Lowering& lowering, const Frame& frame, const Gait& gait, std::span<const Site> rows,
        std::span<const int> reductions, std::span<const int> outputs)
      : lowering_(lowering), frame_(frame), gait_(gait), rows_(rows), outputs_(outputs) {
    for (size_t row = 0; row < rows.size(); ++row) {
      for (const int term : reductions) {
        totallers_.emplace_back(lowering, term);
        totals_.push_back(totallers_.back().neutral());
      }
    }
  }

  std::vector<Number> run() && {
    Indexer& indexer = lowering_.indexer();
    const Index turns =
        ceil_div(chunk_length(frame_, indexer.options().style), Index{gait_.team} * gait_.width);
    if (gait_.is_unrolled) {
      for (Index turn = 0; turn < turns; ++turn) take_turn(turn);
    } else if (turns > turns_per_block && std::ranges::any_of(totallers_, &Totaller::adds_floats)) {
      loop_in_blocks(turns);
    } else {
      repeat_carrying(lowering_.builder(), indexer.size(turns), totals_,
                      [&](Value turn) { take_turn(indexer.atom(turn, 0, turns - 1)); });
    }
    for (size_t index = 0; index < totals_.size(); ++index) {
      totals_[index] = totallers_[index].across(totals_[index], gait_.team);
    }
    return std::move(totals_);
  }

 private:
  void loop_in_blocks(Index turns) {
    Indexer& indexer = lowering_.indexer();
    ir::Builder& builder = lowering_.builder();
    repeat_carrying(
        builder, indexer.size(ceil_div(turns, turns_per_block)), totals_, [&](Value block) {
          const std::vector<Total> before = totals_;
          std::ranges::transform(totallers_, totals_.begin(), &Totaller::neutral);
          const Value first = block * turns_per_block;
          repeat_carrying(builder, min(indexer.size(turns) - first, turns_per_block), totals_,
                          [&](Value turn) { take_turn(indexer.atom(first + turn, 0, turns - 1)); });
          for (size_t index = 0; index < totals_.size(); ++index) {
            totals_[index] = totallers_[index].joined(before[index], totals_[index]);
          }
        });
  }

  void take_turn(const Position& turn) {
    const size_t per_row = totals_.size() / rows_.size();
    std::vector<Site> sites;
    for (int step = 0; step < gait_.width; ++step) {
      const Position place = gait_.is_packed ? gait_.member * gait_.width + step
                                             : gait_.member + Index{step} * gait_.team;
      for (size_t row = 0; row < rows_.size(); ++row) {
        Element element = element_of(lowering_, frame_, rows_[row],
                                     turn * (Index{gait_.team} * gait_.width) + place);
        for (size_t index = row * per_row; index < (row + 1) * per_row; ++index) {
          const Totaller& totaller = totallers_[index];
          totals_[index] =
              totaller.joined(totals_[index], totaller.element(element.site, element.inside));
        }
        sites.push_back(std::move(element.site));
      }
    }
    for (const int output : outputs_) lowering_.write(output, sites);
  }

  Lowering& lowering_;
  const Frame& frame_;
  const Gait& gait_;
  std::span<const Site> rows_;
  std::span<const int> outputs_;
  std::vector<Totaller> totallers_;
  std::vector<Total> totals_;
};

class Scan {
 public:
  Scan(Lowering& lowering, int term, const Gait& gait, std::span<const Site> rows)
      : lowering_(lowering),
        builder_(lowering.builder()),
        term_(term),
        item_(lowering.expression()[term]),
        totaller_(lowering, term),
        gait_(gait),
        rows_(rows) {}

  void run() {
    const Index stride = Index{gait_.team} * gait_.width;
    const Index rounds = ceil_div(item_.frame.row_length(), stride * gait_.turns_ahead);
    std::vector<Total> carries;
    for (const Site& row : rows_) carries.push_back(lowering_.value(item_.inputs[1], row));
    repeat_carrying(builder_, lowering_.indexer().size(rounds), carries, [&](Value round) {
      const Position first = lowering_.indexer().atom(round, 0, rounds - 1) * gait_.turns_ahead;
      std::vector<std::vector<Turn>> turns(gait_.turns_ahead);
      for (int turn = 0; turn < gait_.turns_ahead; ++turn) {
        for (const Site& row : rows_)
          turns[turn].push_back(take(row, (first + turn) * stride + gait_.member * gait_.width));
      }
      for (const std::vector<Turn>& of_rows : turns) {
        for (size_t row = 0; row < rows_.size(); ++row)
          carries[row] = finish(of_rows[row], carries[row]);
        std::vector<Site> sites;
        for (int step = 0; step < gait_.width; ++step) {
          for (const Turn& turn : of_rows) sites.push_back(turn.sites[step]);
        }
        lowering_.write(term_, sites);
      }
    });
  }

 private:
  // A lane's neighbouring elements, with their totals among themselves.
  struct Turn {
    std::vector<Site> sites;
    std::vector<Total> totals;
    std::vector<Value> has_restarted;
  };

  Total continued(const Total& before, const Total& own, Value restarts) const {
    const Total joined = totaller_.joined(before, own);
    if (!restarts.exists()) return joined;
    const Value real = select(restarts, own.real, joined.real);
    return {real, own.is_complex() ? select(restarts, own.imag, joined.imag) : Value()};
  }

  Turn take(const Site& row, const Position& along) const {
    Turn turn;
    for (int step = 0; step < gait_.width; ++step) {
      Element element = element_of(lowering_, item_.frame, row, along + step);
      Total total = totaller_.element(element.site, element.inside);
      Value restarts =
          item_.inputs[2] == none ? Value() : lowering_.value(item_.inputs[2], element.site).real;
      if (step > 0) total = continued(turn.totals.back(), total, restarts);
      if (step > 0 && restarts.exists()) restarts = restarts | turn.has_restarted.back();
      turn.sites.push_back(std::move(element.site));
      turn.totals.push_back(total);
      turn.has_restarted.push_back(restarts);
    }
    return turn;
  }

  Value team_start() const {
    return gait_.team < builder_.lanes() ? builder_.lane() & -gait_.team
                                         : builder_.integer(0, DType::s32);
  }

  // The total up to the end of this lane's elements.
  Total through_lane(const Turn& turn, const Total& carry) const {
    Total total = turn.totals.back();
    Value has_restarted = turn.has_restarted.back();
    if (gait_.team > 1) {
      Value first_lane = gait_.team < builder_.lanes() ? team_start() : Value();
      if (has_restarted.exists()) {
        const Value last =
            builder_.scan(Op::max, select(has_restarted, builder_.lane(), -1), first_lane);
        has_restarted = last >= 0;
        first_lane = max(last, team_start());
      }
      for (Value* part : {&total.real, &total.imag}) {
        if (part->exists())
          *part = builder_.scan(op_of(item_.operation.combine), *part, first_lane);
      }
    }
    return continued(carry, total, has_restarted);
  }

  // Pins the turn's results, and returns the total of the row so far.
  Total finish(const Turn& turn, const Total& carry) {
    const Total through = through_lane(turn, carry);
    Total before = carry;
    Total after = through;
    if (gait_.team > 1) {
      const Value lane = builder_.lane();
      const Value has_neighbour = lane > team_start();
      if (exchange_ == none) exchange_ = builder_.shared(through.real.type(), builder_.lanes());
      for (const auto part : {&Total::real, &Total::imag}) {
        if (!(through.*part).exists()) continue;
        builder_.barrier();
        builder_.store(exchange_, lane, through.*part);
        builder_.barrier();
        after.*part = builder_.load(exchange_, team_start() + (gait_.team - 1));
        if (gait_.width == 1) continue;
        before.*part =
            select(has_neighbour, builder_.load(exchange_, lane - 1, has_neighbour), carry.*part);
      }
    }
    for (int step = 0; step + 1 < gait_.width; ++step) {
      lowering_.pin(term_, turn.sites[step],
                    continued(before, turn.totals[step], turn.has_restarted[step]));
    }
    lowering_.pin(term_, turn.sites.back(), through);
    return after;
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  int term_;
  const Item& item_;
  Totaller totaller_;
  const Gait& gait_;
  std::span<const Site> rows_;
  ir::MemoryId exchange_ = none;
};

}  // namespace

Index chunk_length(const Frame& frame, Style style) {
  if (frame.chunks > 1 && frame.by_teams) return team_chunk_length(style);
  return ceil_div(frame.row_length(), frame.chunks);
}

std::vector<Number> sweep(Lowering& lowering, const Frame& frame, const Gait& gait,
                          std::span<const Site> rows, std::span<const int> reductions,
                          std::span<const int> outputs) {
  return Sweep(lowering, frame, gait, rows, reductions, outputs).run();
}

Number reduce_in_one_lane(Lowering& lowering, int term, const Site& site) {
  const Item& item = lowering.expression()[term];
  const Gait gait = {.is_unrolled =
                         lowering.indexer().options().is_specialized &&
                         unrolls(item.frame.row_length(), lowering.code_of(item.inputs[0]))};
  return sweep(lowering, item.frame, gait, {&site, 1}, {&term, 1}, {}).front();
}

void scan_rows(Lowering& lowering, int term, const Gait& gait, std::span<const Site> rows) {
  Scan(lowering, term, gait, rows).run();
}

}  // namespace kiln
