#include "ops/reduce/derivatives.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"

namespace kiln::ops::traced {
namespace {

Array ahead(const Array& x, int axis, Index distance = 1) {
  return neighbours(x, axis, distance, Border::zero);
}

// The sum from each element to the end of its run.
Array sums_to_end(const Array& x, int axis, const Restarts& starts) {
  const Restarts ends = starts ? Restarts(flip(ahead(*starts, axis), axis)) : std::nullopt;
  return flip(ops::cumulative(Combine::sum, flip(x, axis), axis, ends), axis);
}

// A masked 0 stays one, whatever the factor.
Array times(const Array& cotangent, const Array& factor, bool is_masked) {
  Array product = cotangent * factor;
  if (!is_masked) return product;
  return select(logical_and(is_zero(cotangent), is_nan(product)), scalar_like(product, 0), product);
}

// Solves s[i] = terms[i] + factors[i] s[i + 1] by doubling. Nothing is divided, so zeros are exact.
Array recurrence(Array terms, Array factors, int axis, bool is_masked) {
  for (Index distance = 1; distance < terms.size(axis); distance *= 2) {
    evaluate(std::array{terms, factors}, "each step of a recurrence reads it twice");
    terms = terms + times(ahead(terms, axis, distance), factors, is_masked);
    factors = factors * ahead(factors, axis, distance);
  }
  return terms;
}

Array pull_scan(Combine combine, int axis, const Restarts& restarts, Pullback& back) {
  const Array& g = back.cotangent;
  if (combine == Combine::sum) return sums_to_end(g, axis, restarts);
  const Array& x = back.kept(0);
  const Array zero = scalar_like(g, 0);
  if (combine == Combine::product) {
    const Array links = ahead(restarts ? select(*restarts, zero, x) : x, axis);
    return times(recurrence(g, conjugate(links), axis, back.is_masked()),
                 conjugate(cumulative_before(combine, x, axis, restarts)), back.is_masked());
  }
  // Each extreme gets what falls to it until the next. As in a reduction, that is the last least or
  // the first greatest.
  back.mask();
  Array leads = equal(x, back.result());
  if (combine == Combine::max) {
    const Array rises = run_starts(back.result(), axis);
    leads = logical_and(leads, restarts ? logical_or(rises, *restarts) : rises);
  }
  return select(leads, sums_to_end(g, axis, restarts ? logical_or(leads, *restarts) : leads), zero);
}

}  // namespace

Array cumulative(Combine combine, const Array& x, int axis, const Restarts& restarts) {
  Derivation step({&x});
  step.keep(x, combine != Combine::sum);
  step.keep(restarts.value_or(x), restarts.has_value());
  if (combine == Combine::min || combine == Combine::max) {
    evaluate(x, "the gradient of a scan must compare the very same bits");
    step.keep_result();
  }
  return step.finish(ops::cumulative(combine, x, axis, restarts),
                     [combine, axis, has_restarts = restarts.has_value()](Pullback& back) {
                       const Restarts starts = has_restarts ? Restarts(back.kept(1)) : std::nullopt;
                       back.add(0, pull_scan(combine, axis, starts, back));
                     });
}

}  // namespace kiln::ops::traced
