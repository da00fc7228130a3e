#include "ops/network/attention_pattern.h"

#include "exec/product.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/network/attention.h"
#include "ops/network/bands.h"
#include "ops/network/steps.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// Past these, the scores take little memory beside the operands, and the products most time.
constexpr Index widest_head = 256;
constexpr Index shortest_length = 16;
constexpr Index longest_for_one_processor = 2048;
constexpr size_t most_changes = 8;
// A key whose score is pushed down so far has no weight beside one whose score is not.
constexpr double hiding_value = -1e9;

bool is_score_type(DType type) { return is_real_floating(type) && size_of(type) > 1; }

Array with_rank_four(const Array& x) {
  return reshape(x, {x.size(0), x.size(1), x.size(2), x.size(3)});
}

// A step, and the axis of its array along which the keys lie.
struct Along {
  Step step;
  int key_axis;

  const Array& array() const { return step.array; }
};

// The nearest step that does more than change the type, the shape or the order of the first two
// axes. Each line along the key axis stays whole.
Along unwrapped(const Array& x, int key_axis) {
  for (Along at = {Step(x), key_axis};;) {
    const Step& step = at.step;
    if (step.inputs.size() != 1 || !step.has_usual_derivative()) return at;
    const Array source = step.inputs[0];
    const bool keeps_lines = source.size(0) == at.array().size(0) &&
                             (at.key_axis == 0 || source.size(1) == at.array().size(1));
    const bool converts = (step.name == Step::cast || step.name == Step::identity) &&
                          is_score_type(source.type()) &&
                          source.elements() == at.array().elements();
    if (converts || (step.is_reshape() && keeps_lines)) {
      at.step = Step(source);
    } else if (step.name == Step::view && transposed_source(at.array())) {
      at = {Step(source), 1 - at.key_axis};
    } else {
      return at;
    }
  }
}

// Whether `totals` has the sum of each line of `terms`, in an array like `model` or ready to
// stretch to it. With `of_exponentials`, it is their exponentials that are summed.
bool is_sum_of(const Array& totals, const Along& model, const Along& terms, bool of_exponentials) {
  Step step(totals);
  if (step.name == Step::identity && step.has_usual_derivative()) step = Step(step.inputs[0]);
  for (int axis = 0; axis < std::max(step.array.rank(), model.array().rank()); ++axis) {
    if (step.array.size(axis) != (axis == model.key_axis ? 1 : model.array().size(axis)))
      return false;
  }
  while (step.has_usual_derivative() &&
         (step.is_reshape() || (step.name == Step::cast && is_score_type(step.inputs[0].type()))))
    step = Step(step.inputs[0]);
  if (step.name != Step::sum || !step.has_usual_derivative() ||
      step.operation.axes != axis_bit(model.key_axis) ||
      !have_same_long_axes(step.inputs[0].shape(), model.array().shape()) ||
      step.inputs[0].size(0) != model.array().size(0))
    return false;
  Along own = unwrapped(step.inputs[0], model.key_axis);
  if (of_exponentials) {
    if (own.step.name != Step::exp || !own.step.has_usual_derivative()) return false;
    own = unwrapped(own.step.inputs[0], own.key_axis);
  }
  // Two nodes that are alike may still differ in their gradients.
  const bool is_same =
      own.array().node() == terms.array().node() ||
      (own.step.name == Step::exp && terms.step.name == Step::exp &&
       own.step.has_usual_derivative() &&
       own.step.inputs[0].node() == terms.step.inputs[0].node()) ||
      (!is_traced(own.array(), terms.array()) && are_same_arrays(own.array(), terms.array()));
  return is_same && own.key_axis == terms.key_axis;
}

