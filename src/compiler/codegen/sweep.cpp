#include "compiler/codegen/sweep.h"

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

class Accumulator {
 public:
  Accumulator(Lowering& lowering, int id)
      : lowering_(&lowering),
        node_(&lowering.expression()[id]),
        combine_(node_->operation.combine) {}

  bool rounds() const { return combine_ <= Combine::product && is_floating(node_->type); }

  Total neutral() const {
    const DType type = lowering_->expression()[node_->inputs[0]].type;
    const Scalar value = neutral_of(combine_, type);
    ir::Builder& builder = lowering_->builder();
    const Value real = builder.constant_bits(value.real, real_type(type));
    if (finds_label(combine_)) return {real, worst_label()};
    return {real, is_complex(type) ? builder.constant_bits(value.imag, real_type(type)) : Value()};
  }

  // The element at the site, or the neutral one where `inside` is false.
  Total element(const Site& site, Value inside) const {
    Total total = lowering_->value(node_->inputs[0], site);
    if (finds_label(combine_)) total.imag = lowering_->value(node_->inputs[1], site).real;
    if (!inside.exists()) return total;
    const Total otherwise = neutral();
    total.real = select(inside, total.real, otherwise.real);
    if (total.imag.exists()) total.imag = select(inside, total.imag, otherwise.imag);
    return total;
  }

  Total with_element(const Total& total, const Site& site, Value inside) const {
    const PlanNode& term = lowering_->expression()[node_->inputs[0]];
    if (node_->operation.run == 0 || term.kind() != Kind::map ||
        lowering_->is_loaded(node_->inputs[0]) || !is_floating(node_->type))
      return joined(total, element(site, inside));
    // The terms are products, as `sum_of_products` makes them.
    const Value first = lowering_->value(term.inputs[0], site).real;
    const Value sum = multiply_add(first, lowering_->value(term.inputs[1], site).real, total.real);
    return inside.exists() ? select(inside, sum, total.real) : sum;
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

  Number across(const Total& total, int subgroup) const {
    ir::Builder& builder = lowering_->builder();
    if (finds_label(combine_) && subgroup == 1) return total.imag;
    const Value real = builder.reduce(op_of(combine_), total.real, subgroup);
    if (!finds_label(combine_)) {
      return {real, total.is_complex() ? builder.reduce(Op::add, total.imag, subgroup) : Value()};
    }
    const Value label = select(equal(total.real, real), total.imag, worst_label());
    return builder.reduce(combine_ == Combine::last_min_label ? Op::max : Op::min, label, subgroup);
  }

 private:
  Value worst_label() const {
    return lowering_->builder().integer(combine_ == Combine::last_min_label ? 0 : -1, node_->type);
  }

  Lowering* lowering_;
  const PlanNode* node_;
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
  builder.repeat(count, [&](Value iteration) {
    fetch();
    body(iteration);
    for (const auto& [part, variable] : carried) variable.set(*part);
  });
  fetch();
}

struct Element {
  Site site;
  Value inside;  // Whether it is within its row, taking the row itself for granted.
};

Element element_of(Lowering& lowering, const IterationSpace& space, const Site& row,
                   AffineIndex along) {
  Indexer& indexer = lowering.indexer();
  if (space.chunks > 1) {
    const AffineIndex& chunk = row.at[std::countr_zero(space.reduced)];
    const TargetKind target_kind = indexer.options().target_kind;
    Sizes& sizes = indexer.sizes();
    const Size chunks = sizes.extent(space.chunks);
    if (space.by_subgroups) {
      along = along + chunk * chunk_length(space, target_kind);
    } else if (has_contiguous_chunks(space, target_kind)) {
      along = along + indexer.scaled(chunk, sizes.ceil_quotient(
                                                sizes.count(space.shape, space.reduced), chunks));
    } else {
      // Threads that stand side by side take neighbouring elements, whichever chunks those belong
      // to.
      along = indexer.scaled(along, chunks) + chunk;
    }
  }
  const Size length = indexer.sizes().count(space.shape, space.reduced);
  const Value inside = indexer.below(along, length);
  Site site = {row.at, both(row.guard, inside)};
  indexer.unflatten(within(along, 0, length.most() - 1), space.shape, space.reduced, site.at);
  return {std::move(site), inside};
}

class Sweep {
 public:
  Sweep(Lowering& lowering, const IterationSpace& space, const Tiling& tiling,
        std::span<const Site> rows, std::span<const int> reductions, std::span<const int> outputs)
      : lowering_(lowering),
        indexer_(lowering.indexer()),
        space_(space),
        tiling_(tiling),
        rows_(rows),
        outputs_(outputs),
        iterations_(iterations_of(tiling, space, lowering.expression())) {
    for (size_t row = 0; row < rows.size(); ++row) {
      for (const int id : reductions) accumulators_.emplace_back(lowering, id);
    }
  }

