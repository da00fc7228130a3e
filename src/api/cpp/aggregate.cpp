#include "api/cpp/calls.h"

namespace kiln {

using af::array;
using namespace af::calls;

array scatter_add(const array& in, const array& positions, const array& values, int dim) {
  return make(kiln_scatter_add, in, positions, values, dim);
}
array scatter_min(const array& in, const array& positions, const array& values, int dim) {
  return make(kiln_scatter_min, in, positions, values, dim);
}
array scatter_max(const array& in, const array& positions, const array& values, int dim) {
  return make(kiln_scatter_max, in, positions, values, dim);
}

array bincount(const array& labels, dim_t bins) {
  return make(kiln_bincount, labels, nullptr, bins);
}
array bincount(const array& labels, const array& weights, dim_t bins) {
  return make(kiln_bincount, labels, weights, bins);
}

array quantiles(const array& in, const std::vector<double>& fractions, int dim,
                kiln_quantile_method method) {
  return make(kiln_quantiles, in, fractions.data(), static_cast<unsigned>(fractions.size()),
              resolved(in, dim), method);
}

}  // namespace kiln