// The scores of which these weights are the softmax.
std::optional<Along> softmax_operand(const Along& weights) {
  const Step& step = weights.step;
  if (!step.has_usual_derivative()) return std::nullopt;
  const auto operand = [](const Along& of, int slot) {
    return unwrapped(of.step.inputs[slot], of.key_axis);
  };
  const auto normalises = [&](int slot, const Array& totals) -> std::optional<Along> {
    const Along odds = operand(weights, slot);
    if (odds.step.name != Step::exp || !odds.step.has_usual_derivative() ||
        odds.array().elements() != weights.array().elements() ||
        !is_sum_of(totals, weights, odds, false))
      return std::nullopt;
    return operand(odds, 0);
  };
  if (step.name == Step::div) return normalises(0, step.inputs[1]);
  for (int slot = 0; step.name == Step::mul && slot < 2; ++slot) {
    const Step inverse(step.inputs[1 - slot]);
    if (inverse.name == Step::div && inverse.has_usual_derivative() &&
        inverse.inputs[0].elements() == 1 && uniform_value(inverse.inputs[0]) == 1)
      return normalises(slot, inverse.inputs[1]);
  }
  if (step.name != Step::exp) return std::nullopt;
  const Along difference = operand(weights, 0);
  if (difference.step.name != Step::sub || !difference.step.has_usual_derivative())
    return std::nullopt;
  const Step logarithm(difference.step.inputs[1]);
  const Along scores = operand(difference, 0);
  if (logarithm.name != Step::log || !logarithm.has_usual_derivative() ||
      scores.array().elements() != weights.array().elements() ||
      !is_sum_of(logarithm.inputs[0], difference, scores, true))
    return std::nullopt;
  return scores;
}

// What one step does to the scores, whose shape there is `shape`.
struct Change {
  enum Kind { multiply, divide, add, subtract, keep_if, drop_if };
  Kind kind;
  Array operand;
  Shape shape;
  int key_axis;
  double fill = 0;
};

// The product that they come from. `changes` gets the steps on the way, the last first.
std::optional<Along> product_under(const Along& scores, std::vector<Change>& changes) {
  const Step& step = scores.step;
  if (!step.has_usual_derivative() || changes.size() > most_changes) return std::nullopt;
  if (step.name == Step::product) return scores;
  const auto through = [&](int slot, Change::Kind kind, int other, double fill = 0) {
    const Array& source = step.inputs[slot];
    if (source.elements() != scores.array().elements()) return std::optional<Along>();
    changes.push_back({kind, step.inputs[other], scores.array().shape(), scores.key_axis, fill});
    auto found = product_under(unwrapped(source, scores.key_axis), changes);
    if (!found) changes.pop_back();
    return found;
  };
  std::optional<Along> found;
  for (int slot = 0; slot < 2 && !found; ++slot) {
    if (step.name == Step::add) found = through(slot, Change::add, 1 - slot);
    if (step.name == Step::mul) found = through(slot, Change::multiply, 1 - slot);
    if (step.name == Step::sub && slot == 0) found = through(0, Change::subtract, 1);
    if (step.name == Step::div && slot == 0) found = through(0, Change::divide, 1);
    if (step.name != Step::select) continue;
    if (const auto fill = uniform_value(step.inputs[2 - slot]))
      found = through(1 + slot, slot == 0 ? Change::keep_if : Change::drop_if, 0, *fill);
  }
  return found;
}

// What a lazy broadcast stretches.
Array without_broadcast(const Array& x) {
  const Step step(x);
  return step.name == Step::identity && step.has_usual_derivative() &&
                 step.inputs[0].type() == x.type()
             ? step.inputs[0]
             : x;
}

// Gathers the changes to the scores into one scale, one band and one mask.
class ScoringBuilder {
 public:
  // The shape is (keys, queries, heads, batches).
  ScoringBuilder(const Shape& shape, Array query, bool seeks_band)
      : shape_(shape), query_(std::move(query)), seeks_band_(seeks_band) {}

  const Array& query() const { return query_; }

