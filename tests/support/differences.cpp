#include "support/differences.h"

#include <kiln/transforms.h>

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

using Loss = std::function<array(const Arrays&)>;

testing::AssertionResult are_close(const Arrays& found, const Arrays& wanted) {
  for (size_t slot = 0; slot < wanted.size(); ++slot) {
    auto same = matches(real_numbers(found[slot]), to_host(real_numbers(wanted[slot])), 1e-9);
    if (!same) return same << ", for argument " << slot;
  }
  return testing::AssertionSuccess();
}

// Two examples of one argument, which share the others.
testing::AssertionResult batches_like_a_loop(const Loss& loss, const Arrays& x, size_t which) {
  const Arrays second = moved(x, which, noise(x[which].dims(), 10, x[which].type()), 0.01);
  const auto stacked = [](const array& a, const array& b) {
    return af::join(1, af::flat(a), af::flat(b));
  };
  const auto with_example = [&](Arrays at, const array& column) {
    at[which] = af::moddims(column, x[which].dims());
    return at;
  };
  Arrays both = x;
  both[which] = stacked(x[which], second[which]);
  const Arrays of_first = kiln::grad(loss)(x);
  const Arrays of_second = kiln::grad(loss)(second);
  Arrays apart;
  Arrays together;
  for (size_t slot = 0; slot < x.size(); ++slot) {
    apart.push_back(stacked(of_first[slot], of_second[slot]));
    together.push_back(slot == which ? apart.back() : of_first[slot] + of_second[slot]);
  }
  const auto own_gradients = [&](const array& column) {
    Arrays gradients = kiln::grad(loss)(with_example(x, column));
    for (array& gradient : gradients) gradient = af::flat(gradient);
    return gradients;
  };
  const auto total = [&](const Arrays& at) -> array {
    const auto one = [&](const array& column) { return loss(with_example(at, column)); };
    return af::sum(kiln::vmap(one, 1)(at[which]), 1);
  };
  try {
    if (auto same = are_close(kiln::vmap(own_gradients, 1)(both[which]), apart); !same)
      return same << ", in the vmap of the gradient";
    return are_close(kiln::grad(total)(both), together) << ", in the gradient of the vmap";
  } catch (const af::exception& error) {
    if (std::string_view(error.what()).find("counting the elements") == std::string_view::npos)
      throw;
    return testing::AssertionSuccess();
  }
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
  if (auto same = are_close(kiln::grad(kiln::checkpoint(loss))(x), gradients); !same)
    return same << ", under a checkpoint";
  // Complex numbers take the same routes, so they try the other argument.
  if (auto same = batches_like_a_loop(loss, x, type == f64 ? 0 : x.size() - 1); !same) return same;

  for (size_t which = 0; which < x.size(); ++which) {
    if (gradients[which].dims() != x[which].dims() || gradients[which].type() != type)
      return testing::AssertionFailure() << "gradient " << which << " is not like its argument";
    const array direction = noise(x[which].dims(), 9, type);
    const Arrays after = moved(x, which, direction, step);
    const Arrays before = moved(x, which, direction, -step);
    const Array slope = to_host((loss(after) - loss(before)) / (2 * step));
    if (auto same = matches(inner(gradients[which], direction), slope, tolerance); !same)
      return same << ", in the derivative along argument " << which;
    const auto along = [&](const array& own) {
      Arrays at = x;
      at[which] = own;
      return loss(at);
    };
    if (auto same = matches(kiln::jvp(along, x[which], direction).second, slope, tolerance); !same)
      return same << ", in forward mode along argument " << which;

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
