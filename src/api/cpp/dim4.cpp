#include <algorithm>
#include <cmath>
#include <functional>

#include "api/cpp/calls.h"

namespace af {
namespace {

unsigned checked(unsigned dim) {
  if (dim >= AF_MAX_DIMS)
    calls::refuse(AF_ERR_ARG, "dim4: dim is " + std::to_string(dim) + ", but must be from 0 to 3");
  return dim;
}

template <class Function>
dim4& combine(dim4& target, const dim4& other, Function function) {
  std::transform(target.dims, std::end(target.dims), other.dims, target.dims, function);
  return target;
}

}  // namespace

dim4::dim4() : dims{} {}
dim4::dim4(dim_t first, dim_t second, dim_t third, dim_t fourth)
    : dims{first, second, third, fourth} {}
dim4::dim4(const dim4& other) = default;

dim4::dim4(unsigned ndims, const dim_t* dims) : dim4(1) {
  if (ndims > 0) calls::not_null(dims, "dim4: dims");
  std::copy_n(dims, std::min<unsigned>(ndims, AF_MAX_DIMS), this->dims);
}

dim4& dim4::operator=(dim4 other) noexcept {
  std::swap(dims, other.dims);
  return *this;
}

dim_t dim4::elements() const { return dims[0] * dims[1] * dims[2] * dims[3]; }
dim_t dim4::elements() { return static_cast<const dim4&>(*this).elements(); }

dim_t dim4::ndims() const {
  if (std::count(dims, std::end(dims), 0) > 0) return 0;
  dim_t count = AF_MAX_DIMS;
  while (count > 1 && dims[count - 1] == 1) --count;
  return count;
}

dim_t dim4::ndims() { return static_cast<const dim4&>(*this).ndims(); }

bool dim4::operator==(const dim4& other) const {
  return std::equal(dims, std::end(dims), other.dims);
}
bool dim4::operator!=(const dim4& other) const { return !(*this == other); }
dim4& dim4::operator*=(const dim4& other) { return combine(*this, other, std::multiplies()); }
dim4& dim4::operator+=(const dim4& other) { return combine(*this, other, std::plus()); }
dim4& dim4::operator-=(const dim4& other) { return combine(*this, other, std::minus()); }
dim_t& dim4::operator[](unsigned dim) { return dims[checked(dim)]; }
const dim_t& dim4::operator[](unsigned dim) const { return dims[checked(dim)]; }

dim4 operator+(const dim4& first, const dim4& second) { return dim4(first) += second; }
dim4 operator-(const dim4& first, const dim4& second) { return dim4(first) -= second; }
dim4 operator*(const dim4& first, const dim4& second) { return dim4(first) *= second; }

bool isSpan(const af_seq& seq) { return seq.begin == 1 && seq.end == 1 && seq.step == 0; }

size_t seqElements(const af_seq& seq) {
  const double steps = std::abs((seq.end - seq.begin) / seq.step);
  return steps < 0x1p62 ? static_cast<size_t>(steps) + 1 : 0;
}

dim_t calcDim(const af_seq& seq, const dim_t& parentDim) {
  if (isSpan(seq)) return parentDim;
  const auto resolved = [&](double position) {
    return position < 0 ? position + static_cast<double>(parentDim) : position;
  };
  const af_seq absolute = {resolved(seq.begin), resolved(seq.end), seq.step};
  return absolute.begin == absolute.end ? 1 : static_cast<dim_t>(seqElements(absolute));
}

}  // namespace af