  // False if attention cannot do it.
  bool apply(const Change& change) {
    const Array operand = without_broadcast(change.operand);
    if (change.kind <= Change::divide) return scale(change.kind, operand);
    if (extent_of(change.shape, 1 - change.key_axis) != shape_[1]) return false;
    if (seeks_band_ && narrow_band(change, operand)) return true;
    const Array mask = fitted(operand, change);
    if (change.kind <= Change::subtract) {
      if (kept_ && std::isfinite(scoring_.fill)) return false;
      const Array term = change.kind == Change::add ? mask : mask * scalar_like(mask, -1);
      bias_ = bias_ ? widely(*bias_) + cast(term, widely(*bias_).type()) : term;
      return true;
    }
    // A finite fill would show again what a band has hidden.
    if ((kept_ && change.fill != scoring_.fill) ||
        (change.fill != -INFINITY && scoring_.band != Band()))
      return false;
    const Array kept = change.kind == Change::drop_if ? is_zero(mask) : cast(mask, DType::b8);
    kept_ = kept_ ? logical_and(*kept_, kept) : kept;
    scoring_.fill = change.fill;
    return true;
  }

  std::optional<Scoring> finish() {
    // With a finite value, hiding is only relative: a mask could hide the rest as well.
    if (hides_finitely_ && (kept_ || bias_)) return std::nullopt;
    if (kept_ && bias_ && scoring_.fill != -INFINITY) return std::nullopt;
    scoring_.mask = kept_ && bias_ ? select(*kept_, *bias_, scalar_like(*bias_, -INFINITY))
                    : kept_        ? kept_
                                   : bias_;
    const Band& band = scoring_.band;
    const bool each_sees_a_key =
        band.lowest <= band.highest && band.highest >= 0 && band.lowest <= shape_[0] - shape_[1];
    return hides_finitely_ && !each_sees_a_key ? std::nullopt : std::optional(scoring_);
  }

 private:
  static Array widely(const Array& x) { return cast(x, widened(x.type())); }

  bool scale(Change::Kind kind, const Array& operand) {
    const bool is_masked = kept_ || bias_ || scoring_.band != Band();
    const std::optional<double> known = uniform_value(operand);
    if (!known) {
      if (operand.elements() != 1 || is_masked) return false;
      const Array factor = cast(reshape(operand, {}), widened(query_.type()));
      query_ = cast(kind == Change::multiply ? widely(query_) * factor : widely(query_) / factor,
                    query_.type());
      return true;
    }
    const double factor = kind == Change::multiply ? *known : 1 / *known;
    if (!std::isfinite(factor) || (is_masked && factor < 1e-3)) return false;
    scoring_.scale *= factor;
    if (kept_) scoring_.fill *= factor;
    if (bias_) bias_ = widely(*bias_) * scalar_like(widely(*bias_), factor);
    return true;
  }

  bool narrow_band(const Change& change, const Array& operand) {
    const auto runs = diagonal_runs(operand, change.key_axis, shape_[0], shape_[1]);
    if (!runs) return false;
    std::optional<Band> shown;
    bool is_finite = false;
    for (auto run = runs->begin(); run != runs->end(); ++run) {
      const bool selects = change.kind >= Change::keep_if;
      const bool is_shown = (run->value == 0) != (change.kind == Change::keep_if);
      const double value = selects                      ? change.fill
                           : change.kind == Change::add ? run->value
                                                        : -run->value;
      if (is_shown ? shown.has_value() : !(value <= hiding_value * 0.99)) return false;
      is_finite |= !is_shown && std::isfinite(value);
      if (!is_shown) continue;
      shown = {run == runs->begin() ? -Band::open : run->first,
               run + 1 == runs->end() ? Band::open : run[1].first - 1};
    }
    if (!shown) return false;
    hides_finitely_ |= is_finite;
    Band& band = scoring_.band;
    band = {std::max(band.lowest, shown->lowest), std::min(band.highest, shown->highest)};
    return true;
  }

  // Ready to stretch to the scores' four axes.
  Array fitted(const Array& operand, const Change& change) const {
    Shape whole = change.shape;
    whole[0] = operand.size(0);
    whole[1] = operand.size(1);
    const bool is_shared = operand.elements() == whole[0] * whole[1];
    const bool has_same_batches = whole.size() <= 4 && extent_of(whole, 2) == shape_[2];
    const Array mask = is_shared          ? reshape(operand, {whole[0], whole[1], 1, 1})
                       : has_same_batches ? with_rank_four(operand)
                                          : reshape(broadcast(operand, whole),
                                                    {whole[0], whole[1], shape_[2], shape_[3]});
    return change.key_axis == 0 ? mask : transpose(mask);
  }

