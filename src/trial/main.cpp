// The helper in which the engine tries a library on Linux. See loader/linux/trial.cpp.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <span>

#include "api/c/release_trial.h"
#include "backends/trials.h"
#include "base/error.h"
#include "loader/library.h"
#include "loader/linux/trial_protocol.h"

namespace kiln {
namespace {

namespace protocol = trial_protocol;

constexpr std::array trials = {&api::release_trial,   &cpu::blas_trial,    &cpu::fftw_trial,
                               &cpu::llvm_trial,      &cuda::driver_trial, &cuda::nvrtc_trial,
#if KILN_OPENCL
                               &opencl::driver_trial,
#endif
                               &cuda::cudnn_trial};

// It is short enough to arrive whole.
std::string message(protocol::Mark mark, const std::string& detail) {
  return static_cast<char>(mark) + detail.substr(0, PIPE_BUF - 2) + '\0';
}

void send(std::string_view bytes) {
  if (write(protocol::answer_descriptor, bytes.data(), bytes.size()) < 0) _exit(1);
}

// A driver may also crash or hang as it is unloaded, so no exit handler runs.
[[noreturn]] void finish(std::string_view last_message) {
  send(last_message);
  _exit(0);
}

// A helper that hangs must not keep the program's sockets and locks, nor outlive it.
void leave_program() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fcntl(protocol::answer_descriptor, F_SETFD, FD_CLOEXEC);
  constexpr int first = protocol::answer_descriptor + 1;
  constexpr long close_range = 436;  // Older systems lack it.
  if (syscall(close_range, first, UINT_MAX, 0) != 0) {
    const long end = std::clamp(sysconf(_SC_OPEN_MAX), 1024L, 65536L);
    for (int descriptor = first; descriptor < end; ++descriptor) close(descriptor);
  }
  if (const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC); nowhere >= 0) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  }
}

// The program may never see the helper's status, as when it ignores SIGCHLD.
void report_deaths() {
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  static auto* const crashes = new std::array<std::string, NSIG>;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    (*crashes)[signal] = message(protocol::died, protocol::describe_crash(signal));
    struct sigaction action {};
    action.sa_handler = [](int number) { finish((*crashes)[number]); };
    sigaction(signal, &action, nullptr);
  }
  const auto on_its_exit = [](int status, void* /*data*/) {
    finish(message(protocol::died, text("it called exit({})", status)));
  };
  on_exit(on_its_exit, nullptr);
}

std::string run(std::span<char*> arguments) {
  // The program has these already, perhaps from folders that only it knows.
  for (const char* dependency : arguments.subspan(protocol::first_dependency))
    dlopen(dependency, RTLD_LAZY | RTLD_LOCAL);
  void* handle = dlopen(arguments[protocol::library], RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return message(protocol::not_loaded, "");
  const std::string_view name = arguments[protocol::trial];
  std::string note = arguments[protocol::note];
  try {
    const auto* trial = std::ranges::find(trials, name, &Trial::name);
    if (trial != trials.end()) {
      (*trial)->run({handle, arguments[protocol::library]}, note);
    } else if (!name.empty()) {
      bug("the helper does not list the trial of {}", name);
    }
    return message(protocol::passed, note);
  } catch (const std::exception& error) {
    return message(protocol::failed, error.what());
  } catch (...) {
    return message(protocol::died, "it threw an exception");
  }
}

}  // namespace

// The helper has no helper.
std::string_view trial_protocol::program() { return {}; }

}  // namespace kiln

int main(int argc, char** argv) {
  using namespace kiln;
  if (argc < protocol::first_dependency) return 2;
  leave_program();
  report_deaths();
  send(std::string(1, protocol::started));
  finish(run({argv, static_cast<size_t>(argc)}));
}
