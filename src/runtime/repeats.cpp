#include "runtime/repeats.h"

#include <algorithm>

namespace kiln {
namespace {

constexpr size_t shortest_run = 16;
constexpr size_t usual_run = 32;
constexpr size_t most_runs = 32;
// Recording takes as long as many launches, each of which earns one of this.
constexpr size_t price_of_recording = 512;

// The shortest after which at least two turns, and the usual run, repeat. 0 if there is none.
size_t period_of(Commands launches) {
  for (size_t period = 1; 2 * period <= launches.size(); ++period) {
    const size_t end = std::min(std::max(2 * period, usual_run + period), launches.size());
    size_t at = period;
    while (at < end && launches[at]->program == launches[at - period]->program) ++at;
    if (at == end) return period;
  }
  return 0;
}

}  // namespace

size_t Repeats::replay(Commands launches) {
  ++credit_;
  if (to_skip_ > 0 || launches.size() < shortest_run) {
    to_skip_ -= std::min<size_t>(to_skip_, 1);
    return 0;
  }
  const auto starts_at = [&](const Run& run, size_t start) {
    return start + run.programs.size() <= launches.size() &&
           std::ranges::equal(run.programs, launches.subspan(start, run.programs.size()), {}, {},
                              &Command::program);
  };
  // A loop may have been joined in the middle of a turn.
  for (size_t start = 0; start < launches.size() / 2; ++start) {
    const auto run =
        std::ranges::find_if(runs_, [&](const Run& own) { return starts_at(own, start); });
    if (run == runs_.end()) continue;
    if (start > 0) {
      to_skip_ = start - 1;
      return 0;
    }
    runs_.splice(runs_.begin(), runs_, run);
    if (!run->recording) return 0;
    run->recording->replay(launches.first(run->programs.size()));
    credit_ += run->programs.size();
    return run->programs.size();
  }
  const size_t period = launches.size() >= 2 * usual_run ? period_of(launches) : 0;
  if (period == 0 || credit_ < price_of_recording) {
    to_skip_ = shortest_run / 2;
    return 0;
  }
  credit_ -= price_of_recording;
  const Commands turns = launches.first(std::max(usual_run / period, size_t{1}) * period);
  Run run = {{}, record_(turns)};
  for (const Command* launch : turns) run.programs.push_back(launch->program);
  if (runs_.size() == most_runs) runs_.pop_back();
  runs_.push_front(std::move(run));
  return replay(launches);
}

}  // namespace kiln
