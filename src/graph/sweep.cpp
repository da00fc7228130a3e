#include "graph/sweep.h"

#include <bit>

#include "graph/neutral.h"

namespace kiln {
namespace {

using ir::none;
using ir::Op;
using ir::Value;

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

  bool rounds() const { return combine_ <= Combine::product && is_floating(item_->type); }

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
      : lowering_(lowering),
        indexer_(lowering.indexer()),
        frame_(frame),
        gait_(gait),
        rows_(rows),
        outputs_(outputs),
        turns_(turns_of(gait, chunk_length(frame, indexer_.options().style))) {
    for (size_t row = 0; row < rows.size(); ++row) {
      for (const int term : reductions) totallers_.emplace_back(lowering, term);
    }
  }

  std::vector<Number> run() && {
    Totals totals = total_of_members(gait_.member, gait_.team);
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = totallers_[index].across(totals[index], gait_.team);
    return totals;
  }

 private:
  // One for each totaller, and then the same for each further member that is taken at once.
  using Totals = std::vector<Total>;

  const Totaller& totaller(size_t index) const { return totallers_[index % totallers_.size()]; }

  Totals neutral(int members) const {
    Totals totals(members * totallers_.size());
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = totaller(index).neutral();
    return totals;
  }

  void join(Totals& totals, std::span<const Total> next) const {
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = totaller(index).joined(totals[index], next[index]);
  }

  // Of the members from `first` on that lie `gap` apart. The tree joins the farthest first.
  Totals total_of_members(const Position& first, int gap) {
    if (gap * gait_.at_once < gait_.order.members) {
      Totals totals = neutral(1);
      ir::Builder& builder = lowering_.builder();
      repeat_carrying(
          builder, builder.integer(2, indexer_.options().type), totals, [&](Value half) {
            join(totals, total_of_members(first + indexer_.atom(half, 0, 1) * gap, 2 * gap));
          });
      return totals;
    }
    std::vector<Position> members;
    for (Index further = 0; further < gait_.order.members; further += gap)
      members.push_back(first + further);
    Totals totals = total_of_each(members);
    while (totals.size() > totallers_.size()) {
      const Totals upper(totals.begin() + std::ssize(totals) / 2, totals.end());
      totals.resize(upper.size());
      join(totals, upper);
    }
    return totals;
  }

  Totals total_of_each(std::span<const Position> members) {
    ir::Builder& builder = lowering_.builder();
    const Totals nothing = neutral(static_cast<int>(members.size()));
    Totals totals = nothing;
    const Index turns_per_block = items_per_block / gait_.width;
    const auto loop = [&](Value count, Value first, Totals& own) {
      repeat_carrying(builder, count, own, [&](Value turn) {
        take_turn(indexer_.atom(first.exists() ? first + turn : turn, 0, turns_ - 1), members, own);
      });
    };
    if (turns_ > turns_per_block && std::ranges::any_of(totallers_, &Totaller::rounds)) {
      repeat_carrying(builder, indexer_.size(ceil_div(turns_, turns_per_block)), totals,
                      [&](Value block) {
                        Totals own = nothing;
                        const Value first = block * turns_per_block;
                        loop(min(indexer_.size(turns_) - first, turns_per_block), first, own);
                        join(totals, own);
                      });
    } else if (gait_.is_unrolled) {
      for (Index turn = 0; turn < turns_; ++turn) take_turn(turn, members, totals);
    } else {
      loop(indexer_.size(turns_), {}, totals);
    }
    return totals;
  }

  // Where a member's item lies along the row's chunk.
  Position place_of(const Position& member, const Position& item) const {
    const Order& order = gait_.order;
    if (order.run == 1) return item * order.members + member;
    const Position deal = indexer_.quotient(item, order.run);
    const Position in_run = within(item - deal * order.run, 0, order.run - 1);
    if (order.band_length == 0) return (deal * order.members + member) * order.run + in_run;
    const Value number = indexer_.emit(member);
    const Position band = indexer_.atom(number >> std::countr_zero(unsigned{band_members}), 0,
                                        order.members / band_members - 1);
    const Position in_band = indexer_.atom(number & (band_members - 1), 0, band_members - 1);
    return band * order.band_length + (deal * band_members + in_band) * order.run + in_run;
  }