  Shape shape_;
  Array query_;
  bool seeks_band_;
  Scoring scoring_;
  std::optional<Array> kept_, bias_;
  bool hides_finitely_ = false;
};

// The heads of which these are lazy copies, each several times in a row; or else themselves.
Array without_repeats(const Array& heads) {
  const Index matrix = heads.size(0) * heads.size(1);
  for (Step step(heads); step.has_usual_derivative(); step = Step(step.inputs[0])) {
    if (!step.is_reshape() && step.name != Step::identity) break;
    const Array& source = step.inputs[0];
    if (source.size(0) != heads.size(0) || source.size(1) != heads.size(1) ||
        source.type() != heads.type())
      break;
    const Index repeats = heads.elements() / source.elements();
    if (repeats == 1) continue;
    Index leading = 1;
    for (int axis = 2; axis < step.array.rank() && source.size(axis) == 1; ++axis)
      leading *= step.array.size(axis);
    if (leading != repeats || heads.size(2) % repeats != 0) break;
    return reshape(source, {heads.size(0), heads.size(1), heads.size(2) / repeats,
                            source.elements() / matrix / (heads.size(2) / repeats)});
  }
  return heads;
}

// As (width, length, heads, batches), from a matrix that has its width along this axis.
Array as_heads(const Array& x, int width_axis) {
  if (width_axis == 0) return with_rank_four(x);
  const Step step(x);
  const auto source = step.has_usual_derivative() ? transposed_source(x) : std::nullopt;
  return source ? with_rank_four(*source) : transpose(with_rank_four(x));
}

// Nothing need compute the scores now, or what was made from them, even if the program holds them.
void forgive(const Array& weights) {
  const auto lock = lock_graph();
  const Walk walk(weights.node());
  for (int position = 0; position < walk.size(); ++position)
    walk[position].owes_work = walk[position].is_work = false;
}

