// Usage: faults KIND [PROGRAM…]. Fails each call of that kind in some programs, in turn. The error
// must be reported, the arrays that were there must keep their values, and the next try must work.
// It prints what went otherwise.
#include <arrayfire.h>
#include <kiln/statistics.h>
#include <kiln/transforms.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <new>
#include <string>
#include <vector>

#include "injection.h"

namespace {

using af::array;

std::string kind;

struct State {
  array matrix, copy, column, pending;
  array own, waves;  // These share nothing, so they may be changed in place.
};

struct Program {
  const char* name;
  std::function<array(State&)> run;
};

array assigned(array& target, const std::function<void()>& write) {
  write();
  return target;
}

// A statement that fails has had no effect, whichever statement's work it was that failed.
void retried(const std::function<void()>& statement) {
  try {
    return statement();
  } catch (const std::exception&) {
    stop_failing();
  }
  statement();
}

array loop_of_updates(const State& state) {
  array x = af::tile(state.matrix, 5, 5);
  array y = x + 1;
  const af::seq inner(1, 58);
  for (int turn = 0; turn < 3; ++turn) {
    retried([&] { x(inner, inner) += y(af::seq(2, 59), inner); });
    retried([&] { y(inner, inner) -= x(inner, inner) / 4; });
    retried([&] { x.cols(2, 9).col(turn) = y.col(turn); });
  }
  return x + y;
}

array loop_of_steps(const State& state) {
  array x = state.matrix;
  for (int turn = 0; turn < 45; ++turn) {
    retried([&] { x = x / 2 + state.own; });
    retried([&] { x.eval(); });
  }
  return x;
}

array loop_of_stencils(const State& state) {
  array x = af::tile(state.matrix, 9, 9);
  const af::seq inner(1, 106);
  for (int turn = 0; turn < 4; ++turn) {
    retried([&] { x = (af::shift(x, 1) + af::shift(x, 0, -1) + x) / 3; });
    retried([&] { x.eval(); });
  }
  for (int turn = 0; turn < 4; ++turn)
    retried(
        [&] { x(inner, inner) += (x(af::seq(2, 107), inner) - x(inner, af::seq(0, 105))) / 4; });
  return x;
}

array loop_of_launches(const State& state) {
  array x = state.own;
  for (int turn = 0; turn < 100; ++turn) retried([&] { x.row(turn % 2) += x.col(3).T() / 8; });
  return x;
}

const std::vector<Program> programs = {
    {"updates", loop_of_updates},
    {"steps", loop_of_steps},
    {"stencils", loop_of_stencils},
    {"launches", loop_of_launches},
    {"softmax", [](State& s) { return af::exp(s.matrix) / af::sum(af::exp(s.matrix), 0); }},
    {"pending", [](State& s) { return s.pending + af::shift(s.pending, 1); }},
    {"chain",
     [](State& s) {
       array x = s.matrix;
       for (int turn = 0; turn < 70; ++turn) x = x + 1;
       return x;
     }},
    {"assign",
     [](State& s) { return assigned(s.matrix, [&] { s.matrix.col(1) = s.matrix.col(2); }); }},
    {"flat", [](State& s) { return assigned(s.matrix, [&] { s.matrix(af::seq(3, 20)) = 7; }); }},
    {"mask", [](State& s) { return assigned(s.matrix, [&] { s.matrix(s.matrix > 0.5) = 0; }); }},
    {"add", [](State& s) { return assigned(s.matrix, [&] { s.matrix.row(2) += s.column.T(); }); }},
    {"replace",
     [](State& s) {
       return assigned(s.matrix, [&] { af::replace(s.matrix, s.pending < 1, 3.0); });
     }},
    {"lu",
     [](State& s) {
       array pivots;
       return assigned(s.own, [&] { af::luInPlace(pivots, s.own); });
     }},
    {"cholesky", [](State& s) { return assigned(s.own, [&] { af::choleskyInPlace(s.own); }); }},
    {"qr",
     [](State& s) {
       array tau;
       return assigned(s.own, [&] { af::qrInPlace(tau, s.own); });
     }},
    {"spectrum", [](State& s) { return assigned(s.waves, [&] { af::fft2InPlace(s.waves); }); }},
    {"transpose", [](State& s) { return assigned(s.own, [&] { af::transposeInPlace(s.own); }); }},
    {"scan", [](State& s) { return af::accum(af::sort(s.matrix), 1); }},
    {"solve", [](State& s) { return af::solve(s.matrix, af::matmul(s.matrix, s.column)); }},
    {"fft", [](State& s) { return af::abs(af::fft2(s.matrix)); }},
    {"calls",
     [](State& s) {
       const array large = af::tile(s.matrix, 22, 22);
       return af::matmul(af::sort(large), af::abs(af::fft(large)));
     }},
    {"sparse",
     [](State& s) { return af::matmul(af::sparse(s.matrix * (s.matrix > 0.5)), s.column); }},
    {"gradient",
     [](State& s) {
       return kiln::grad([](const array& x) { return af::sum(af::flat(af::tanh(x) * x)); })(
           s.matrix);
     }},
    {"transforms",
     [](State& s) {
       const auto one = [](const array& x) { return af::sum(af::tanh(x) * x); };
       return kiln::vmap(kiln::grad(kiln::checkpoint(one)), 1)(s.matrix);
     }},
    {"file",
     [](State& s) {
       af::saveArray("key", s.matrix, "saved.af");
       return af::readArray("saved.af", "key");
     }},
};

std::vector<float> values_of(const array& x) {
  std::vector<float> values(x.bytes() / sizeof(float));
  x.host(values.data());
  return values;
}

State fresh_state() {
  af::setSeed(1);
  State state;
  state.matrix = af::randu(12, 12);
  state.matrix.eval();
  state.copy = state.matrix;
  state.column = state.matrix.col(1);
  state.pending = state.matrix * 2;
  state.own = state.matrix + af::identity(12, 12) * 20;
  state.waves = af::complex(state.matrix);
  af::eval(state.own, state.waves);
  return state;
}

auto contents_of(const State& state) {
  return std::vector{values_of(state.matrix),  values_of(state.copy), values_of(state.column),
                     values_of(state.pending), values_of(state.own),  values_of(state.waves)};
}

struct Attempt {
  const Program& program;
  long good_calls;
  array result;
  bool has_failed = true;
  bool was_injected = false;

