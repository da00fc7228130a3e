// b8 is a byte. Only comparisons, logic and casts to it give 0 or 1.
#include <algorithm>

#include "support/naive.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using af::seq;
using af::span;
using naive::holds;
using Bytes = std::vector<unsigned char>;

Bytes bytes_of(const array& x) {
  Bytes bytes(x.bytes());
  x.host(bytes.data());
  return bytes;
}

// The same bytes as b8 and as u8. A quarter of them are 0.
std::pair<array, array> twins(const af::dim4& dims, unsigned seed) {
  std::mt19937 random(seed);
  Bytes bytes(dims.elements());
  std::ranges::generate(bytes, [&] { return random() % 4 == 0 ? 0 : random() % 256; });
  return {array(dims, reinterpret_cast<const char*>(bytes.data())), array(dims, bytes.data())};
}

using Work = array (*)(const array&, const array&);
using Named = std::pair<const char*, Work>;
#define WORK(...)     \
  Named(#__VA_ARGS__, \
        [](const array& a, [[maybe_unused]] const array& b) -> array { return __VA_ARGS__; })

array assigned(array target, const array& values) {
  target(seq(1, 3), span) = values(seq(3), span);
  target(array{0, 7}) = values(seq(2));
  target(4, 4) = 200;
  return target;
}

// u8 is tested against references of its own elsewhere.
TEST(Bytes, AreKeptAsThoseOfU8Are) {
  const auto [first, first_u8] = twins({130, 131}, 1);
  const auto [second, second_u8] = twins({130, 131}, 2);
  // clang-format off
  for (const auto& [name, work] : {
           WORK(a.copy()), WORK(a.T()), WORK(a(seq(9, 0, -2), span)), WORK(a(array{5, 1})),
           WORK(af::tile(a, 2)), WORK(af::shift(a, 3)), WORK(af::join(1, a, b, a)), WORK(af::lower(a)),
           WORK(af::pad(a, {1, 2, 0, 0}, {2, 1, 0, 0}, AF_PAD_ZERO)), WORK(af::diag(a)),
           WORK(af::select(a > b, a, b)), WORK(af::select(a > b, a, 77.0)), WORK(assigned(a, b)),
           WORK(af::constant(42, 3, a.type())), WORK(array(a) *= 3), WORK(-a), WORK(a + b), WORK(a - b),
           WORK(a * b), WORK(a / b), WORK(a % b), WORK(a & b), WORK(a | (b > a).as(a.type())),
           WORK(a ^ b), WORK(~a), WORK(a >> (b % af::constant(4, 1, a.type()))), WORK(af::max(a, b)), WORK(af::pow(a, 3.0)),
           WORK(af::clamp(a, 9.0, 99.0)), WORK(af::diff1(a)), WORK(af::max(a, 1)), WORK(af::min(a | b, 0)),
           WORK(af::sort(a)), WORK(af::setUnique(af::flat(a))), WORK(af::medfilt(a)),
           WORK(af::minfilt(a | b)), WORK(af::dilate(a, af::constant(1, 3, 3))),
           WORK(af::resize(1.5F, a, AF_INTERP_BILINEAR)), WORK(af::rotate(a, 0.3F)),
           WORK(af::wrap(af::unwrap(a, 2, 2, 2, 2, 0, 0), 130, 131, 2, 2, 2, 2)),
           WORK(af::convolve2(a, af::constant(0.25, 2, 2)))}) {
    const array result = work(first, second);
    EXPECT_EQ(result.type(), b8) << name;
    EXPECT_EQ(bytes_of(result), bytes_of(work(first_u8, second_u8))) << name;
  }
  for (const auto& [name, work] : {
           WORK(a == b), WORK(a < b), WORK(a > 100), WORK(a && b), WORK(a || b), WORK(!a), WORK(a.as(f32)),
           WORK(a + 1), WORK(af::sqrt(a)), WORK(af::mean(a)), WORK(af::count(a)), WORK(af::where(a)),
           WORK(af::allTrue(a(seq(3), span))), WORK(af::histogram(a, 16, 0, 256))}) {
    EXPECT_EQ(bytes_of(work(first, second)), bytes_of(work(first_u8, second_u8))) << name;
  }
  // clang-format on
}

TEST(Bytes, AreTrueUnlessZero) {
  const auto [mask, numbers] = twins({40, 41}, 3);
  const array truths = numbers != 0;
  const array x = af::range(af::dim4(40, 41));
  EXPECT_EQ(bytes_of(af::select(mask, x, -x)), bytes_of(af::select(truths, x, -x)));
  EXPECT_EQ(bytes_of(x(mask)), bytes_of(x(truths)));
  EXPECT_EQ(bytes_of(af::regions(mask)), bytes_of(af::regions(truths)));
  EXPECT_EQ(bytes_of(af::sum(mask)), bytes_of(af::count(numbers)));
  EXPECT_EQ(bytes_of(af::accum(mask)), bytes_of(af::accum(truths.as(u32))));
  EXPECT_EQ(bytes_of(numbers.as(b8)), bytes_of(truths));
}

TEST(Bytes, ComeFromScalarsAndFiles) {
  array mask = array{1, 0} > 0;
  EXPECT_EQ(bytes_of(mask + mask), (Bytes{2, 0}));
  mask *= 255;
  EXPECT_TRUE(holds(mask.as(s32), {255, 0}));
  EXPECT_EQ(af::max<char>(mask), '\xff');
  EXPECT_TRUE(holds(array{10} * char{3}, {30}));
  EXPECT_TRUE(holds(array{10} * static_cast<char>(-3), {10.0 * static_cast<char>(-3)}));
  EXPECT_TRUE(holds(af::constant(120, 1, u8) == 'x', {1}));
  const TemporaryFolder folder;
  const std::string path = (folder.path() / "mask.af").string();
  af::saveArray("mask", mask, path.c_str());
  EXPECT_EQ(bytes_of(af::readArray(path.c_str(), "mask")), (Bytes{255, 0}));
}

TEST(EmptyOperands, GiveEmptyResultsWhateverTheirTypes) {
  const array none = af::constant(0, 0);
  const array complex(0, c32);
  for (const array& result :
       {none & none, none | af::constant(1, 3), none ^ none, none << none, none >> 1, ~none,
        complex % complex, af::erf(complex), af::atan2(none.as(s32), none.as(s32)),
        af::complex(none.as(s32)), complex.as(f32), af::select(none, none, none),
        af::select(none, 1.0, none), af::select(none, none.as(s32), none)})
    EXPECT_TRUE(result.isempty());
  array target = none;
  af::replace(target, none, none);
  af::replace(target, none, 1.0);
  EXPECT_TRUE(target.isempty());
}

}  // namespace
