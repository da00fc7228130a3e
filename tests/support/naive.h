// The reference: arrays of doubles on the host, worked on one element and one operation at a time.
#pragma once

#include <arrayfire.h>
#include <gtest/gtest.h>
#include <kiln/types.h>

#include <array>
#include <functional>
#include <random>
#include <vector>

namespace naive {

using Line = std::vector<double>;
using At = std::array<dim_t, 4>;

struct Array {
  af::dim4 dims;
  std::vector<double> values;

  // A dim of 1 stretches.
  size_t position(const At& at) const;
  double operator[](const At& at) const { return values[position(at)]; }
};

void for_each(const af::dim4& dims, const std::function<void(const At&)>& visit);
Array generate(const af::dim4& dims, const std::function<double(const At&)>& element);
Array whole_numbers(const af::dim4& dims, int least, int most, std::mt19937& random);
Array reals(const af::dim4& dims, std::mt19937& random);  // From -1 to 1.
Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& function);
// `function` gets each line along the dim, and gives lines of one length.
Array map_lines(const Array& x, int dim, const std::function<Line(const Line&)>& function);
// `summary` gets each line along the dim.
Array reduce(const Array& x, int dim,
             const std::function<double(const std::vector<double>&)>& summary);

af::array to_device(const Array& x, af::dtype type);
Array to_host(const af::array& x);

// `tolerance` is a fraction of the largest expected magnitude, or of 1 if that is larger.
testing::AssertionResult matches(const af::array& got, const Array& wanted, double tolerance = 0);
testing::AssertionResult holds(const af::array& got, const std::vector<double>& wanted,
                               double tolerance = 0);

// Whether the call throws with this code, and a message with all these words.
testing::AssertionResult refuses(const std::function<void()>& call, af_err code,
                                 const std::vector<std::string>& words = {});

// 0, 1, 2 and so on, in memory.
af::array counting(dim_t rows, dim_t columns = 1);
// The same values, after enough work for a stream to fall well behind the host.
af::array slowly(af::array x);

// The most bytes that arrays take during the call, beyond those that they took before it.
size_t extra_peak(const std::function<void()>& call);
// How many kernels the call launches, or prepares.
unsigned long long launches(const std::function<void()>& call);
unsigned long long compilations(const std::function<void()>& call);

inline constexpr std::array real_types = {f16, kiln::bf16, f32, f64, s8,  u8,
                                          s16, u16,        s32, u32, s64, u64};

}  // namespace naive
