// bf16, the 8-bit floats, and products with a result type.
#include <kiln/files.h>
#include <kiln/kernel.h>
#include <kiln/linear.h>

#include <cmath>
#include <filesystem>

#include "support/naive.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using kiln::bf16;
using kiln::f8e4m3;
using kiln::f8e5m2;
using naive::holds;
using naive::matches;
using naive::refuses;

// A type, by its definition.
struct Format {
  af::dtype type;
  int fraction_bits, bias;
  int finite;  // How many patterns without the sign are numbers.
  int sign;

  // It carries on past the last number, to where rounding overflows.
  double size_at(int bits) const {
    const int exponent = bits >> fraction_bits;
    const double fraction = std::ldexp(bits % (1 << fraction_bits), -fraction_bits);
    return exponent == 0 ? std::ldexp(fraction, 1 - bias)
                         : std::ldexp(1 + fraction, exponent - bias);
  }

  double value_at(int bits) const {
    const int own = bits % sign;
    const double size = own < finite                      ? size_at(own)
                        : own == finite && type != f8e4m3 ? INFINITY
                                                          : NAN;
    return bits < sign ? size : -size;
  }

  double nearest(double x) const {
    if (std::isnan(x)) return x;
    int low = 0;
    for (int step = sign / 2; step > 0; step /= 2)
      low += low + step < finite && size_at(low + step) <= std::abs(x) ? step : 0;
    const double middle = (size_at(low) + size_at(low + 1)) / 2;
    const bool rises = std::abs(x) > middle || (std::abs(x) == middle && low % 2 == 1);
    return std::copysign(value_at(low + (rises ? 1 : 0)), x);
  }

  naive::Array rounded(naive::Array x) const {
    for (double& value : x.values) value = nearest(value);
    return x;
  }
};

constexpr Format bfloat = {bf16, 7, 127, 0x7f80, 0x8000};
constexpr std::array formats = {bfloat, Format{f8e4m3, 3, 7, 0x7f, 0x80},
                                Format{f8e5m2, 2, 15, 0x7c, 0x80}};

bool is_same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// It reads the bits, so that no other cast takes part.
std::vector<double> decoded(const array& x, const Format& format) {
  std::vector<uint8_t> bytes(x.elements() * af::getSizeOf(format.type));
  EXPECT_EQ(x.type(), format.type);
  x.host(bytes.data());
  std::vector<double> values;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const int low = bytes[at];
    values.push_back(format.value_at(format.type == bf16 ? low + 256 * bytes[++at] : low));
  }
  return values;
}

// The points half way between neighbours, and what lies just either side of each.
template <class Float>
void expect_rounding_from(const Format& format) {
  std::vector<Float> given = {0, INFINITY, NAN, std::numeric_limits<Float>::max(),
                              std::numeric_limits<Float>::denorm_min()};
  for (int bits = 0; bits < format.finite; ++bits) {
    const auto tie = static_cast<Float>((format.size_at(bits) + format.size_at(bits + 1)) / 2);
    given.insert(given.end(), {static_cast<Float>(format.size_at(bits)), tie,
                               std::nextafter(tie, Float{0}), std::nextafter(tie, 2 * tie)});
  }
  for (size_t at = given.size(); at-- > 0;) given.push_back(-given[at]);
  const std::vector<double> got =
      decoded(array(std::ssize(given), given.data()).as(format.type), format);
  for (size_t at = 0; at < given.size(); ++at)
    ASSERT_PRED2(is_same, got[at], format.nearest(given[at])) << format.type << ", " << given[at];
  for (size_t at = 0; at < given.size(); at += given.size() / 97) {
    ASSERT_PRED2(is_same, decoded(af::constant(given[at], 1, format.type), format)[0], got[at])
        << format.type << ", " << given[at];
  }
}

TEST(NarrowCasts, EveryPatternWidensExactly) {
  for (const Format& format : formats) {
    const dim_t count = dim_t{2} * format.sign;
    std::vector<uint16_t> bits(count);
    af::range(af::dim4(count), 0, format.type == bf16 ? u16 : u8).host(bits.data());
    array x(count, format.type);
    x.write(static_cast<const void*>(bits.data()), count * af::getSizeOf(format.type));
    const std::vector<double> got = naive::to_host(x).values;
    for (int at = 0; at < count; ++at)
      ASSERT_PRED2(is_same, got[at], format.value_at(at)) << format.type << ", " << at;
  }
}

TEST(NarrowCasts, FloatsRoundOnceToTheNearest) {
  for (const Format& format : formats) {
    expect_rounding_from<float>(format);
    expect_rounding_from<double>(format);
  }
}

