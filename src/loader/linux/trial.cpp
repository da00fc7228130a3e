// The helper's program is inside the engine, so it is there however the engine was installed. The
// system's loader runs it from a file in memory.
#include "loader/trial.h"

#include <fcntl.h>
#include <gnu/lib-names.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "loader/dependencies.h"
#include "loader/linux/trial_protocol.h"
#include "platform/linux/memory_file.h"

namespace kiln {
namespace {

namespace protocol = trial_protocol;

struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  const int number;
};

// A program may have closed its standard streams, and then our files have their numbers.
Descriptor copy_above_helpers(int descriptor) {
  return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, protocol::program_descriptor + 1));
}

// Negative if it cannot start. The helper closes whatever else it inherits.
pid_t spawn(std::vector<std::string> command, int answer, int program) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const Descriptor high_answer = copy_above_helpers(answer);
  const Descriptor high_program = copy_above_helpers(program);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int error =
      posix_spawn_file_actions_adddup2(&files, high_answer.number, protocol::answer_descriptor) |
      posix_spawn_file_actions_adddup2(&files, high_program.number, protocol::program_descriptor);
  // A bare root has no /dev/null, and any file that cannot be written will do.
  const char* nowhere = access("/dev/null", R_OK) == 0 ? "/dev/null" : "/";
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    error |= posix_spawn_file_actions_addopen(&files, stream, nowhere, O_RDONLY, 0);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // In a group of its own, Ctrl-C does not look like a crash. Without USEVFORK, glibc before 2.24
  // would fork.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_USEVFORK);
  pid_t helper = -1;
  if (error == 0)
    error = posix_spawn(&helper, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? helper : -1;
}

struct Ending {
  std::string output;
  int status = 0;  // Also 0 if the program ignores SIGCHLD, or collects all children itself.
  bool has_hung = false;
};

// The pipe's end says little, since a process that the library started may hold it open.
Ending follow(pid_t helper, int pipe, int seconds) {
  using Clock = std::chrono::steady_clock;
  Ending ending;
  const auto ends_within = [&](int limit) {
    const auto deadline = Clock::now() + std::chrono::seconds(limit);
    do {
      pollfd request = {pipe, POLLIN, 0};
      if (poll(&request, 1, 100) > 0) usleep(200);
      const bool has_ended = waitpid(helper, &ending.status, WNOHANG) != 0;
      std::array<char, PIPE_BUF> bytes{};
      for (ssize_t count = 0; (count = read(pipe, bytes.data(), bytes.size())) > 0;)
        ending.output.append(bytes.data(), count);
      if (has_ended) return true;
    } while (Clock::now() < deadline);
    return false;
  };
  ending.has_hung = !ends_within(seconds);
  if (ending.has_hung) {
    kill(-helper, SIGKILL);
    ends_within(2);  // One that is stuck inside a driver may never die.
  }
  return ending;
}

Verdict verdict_of(const Ending& ending, int seconds) {
  const std::string& output = ending.output;
  if (!output.starts_with(protocol::started)) return {Verdict::not_run};
  if (output.size() > 1) {
    const std::string detail = output.substr(2, output.find('\0') - 2);
    switch (output[1]) {
      case protocol::passed: return {Verdict::passed, detail};
      case protocol::failed: return {Verdict::failed, detail};
      case protocol::not_loaded: return {Verdict::not_run};
      default: return {Verdict::died, detail};
    }
  }
  if (ending.has_hung) return {Verdict::died, text("it hung for {} s", seconds)};
  return {Verdict::died, WIFSIGNALED(ending.status)
                             ? protocol::describe_crash(WTERMSIG(ending.status))
                             : "it ended the process"};
}

// The helper must find what this process would, whose variables may have changed since it started.
std::string search_path() {
  Paths folders = folders_before_cache();
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  return joined(folders, ":");
}

}  // namespace

std::string trial_protocol::describe_crash(int signal) {
  const char* name = signal == SIGABRT   ? "SIGABRT, "
                     : signal == SIGSEGV ? "SIGSEGV, "
                     : signal == SIGBUS  ? "SIGBUS, "
                                         : "";
  return text("it crashed with signal {} ({}{})", signal, name, strsignal(signal));
}

Verdict run_trial(const Dependencies& library, const Trial* trial, const std::string& note,
                  int seconds) {
  const std::string loader = loaded_copy(LD_SO).value_or("");
  std::array<int, 2> ends{};
  if (!loader.starts_with('/') || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    return {Verdict::not_run};
  const Descriptor reading(ends[0]);
  std::optional<Descriptor> writing(std::in_place, ends[1]);
  std::optional<MemoryFile> program;
  try {
    program.emplace("kiln-trial", protocol::program());
  } catch (const Failure&) {
    return {Verdict::not_run};
  }
  std::vector<std::string> command = {loader,
                                      "--library-path",
                                      search_path(),
                                      program->path_in("self", protocol::program_descriptor),
                                      library.files.front(),
                                      trial != nullptr ? trial->name : "",
                                      note};
  command.insert(command.end(), library.loaded.begin(), library.loaded.end());
  const pid_t helper = spawn(std::move(command), writing->number, program->descriptor());
  writing.reset();
  if (helper < 0) return {Verdict::not_run};
  return verdict_of(follow(helper, reading.number, seconds), seconds);
}

}  // namespace kiln
