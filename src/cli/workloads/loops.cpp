// Work that is so simple that a plain loop on one thread is the one to beat.
#include <algorithm>
#include <cmath>

#include "cli/workloads/workloads.h"

namespace bench {
namespace {

using af::array;

template <class T>
std::vector<T> on_host(const array& x) {
  std::vector<T> values(x.elements());
  x.host(values.data());
  return values;
}

Arrays as_doubles(const Arrays& in, dim_t /*size*/) { return {in[0].as(f64), in[1].as(f64)}; }

Arrays roots(const Arrays& in, dim_t /*size*/) {
  const array& a = in[0];
  const array& b = in[1];
  return {af::eval(af::sqrt(a * a + b * a * b))};
}

Loop roots_loop(const Arrays& in) {
  return [a = on_host<double>(in[0]), b = on_host<double>(in[1]),
          result = std::vector<double>(in[0].elements())]() mutable {
    for (size_t at = 0; at < a.size(); ++at)
      result[at] = std::sqrt(a[at] * a[at] + b[at] * a[at] * b[at]);
  };
}

Arrays row_sums(const Arrays& in, dim_t /*size*/) { return {af::eval(af::sum(in[0], 1))}; }

Loop row_sums_loop(const Arrays& in) {
  return [matrix = on_host<float>(in[0]), sums = std::vector<float>(in[0].dims(0))]() mutable {
    std::ranges::fill(sums, 0);
    for (size_t start = 0; start < matrix.size(); start += sums.size()) {
      for (size_t row = 0; row < sums.size(); ++row) sums[row] += matrix[start + row];
    }
  };
}

constexpr Workload workloads[] = {
    {"roots",
     {1 << 22, 1 << 22},
     [](dim_t size) { return Dims(2, af::dim4(size)); },
     roots,
     as_doubles,
     roots_loop},
    {"row_sums",
     {512, 512},
     [](dim_t size) { return Dims(1, af::dim4(size, size)); },
     row_sums,
     nullptr,
     row_sums_loop},
};

}  // namespace

std::span<const Workload> loops() { return workloads; }

}  // namespace bench
