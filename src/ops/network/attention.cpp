#include "ops/network/attention.h"

#include "base/error.h"
#include "exec/call.h"
#include "graph/formula.h"
#include "ops/data/arrange.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/network/attention_routine.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// A scoring as a routine or a rule may capture it. The mask comes as an operand, in whose place
// the query stands if there is none.
struct ScoringSettings {
  explicit ScoringSettings(const Scoring& scoring)
      : scale(scoring.scale),
        fill(scoring.fill),
        band(scoring.band),
        has_mask(scoring.mask.has_value()) {}

  Scoring with(const Array& mask) const {
    return {scale, band, has_mask ? std::optional(mask) : std::nullopt, fill};
  }

  double scale, fill;
  Band band;
  bool has_mask;
};

// The array of which `x` is a lazy broadcast, or else `x`.
Array unstretched(const Array& x) {
  auto lock = lock_graph();
  const Node* node = x.node().get();
  const auto has_same_axes = [&](const Node& other) {
    const auto is_same = [&](int axis) { return extent_of(other.shape, axis) == x.size(axis); };
    return is_same(0) && is_same(1) && is_same(2) && is_same(3);
  };
  if (node->operation.kind == Kind::reshape && has_same_axes(*node->inputs[0]))
    node = node->inputs[0].get();
  if (node->operation.formula != &identity_formula || has_same_axes(*node->inputs[0])) return x;
  const Array source(node->inputs[0]);
  lock.unlock();
  return is_traced(source) == is_traced(x) ? unstretched(source) : x;
}

// A routine needs the whole mask in memory, and the blocks compute each part as they come to it.
bool is_too_large_to_store(const Scoring& scoring) {
  if (!scoring.mask || scoring.mask->node()->weight == 1) return false;
  const Array& mask = *scoring.mask;
  return mask.node()->bytes() > static_cast<Index>(mask.device().target().memory / 32);
}

Attended attend(const Array& query, const Array& key, const Array& value, const Scoring& scoring) {
  if (const Array mask = scoring.mask.value_or(query); is_batched(query, key, value, mask)) {
    const auto together = [settings = ScoringSettings(scoring)](std::span<const Array> own) {
      const Attended all =
          attend(stretched_along(3, own, 0), own[1], own[2], settings.with(own[3]));
      return std::vector{all.out, all.log_sums};
    };
    const std::vector<Array> results = with_batch_along(3, together, {&query, &key, &value, &mask});
    return {results[0], results[1]};
  }
  const Indices order = row_order_of(query);
  const auto routine = [settings = ScoringSettings(scoring), order](
                           const Array& q, const Array& k, const Array& v, const Array& mask) {
    const Scoring own = settings.with(mask);
    const auto found =
        is_too_large_to_store(own) ? std::nullopt : attend_by_routine(q, k, v, own, order);
    if (found) return std::vector{found->out, found->log_sums};
    const Attended results = attend_by_blocks(q, k, v, own);
    return std::vector{permute(results.out, order), results.log_sums};
  };
  const std::vector<CallResult> wanted = {
      {query.type(), permuted_shape(with_extent(query.shape(), 0, value.size(0)), order),
       "attention"},
      {widened(query.type()), with_extent(query.shape(), 0, 2)}};
  const auto results = call(wanted, routine, query, key, value, scoring.mask.value_or(query));
  return {unpermuted(results[0], order), results[1]};
}

std::vector<Array> attention_gradients(const Array& query, const Array& key, const Array& value,
                                       const Scoring& scoring, const Attended& forward,
                                       const Array& out_gradient) {
  if (const Array mask = scoring.mask.value_or(query);
      is_batched(query, key, value, mask, out_gradient)) {
    const auto together = [settings = ScoringSettings(scoring)](std::span<const Array> own) {
      const auto full = [&](int slot) { return stretched_along(3, own, slot); };
      return attention_gradients(full(0), full(1), full(2), settings.with(own[3]),
                                 {full(4), full(5)}, full(6));
    };
    return with_batch_along(
        3, together, {&query, &key, &value, &mask, &forward.out, &forward.log_sums, &out_gradient});
  }
  const std::array orders = {row_order_of(query), row_order_of(key), row_order_of(value)};
  std::vector<CallResult> wanted;
  for (const Array* x : {&query, &key, &value})
    wanted.push_back(
        {x->type(), permuted_shape(x->shape(), orders[wanted.size()]), "attention_gradient"});
  const auto routine = [settings = ScoringSettings(scoring), orders, wanted](
                           const Array& q, const Array& k, const Array& v, const Array& mask,
                           const Array& out, const Array& log_sums, const Array& incoming) {
    const Scoring own = settings.with(mask);
    const auto found =
        is_too_large_to_store(own)
            ? std::nullopt
            : attention_gradients_by_routine(q, k, v, own, {out, log_sums}, incoming, orders);
    std::vector<Array> gradients =
        found ? *found : attention_gradients_by_blocks(q, k, v, own, incoming, false);
    for (int input = 0; input < 3; ++input) {
      Array& gradient = gradients[input];
      if (!found) gradient = permute(gradient, orders[input]);
      if (gradient.shape() == wanted[input].shape) continue;
      const auto batch_axis = std::ranges::find(orders[input], 3) - orders[input].begin();
      gradient = cast(sum(gradient, axis_bit(static_cast<int>(batch_axis))), q.type());
    }
    return gradients;
  };
  std::vector<Array> gradients =
      call(wanted, routine, query, key, value, scoring.mask.value_or(query), forward.out,
           forward.log_sums, out_gradient);
  for (int input = 0; input < 3; ++input)
    gradients[input] = unpermuted(gradients[input], orders[input]);
  return gradients;
}