TEST(NarrowCasts, IntegersRoundOnceToTheNearest) {
  for (const auto& [type, bits] : {std::pair(s32, 31), {u32, 32}, {s64, 52}}) {
    naive::Array given = {};
    for (int top = 8; top < bits; ++top) {
      for (const double digits : {256, 257, 259, 511}) {
        for (const double off : {-1, 0, 1}) {
          const double value = std::ldexp(digits, top - 8) + off;
          if (value < std::ldexp(1, bits))
            given.values.insert(given.values.end(), {value, type == u32 ? top : -value});
        }
      }
    }
    given.dims = std::ssize(given.values);
    for (const Format& format : formats) {
      const std::vector<double> got = decoded(to_device(given, type).as(format.type), format);
      for (size_t at = 0; at < got.size(); ++at)
        ASSERT_PRED2(is_same, got[at], format.nearest(given.values[at])) << given.values[at];
    }
  }
}

TEST(NarrowTypes, EachOperationRoundsItsResult) {
  std::mt19937 random(1);
  for (const Format& format : formats) {
    const naive::Array x = format.rounded(naive::reals({67, 301}, random));
    const naive::Array y = format.rounded(naive::reals({1, 301}, random));
    const array got = to_device(x, format.type) * 3.5 + to_device(y, format.type);
    EXPECT_EQ(got.type(), format.type);
    EXPECT_TRUE(matches(got, naive::zip(x, y, [&](double a, double b) {
                          return format.nearest(format.nearest(a * 3.5) + b);
                        })));
  }
}

TEST(NarrowTypes, TotalsAreTakenInSinglePrecision) {
  for (const Format& format : formats) {
    const array ones = af::eval(af::constant(1, 5001, format.type));
    EXPECT_EQ(af::sum(ones).type(), f32);
    EXPECT_EQ(af::sum<double>(ones), 5001);
    EXPECT_EQ(af::mean<double>(ones), 1);
    EXPECT_TRUE(holds(af::accum(ones)(af::end), {5001}));
    const array x = array{-3.F, -0.5F, -2.F, 6.F}.as(format.type);
    EXPECT_TRUE(holds(af::scan(x, 0, AF_BINARY_MAX), {-3, -0.5, -0.5, 6}));
    EXPECT_TRUE(holds(af::sort(x), {-3, -2, -0.5, 6}));
    EXPECT_EQ(af::min<double>(x), -3);
  }
}

TEST(NarrowTypes, MixedTypesMeetInOneThatHoldsBoth) {
  for (const auto& [a, b, both] : {std::array{bf16, f16, f32},
                                   {bf16, f8e5m2, bf16},
                                   {bf16, s64, bf16},
                                   {bf16, f64, f64},
                                   {bf16, c32, c32},
                                   {f8e4m3, f8e5m2, f32},
                                   {f8e4m3, f16, f32},
                                   {f8e4m3, u8, f8e4m3}}) {
    EXPECT_EQ((af::constant(1, 2, a) + af::constant(1, 2, b)).type(), both);
    EXPECT_EQ((af::constant(1, 2, b) + af::constant(1, 2, a)).type(), both);
  }
  const array x = af::constant(1, 2, bf16);
  EXPECT_TRUE(x.isrealfloating() && !x.ishalf());
  for (const int number : {14, 63, 67}) {
    EXPECT_TRUE(refuses([&] { af::constant(1, 2, static_cast<af::dtype>(number)); }, AF_ERR_TYPE,
                        {std::to_string(number)}));
  }
}

TEST(NarrowTypes, Bfloat16IsAnElement) {
  using kiln::bfloat16;
  const std::array given = {bfloat16(1.00390625F), bfloat16(1.01171875F), bfloat16(-3e38F)};
  array x(3, given.data());
  EXPECT_TRUE(holds(x, {1, 1.015625, bfloat.nearest(-3e38)}));
  EXPECT_EQ(x(1).scalar<bfloat16>(), 1.015625F);
  EXPECT_TRUE(std::isnan(bfloat16(std::bit_cast<float>(0x7fffffffU))));
  EXPECT_TRUE(refuses([&] { x.scalar<af::half>(); }, AF_ERR_TYPE, {"is bf16", "for f16"}));

  const kiln::Kernel third("third", [](kiln::Out<bfloat16> own) { own[kiln::global_id()] /= 3; });
  third(2, x);
  EXPECT_TRUE(holds(x.rows(0, 1), {bfloat.nearest(1.0 / 3), bfloat.nearest(1.015625 / 3)}));
}

TEST(NarrowTypes, FactorisationsAndTransformsWorkInSinglePrecision) {
  const array a = array(af::dim4(2, 2), {4.F, 1.F, 2.F, 3.F}).as(bf16);
  EXPECT_EQ(af::inverse(a).type(), bf16);
  EXPECT_TRUE(matches(af::inverse(a), bfloat.rounded({{2, 2}, {0.3, -0.1, -0.2, 0.4}})));
  EXPECT_TRUE(holds(af::real(af::fft(a)), {5, 3, 5, -1}));
  EXPECT_TRUE(refuses([&] { af::sparse(a); }, AF_ERR_DIFF_TYPE, {"bf16"}));
}

