#include "ops/image/colour.h"
#include "af/image.h"
#include "api/c/entry.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

constexpr ops::ChannelWeights usual_weights = {0.2126F, 0.7152F, 0.0722F};

void require_channels(const Array& image, Index count) {
  if (image.size(2) != count)
    fail(Error::argument, "in is {}, but must have {} in dim 2", image, count);
}

Array to_grey(const Array& image, const ops::ChannelWeights& weights) {
  if (image.is_empty()) return ops::cast(image, floating(image.type()));
  const Array rgb = ops::cast(real_operand(image), floating(image.type()));
  require_channels(image, 3);
  return as_work(ops::weighted_grey(rgb, weights));
}

Array from_grey(const Array& image, const ops::ChannelWeights& factors) {
  if (image.is_empty()) return image;
  require_channels(real_operand(image), 1);
  if (factors == ops::ChannelWeights{1, 1, 1}) return ops::tile(image, {1, 1, 3, 1});
  return ops::scaled_channels(ops::cast(image, floating(image.type())), factors);
}

template <class Conversion, class... Arguments>
Array converted(Conversion conversion, const Array& image, Arguments... arguments) {
  if (image.is_empty()) return image;
  if (!is_real_floating(image.type()))
    fail(Error::type, "in is {}, but must be real floats", image);
  require_channels(image, 3);
  return ops::cast(conversion(ops::cast(image, widened(image.type())), arguments...), image.type());
}

ops::Luma to_luma(af_ycc_std standard) {
  switch (standard) {
    case AF_YCC_601: return {0.299, 0.114};
    case AF_YCC_709: return {0.2126, 0.0722};
    case AF_YCC_2020: return {0.2627, 0.0593};
    default: refuse_enum("standard", standard, "af_ycc_std");
  }
}

Array in_space(const Array& image, af_cspace_t to, af_cspace_t from) {
  if (to < AF_GRAY || to > AF_YCbCr) refuse_enum("to", to, "af_cspace_t");
  if (from < AF_GRAY || from > AF_YCbCr) refuse_enum("from", from, "af_cspace_t");
  if (to == from) return image;
  if (to != AF_RGB && from != AF_RGB) {
    fail(Error::not_supported, "to is {} and from is {}, but one must be AF_RGB",
         static_cast<int>(to), static_cast<int>(from));
  }
  if (to == AF_GRAY) return to_grey(image, usual_weights);
  if (from == AF_GRAY) return from_grey(image, {1, 1, 1});
  if (to == AF_HSV || from == AF_HSV)
    return converted(to == AF_HSV ? ops::rgb_to_hsv : ops::hsv_to_rgb, image);
  return converted(to == AF_YCbCr ? ops::rgb_to_ycbcr : ops::ycbcr_to_rgb, image,
                   to_luma(AF_YCC_601));
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_rgb2gray(af_array* out, af_array in, float rPercent, float gPercent, float bPercent) {
  return entry(out, [&] { return to_grey(unwrap(in), {rPercent, gPercent, bPercent}); });
}

af_err af_gray2rgb(af_array* out, af_array in, float rFactor, float gFactor, float bFactor) {
  return entry(out, [&] { return from_grey(unwrap(in), {rFactor, gFactor, bFactor}); });
}

af_err af_rgb2hsv(af_array* out, af_array in) {
  return entry(out, [&] { return converted(ops::rgb_to_hsv, unwrap(in)); });
}

af_err af_hsv2rgb(af_array* out, af_array in) {
  return entry(out, [&] { return converted(ops::hsv_to_rgb, unwrap(in)); });
}

af_err af_rgb2ycbcr(af_array* out, af_array in, af_ycc_std standard) {
  return entry(out, [&] { return converted(ops::rgb_to_ycbcr, unwrap(in), to_luma(standard)); });
}

af_err af_ycbcr2rgb(af_array* out, af_array in, af_ycc_std standard) {
  return entry(out, [&] { return converted(ops::ycbcr_to_rgb, unwrap(in), to_luma(standard)); });
}

af_err af_color_space(af_array* out, af_array image, af_cspace_t to, af_cspace_t from) {
  return entry(out, [&] { return in_space(unwrap(image, "image"), to, from); });
}
