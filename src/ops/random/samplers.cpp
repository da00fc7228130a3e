#include "ops/random/samplers.h"

#include "base/error.h"
#include "exec/tracing.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/random/laws.h"

namespace kiln::ops {
namespace {

RandomEngine engine_of(const Sampling& sampling) {
  return {Algorithm::philox, sampling.seed, sampling.counter};
}

template <Distribution distribution>
Array plain_sample(const Sampling& sampling) {
  return engine_of(sampling).draw(sampling.device, distribution, sampling.type, sampling.shape);
}

Array uniform_sample(const Sampling& sampling) {
  const Array fractions = plain_sample<Distribution::uniform>(sampling);
  return select(less(fractions, scalar_like(fractions, 1)), fractions, scalar_like(fractions, 0));
}

Array sample_below(const Sampling& sampling) {
  return engine_of(sampling).draw_below(broadcast(sampling.parameters[0], sampling.shape));
}

// The operands are the stream's bits, the counter, the seed, and then the parameters.
template <class... Parameters>
ir::Value drawn(ir::Value (*law)(laws::Source, Parameters...), std::span<const Number> operands,
                DType result) {
  if (operands.size() != 3 + sizeof...(Parameters)) bug("a law got {} operands", operands.size());
  const RandomSource source(operands[0].real, operands[1].real, operands[2].real,
                            sizeof...(Parameters) > 0 ? operands.back().real.type() : result);
  return [&]<size_t... position>(std::index_sequence<position...>) {
    return law(source, operands[3 + position].real...);
  }
  (std::index_sequence_for<Parameters...>());
}

enum class Draws { smoothly, by_choice, counts };

template <auto law, Draws draws>
Array sample_of(const Sampling& sampling) {
  static const Formula formula = {
      .name = "sample", .trace = [](std::span<const Number> operands, DType result) -> Number {
        return drawn(law, operands, result);
      }};
  Device& device = sampling.device;
  const Array bits =
      engine_of(sampling).draw(device, Distribution::uniform, DType::u64, sampling.shape);
  const Array counters = iota(device, DType::u64, sampling.shape) +
                         integer_like(bits, static_cast<int64_t>(sampling.counter));
  const Array seed = integer_like(bits, static_cast<int64_t>(sampling.seed));
  std::vector operands = {&bits, &counters, &seed};
  for (const Array& parameter : sampling.parameters) {
    // The slope of the accepted candidate would be a biased estimate.
    if (draws == Draws::by_choice) require_untraced(parameter, "sampling by rejection");
    operands.push_back(&parameter);
  }
  return map_many(formula, draws == Draws::counts ? DType::s64 : sampling.type, operands);
}

constexpr std::pair<std::string_view, Sampler> samplers[] = {
    {"uniform", uniform_sample},
    {"normal", plain_sample<Distribution::normal>},
    {"bits", plain_sample<Distribution::uniform>},
    {"below", sample_below},
    {"exponential", sample_of<laws::exponential, Draws::smoothly>},
    {"cauchy", sample_of<laws::cauchy, Draws::smoothly>},
    {"gumbel", sample_of<laws::gumbel, Draws::smoothly>},
    {"laplace", sample_of<laws::laplace, Draws::smoothly>},
    {"logistic", sample_of<laws::logistic, Draws::smoothly>},
    {"rayleigh", sample_of<laws::rayleigh, Draws::smoothly>},
    {"lognormal", sample_of<laws::lognormal, Draws::smoothly>},
    {"pareto", sample_of<laws::pareto, Draws::smoothly>},
    {"power", sample_of<laws::power, Draws::smoothly>},
    {"weibull", sample_of<laws::weibull, Draws::smoothly>},
    {"triangular", sample_of<laws::triangular, Draws::smoothly>},
    {"gamma", sample_of<laws::gamma, Draws::by_choice>},
    {"log_gamma", sample_of<laws::log_gamma, Draws::by_choice>},
    {"beta", sample_of<laws::beta, Draws::by_choice>},
    {"fisher", sample_of<laws::fisher, Draws::by_choice>},
    {"student", sample_of<laws::student, Draws::by_choice>},
    {"noncentral_chisquare", sample_of<laws::noncentral_chisquare, Draws::by_choice>},
    {"noncentral_fisher", sample_of<laws::noncentral_fisher, Draws::by_choice>},
    {"von_mises", sample_of<laws::von_mises, Draws::by_choice>},
    {"wald", sample_of<laws::wald, Draws::by_choice>},
    {"geometric", sample_of<laws::geometric, Draws::counts>},
    {"logarithmic", sample_of<laws::logarithmic, Draws::counts>},
    {"zipf", sample_of<laws::zipf, Draws::counts>},
    {"poisson", sample_of<laws::poisson, Draws::counts>},
    {"binomial", sample_of<laws::binomial, Draws::counts>},
    {"negative_binomial", sample_of<laws::negative_binomial, Draws::counts>},
    {"hypergeometric", sample_of<laws::hypergeometric, Draws::counts>},
};

}  // namespace

Sampler sampler_named(std::string_view name) {
  for (const auto& [own, sampler] : samplers) {
    if (own == name) return sampler;
  }
  bug("no distribution is called {}", name);
}

}  // namespace kiln::ops