// `value` has its keys along `value_key_axis`. The result is as `attention` gives it.
std::optional<Array> attend(const Array& weights, int key_axis, const Array& value,
                            int value_key_axis, DType type) {
  if (weights.node()->weight < 6 || value.size(1 - value_key_axis) > widest_head)
    return std::nullopt;
  std::optional<Along> scores = softmax_operand(unwrapped(weights, key_axis));
  // Whatever is the same for all of a query's keys cancels.
  while (scores && scores->step.name == Step::sub && scores->step.has_usual_derivative() &&
         without_broadcast(scores->step.inputs[1]).size(scores->key_axis) == 1 &&
         scores->step.inputs[0].elements() == weights.elements())
    scores = unwrapped(scores->step.inputs[0], scores->key_axis);
  std::vector<Change> changes;
  const std::optional<Along> product = scores ? product_under(*scores, changes) : std::nullopt;
  if (!product) return std::nullopt;

  const auto form = [&](int slot) {
    return Factor{product->step.inputs[slot], (*product->step.operation.transposes)[slot]
                                                  ? MatrixForm::transposed
                                                  : MatrixForm::plain};
  };
  const Factor lhs = form(0);
  const Factor rhs = form(1);
  Shape shape = product_shape(lhs.array, lhs.form, rhs.array, rhs.form);
  if (!may_be_scores(lhs, rhs) || product->array().size(0) != shape[0] ||
      (product->key_axis == 1 && product->array().size(1) != shape[1]))
    return std::nullopt;
  Array key = as_heads(lhs.array, lhs.form == MatrixForm::plain ? 1 : 0);
  Array query = as_heads(rhs.array, rhs.form == MatrixForm::plain ? 0 : 1);
  if (product->key_axis == 1) {
    std::swap(key, query);
    std::swap(shape[0], shape[1]);
  }

  // The values' batches are those of the weights, which may have been reshaped.
  Array values = as_heads(value, 1 - value_key_axis);
  const Index batches = values.size(2) * values.size(3);
  const bool has_same_queries = weights.size(1 - key_axis) == shape[1];
  if (values.size(2) > weights.size(2) || values.size(3) > weights.size(3) ||
      (!has_same_queries && batches > 1))
    return std::nullopt;
  if (batches > 1 && weights.size(2) != shape[2]) {
    if (batches != shape[2] * shape[3]) return std::nullopt;
    values = reshape(values, {values.size(0), values.size(1), shape[2], shape[3]});
  }
  const auto with_heads = [](const Array& x, Index heads, Index count) {
    return broadcast(x, {x.size(0), x.size(1), heads, count});
  };
  if (const Array own = without_repeats(key), others = without_repeats(values);
      own.size(2) == others.size(2)) {
    key = own;
    values = others;
  }
  const Index key_heads = std::max(key.size(2), values.size(2));
  const Index key_batches = std::max(key.size(3), values.size(3));

  const DType common = query.type() == values.type()                         ? query.type()
                       : is_double(query.type()) || is_double(values.type()) ? DType::f64
                                                                             : DType::f32;
  const DType own_type = size_of(type) > size_of(common) ? type : common;
  query = cast(with_heads(query, shape[2], shape[3]), own_type);
  std::optional<Scoring> scoring;
  for (const bool seeks_band : {true, false}) {
    ScoringBuilder builder(shape, query, seeks_band);
    const auto apply = [&](const Change& change) { return builder.apply(change); };
    if (std::all_of(changes.rbegin(), changes.rend(), apply)) scoring = builder.finish();
    if (!scoring) continue;
    query = builder.query();
    break;
  }
  if (!scoring) return std::nullopt;
  forgive(weights);
  const Array result =
      attention(query, cast(with_heads(key, key_heads, key_batches), own_type),
                cast(with_heads(values, key_heads, key_batches), own_type), *scoring);
  return reshape(cast(result, type),
                 {result.size(0), weights.size(1 - key_axis), weights.size(2), weights.size(3)});
}

}  // namespace

bool may_be_scores(const Factor& lhs, const Factor& rhs) {
  const auto [shorter, longer] = std::minmax({lhs.rows(), rhs.columns()});
  const Index width = lhs.columns();
  const DType type = lhs.array.type();
  if (!is_score_type(type) || width > widest_head || longer < shortest_length) return false;
  if (shorter >= shortest_length) return 2 * shorter >= width * (shorter + longer) / longer;
  // A few queries, as in decoding, gain only from a routine that saves launches. A GPU's shares no
  // head among its processors.
  const Target& target = lhs.array.device().target();
  const Index heads =
      std::max(lhs.array.size(2) * lhs.array.size(3), rhs.array.size(2) * rhs.array.size(3));
  const bool has_routine =
      target.kind == TargetKind::cpu ||
      (target.has_matrix_units && size_of(type) == 2 && width <= 128 &&
       (longer <= longest_for_one_processor || 2 * heads >= target.compute_units));
  if (heads == 1 || width < shortest_length || !has_routine) return false;
  // Keys that are made from narrower numbers are best converted as they are loaded.
  const Array keys = under_views((lhs.rows() > rhs.columns() ? lhs : rhs).array);
  return 2 * bytes_read_for(keys).value_or(size_of(type)) > size_of(type);
}

std::optional<Array> as_attention(const Factor& lhs, const Factor& rhs, DType type) {
  if (!is_score_type(lhs.array.type()) || !is_score_type(type) || lhs.array.is_empty() ||
      rhs.array.is_empty())
    return std::nullopt;
  const int left_depth = lhs.form == MatrixForm::plain ? 1 : 0;
  const int right_depth = rhs.form == MatrixForm::plain ? 0 : 1;
  if (auto result = attend(rhs.array, right_depth, lhs.array, left_depth, type)) return result;
  const auto result = attend(lhs.array, left_depth, rhs.array, right_depth, type);
  return result ? std::optional(transpose(*result)) : result;
}

}  // namespace kiln::ops
