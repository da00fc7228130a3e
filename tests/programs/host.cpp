// A program with libraries and habits of its own, beside Kiln. Each argument is a step, and prints
// its outcome.
#include <arrayfire.h>
#include <dlfcn.h>
#include <kiln/devices.h>
#include <kiln/linear.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <vector>

namespace {

using af::array;

bool is_close(const array& got, const array& wanted) {
  return af::allTrue<bool>(af::abs(got - wanted) < 1e-3);
}

bool multiplies_and_factorises() {
  const array a = af::randu(24, 24, 200) + af::tile(af::identity(24, 24) * 24, 1, 1, 200);
  const array unit = af::tile(af::identity(24, 24), 1, 1, 200);
  return is_close(af::matmul(a, kiln::inverse(a)), unit);
}

bool in_threads() {
  auto other = std::async(std::launch::async, multiplies_and_factorises);
  const bool own = multiplies_and_factorises();
  return other.get() && own;
}

bool decomposes() {
  const array a = af::randu(90, 70);
  array u, s, vt, q, r, tau;
  af::svd(u, s, vt, a);
  af::qr(q, r, tau, a);
  const array square = af::matmulTN(a, a) / 1000;
  return is_close(af::matmul(u.cols(0, 69), af::diag(s, 0, false), vt), a) &&
         is_close(af::matmul(q, r), a) &&
         is_close(af::flip(kiln::eigvalsh(square), 0), s * s / 1000) &&
         is_close(af::sum(af::real(kiln::eigvals(square))), af::sum(s * s) / 1000);
}

// The transform of a ramp is known.
bool transforms(int length) {
  const array got = af::fft(af::range(af::dim4(length), 0, f64)) / length;
  const array angle = (af::range(af::dim4(length - 1), 0, f64) + 1) * (af::Pi / length);
  const array rest = got(af::seq(1, length - 1));
  return is_close(rest, af::complex(angle * 0 - 0.5, 0.5 / af::tan(angle)));
}

// As if the program were linked to it.
template <class Function>
Function* from_fftw(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libfftw3.so.3", RTLD_NOW | RTLD_GLOBAL), name));
}

void plan_with_fftw(int length) {
  constexpr unsigned estimate = 1U << 6;
  std::vector<double> room(size_t{2} * length);
  void* plan = from_fftw<void*(int, void*, void*, int, unsigned)>("fftw_plan_dft_1d")(
      length, room.data(), room.data(), 1, estimate);
  from_fftw<void(void*)>("fftw_destroy_plan")(plan);
}

// The planner remembers every plan that it has made.
bool leaves_planner_alone() {
  const auto wisdom = [] {
    char* text = from_fftw<char*()>("fftw_export_wisdom_to_string")();
    std::string copy = text;
    std::free(text);
    return copy;
  };
  const std::string before = wisdom();
  return transforms(1155) && wisdom() == before;
}

bool survives_cleanup() {
  const bool is_right = transforms(1155);
  plan_with_fftw(64);
  from_fftw<void()>("fftw_cleanup")();
  af::setFFTPlanCacheSize(2);
  return is_right && transforms(1155) && transforms(77) && transforms(90) && transforms(1155);
}

bool plans_alongside() {
  std::atomic<bool> is_done = false;
  auto planner = std::async(std::launch::async, [&] {
    for (int turn = 0; !is_done; ++turn) plan_with_fftw(100 + turn % 400);
  });
  bool is_right = true;
  for (int length = 100; length < 300; ++length) is_right = transforms(length) && is_right;
  is_done = true;
  planner.get();
  return is_right;
}

const std::map<std::string, std::function<bool()>> steps = {
    {"det", [] { return af::det<float>(af::identity(5, 5) * 2) == 32; }},
    {"fft", [] { return transforms(30); }},
    {"threads", in_threads},
    {"decompose", decomposes},
    {"planner", leaves_planner_alone},
    {"cleanup", survives_cleanup},
    {"alongside", plans_alongside},
    {"forbid_forks", [] { return pthread_atfork(std::abort, nullptr, nullptr) == 0; }},
    {"ignore_children", [] { return std::signal(SIGCHLD, SIG_IGN) != SIG_ERR; }},
    {"block_signals",
     [] {
       sigset_t all;
       sigfillset(&all);
       return pthread_sigmask(SIG_BLOCK, &all, nullptr) == 0;
     }},
    {"close_streams", [] { return close(STDIN_FILENO) == 0 && close(STDERR_FILENO) == 0; }},
    {"open_file", [] { return dup2(STDOUT_FILENO, 77) == 77; }},
    {"limit_files",
     [] {
       const rlimit limit = {100'000, 100'000};
       return setrlimit(RLIMIT_FSIZE, &limit) == 0;
     }},
    {"forget_path", [] { return unsetenv("LD_LIBRARY_PATH") == 0; }},
    {"load_own", [] { return dlopen(std::getenv("OWN_LIBRARY"), RTLD_NOW) != nullptr; }},
    {"diagnose", [] { return std::puts(kiln::diagnose().c_str()) >= 0; }},
};

}  // namespace

int main(int argc, char** argv) {
  for (int position = 1; position < argc; ++position)
    std::printf("%s: %s\n", argv[position], steps.at(argv[position])() ? "right" : "wrong");
}
