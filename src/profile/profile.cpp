#include "profile/profile.h"

#include <unistd.h>

#include <map>
#include <set>

#include "backends/annotations.h"
#include "base/interrupt.h"
#include "exec/queue.h"
#include "platform/exit.h"
#include "platform/file.h"
#include "platform/fork.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "profile/roofline.h"

namespace kiln {
namespace {

std::vector<ProfileRow> rows_of(const Recorder& recorder) {
  std::vector<ProfileRow> rows;
  std::map<std::tuple<ActivityKind, std::string, Device*, const Origin*>, size_t> positions;
  for (const Totals& totals : recorder.totals()) {
    // Each kernel is compiled once, so a row for each would say little.
    const bool is_compiling =
        totals.kind == ActivityKind::compile || totals.kind == ActivityKind::background;
    const std::string name = is_compiling ? "" : totals.name;
    const auto [found, is_new] =
        positions.try_emplace({totals.kind, name, totals.device, totals.origin}, rows.size());
    if (is_new) rows.push_back({totals.kind, name, totals.device, totals.origin, {}, totals.type});
    ProfileRow& row = rows[found->second];
    row.fused.insert(row.fused.end(), totals.fused.begin(), totals.fused.end());
    row.calls += totals.calls;
    row.seconds += totals.time / 1e9;
    row.bytes += totals.bytes;
    row.operations += totals.operations;
    row.is_estimated |= totals.timed_calls < totals.calls;
  }
  std::ranges::stable_sort(rows, std::greater(), &ProfileRow::seconds);
  return rows;
}

struct WholeProgram {
  std::string name;
  std::filesystem::path path;
  int forks = fork_count();
  Profile profile{};
};

std::atomic<WholeProgram*> whole_program = nullptr;

void end_whole_program() {
  WholeProgram* whole = whole_program.exchange(nullptr);
  if (whole == nullptr || whole->forks != fork_count()) return;
  try {
    whole->profile.write_trace(whole->path);
    log_line(text("{}The trace is in {}", whole->profile.table(), whole->name));
  } catch (const std::exception& error) {
    note("KILN_PROFILE: {}", error.what());
  }
}

void start_whole_program() {
  std::optional<std::string> path = environment("KILN_PROFILE");
  if (!path) return;
  constexpr std::string_view pid = "{pid}";
  if (const size_t at = path->find(pid); at != std::string::npos)
    path->replace(at, pid.size(), std::to_string(getpid()));
  // The program may change its folder, and a path that is no good should not cost a whole run.
  try {
    replace_file(path_of(*path), "[]\n");
  } catch (const Failure& failure) {
    fail(Error::argument, "KILN_PROFILE is '{}': {}", *path, failure.what());
  }
  whole_program = new WholeProgram{*path, std::filesystem::absolute(path_of(*path))};
  run_before_exit(end_whole_program);
}

}  // namespace

std::optional<double> ProfileRow::roofline() const {
  if ((kind != ActivityKind::kernel && kind != ActivityKind::library) || seconds <= 0)
    return std::nullopt;
  const std::optional<double> least = roofline_time(*device, bytes, operations, type);
  return least ? std::optional(*least / 1e9 / seconds) : std::nullopt;
}

std::string ProfileRow::place() const {
  constexpr size_t most_runs = 3;
  if (origin == nullptr) return describe(origin);
  const std::string own = describe(origin);
  if (origin->line == 0) {
    std::set<std::string> calls;
    for (const Origin* other : fused) calls.insert(describe(other));
    calls.erase(own);
    if (calls.size() >= most_runs) return text("{} and {} more", own, calls.size());
    return calls.empty() ? own : text("{},{}", joined(calls, ","), own);
  }
  std::set<int> lines = {origin->line};
  for (const Origin* other : fused) {
    if (other->place == origin->place) lines.insert(other->line);
  }
  std::vector<std::string> runs;
  for (auto line = lines.begin(); line != lines.end();) {
    const int first = *line;
    int last = *line++;
    while (line != lines.end() && *line == last + 1) last = *line++;
    runs.push_back(first == last ? text("{}", first) : text("{}-{}", first, last));
  }
  if (runs.size() > most_runs) return text("{} and {} more", own, lines.size() - 1);
  return own.substr(0, own.rfind(':') + 1) + joined(runs, ",");
}

Profile::Profile() { annotate_if_watched(); }

void Profile::stop() {
  {
    const std::lock_guard lock(mutex_);
    if (rows_) return;
  }
  // What has been asked for and has not been launched belongs to it too.
  flush_all_queues();
  const InterruptsHeld held;
  const std::lock_guard lock(mutex_);
  recorder_.stop();
  if (!rows_) rows_ = rows_of(recorder_);
}

double Profile::seconds() {
  stop();
  return static_cast<double>(recorder_.duration().length) / 1e9;
}

const std::vector<ProfileRow>& Profile::rows() {
  stop();
  return *rows_;
}

std::string Profile::table() {
  std::string table = table_of(rows(), seconds());
  if (recorder_.has_dropped_events())
    table += text("The trace has only the first {} events.\n", count_text(Recorder::most_events));
  return table;
}

void Profile::write_trace(const std::filesystem::path& path) {
  stop();
  kiln::write_trace(recorder_, path);
}

void start_profile_if_asked() {
  [[maybe_unused]] static const bool is_started = (start_whole_program(), true);
}

}  // namespace kiln
