// A profile as JSON in the Trace Event format, which Perfetto and Chrome open. The host is a
// process with a track for each thread, and each device one with a track for each stream.
#include <map>
#include <nlohmann/json.hpp>

#include "platform/file.h"
#include "profile/profile.h"
#include "runtime/device.h"

namespace kiln {
namespace {

using nlohmann::json;

class TraceWriter {
 public:
  TraceWriter(File& file, int64_t start) : file_(file), start_(start) {
    file_.write("[\n");
    name("process_name", host, 0, "host");
  }

  void add(const TraceEvent& event) {
    const Totals& totals = *event.totals;
    const bool is_work = is_device_work(totals.kind);
    const bool is_launch = is_work && event.interval.length == 0;
    const auto [process, thread] = is_work && !is_launch ? track_of(*totals.device, event)
                                                         : std::pair(host, track_of(event.thread));
    int64_t start = event.interval.start;
    if (process != host) {
      // The two clocks agree only roughly, and slices of one track must not overlap.
      int64_t& end = ends_[{process, thread}];
      start = std::max(start, end);
      end = start + event.interval.length;
    }
    const std::string kind = describe(totals.kind);
    json line = {{"name", is_launch             ? "launch " + totals.name
                          : is_work             ? totals.name
                          : totals.name.empty() ? kind
                                                : kind + " " + totals.name},
                 {"cat", kind},
                 {"ph", is_launch ? "i" : "X"},
                 {"ts", static_cast<double>(std::max<int64_t>(start - start_, 0)) / 1e3},
                 {"pid", process},
                 {"tid", thread},
                 {"args", {{"where", describe(totals.origin, true)}, {"bytes", event.bytes}}}};
    if (!is_launch) line["dur"] = static_cast<double>(event.interval.length) / 1e3;
    write(line);
  }

  void finish() { file_.write("\n]\n"); }

 private:
  static constexpr int host = 1;

  void write(const json& line) {
    if (!std::exchange(is_first_, false)) file_.write(",\n");
    file_.write(line.dump(-1, ' ', false, json::error_handler_t::replace));
  }

  void name(const char* what, int process, int thread, const std::string& label) {
    write({{"name", what},
           {"ph", "M"},
           {"pid", process},
           {"tid", thread},
           {"args", {{"name", label}}}});
  }

  // Processes and threads share their numbers, as on Linux.
  int track_of(int thread) {
    const auto [found, is_new] = threads_.try_emplace(thread, next_);
    if (is_new) name("thread_name", host, next_++, text("thread {}", threads_.size()));
    return found->second;
  }

  // Each of a program's threads runs a CPU's kernels itself.
  std::pair<int, int> track_of(const Device& device, const TraceEvent& event) {
    const auto [process, is_new_device] = devices_.try_emplace(&device, next_);
    if (is_new_device) name("process_name", next_++, 0, text("{}: {}", device, device.info().name));
    const int thread = device.target().is_host ? event.thread : 0;
    const auto [track, is_new] = streams_.try_emplace({&device, event.queue, thread}, next_);
    if (is_new) {
      name("thread_name", process->second, next_++,
           event.queue == nullptr ? "default stream" : text("stream {}", event.queue));
    }
    return {process->second, track->second};
  }

  File& file_;
  int64_t start_;
  bool is_first_ = true;
  int next_ = host + 1;
  std::map<int, int> threads_;
  std::map<const Device*, int> devices_;
  std::map<std::tuple<const Device*, NativeQueue, int>, int> streams_;
  std::map<std::pair<int, int>, int64_t> ends_;
};

}  // namespace

void write_trace(const Recorder& recorder, const std::filesystem::path& path) {
  std::vector<TraceEvent> events = recorder.events();
  std::ranges::stable_sort(events, {},
                           [](const TraceEvent& event) { return event.interval.start; });
  replace_file(path, [&](File& file) {
    TraceWriter writer(file, recorder.duration().start);
    for (const TraceEvent& event : events) writer.add(event);
    writer.finish();
  });
}

}  // namespace kiln
