#include "support/differences.h"

#include <kiln/gradient.h>

namespace naive {
namespace {

using af::array;

constexpr double step = 1e-6;
constexpr double tolerance = 2e-6;

// The parts of complex numbers lie one after the other.
array real_numbers(const array& x) {
  return x.iscomplex() ? af::join(0, af::flat(af::real(x)), af::flat(af::imag(x))) : af::flat(x);
}

array inner(const array& a, const array& b) {
  return af::sum(real_numbers(a) * real_numbers(b), 0);
}

Arrays moved(Arrays x, size_t which, const array& direction, double distance) {
  x[which] = x[which] + direction * distance;
  x[which].eval();
  return x;
}

}  // namespace

Differentiable::Differentiable(const af::dim4& x, std::function<array(const array&)> f)
    : dims{x}, function([f = std::move(f)](const Arrays& at) { return f(at[0]); }) {}

Differentiable::Differentiable(const af::dim4& x, const af::dim4& y,
                               std::function<array(const array&, const array&)> f)
    : dims{x, y}, function([f = std::move(f)](const Arrays& at) { return f(at[0], at[1]); }) {}

array noise(const af::dim4& dims, unsigned seed, af::dtype type) {
  std::mt19937 random(seed);
  if (type != c32 && type != c64) return to_device(reals(dims, random), type);
  const array real = to_device(reals(dims, random), f64);
  array z = af::complex(real, to_device(reals(dims, random), f64)).as(type);
  return af::eval(z);
}

testing::AssertionResult agrees_with_differences(const Differentiable& f, af::dtype type) {
  Arrays x;
  for (const af::dim4& dims : f.dims) x.push_back(noise(dims, 1 + x.size(), type));
  // The square makes the cotangent depend on the arguments, so even linear rules are
  // differentiated.
  const auto loss = [&](const Arrays& at) {
    const array y = real_numbers(f.function(at)).as(f64);
    return inner(y, noise(y.dims(), 7) + y * noise(y.dims(), 8));
  };
  const auto [value, gradients] = kiln::value_and_grad(loss)(x);
  if (auto same = matches(value, to_host(loss(x)), 1e-12); !same) return same << ", in the value";
  if (!std::isfinite(value.scalar<double>()))
    return testing::AssertionFailure() << "the value is not finite";

  for (size_t which = 0; which < x.size(); ++which) {
    if (gradients[which].dims() != x[which].dims() || gradients[which].type() != type)
      return testing::AssertionFailure() << "gradient " << which << " is not like its argument";
    const array direction = noise(x[which].dims(), 9, type);
    const Arrays after = moved(x, which, direction, step);
    const Arrays before = moved(x, which, direction, -step);
    const Array slope = to_host((loss(after) - loss(before)) / (2 * step));
    if (auto same = matches(inner(gradients[which], direction), slope, tolerance); !same)
      return same << ", in the derivative along argument " << which;

    const Arrays curvatures = kiln::grad(
        [&](const Arrays& at) { return inner(kiln::grad(loss)(at)[which], direction); })(x);
    const Arrays upper = kiln::grad(loss)(after);
    const Arrays lower = kiln::grad(loss)(before);
    for (size_t other = 0; other < x.size(); ++other) {
      const Array wanted = to_host(real_numbers(upper[other] - lower[other]) / (2 * step));
      if (auto same = matches(real_numbers(curvatures[other]), wanted, tolerance); !same)
        return same << ", in the second derivative along arguments " << which << " and " << other;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace naive
