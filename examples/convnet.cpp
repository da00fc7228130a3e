// Trains a convolutional network on Fashion-MNIST, with gradients from kiln::value_and_grad.
// Usage: convnet [FOLDER [STEPS]]. A step takes 100 images, so 600 make an epoch.
#include <arrayfire.h>
#include <kiln/gradient.h>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "fashion_mnist.h"

namespace {

using Parameters = std::vector<af::array>;

const int batch = 100;
const int first_channels = 16;
const int second_channels = 32;
const int features = 7 * 7 * second_channels;

Parameters initial_parameters() {
  const auto weights = [](const af::dim4& dims, int inputs) {
    return af::randn(dims) * std::sqrt(2.0 / inputs);
  };
  return {weights({3, 3, 1, first_channels}, 9),
          af::constant(0, 1, 1, first_channels),
          weights({3, 3, first_channels, second_channels}, 9 * first_channels),
          af::constant(0, 1, 1, second_channels),
          weights({classes, features}, 4 * features),
          af::constant(0, classes)};
}

// A convolution, the greatest of each 2 by 2 pixels, a bias, and a rectifier.
af::array layer(const af::array& in, const af::array& filters, const af::array& bias) {
  const af::dim4 ones(1, 1);
  const af::array out = af::convolve2NN(in, filters, ones, ones, ones);
  const dim_t half = out.dims(0) / 2;
  const af::array pairs = af::moddims(out, 2, half, 2, half * out.dims(2) * out.dims(3));
  const af::array pooled = af::max(af::max(pairs, 2), 0);
  return af::max(af::moddims(pooled, half, half, out.dims(2), out.dims(3)) + bias, 0.0);
}

// A column for each image.
af::array scores_of(const Parameters& p, const af::array& images) {
  const dim_t count = images.dims(1);
  const af::array maps =
      layer(layer(af::moddims(images, side, side, 1, count), p[0], p[1]), p[2], p[3]);
  return af::matmul(p[4], af::moddims(maps, features, count)) + p[5];
}

af::array cross_entropy(const af::array& scores, const af::array& labels) {
  const af::array shifted = scores - kiln::stop_gradient(af::max(scores, 0));
  const af::array wanted = labels == af::range(af::dim4(classes), 0, u8);
  return af::mean(af::log(af::sum(af::exp(shifted), 0)) - af::sum(shifted * wanted, 0), 1);
}

double accuracy_of(const Parameters& p, const Samples& test) {
  af::array right = af::constant(0, 1);
  for (dim_t first = 0; first < test.labels.elements(); first += batch) {
    const af::seq chosen(static_cast<double>(first), static_cast<double>(first + batch - 1));
    af::array best;
    af::array guess;
    af::max(best, guess, scores_of(p, test.images(af::span, chosen)), 0);
    right += af::sum(guess == test.labels(af::span, chosen), 1);
    right.eval();
  }
  return right.scalar<float>() / static_cast<double>(test.labels.elements());
}

// Kingma and Ba's method.
class Adam {
 public:
  explicit Adam(const Parameters& parameters) {
    for (const af::array& parameter : parameters)
      means_.push_back(af::constant(0, parameter.dims()));
    squares_ = means_;
  }

  void step(Parameters& parameters, const Parameters& gradients, double rate) {
    ++steps_;
    rate *= std::sqrt(1 - std::pow(0.999, steps_)) / (1 - std::pow(0.9, steps_));
    for (size_t i = 0; i < parameters.size(); ++i) {
      means_[i] = 0.9 * means_[i] + 0.1 * gradients[i];
      squares_[i] = 0.999 * squares_[i] + 0.001 * gradients[i] * gradients[i];
      parameters[i] -= rate * means_[i] / (af::sqrt(squares_[i]) + 1e-8);
      af::eval(parameters[i], means_[i], squares_[i]);
    }
  }

 private:
  Parameters means_, squares_;
  int steps_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : default_folder;
  const int steps = argc > 2 ? std::atoi(argv[2]) : 1200;
  if (steps < 1)
    throw std::runtime_error(std::string("STEPS is ") + argv[2] + ", but must be at least 1");
  af::info();
  const Samples training(folder + "/train", 60000);
  const Samples test(folder + "/t10k", 10000);
  const int batches = static_cast<int>(training.labels.elements()) / batch;

  Parameters parameters = initial_parameters();
  Adam adam(parameters);
  const af::timer start = af::timer::start();
  for (int step = 0; step < steps; ++step) {
    const af::seq chosen(step % batches * batch, (step % batches + 1) * batch - 1);
    const auto loss = [&](const Parameters& p) {
      return cross_entropy(scores_of(p, training.images(af::span, chosen)),
                           training.labels(af::span, chosen));
    };
    const auto result = kiln::value_and_grad(loss)(parameters);
    adam.step(parameters, result.second, 0.01 * (1 - static_cast<double>(step) / steps));
    if ((step + 1) % 200 == 0 || step + 1 == steps) {
      const double value = result.first.scalar<float>();
      std::printf("step %d of %d: loss %.4f, %.2f s\n", step + 1, steps, value,
                  af::timer::stop(start));
      std::fflush(stdout);
    }
  }
  std::printf("test accuracy %.2f%%\n", 100 * accuracy_of(parameters, test));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
