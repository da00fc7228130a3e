// Trains a two-layer network on Fashion-MNIST, by Xiao, Rasul and Vollgraf.
// Usage: fashion [FOLDER [EPOCHS]]. The default folder is that of Debian's dataset-fashion-mnist.
#include <arrayfire.h>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "fashion_mnist.h"

namespace {

const int hidden = 128;
const int batch = 100;

struct Layer {
  af::array weights;
  af::array bias;

  Layer(int inputs, int outputs)
      : weights(af::randn(outputs, inputs) * std::sqrt(2.0 / inputs)),
        bias(af::constant(0, outputs)) {}

  af::array operator()(const af::array& in) const { return af::matmul(weights, in) + bias; }

  void learn(const af::array& in, const af::array& error, double rate) {
    weights -= rate * af::matmulNT(error, in);
    bias -= rate * af::sum(error, 1);
    af::eval(weights, bias);
  }
};

af::array softmax(const af::array& scores) {
  const af::array odds = af::exp(scores - af::max(scores, 0));
  return odds / af::sum(odds, 0);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : default_folder;
  const int epochs = argc > 2 ? std::atoi(argv[2]) : 5;
  if (epochs < 1)
    throw std::runtime_error(std::string("EPOCHS is ") + argv[2] + ", but must be at least 1");
  af::info();
  const Samples training(folder + "/train", 60000);
  const Samples test(folder + "/t10k", 10000);
  const int batches = static_cast<int>(training.labels.elements()) / batch;

  Layer first(pixels, hidden);
  Layer second(hidden, classes);
  const af::array numbers = af::range(af::dim4(classes), 0, u8);
  const af::timer start = af::timer::start();
  for (int epoch = 0; epoch < epochs; ++epoch) {
    af::array loss = af::constant(0, 1);
    for (int step = 0; step < batches; ++step) {
      const af::seq chosen(step * batch, (step + 1) * batch - 1);
      const af::array images = training.images(af::span, chosen);
      const af::array wanted = training.labels(af::span, chosen) == numbers;
      const af::array features = af::max(first(images), 0.0);
      const af::array chances = softmax(second(features));
      const af::array error = (chances - wanted) / batch;
      const af::array feature_error = af::matmulTN(second.weights, error) * (features > 0);

      const double rate = 0.2 * (1 - (epoch + static_cast<double>(step) / batches) / epochs);
      second.learn(features, error, rate);
      first.learn(images, feature_error, rate);
      loss -= af::sum<af::array>(wanted * af::log(chances + 1e-9)) / batch;
      loss.eval();
    }
    af::array best;
    af::array guess;
    af::max(best, guess, second(af::max(first(test.images), 0.0)), 0);
    std::printf("epoch %d of %d: loss %.4f, test accuracy %.2f%%, %.2f s\n", epoch + 1, epochs,
                loss.scalar<float>() / static_cast<float>(batches),
                100 * af::mean<double>(guess == test.labels), af::timer::stop(start));
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