TEST(NarrowTypes, LabelsMustFitTheirType) {
  const auto dots = [](dim_t count) { return af::range(af::dim4(2 * count, 2)) % 2 == 0; };
  EXPECT_EQ(af::max<double>(af::regions(dots(256), AF_CONNECTIVITY_4, bf16)), 256);
  EXPECT_TRUE(refuses([&] { af::regions(dots(257), AF_CONNECTIVITY_4, bf16); }, AF_ERR_TYPE));
}

TEST(NarrowTypes, FilesThatCannotHoldThemSaySoAndStayAsTheyWere) {
  const TemporaryFolder folder;
  const std::string own = folder / "arrays.af";
  const std::string numpys = folder / "array.npy";
  af::saveArray("x", naive::counting(3), own.c_str());
  kiln::save(numpys, naive::counting(3));
  for (const Format& format : formats) {
    const array x = af::constant(1, 4, format.type);
    const std::vector<std::string> words = {"cannot hold", kiln::type_name(format.type)};
    for (const bool appends : {false, true})
      EXPECT_TRUE(
          refuses([&] { af::saveArray("y", x, own.c_str(), appends); }, AF_ERR_TYPE, words));
    EXPECT_TRUE(refuses([&] { kiln::save(numpys, x); }, AF_ERR_TYPE, words));
  }
  EXPECT_TRUE(holds(af::readArray(own.c_str(), "x"), {0, 1, 2}));
  EXPECT_TRUE(holds(kiln::load(numpys), {0, 1, 2}));
}

naive::Array product_of(const naive::Array& a, const naive::Array& b) {
  return naive::generate({a.dims[0], b.dims[1], a.dims[2]}, [&](const naive::At& at) {
    double total = 0;
    for (dim_t k = 0; k < a.dims[1]; ++k) total += a[{at[0], k, at[2], 0}] * b[{k, at[1], 0, 0}];
    return total;
  });
}

// Rows, depth, columns and batches: tiles with ragged edges, aligned ones, and vectors.
const std::array product_sizes = {af::dim4(67, 45, 35), af::dim4(64, 128, 48), af::dim4(70, 301, 1),
                                  af::dim4(1, 301, 70), af::dim4(5, 7, 3, 4)};

TEST(TypedProducts, BytesGiveExactTotals) {
  std::mt19937 random(2);
  for (const auto& [type, least] : {std::pair(s8, -128), {u8, 0}}) {
    for (const af::dim4& size : product_sizes) {
      const auto a = naive::whole_numbers({size[0], size[1], size[3]}, least, least + 255, random);
      const auto b = naive::whole_numbers({size[1], size[2]}, least, least + 255, random);
      const array got = kiln::matmul(to_device(a, type), to_device(b, type), s32);
      EXPECT_EQ(got.type(), s32);
      EXPECT_TRUE(matches(got, product_of(a, b))) << size;
      const array turned = af::eval(to_device(a, type).T());
      EXPECT_TRUE(matches(kiln::matmul(turned, to_device(b, type), bf16, AF_MAT_TRANS),
                          bfloat.rounded(product_of(a, b))))
          << size;
    }
  }
}

TEST(TypedProducts, LongSumsOfBytesOverflowOnlyAnIntegerThatIsTooSmall) {
  const array x = af::eval(af::constant(-128, 140'000, s8));
  for (const af::dtype type : {s64, f32})
    EXPECT_TRUE(holds(kiln::matmul(x, x, type, AF_MAT_TRANS), {140'000.0 * 128 * 128}));
}

TEST(TypedProducts, NarrowFloatsAreRoundedOnlyAtTheEnd) {
  std::mt19937 random(3);
  for (const auto& [left, right] :
       {std::pair(formats[0], formats[0]), {formats[1], formats[1]}, {formats[2], formats[1]}}) {
    for (const af::dim4& size : product_sizes) {
      const naive::Array a = left.rounded(naive::reals({size[0], size[1], size[3]}, random));
      const naive::Array b = right.rounded(naive::reals({size[1], size[2]}, random));
      for (const auto& [type, tolerance] : {std::pair(f32, 1e-5), {bf16, 4e-3}}) {
        const array got = kiln::matmul(to_device(a, left.type), to_device(b, right.type), type);
        EXPECT_EQ(got.type(), type);
        EXPECT_TRUE(matches(got, product_of(a, b), tolerance)) << left.type << ", " << size;
      }
    }
  }
}

TEST(TypedProducts, TypesThatDoNotSuitAreRefused) {
  for (const auto& [factors, result] :
       {std::pair(s8, s16), {s8, c32}, {s32, s64}, {bf16, s32}, {f32, c32}, {c32, f32}}) {
    const array x = af::constant(1, 2, 2, factors);
    EXPECT_TRUE(refuses([&, type = result] { kiln::matmul(x, x, type); }, AF_ERR_TYPE));
  }
  const array x = af::constant(1, 2, 2, bf16);
  EXPECT_TRUE(refuses([&] { kiln::matmul(x, x.as(f16), f32); }, AF_ERR_DIFF_TYPE, {"bf16"}));
  EXPECT_TRUE(refuses([&] { kiln::matmul(x, x.row(0), f32); }, AF_ERR_SIZE));
}

}  // namespace