Array traced_attention(const Array& query, const Array& key, const Array& value,
                       const Scoring& scoring) {
  const Array mask = scoring.mask.value_or(constant(query.device(), {DType::b8}, {}));
  Derivation step({&query, &key, &value, &mask});
  Attended forward = attend(query, key, value, scoring);
  for (const Array* x : {&query, &key, &value, &mask, &std::as_const(forward.log_sums)})
    step.keep(*x);
  step.keep_result();
  const auto rule = [settings = ScoringSettings(scoring)](Pullback& back) {
    const Array &q = back.kept(0), &k = back.kept(1), &v = back.kept(2), &g = back.cotangent;
    const Scoring own = settings.with(back.kept(3));
    const std::vector<Array> gradients =
        back.wants(3) || is_traced(q, k, v, back.kept(3), g)
            ? attention_gradients_by_blocks(q, k, v, own, g, back.wants(3))
            : attention_gradients(q, k, v, own, {back.result(), back.kept(4)}, g);
    for (int input = 0; input < 4; ++input) {
      if (back.wants(input)) back.add(input, gradients[input]);
    }
  };
  return step.finish(std::move(forward.out), rule);
}

}  // namespace

Band band_of(Index queries, Index keys, bool is_causal, Index window) {
  if (window < 0) fail(Error::argument, "window is {}, but must not be negative", window);
  const Index own = keys - queries;
  Band band;
  if (window > 0 && window < std::max(queries, keys)) band = {own - window + 1, own + window - 1};
  if (is_causal) band.highest = own;
  return band;
}

Array attention(const Array& query, const Array& key, const Array& value, const Scoring& scoring) {
  const DType type = query.type();
  if (std::max(query.size(1), key.size(1)) >= Band::open) {
    fail(Error::size, "there are {} queries and {} keys, but attention allows fewer than {}",
         query.size(1), key.size(1), Band::open);
  }
  // Weights need more than 8 bits.
  if (size_of(type) == 1) {
    const auto wider = [](const Array& x) { return cast(x, DType::bf16); };
    return cast(attention(wider(query), wider(key), wider(value), scoring), type);
  }
  const Shape batches =
      broadcast_shape({query.size(3)}, broadcast_shape({key.size(3)}, {value.size(3)}).value())
          .value();
  const Shape shape = {value.size(0), query.size(1), query.size(2), batches[0]};
  if (element_count(shape) == 0 || key.size(1) == 0)
    return constant(query.device(), Scalar::of(NAN, type), shape);

  const auto matrices = [&](const Array& x) {
    const Shape own = {x.size(0), x.size(1), x.size(2), x.size(3)};
    // With no width, every product is 0.
    return x.is_empty() ? constant(x.device(), {type}, with_extent(own, 0, 1)) : reshape(x, own);
  };
  const Array k = matrices(key);
  const Array v = matrices(value);
  const Array q = broadcast(matrices(query), with_extent(shape, 0, k.size(0)));
  Scoring own = scoring;
  for (Index* end : {&own.band.lowest, &own.band.highest})
    *end = std::clamp(*end, -Band::open, Band::open);
  if (own.mask) {
    const DType given = own.mask->type();
    const bool suits = given == DType::b8 || given == type || given == DType::f32;
    own.mask = matrices(cast(unstretched(*own.mask), suits ? given : widened(type)));
  }
  if (is_traced(q, k, v, own.mask.value_or(q))) return traced_attention(q, k, v, own);
  return attend(q, k, v, own).out;
}

}  // namespace kiln::ops
