// A user's program, for the tests that break its surroundings. Each argument is a step. It prints
// each step's outcome, and goes on after an error.
#include <arrayfire.h>
#include <kiln/devices.h>
#include <kiln/kernel.h>

#include <clocale>
#include <cstdlib>
#include <iostream>
#include <locale>
#include <thread>

namespace {

struct Commas : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

std::string train_layer() {
  const af::dim4 stride(1, 5);
  const af::dim4 padding(1, 0, 0);
  const af::dim4 dilation(2, 1);
  const af::array signal(10, 20, 3, 2);
  const af::array filter(2, 4, 3, 5);
  std::vector results = {af::convolve2NN(signal, filter, stride, padding, dilation)};
  for (const auto which : {AF_CONV_GRADIENT_DATA, AF_CONV_GRADIENT_FILTER}) {
    results.push_back(af::convolve2GradientNN(results[0], signal, filter, results[0], stride,
                                              padding, dilation, which));
  }
  return std::to_string(results.size()) + " results";
}

std::string stray() {
  using namespace kiln;
  const Kernel kernel("stray", [](Int fault, Out<float> x) {
    when(global_id(0) == 2 && global_id(1) == 1, [&] {
      x[select(fault == 0, -7, 0)] = x(select(fault == 1, 4, 0), 1);
      private_array<int>(5)[select(fault == 2, 9, 0)] = 1;
      expect(fault != 3, 42);
    });
  });
  af::array x = af::constant(0, 4, 3);
  std::string outcomes;
  for (const int fault : {0, 1, 2, 3}) {
    try {
      kernel(x.dims(), fault, x);
      af::sync();
      outcomes += "ok ";
    } catch (const af::exception& error) {
      outcomes += error.what();
    }
  }
  return outcomes;
}

// With numbers that a locale would write in its own way.
std::string run_named(const std::string& name) {
  const kiln::Kernel kernel(name, [](kiln::Out<float> x) { x[kiln::global_id()] = 12345.25F; });
  af::array x(1);
  kernel(x.dims(), x);
  return std::to_string(x.scalar<float>());
}

std::string take(const std::string& step) {
  if (step == "cpu" || step == "cuda" || step == "opencl") {
    af::setBackend(step == "cpu"    ? AF_BACKEND_CPU
                   : step == "cuda" ? AF_BACKEND_CUDA
                                    : AF_BACKEND_OPENCL);
    return "ok";
  }
  if (step == "sum") return std::to_string(af::sum<int>(af::sigmoid(af::range(5000) * 0) * 2));
  if (step == "doubles") return std::to_string(af::sum<int>(af::constant(1, 3, f64)));
  if (step == "matmul") {
    const af::array rows = af::range(af::dim4(40, 40)) * (af::range(af::dim4(40, 40)) < 3);
    return std::to_string(af::matmul(rows.T(), rows).scalar<float>());
  }
  if (step == "det") return std::to_string(af::det<float>(af::identity(3, 3) * 2));
  if (step == "fit" || step == "deficient_fit") {
    const af::array a = af::randu(300, 200) * (step == "fit" ? 1 : 0) + 1;
    return std::to_string(af::solve(a, a.col(0)).dims(0) + af::solve(a.T(), a.row(0).T()).dims(0));
  }
  if (step == "fft") return std::to_string(af::real(af::fft(af::range(6))).scalar<float>());
  if (step == "sort") return std::to_string(af::sort(-af::range(300'000)).scalar<float>());
  if (step == "stray") return stray();
  if (step.rfind("named=", 0) == 0) return run_named(step.substr(6));
  if (step == "locale") return std::setlocale(LC_ALL, "") != nullptr ? "ok" : "no such locale";
  if (step == "layer") return train_layer();
  if (step == "chain") {
    af::array x = af::range(3);
    for (int turn = 0; turn < 30; ++turn) x += 1;
    return std::to_string(af::sum<int>(x));
  }
  if (step == "backend") return std::to_string(af::getActiveBackend());
  if (step == "devices") return std::to_string(af::getDeviceCount());
  if (step == "move") {
    const std::vector<float> host(7);
    return std::to_string(af::getDeviceId(kiln::to(af::array(7, host.data()), AF_BACKEND_CUDA, 1)));
  }
  if (step == "diagnose") return kiln::diagnose();
  if (step == "commas") return std::locale::global(std::locale(std::locale(), new Commas)).name();
  if (step == "thread") {
    std::string backend;
    std::thread([&] { backend = take("backend"); }).join();
    return backend;
  }
  if (step == "at_exit")
    return std::to_string(std::atexit([] { std::cout << take("chain") << '\n'; }));
  if (step == "window") {
    af::Window window(200, 100);
    window.plot(af::range(3), af::range(3));
    return window.close() ? "closed" : "open";
  }
  af::saveImage(step.c_str(), af::constant(1, 2, 2));
  return "saved";
}

}  // namespace

int main(int argc, char** argv) {
  for (int position = 1; position < argc; ++position) {
    std::cout << argv[position] << ": ";
    try {
      std::cout << take(argv[position]) << '\n';
    } catch (const af::exception& error) {
      std::cout << error.what() << '\n';
    }
  }
}