  Attempt(const Program& program, long good_calls, State& state)
      : program(program), good_calls(good_calls) {
    fail_after(kind, good_calls);
    try {
      result = program.run(state);
      result.eval();
      af::sync();
      has_failed = false;
    } catch (const af::exception& error) {
      if ((kind == "heap" || kind == "memory") && error.err() != AF_ERR_NO_MEM)
        complain(error.what());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): C++'s own way to say so.
    }
    was_injected = stop_failing();
    if (has_failed && !was_injected) complain("it failed by itself");
  }

  void complain(const char* words) const {
    std::printf("%s, call %ld: %s\n", program.name, good_calls, words);
  }

  // Compares it, or else a second try, with a run that nothing disturbs.
  void check(State& state) {
    State undisturbed = fresh_state();
    const auto before = contents_of(undisturbed);
    const std::vector<float> wanted = values_of(program.run(undisturbed));
    const auto contents = contents_of(state);
    if (contents != contents_of(undisturbed) && (contents != before || !has_failed))
      complain("an array changed");
    if (has_failed && contents == before) result = program.run(state);
    if (!result.isempty() && values_of(result) != wanted) complain("the result is wrong");
  }
};

// False once the program needs no more calls than that.
bool try_failing(const Program& program, long good_calls) {
  State state = fresh_state();
  Attempt attempt(program, good_calls, state);
  attempt.check(state);
  return attempt.was_injected;
}

// In a new process, where nothing is planned, compiled or loaded yet.
bool try_failing_cold(const Program& program, long good_calls) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(try_failing(program, good_calls) ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!WIFEXITED(status))
    std::printf("%s, call %ld: signal %d\n", program.name, good_calls, WTERMSIG(status));
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// A kernel is compiled only once, so each try gets one call further than the last.
long fail_each_compilation(const Program& program) {
  State state = fresh_state();
  const auto before = contents_of(fresh_state());
  for (long failures = 0, good_calls = 0;; ++failures) {
    const auto compiled = kiln::statistics().compilations;
    Attempt attempt(program, good_calls, state);
    good_calls = kiln::statistics().compilations > compiled ? 0 : good_calls + 1;
    if (attempt.has_failed && attempt.was_injected && contents_of(state) == before) continue;
    attempt.check(state);
    return failures;
  }
}

long fail_each_call(const Program& program) {
  try_failing(program, LONG_MAX);
  long good_calls = 0;
  while (try_failing(program, good_calls)) ++good_calls;
  return good_calls;
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  kind = argv[1];
  const std::vector<std::string> names(argv + 2, argv + argc);
  std::vector<Program> chosen;
  for (const Program& program : programs) {
    if (names.empty() || std::ranges::count(names, program.name) > 0) chosen.push_back(program);
  }
  // A cold start has thousands of allocations, so only a few are tried for each doubling.
  for (const Program& program : chosen) {
    for (long calls = 0; kind == "heap" && try_failing_cold(program, calls);)
      calls += 1 + calls / 8;
  }
  long failures = 0;
  for (const Program& program : chosen) {
    failures += kind == "compile" ? fail_each_compilation(program) : fail_each_call(program);
    if (kiln::statistics().bytes_in_use != 0) std::printf("%s leaked\n", program.name);
  }
  std::printf("%ld failures were survived\n", failures);
}