  std::vector<Number> run() && {
    Totals totals = total_of_members(tiling_.member, tiling_.subgroup);
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = accumulators_[index].across(totals[index], tiling_.subgroup);
    return totals;
  }

 private:
  // One for each accumulator, and then the same for each further member that is taken at once.
  using Totals = std::vector<Total>;

  const Accumulator& accumulator(size_t index) const {
    return accumulators_[index % accumulators_.size()];
  }

  Totals neutral(int members) const {
    Totals totals(members * accumulators_.size());
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = accumulator(index).neutral();
    return totals;
  }

  void join(Totals& totals, std::span<const Total> next) const {
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = accumulator(index).joined(totals[index], next[index]);
  }

  // Of the members from `first` on that lie `gap` apart. The tree joins the farthest first.
  Totals total_of_members(const AffineIndex& first, int gap) {
    if (gap * tiling_.at_once < tiling_.order.members) {
      Totals totals = neutral(1);
      ir::Builder& builder = lowering_.builder();
      repeat_carrying(
          builder, builder.integer(2, indexer_.options().type), totals, [&](Value half) {
            join(totals, total_of_members(first + indexer_.atom(half, 0, 1) * gap, 2 * gap));
          });
      return totals;
    }
    std::vector<AffineIndex> members;
    for (Index further = 0; further < tiling_.order.members; further += gap)
      members.push_back(first + further);
    Totals totals = total_of_each(members);
    while (totals.size() > accumulators_.size()) {
      const Totals upper(totals.begin() + std::ssize(totals) / 2, totals.end());
      totals.resize(upper.size());
      join(totals, upper);
    }
    return totals;
  }

  Totals total_of_each(std::span<const AffineIndex> members) {
    ir::Builder& builder = lowering_.builder();
    const Totals nothing = neutral(static_cast<int>(members.size()));
    Totals totals = nothing;
    const Index iterations_per_block = items_per_block / tiling_.width;
    const auto loop = [&](Value count, Value first, Totals& own) {
      repeat_carrying(builder, count, own, [&](Value iteration) {
        take_iteration(indexer_.atom(first.exists() ? first + iteration : iteration, 0,
                                     iterations_.most() - 1),
                       members, own);
      });
    };
    if (iterations_.value > iterations_per_block &&
        std::ranges::any_of(accumulators_, &Accumulator::rounds)) {
      const Size blocks = indexer_.sizes().ceil_quotient(iterations_, iterations_per_block);
      repeat_carrying(builder, indexer_.size(blocks), totals, [&](Value block) {
        Totals own = nothing;
        const Value first = block * iterations_per_block;
        loop(min(indexer_.size(iterations_) - first, iterations_per_block), first, own);
        join(totals, own);
      });
    } else if (tiling_.is_unrolled) {
      for (Index iteration = 0; iteration < iterations_.value; ++iteration)
        take_iteration(iteration, members, totals);
    } else {
      loop(indexer_.size(iterations_), {}, totals);
    }
    return totals;
  }

  // Where a member's item lies along the row's chunk.
  AffineIndex place_of(const AffineIndex& member, const AffineIndex& node) const {
    const Order& order = tiling_.order;
    if (order.run == 1) return node * order.members + member;
    const AffineIndex deal = indexer_.quotient(node, order.run);
    const AffineIndex in_run = within(node - deal * order.run, 0, order.run - 1);
    if (order.band_length == 0) return (deal * order.members + member) * order.run + in_run;
    const Value number = indexer_.emit(member);
    const AffineIndex band = indexer_.atom(number >> std::countr_zero(unsigned{band_members}), 0,
                                           order.members / band_members - 1);
    const AffineIndex in_band = indexer_.atom(number & (band_members - 1), 0, band_members - 1);
    return band * order.band_length + (deal * band_members + in_band) * order.run + in_run;
  }

