#include "support/naive.h"

#include <kiln/statistics.h>

#include <algorithm>
#include <cmath>

namespace naive {

size_t Array::position(const At& at) const {
  dim_t flat = 0;
  for (int dim = 3; dim >= 0; --dim)
    flat = flat * dims.dims[dim] + (dims.dims[dim] == 1 ? 0 : at[dim]);
  return flat;
}

void for_each(const af::dim4& dims, const std::function<void(const At&)>& visit) {
  At at{};
  for (at[3] = 0; at[3] < dims.dims[3]; ++at[3]) {
    for (at[2] = 0; at[2] < dims.dims[2]; ++at[2]) {
      for (at[1] = 0; at[1] < dims.dims[1]; ++at[1]) {
        for (at[0] = 0; at[0] < dims.dims[0]; ++at[0]) visit(at);
      }
    }
  }
}

Array generate(const af::dim4& dims, const std::function<double(const At&)>& element) {
  Array result = {dims, {}};
  for_each(dims, [&](const At& at) { result.values.push_back(element(at)); });
  return result;
}

Array whole_numbers(const af::dim4& dims, int least, int most, std::mt19937& random) {
  return generate(
      dims, [&](const At&) { return least + static_cast<int>(random() % (most - least + 1)); });
}

Array reals(const af::dim4& dims, std::mt19937& random) {
  return generate(dims,
                  [&](const At&) { return static_cast<double>(random() >> 8) * 0x1p-23 - 1; });
}

Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& function) {
  af::dim4 dims;
  for (unsigned dim = 0; dim < 4; ++dim) dims[dim] = std::max(a.dims[dim], b.dims[dim]);
  return generate(dims, [&](const At& at) { return function(a[at], b[at]); });
}

Array map_lines(const Array& x, int dim, const std::function<Line(const Line&)>& function) {
  af::dim4 starts = x.dims;
  Line line(std::exchange(starts[dim], 1));
  Array result = {starts, {}};
  for_each(starts, [&](At at) {
    for (at[dim] = 0; at[dim] < x.dims.dims[dim]; ++at[dim]) line[at[dim]] = x[at];
    const Line mapped = function(line);
    result.dims[dim] = std::ssize(mapped);
    result.values.resize(starts.elements() * mapped.size());
    for (at[dim] = 0; at[dim] < std::ssize(mapped); ++at[dim])
      result.values[result.position(at)] = mapped[at[dim]];
  });
  return result;
}

Array reduce(const Array& x, int dim,
             const std::function<double(const std::vector<double>&)>& summary) {
  return map_lines(x, dim, [&](const Line& line) { return Line{summary(line)}; });
}

af::array to_device(const Array& x, af::dtype type) {
  af::array result = af::array(x.dims, x.values.data()).as(type);
  return af::eval(result);
}

Array to_host(const af::array& x) {
  x.eval();
  Array result = {x.dims(), std::vector<double>(x.elements())};
  x.as(f64).host(result.values.data());
  return result;
}

testing::AssertionResult matches(const af::array& got, const Array& wanted, double tolerance) {
  if (got.dims() != wanted.dims)
    return testing::AssertionFailure() << "dims " << got.dims() << ", not " << wanted.dims;
  return holds(got, wanted.values, tolerance);
}

testing::AssertionResult holds(const af::array& got, const std::vector<double>& wanted,
                               double tolerance) {
  const std::vector<double> values = to_host(got).values;
  if (values.size() != wanted.size())
    return testing::AssertionFailure() << values.size() << " elements, not " << wanted.size();
  double scale = 1;
  for (const double value : wanted)
    scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
  for (size_t position = 0; position < values.size(); ++position) {
    const double a = values[position];
    const double b = wanted[position];
    if (a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * scale)
      continue;
    return testing::AssertionFailure()
           << "element " << position << " of dims " << got.dims() << " is " << a << ", not " << b;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult refuses(const std::function<void()>& call, af_err code,
                                 const std::vector<std::string>& words) {
  try {
    call();
  } catch (const af::exception& error) {
    const std::string message = error.what();
    const auto is_there = [&](const std::string& word) {
      return message.find(word) != std::string::npos;
    };
    if (error.err() == code && std::ranges::all_of(words, is_there))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it threw " << message;
  }
  return testing::AssertionFailure() << "it did not throw";
}

af::array counting(dim_t rows, dim_t columns) {
  af::array result = af::iota({rows, columns});
  return af::eval(result);
}

af::array slowly(af::array x) {
  for (int turn = 0; turn < 8; ++turn) {
    x = af::shift(x, turn % 2 == 0 ? 1 : -1) + 0;
    x.eval();
  }
  return x;
}

size_t extra_peak(const std::function<void()>& call) {
  kiln::reset_peak_bytes();
  const size_t before = kiln::statistics().bytes_in_use;
  call();
  return kiln::statistics().peak_bytes - before;
}

unsigned long long launches(const std::function<void()>& call) {
  const auto before = kiln::statistics().launches;
  call();
  return kiln::statistics().launches - before;
}

unsigned long long compilations(const std::function<void()>& call) {
  const auto before = kiln::statistics().compilations;
  call();
  return kiln::statistics().compilations - before;
}

}  // namespace naive
