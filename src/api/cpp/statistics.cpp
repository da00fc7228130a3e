#include "api/cpp/calls.h"

namespace af {

using namespace calls;

array mean(const array& in, dim_t dim) { return make(af_mean, in, resolved(in, dim)); }
array mean(const array& in, const array& weights, dim_t dim) {
  return make(af_mean_weighted, in, weights, resolved(in, dim));
}
array var(const array& in, bool isbiased, dim_t dim) {
  return make(af_var, in, isbiased, resolved(in, dim));
}
array var(const array& in, af_var_bias bias, dim_t dim) {
  return make(af_var_v2, in, bias, resolved(in, dim));
}
array var(const array& in, const array& weights, dim_t dim) {
  return make(af_var_weighted, in, weights, resolved(in, dim));
}
void meanvar(array& mean, array& var, const array& in, const array& weights, af_var_bias bias,
             dim_t dim) {
  make_two(af_meanvar, mean, var, in, weights, bias, resolved(in, dim));
}
array stdev(const array& in, dim_t dim) { return make(af_stdev, in, resolved(in, dim)); }
array stdev(const array& in, af_var_bias bias, dim_t dim) {
  return make(af_stdev_v2, in, bias, resolved(in, dim));
}
array cov(const array& X, const array& Y, bool isbiased) { return make(af_cov, X, Y, isbiased); }
array cov(const array& X, const array& Y, af_var_bias bias) { return make(af_cov_v2, X, Y, bias); }
array median(const array& in, dim_t dim) { return make(af_median, in, resolved(in, dim)); }
void topk(array& values, array& indices, const array& in, int k, int dim, topkFunction order) {
  make_two(af_topk, values, indices, in, k, dim, order);
}

template <typename T>
T mean(const array& in) {
  return fetch_number<T>(af_mean_all, in);
}
template <typename T>
T mean(const array& in, const array& weights) {
  return fetch_number<T>(af_mean_all_weighted, in, weights);
}
template <typename T>
T var(const array& in, bool isbiased) {
  return fetch_number<T>(af_var_all, in, isbiased);
}
template <typename T>
T var(const array& in, af_var_bias bias) {
  return fetch_number<T>(af_var_all_v2, in, bias);
}
template <typename T>
T var(const array& in, const array& weights) {
  return fetch_number<T>(af_var_all_weighted, in, weights);
}
template <typename T>
T stdev(const array& in) {
  return fetch_number<T>(af_stdev_all, in);
}
template <typename T>
T stdev(const array& in, af_var_bias bias) {
  return fetch_number<T>(af_stdev_all_v2, in, bias);
}
template <typename T>
T median(const array& in) {
  return fetch_number<T>(af_median_all, in);
}
template <typename T>
T corrcoef(const array& X, const array& Y) {
  return fetch_number<T>(af_corrcoef, X, Y);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(Type)                               \
  template Type mean<Type>(const array&);               \
  template Type mean<Type>(const array&, const array&); \
  template Type var<Type>(const array&, bool);          \
  template Type var<Type>(const array&, af_var_bias);   \
  template Type var<Type>(const array&, const array&);  \
  template Type stdev<Type>(const array&);              \
  template Type stdev<Type>(const array&, af_var_bias); \
  template Type median<Type>(const array&);             \
  template Type corrcoef<Type>(const array&, const array&);
// NOLINTEND(bugprone-macro-parentheses)
KILN_FOR_EACH_ELEMENT(INSTANTIATE)
KILN_FOR_EACH_HALF(INSTANTIATE)

#undef INSTANTIATE

}  // namespace af
