#include "base/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>
#include <functional>

#include "base/library.h"
#include "base/linux/own_fork.h"
#include "base/native.h"
#include "base/text.h"

namespace kiln {
namespace {

// The child sends one message, short enough to arrive whole: one of these, then the detail.
constexpr char passed_mark = 'P';
constexpr char failed_mark = 'F';
constexpr char exited_mark = 'X';

int child_pipe = -1;

[[noreturn]] void finish_child(char mark, const std::string& detail) {
  const std::string message = (mark + detail).substr(0, PIPE_BUF);
  _exit(write(child_pipe, message.data(), message.size()) < 0 ? 1 : 0);
}

// Nothing of the parent's may run or show: not its signal handlers, exit handlers or buffered
// output.
[[noreturn]] void run_child(const std::function<std::string()>& work, int pipe) {
  child_pipe = pipe;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGINT, SIGTERM})
    std::signal(signal, SIG_DFL);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (stream != pipe) dup2(nowhere, stream);
  }
  on_exit([](int status,
             void* /*data*/) { finish_child(exited_mark, text("it called exit({})", status)); },
          nullptr);
  try {
    finish_child(passed_mark, work());
  } catch (const std::exception& error) {
    finish_child(failed_mark, error.what());
  } catch (...) {
    finish_child(exited_mark, "it threw an exception");
  }
}

bool wait_for_message(int pipe, int seconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(seconds);
  pollfd request = {pipe, POLLIN, 0};
  while (Clock::now() < deadline) {
    if (poll(&request, 1, 100) > 0) return true;
  }
  return false;
}

// A child stuck inside a driver may never die, so it is not waited for long.
int reap(pid_t child) {
  int status = 0;
  for (int turn = 0; turn < 2000 && waitpid(child, &status, WNOHANG) == 0; ++turn) usleep(1000);
  return status;
}

}  // namespace

Verdict run_trial(const std::string& path, Trial trial, const std::string& note, int seconds) {
  const auto work = [&] {
    const Library library(load_library(path), path);
    std::string answer = note;
    if (trial != nullptr) trial(library, answer);
    return answer;
  };
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {Verdict::not_run};
  const pid_t child = fork_when_safe();
  if (child == 0) run_child(work, ends[1]);
  close(ends[1]);
  const bool answered = child > 0 && wait_for_message(ends[0], seconds);
  std::string message(PIPE_BUF, '\0');
  message.resize(answered ? std::max<ssize_t>(read(ends[0], message.data(), message.size()), 0)
                          : 0);
  close(ends[0]);
  if (child < 0) return {Verdict::not_run};
  if (!answered) kill(child, SIGKILL);
  const int status = reap(child);

  if (!answered) return {Verdict::died, text("it hung for {} s", seconds)};
  if (!message.empty()) {
    const char mark = message.front();
    return {mark == passed_mark   ? Verdict::passed
            : mark == failed_mark ? Verdict::failed
                                  : Verdict::died,
            message.substr(1)};
  }
  if (!WIFSIGNALED(status)) return {Verdict::died, "it ended the process"};
  const int signal = WTERMSIG(status);
  const char* name = signal == SIGABRT   ? "SIGABRT, "
                     : signal == SIGSEGV ? "SIGSEGV, "
                     : signal == SIGBUS  ? "SIGBUS, "
                                         : "";
  return {Verdict::died, text("it crashed with signal {} ({}{})", signal, name, strsignal(signal))};
}

}  // namespace kiln
