// Fails each host allocation of some programs in turn. The error must be reported, the arrays that
// were there must keep their values, and the next try must work. It prints what went otherwise.
#include <arrayfire.h>
#include <kiln/gradient.h>
#include <kiln/statistics.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <new>
#include <string>
#include <vector>

namespace {

using af::array;

std::atomic<long> allocations_left = -1;

struct State {
  array matrix, copy, column, pending;
};

struct Program {
  const char* name;
  std::function<array(State&)> run;
};

array assigned(array& target, const std::function<void()>& write) {
  write();
  return target;
}

const std::vector<Program> programs = {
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
    {"scan", [](State& s) { return af::accum(af::sort(s.matrix), 1); }},
    {"solve", [](State& s) { return af::solve(s.matrix, af::matmul(s.matrix, s.column)); }},
    {"fft", [](State& s) { return af::abs(af::fft2(s.matrix)); }},
    {"sparse",
     [](State& s) { return af::matmul(af::sparse(s.matrix * (s.matrix > 0.5)), s.column); }},
    {"gradient",
     [](State& s) {
       return kiln::grad([](const array& x) { return af::sum(af::flat(af::tanh(x) * x)); })(
           s.matrix);
     }},
    {"file",
     [](State& s) {
       af::saveArray("key", s.matrix, "saved.af");
       return af::readArray("saved.af", "key");
     }},
};

std::vector<float> values_of(const array& x) {
  std::vector<float> values(x.elements());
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
  return state;
}

auto contents_of(const State& state) {
  return std::vector{values_of(state.matrix), values_of(state.copy), values_of(state.column),
                     values_of(state.pending)};
}

// False once the program needs no more allocations than that.
bool try_failing(const Program& program, long allocation) {
  const auto complain = [&](const std::string& words) {
    std::printf("%s, allocation %ld: %s\n", program.name, allocation, words.c_str());
  };
  State state = fresh_state();
  array result;
  bool has_failed = true;
  allocations_left = allocation;
  try {
    result = program.run(state);
    result.eval();
    has_failed = false;
  } catch (const af::exception& error) {
    if (error.err() != AF_ERR_NO_MEM) complain(error.what());
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): C++'s own way to say so.
  }
  const bool was_injected = allocations_left.exchange(-1) < 0;

  State undisturbed = fresh_state();
  const auto before = contents_of(undisturbed);
  const std::vector<float> wanted = values_of(program.run(undisturbed));
  const auto contents = contents_of(state);
  if (contents != contents_of(undisturbed) && (contents != before || !has_failed))
    complain("an array changed");
  if (has_failed && contents == before) result = program.run(state);
  if (!result.isempty() && values_of(result) != wanted) complain("the result is wrong");
  return was_injected;
}

// In a new process, where nothing is planned, compiled or loaded yet.
bool try_failing_cold(const Program& program, long allocation) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(try_failing(program, allocation) ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!WIFEXITED(status))
    std::printf("%s, allocation %ld: signal %d\n", program.name, allocation, WTERMSIG(status));
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace

void* operator new(size_t bytes) {
  if (allocations_left >= 0 && allocations_left.fetch_sub(1) == 0) throw std::bad_alloc();
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

// A cold start has thousands of allocations. The argument says how many to try for each doubling.
int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const long density = argc > 1 ? std::stol(argv[1]) : 8;
  for (const Program& program : programs) {
    for (long allocation = 0; try_failing_cold(program, allocation);)
      allocation += 1 + allocation / density;
  }
  long failures = 0;
  for (const Program& program : programs) {
    for (long allocation = 0; try_failing(program, allocation); ++allocation) ++failures;
    if (kiln::statistics().bytes_in_use != 0) std::printf("%s leaked\n", program.name);
  }
  std::printf("%ld failures were survived\n", failures);
}
