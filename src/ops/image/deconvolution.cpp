#include "ops/image/deconvolution.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/signal/fft.h"

namespace kiln::ops {
namespace {

// Results depend on the padding, so it is the least that leaves no prime factor above 7.
Index smooth_length(Index least) {
  for (Index length = least;; ++length) {
    Index rest = length;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

// The image with its edges repeated, and the blur as a product of spectra.
class Padded {
 public:
  Padded(const Array& image, const Array& spread)
      : shape_(image.shape()), image_(image), blur_(spread) {
    Indices after = before_;
    Indices centre = before_;
    for (const int axis : {0, 1}) {
      const Index extra = smooth_length(image.size(axis) + spread.size(axis)) - image.size(axis);
      before_[axis] = extra / 2;
      after[axis] = extra - extra / 2;
      centre[axis] = -(spread.size(axis) / 2);
    }
    image_ = pad(image, before_, after, Border::clamp);
    blur_ = spectrum_of(shift(resized(spread, image_.shape()), centre));
  }

  const Array& image() const { return image_; }
  const Array& blur() const { return blur_; }

  static Array spectrum_of(const Array& x) { return fft_of_real(x, 2); }
  Array from_spectrum(const Array& spectrum) const {
    return real_inverse_fft(spectrum, 2, image_.size(0)) /
           scalar_like(image_, static_cast<double>(image_.elements()));
  }
  Array cropped(const Array& x) const {
    return copy(slice(slice(x, 0, {before_[0], shape_[0]}), 1, {before_[1], shape_[1]}));
  }

 private:
  Shape shape_;
  Indices before_ = Indices::filled(shape_.size(), 0);
  Array image_, blur_;
};

Array power_of(const Array& spectrum) { return real_part(spectrum * conjugate(spectrum)); }

}  // namespace

Array landweber(const Array& image, const Array& spread, Index iterations, double relaxation) {
  const Padded padded(image, spread);
  const Array& blur = padded.blur();
  const Array observed = Padded::spectrum_of(padded.image());
  Array estimate = observed;
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    estimate =
        estimate + scalar_like(blur, relaxation) * conjugate(blur) * (observed - blur * estimate);
    evaluate(estimate, "the next iteration starts from it");
  }
  return padded.cropped(padded.from_spectrum(estimate));
}

Array richardson_lucy(const Array& image, const Array& spread, Index iterations) {
  const Padded padded(image, spread);
  const Array& observed = padded.image();
  Array estimate = observed;
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    const Array blurred = padded.from_spectrum(Padded::spectrum_of(estimate) * padded.blur());
    // Without this, one 0 / 0 in a black area would spread through the whole transform.
    const Array ratio = select(is_zero(blurred), blurred, observed / blurred);
    estimate =
        estimate * padded.from_spectrum(Padded::spectrum_of(ratio) * conjugate(padded.blur()));
    evaluate(estimate, "the next iteration starts from it");
  }
  return padded.cropped(estimate);
}

Array inverse_filter(const Array& image, const Array& spread, Damping damping, double gamma) {
  const Padded padded(image, spread);
  const Array observed = Padded::spectrum_of(padded.image());
  const Array noise = scalar_like(image, gamma);
  const Array divisor =
      power_of(padded.blur()) +
      (damping == Damping::tikhonov ? noise : noise / (power_of(observed) - noise));
  const Array gain = select(less(magnitude(divisor), noise), scalar_like(image, 0),
                            scalar_like(image, 1) / divisor);
  return padded.cropped(
      padded.from_spectrum(observed * conjugate(padded.blur()) * cast(gain, observed.type())));
}

}  // namespace kiln::ops
