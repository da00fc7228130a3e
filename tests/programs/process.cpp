// Uses Kiln from many threads, in forks and while the process ends. The argument names a scene.
// Each piece of work in it prints "right", or else what went wrong.
#include <arrayfire.h>
#include <kiln/gradient.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <latch>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using af::array;

constexpr int side = 300;  // Enough for the CPU's threads to share.
constexpr double cells = side * side;

struct Shared {
  array ones = af::constant(1, side, side);
  array twos = ones * 2;
  array totals = af::sum(twos, 1);
  array threes;

  Shared() {
    ones.eval();
    threes = ones;
    for (int step = 0; step < 40; ++step) threes = threes + (step < 2 ? 1 : 0);
  }
};

struct Work {
  const char* name;
  array (*run)(const Shared&);
  double total;
};

const Work works[] = {
    {"lazy", [](const Shared& s) { return s.twos + s.threes; }, 5 * cells},
    {"reduced", [](const Shared& s) { return s.totals; }, 2 * cells},
    {"evaluated", [](const Shared& s) { return af::eval(s.threes); }, 3 * cells},
    {"view", [](const Shared& s) -> array { return s.ones.col(3) + s.twos.row(1).T(); }, 3 * side},
    {"assigned",
     [](const Shared& s) {
       array own = s.ones;
       own.col(0) = s.totals;
       own.col(1) = 0;
       return own;
     },
     3 * cells - 2 * side},
    {"pointer",
     [](const Shared& s) {
       const array own = s.twos;
       own.lock();
       own.unlock();
       af::deviceGC();
       af::sync();
       return own;
     },
     2 * cells},
    {"random", [](const Shared& s) { return s.ones * (af::randu(side, side) < 2); }, cells},
    {"gradient",
     [](const Shared& s) {
       return kiln::grad([&](const array& x) { return af::sum(af::flat(x * s.twos)); })(s.ones);
     },
     2 * cells},
    {"sort", [](const Shared& s) { return af::sort(af::flat(s.twos)); }, 2 * cells},
    {"matmul", [](const Shared& s) { return af::matmul(s.ones, s.twos) / side; }, 2 * cells},
    {"solve", [](const Shared& s) { return af::solve(af::identity(side, side), s.twos); },
     2 * cells},
    {"fft", [](const Shared& s) { return af::real(af::fft(s.twos)); }, 2 * cells},
};
// A back end that compiles slowly is given only the first few.
int work_count = std::size(works);

std::string outcome_of(const Work& work, const Shared& shared) {
  try {
    const double total = af::sum<double>(work.run(shared));
    if (std::abs(total / work.total - 1) < 1e-4) return "right";
    return std::string(work.name) + " gave " + std::to_string(total);
  } catch (const af::exception& error) {
    return error.what();
  }
}

void do_all(const Shared& shared, int first = 0) {
  for (int turn = 0; turn < work_count; ++turn)
    std::puts(outcome_of(works[(first + turn) % work_count], shared).c_str());
}

void do_all_anew() {
  try {
    do_all(Shared());
  } catch (const af::exception& error) {
    std::puts(error.what());
  }
}

void in_threads(const std::function<void(int)>& body) {
  constexpr int count = 6;
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number)
    threads.emplace_back([&, number] { start.arrive_and_wait(), body(number); });
}

void threads() {
  in_threads([](int /*number*/) { do_all_anew(); });
  for (int round = 0; round < 6; ++round) {
    const Shared shared;
    in_threads([&](int number) { do_all(shared, round + number / 2); });
  }
}

void in_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body();
    std::exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) std::printf("the child ended with status %d\n", status);
}

void fork_first() { in_child(do_all_anew); }

void fork_after_use() {
  const Shared shared;
  do_all(shared);
  in_child([&] { do_all(shared), do_all_anew(); });
  do_all(shared);
}

void fork_among_threads() {
  const Shared shared;
  do_all(shared);
  const auto keep_busy = [](const std::stop_token& token) {
    for (int turn = 0; !token.stop_requested(); ++turn)
      outcome_of(works[turn % work_count], Shared());
  };
  const std::jthread one(keep_busy);
  const std::jthread other(keep_busy);
  for (int turn = 0; turn < 8; ++turn) in_child([&] { do_all(shared); });
}

void fork_in_long_call() {
  std::promise<void> has_begun;
  std::promise<void> has_forked;
  const std::jthread caller([&] {
    kiln::grad([&](const array& x) {
      has_begun.set_value();
      has_forked.get_future().wait();
      return x;
    })(af::constant(1, 1));
  });
  has_begun.get_future().wait();
  in_child(do_all_anew);
  has_forked.set_value();
}

struct Farewell {
  std::unique_ptr<Shared> shared;
  ~Farewell() {
    if (shared) do_all(*shared);
  }
};

// Older than every library that Kiln opens, and so destroyed after them.
Farewell eldest;

void exit_with_new_work() {
  eldest.shared = std::make_unique<Shared>();
  std::puts(outcome_of(works[0], Shared()).c_str());
}

void exit_with_old_work() {
  std::atexit(do_all_anew);
  std::jthread([] {
    thread_local Farewell of_thread;
    of_thread.shared = std::make_unique<Shared>();
    do_all_anew();
  }).join();
  exit_with_new_work();
  std::atexit(do_all_anew);
}

void exit_first() { std::atexit(do_all_anew); }

void exit_among_threads() {
  const auto* const shared = new Shared;
  std::puts(outcome_of(works[0], *shared).c_str());
  static std::atomic<int> turns = 0;
  for (int number = 0; number < 3; ++number) {
    std::thread([shared] {
      for (;;) outcome_of(works[turns++ % work_count], *shared);
    }).detach();
  }
  while (turns <= work_count) std::this_thread::yield();
}

}  // namespace

#define SCENE(name) \
  { #name, name }

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::map<std::string, void (*)()> scenes = {SCENE(threads),
                                                    SCENE(fork_first),
                                                    SCENE(fork_after_use),
                                                    SCENE(fork_among_threads),
                                                    SCENE(fork_in_long_call),
                                                    SCENE(exit_first),
                                                    SCENE(exit_with_new_work),
                                                    SCENE(exit_with_old_work),
                                                    SCENE(exit_among_threads)};
  if (argc > 2) work_count = std::stoi(argv[2]);
  scenes.at(argv[1])();
}