  void take_turn(const Position& turn, std::span<const Position> members, Totals& totals) {
    const size_t per_row = totallers_.size() / rows_.size();
    std::vector<Site> sites;
    for (size_t member = 0; member < members.size(); ++member) {
      for (int step = 0; step < gait_.width; ++step) {
        const Position place = place_of(members[member], turn * gait_.width + step);
        if (place.low >= frame_.row_length()) continue;
        size_t index = member * totallers_.size();
        for (const Site& row : rows_) {
          Element element = element_of(lowering_, frame_, row, place);
          for (const size_t end = index + per_row; index < end; ++index) {
            totals[index] = totaller(index).joined(
                totals[index], totaller(index).element(element.site, element.inside));
          }
          sites.push_back(std::move(element.site));
        }
      }
    }
    for (const int output : outputs_) lowering_.write(output, sites);
  }

  Lowering& lowering_;
  Indexer& indexer_;
  const Frame& frame_;
  const Gait& gait_;
  std::span<const Site> rows_;
  std::span<const int> outputs_;
  Index turns_;
  std::vector<Totaller> totallers_;  // For each row, one for each reduction.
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
  // A lane's neighbouring elements. In a team they are totalled among themselves.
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
          item_.inputs[2] == none ? Value() : lowering_.truth(item_.inputs[2], element.site);
      if (step > 0 && gait_.team > 1) {
        total = continued(turn.totals.back(), total, restarts);
        if (restarts.exists()) restarts = restarts | turn.has_restarted.back();
      }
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
    Value first_lane = gait_.team < builder_.lanes() ? team_start() : Value();
    if (has_restarted.exists()) {
      const Value last =
          builder_.scan(Op::max, select(has_restarted, builder_.lane(), -1), first_lane);
      has_restarted = last >= 0;
      first_lane = max(last, team_start());
    }
    for (Value* part : {&total.real, &total.imag}) {
      if (part->exists()) *part = builder_.scan(op_of(item_.operation.combine), *part, first_lane);
    }
    return continued(carry, total, has_restarted);
  }

  // These two pin the turn's results, and return the total of the row so far.
  Total finish_alone(const Turn& turn, Total carry) {
    for (int step = 0; step < gait_.width; ++step) {
      carry = continued(carry, turn.totals[step], turn.has_restarted[step]);
      lowering_.pin(term_, turn.sites[step], carry);
    }
    return carry;
  }

  Total finish(const Turn& turn, const Total& carry) {
    if (gait_.team == 1) return finish_alone(turn, carry);
    const Total through = through_lane(turn, carry);
    Total before = carry;
    Total after = through;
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

Index turns_of(const Gait& gait, Index length) {
  const Order& order = gait.order;
  return ceil_div(ceil_div(length, Index{order.members} * order.run) * order.run, gait.width);
}

std::vector<Number> sweep(Lowering& lowering, const Frame& frame, const Gait& gait,
                          std::span<const Site> rows, std::span<const int> reductions,
                          std::span<const int> outputs) {
  return Sweep(lowering, frame, gait, rows, reductions, outputs).run();
}

Number reduce_in_one_lane(Lowering& lowering, int term, const Site& site) {
  const Item& item = lowering.expression()[term];
  const double code = lowering.code_of(item.inputs[0]);
  const Index length = item.frame.row_length();
  // What has loops of its own is longer than its code says.
  const double size = std::max({code, lowering.expression()[item.inputs[0]].cost / 16, 1.0});
  Gait gait;
  if (is_floating(item.type)) gait.order = order_of(item.frame, lowering.expression().device());
  const bool has_tree = gait.order.members > 1;
  gait.is_unrolled =
      lowering.indexer().options().is_specialized &&
      (unrolls(length, code) || (has_tree && static_cast<double>(length) * size <= 768));
  if (gait.is_unrolled) {
    gait.at_once = gait.order.members;
  } else if (has_tree) {
    // A few elements in each turn hide the cost of the tree's loops.
    const auto copies =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(256 / size, 1.0, 8.0))));
    gait.width = copies >= gait.order.run ? gait.order.run : 1;
    gait.at_once = copies / gait.width;
  }
  return sweep(lowering, item.frame, gait, {&site, 1}, {&term, 1}, {}).front();
}

void scan_rows(Lowering& lowering, int term, const Gait& gait, std::span<const Site> rows) {
  Scan(lowering, term, gait, rows).run();
}

}  // namespace kiln