  void take_iteration(const AffineIndex& iteration, std::span<const AffineIndex> members,
                      Totals& totals) {
    const size_t per_row = accumulators_.size() / rows_.size();
    std::vector<Site> sites;
    for (size_t member = 0; member < members.size(); ++member) {
      for (int step = 0; step < tiling_.width; ++step) {
        const AffineIndex place = place_of(members[member], iteration * tiling_.width + step);
        if (place.low >= indexer_.sizes().count(space_.shape, space_.reduced).most()) continue;
        size_t index = member * accumulators_.size();
        for (const Site& row : rows_) {
          Element element = element_of(lowering_, space_, row, place);
          for (const size_t end = index + per_row; index < end; ++index) {
            totals[index] =
                accumulator(index).with_element(totals[index], element.site, element.inside);
          }
          sites.push_back(std::move(element.site));
        }
      }
    }
    for (const int output : outputs_) lowering_.write(output, sites);
  }

  Lowering& lowering_;
  Indexer& indexer_;
  const IterationSpace& space_;
  const Tiling& tiling_;
  std::span<const Site> rows_;
  std::span<const int> outputs_;
  Size iterations_;
  std::vector<Accumulator> accumulators_;  // For each row, one for each reduction.
};

class Scan {
 public:
  Scan(Lowering& lowering, int id, const Tiling& tiling, std::span<const Site> rows)
      : lowering_(lowering),
        builder_(lowering.builder()),
        id_(id),
        node_(lowering.expression()[id]),
        accumulator_(lowering, id),
        tiling_(tiling),
        rows_(rows) {}

  void run() {
    const Index stride = Index{tiling_.subgroup} * tiling_.width;
    const Index rounds = ceil_div(node_.space.row_length(), stride * tiling_.iterations_ahead);
    std::vector<Total> carries;
    for (const Site& row : rows_) carries.push_back(lowering_.value(node_.inputs[1], row));
    repeat_carrying(builder_, lowering_.indexer().size(rounds), carries, [&](Value round) {
      const AffineIndex first =
          lowering_.indexer().atom(round, 0, rounds - 1) * tiling_.iterations_ahead;
      std::vector<std::vector<Iteration>> iterations(tiling_.iterations_ahead);
      for (int iteration = 0; iteration < tiling_.iterations_ahead; ++iteration) {
        for (const Site& row : rows_)
          iterations[iteration].push_back(
              take(row, (first + iteration) * stride + tiling_.member * tiling_.width));
      }
      for (const std::vector<Iteration>& of_rows : iterations) {
        for (size_t row = 0; row < rows_.size(); ++row)
          carries[row] = finish(of_rows[row], carries[row]);
        std::vector<Site> sites;
        for (int step = 0; step < tiling_.width; ++step) {
          for (const Iteration& iteration : of_rows) sites.push_back(iteration.sites[step]);
        }
        lowering_.write(id_, sites);
      }
    });
  }

 private:
  // A thread's neighbouring elements. In a subgroup they are totalled among themselves.
  struct Iteration {
    std::vector<Site> sites;
    std::vector<Total> totals;
    std::vector<Value> has_restarted;
  };

  Total continued(const Total& before, const Total& own, Value restarts) const {
    const Total joined = accumulator_.joined(before, own);
    if (!restarts.exists()) return joined;
    const Value real = select(restarts, own.real, joined.real);
    return {real, own.is_complex() ? select(restarts, own.imag, joined.imag) : Value()};
  }

  Iteration take(const Site& row, const AffineIndex& along) const {
    Iteration iteration;
    for (int step = 0; step < tiling_.width; ++step) {
      Element element = element_of(lowering_, node_.space, row, along + step);
      Total total = accumulator_.element(element.site, element.inside);
      Value restarts =
          node_.inputs[2] == none ? Value() : lowering_.truth(node_.inputs[2], element.site);
      if (step > 0 && tiling_.subgroup > 1) {
        total = continued(iteration.totals.back(), total, restarts);
        if (restarts.exists()) restarts = restarts | iteration.has_restarted.back();
      }
      iteration.sites.push_back(std::move(element.site));
      iteration.totals.push_back(total);
      iteration.has_restarted.push_back(restarts);
    }
    return iteration;
  }

  Value subgroup_start() const {
    return tiling_.subgroup < builder_.threads() ? builder_.thread() & -tiling_.subgroup
                                                 : builder_.integer(0, DType::s32);
  }

  // The total up to the end of this thread's elements.
  Total through_thread(const Iteration& iteration, const Total& carry) const {
    Total total = iteration.totals.back();
    Value has_restarted = iteration.has_restarted.back();
    Value first_thread = tiling_.subgroup < builder_.threads() ? subgroup_start() : Value();
    if (has_restarted.exists()) {
      const Value last =
          builder_.scan(Op::max, select(has_restarted, builder_.thread(), -1), first_thread);
      has_restarted = last >= 0;
      first_thread = max(last, subgroup_start());
    }
    for (Value* part : {&total.real, &total.imag}) {
      if (part->exists())
        *part = builder_.scan(op_of(node_.operation.combine), *part, first_thread);
    }
    return continued(carry, total, has_restarted);
  }

