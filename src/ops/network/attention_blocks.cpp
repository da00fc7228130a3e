#include "ops/network/attention_blocks.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/derivation.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// Of an array that has these four axes.
using Region = std::array<Slice, 4>;

// Along an axis on which the array stretches, every block has its one element.
Region fitted_to(const Shape& shape, Region region) {
  for (int axis = 0; axis < 4; ++axis) {
    if (shape[axis] == 1) region[axis] = {0, 1};
  }
  return region;
}

struct ScoreBlock {
  Slice keys, queries, heads, key_heads, batches;

  Region of_scores() const { return {keys, queries, heads, batches}; }
  Region of_queries(Index width) const { return {Slice{0, width}, queries, heads, batches}; }
  Region of_keys(Index width) const { return {Slice{0, width}, keys, key_heads, batches}; }

  // The heads that share their keys are one matrix.
  Array stacked(const Array& x) const {
    return reshape(x, {x.size(0), queries.count * heads.count / key_heads.count, key_heads.count,
                       batches.count});
  }
  Array unstacked(const Array& x) const {
    return reshape(x, {x.size(0), queries.count, heads.count, batches.count});
  }
  Array queries_in(const Array& x) const { return stacked(slice(x, of_queries(x.size(0)))); }
  Array keys_in(const Array& x) const { return slice(x, fitted_to(x.shape(), of_keys(x.size(0)))); }
};

std::vector<ScoreBlock> score_blocks(const Array& query, const Array& key, const Band& band) {
  // Products are quickest at multiples of this.
  constexpr Index unit = 64;
  const Target& target = query.device().target();
  const Index most_scores =
      target.is_host ? 1 << 20 : std::clamp<Index>(Index(target.memory >> 7), 1 << 20, 1 << 25);
  const Index queries = query.size(1), keys = key.size(1), batches = query.size(3);
  const Index key_heads = key.size(2), group = query.size(2) / key_heads;

  const auto rounded = [](Index count) { return ceil_div(count, unit) * unit; };
  const auto scores_in = [&](Index rows) {
    const Index reach = rows + std::max<Index>(band.highest - band.lowest, 0) + 2 * unit;
    return rows * std::min(keys, reach) * group;
  };
  Index rows = queries;
  if (band.lowest > 1 - queries || band.highest < keys - 1) {
    // Smaller blocks skip more, but each must be worth its launches.
    const Index least = most_scores / 4 / (keys * query.size(2) * batches);
    rows = std::min(queries, rounded(std::max({queries / 8, least, 2 * unit})));
  }
  while (rows > 1 && scores_in(rows) > most_scores)
    rows = rows > 2 * unit ? rounded(rows / 2) : rows / 2;
  const Index matrices = std::max<Index>(most_scores / scores_in(rows), 1);
  const Index layers = std::max<Index>(matrices / key_heads, 1);

  std::vector<ScoreBlock> blocks;
  for (Index batch = 0; batch < batches; batch += layers) {
    for (Index head = 0; head < key_heads; head += matrices) {
      const Index heads = std::min(matrices, key_heads - head);
      for (Index row = 0; row < queries; row += rows) {
        const Index count = std::min(rows, queries - row);
        const Index first = std::clamp<Index>(row + band.lowest, 0, keys - 1) / unit * unit;
        const Index end = std::min(rounded(std::max(row + count + band.highest, first + 1)), keys);
        blocks.push_back({{first, end - first},
                          {row, count},
                          {head * group, heads * group},
                          {head, heads},
                          {batch, std::min(layers, batches - batch)}});
      }
    }
  }
  return blocks;
}

// An array that is put together from the blocks' parts.
class Assembly {
 public:
  Assembly(const Array& model, DType type, const Shape& shape)
      : whole_(constant(model.device(), {type}, shape)) {}

  const Array& whole() const { return whole_; }

  // The parts do not overlap, and fill the array.
  void set(const Region& region, const Array& part) {
    if (std::exchange(is_blank_, false) && part.shape() != whole_.shape())
      whole_ = allocate(whole_.device(), whole_.type(), whole_.shape());
    overwrite(whole_, region, cast(part, whole_.type()));
  }

  // The part is summed along the axes on which the array stretches.
  void add(const Region& region, const Array& part) {
    AxisSet stretched = 0;
    for (int axis = 0; axis < 4; ++axis) stretched |= whole_.size(axis) == 1 ? axis_bit(axis) : 0;
    const Region own = fitted_to(whole_.shape(), region);
    const Array total = sum(part, stretched);
    if (std::exchange(is_blank_, false)) return overwrite(whole_, own, total);
    evaluate(whole_);
    overwrite(whole_, own, slice(whole_, own) + total);
  }

 private:
  Array whole_;
  bool is_blank_ = true;
};

Array mask_of_block(const ScoreBlock& block, const Array& mask) {
  return slice(mask, fitted_to(mask.shape(), block.of_scores()));
}