  // These two pin the iteration's results, and return the total of the row so far.
  Total finish_alone(const Iteration& iteration, Total carry) {
    for (int step = 0; step < tiling_.width; ++step) {
      carry = continued(carry, iteration.totals[step], iteration.has_restarted[step]);
      lowering_.pin(id_, iteration.sites[step], carry);
    }
    return carry;
  }

  Total finish(const Iteration& iteration, const Total& carry) {
    if (tiling_.subgroup == 1) return finish_alone(iteration, carry);
    const Total through = through_thread(iteration, carry);
    Total before = carry;
    Total after = through;
    const Value thread = builder_.thread();
    const Value has_neighbour = thread > subgroup_start();
    if (exchange_ == none) exchange_ = builder_.shared(through.real.type(), builder_.threads());
    for (const auto part : {&Total::real, &Total::imag}) {
      if (!(through.*part).exists()) continue;
      // A CPU takes a pass for the work between two barriers. It has none after these loads.
      const bool waits_after =
          lowering_.expression().target.kind == TargetKind::cpu && tiling_.width == 1;
      if (!waits_after) builder_.barrier();
      builder_.store(exchange_, thread, through.*part);
      builder_.barrier();
      after.*part = builder_.load(exchange_, subgroup_start() + (tiling_.subgroup - 1));
      if (waits_after) builder_.barrier();
      if (tiling_.width == 1) continue;
      before.*part =
          select(has_neighbour, builder_.load(exchange_, thread - 1, has_neighbour), carry.*part);
    }
    for (int step = 0; step + 1 < tiling_.width; ++step) {
      lowering_.pin(id_, iteration.sites[step],
                    continued(before, iteration.totals[step], iteration.has_restarted[step]));
    }
    lowering_.pin(id_, iteration.sites.back(), through);
    return after;
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  int id_;
  const PlanNode& node_;
  Accumulator accumulator_;
  const Tiling& tiling_;
  std::span<const Site> rows_;
  ir::MemoryId exchange_ = none;
};

}  // namespace

Size iterations_of(const Tiling& tiling, const IterationSpace& space,
                   const Expression& expression) {
  Sizes& sizes = expression.sizes;
  const Order& order = tiling.order;
  const Size length = space.chunks > 1 && space.by_subgroups
                          ? subgroup_chunk_length(expression.target.kind)
                          : sizes.ceil_quotient(sizes.count(space.shape, space.reduced),
                                                sizes.extent(space.chunks));
  const Size deals = sizes.ceil_quotient(length, Index{order.members} * order.run);
  return sizes.ceil_quotient(sizes.product(deals, order.run), tiling.width);
}

std::vector<Number> sweep(Lowering& lowering, const IterationSpace& space, const Tiling& tiling,
                          std::span<const Site> rows, std::span<const int> reductions,
                          std::span<const int> outputs) {
  return Sweep(lowering, space, tiling, rows, reductions, outputs).run();
}

Number reduce_in_one_thread(Lowering& lowering, int id, const Site& site) {
  const PlanNode& node = lowering.expression()[id];
  const double code = lowering.code_of(node.inputs[0]);
  const Index length = node.space.row_length();
  // What has loops of its own is longer than its code says.
  const double size = std::max({code, lowering.expression()[node.inputs[0]].cost / 16, 1.0});
  Tiling tiling;
  if (is_floating(node.type)) tiling.order = order_of(node.space, lowering.expression().target);
  const bool has_tree = tiling.order.members > 1;
  tiling.is_unrolled =
      lowering.indexer().options().is_specialized &&
      (unrolls(length, code) || (has_tree && static_cast<double>(length) * size <= 768));
  if (tiling.is_unrolled) {
    tiling.at_once = tiling.order.members;
  } else if (has_tree) {
    // A few elements in each iteration hide the cost of the tree's loops.
    const auto copies =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(256 / size, 1.0, 8.0))));
    tiling.width = copies >= tiling.order.run ? tiling.order.run : 1;
    tiling.at_once = copies / tiling.width;
  }
  return sweep(lowering, node.space, tiling, {&site, 1}, {&id, 1}, {}).front();
}

void scan_rows(Lowering& lowering, int id, const Tiling& tiling, std::span<const Site> rows) {
  Scan(lowering, id, tiling, rows).run();
}

}  // namespace kiln