// (keys, queries, heads, batches), in the widened type.
Array scores_of_block(const ScoreBlock& block, const Array& queries, const Array& keys,
                      const Scoring& scoring) {
  const DType wide = widened(keys.type());
  Array scores =
      block.unstacked(matmul(keys, MatrixForm::transposed, queries, MatrixForm::plain, wide));
  scores = scores * scalar_like(scores, scoring.scale);
  if (scoring.mask) {
    const Array mask = mask_of_block(block, *scoring.mask);
    scores = mask.type() == DType::b8 ? select(mask, scores, scalar_like(scores, scoring.fill))
                                      : scores + cast(mask, wide);
  }
  const Index shift = block.keys.first - block.queries.first;
  const Index lowest = scoring.band.lowest - shift;
  const Index highest = scoring.band.highest - shift;
  const auto position = [&](int axis) {
    return coordinate(keys.device(), DType::s32, scores.shape(), axis);
  };
  const Array ahead = position(0) - position(1);
  const Array unseen = scalar_like(scores, -INFINITY);
  if (lowest > 1 - block.queries.count)
    scores = select(less(ahead, integer_like(ahead, lowest)), unseen, scores);
  if (highest < block.keys.count - 1)
    scores = select(less(integer_like(ahead, highest), ahead), unseen, scores);
  return scores;
}

}  // namespace

// The weights are evaluated before any product takes them, so it does not see attention in them.
Attended attend_by_blocks(const Array& query, const Array& key, const Array& value,
                          const Scoring& scoring) {
  const DType type = query.type();
  const Index width = value.size(0);
  Assembly out(query, type, with_extent(query.shape(), 0, width));
  Assembly log_sums(query, widened(type), with_extent(query.shape(), 0, 2));
  for (const ScoreBlock& block : score_blocks(query, key, scoring.band)) {
    const auto [weights, greatest, total] = [&] {
      const Array scores =
          scores_of_block(block, block.queries_in(query), block.keys_in(key), scoring);
      const Array most = extreme(Extreme::greatest, scores, column_axis);
      const Array odds = apply(ir::Op::exp, scores - most);
      const Array all_odds = sum(odds, column_axis);
      const std::array results = {cast(odds / all_odds, type), most, all_odds};
      evaluate(results);
      return results;
    }();
    out.set(block.of_queries(width),
            block.unstacked(matmul(block.keys_in(value), MatrixForm::plain, block.stacked(weights),
                                   MatrixForm::plain)));
    log_sums.set(block.of_queries(2), join(std::array{greatest, apply(ir::Op::log, total)}, 0));
  }
  return {out.whole(), log_sums.whole()};
}

// A block has whole rows of scores, so it needs nothing from the forward pass. That is what lets
// this be differentiated.
std::vector<Array> attention_gradients_by_blocks(const Array& query, const Array& key,
                                                 const Array& value, const Scoring& scoring,
                                                 const Array& out_gradient, bool wants_mask) {
  using enum MatrixForm;
  const DType type = query.type();
  const DType wide = widened(type);
  Assembly of_query(query, type, query.shape());
  Assembly of_key(query, wide, key.shape());
  Assembly of_value(query, wide, value.shape());
  Assembly of_mask(query, wide, wants_mask ? scoring.mask->shape() : Shape());
  for (const ScoreBlock& block : score_blocks(query, key, scoring.band)) {
    const Array queries = block.queries_in(query);
    const Array keys = block.keys_in(key);
    const Array incoming = block.queries_in(out_gradient);
    const Array weights = [&] {
      const Array scores = scores_of_block(block, queries, keys, scoring);
      const Array greatest = extreme(Extreme::greatest, stop_gradient(scores), column_axis);
      const Array is_blind = equal(greatest, scalar_like(scores, -INFINITY));
      const Array odds =
          apply(ir::Op::exp, scores - select(is_blind, scalar_like(scores, 0), greatest));
      return odds / select(is_blind, scalar_like(scores, 1), sum(odds, column_axis));
    }();
    evaluate(weights);
    of_value.add(block.of_keys(value.size(0)),
                 matmul(incoming, plain, block.stacked(cast(weights, type)), transposed, wide));

    const Array of_weights =
        block.unstacked(matmul(block.keys_in(value), transposed, incoming, plain, wide));
    Array of_scores = weights * (of_weights - sum(weights * of_weights, column_axis));
    if (wants_mask) {
      evaluate(of_scores);
      of_mask.add(block.of_scores(), of_scores);
    } else if (scoring.mask && scoring.mask->type() == DType::b8) {
      of_scores = select(mask_of_block(block, *scoring.mask), of_scores, scalar_like(weights, 0));
    }
    const Array scaled = cast(of_scores * scalar_like(weights, scoring.scale), type);
    evaluate(scaled);
    const Array of_products = block.stacked(scaled);
    of_query.set(block.of_queries(query.size(0)),
                 block.unstacked(matmul(keys, plain, of_products, plain)));
    of_key.add(block.of_keys(key.size(0)), matmul(queries, plain, of_products, transposed, wide));
  }
  std::vector gradients = {of_query.whole(), cast(of_key.whole(), type),
                           cast(of_value.whole(), type)};
  if (wants_mask) gradients.push_back(of_mask.whole());
  return gradients;
}

}  // namespace kiln::ops
