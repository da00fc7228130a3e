#include "exec/tuner.h"

#include <chrono>

#include "base/error.h"
#include "compiler/compile.h"
#include "compiler/schedule/tuning.h"
#include "platform/disk_cache.h"
#include "platform/settings.h"

#include <cmath>

namespace kiln {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double busy_time = 0.01;  // In seconds.
// Of the time since the contest began. Some drivers make the caller wait for their compiler.
constexpr double share_for_planning = 0.2;
constexpr size_t rounds = 3;
constexpr double least_gain = 1.03;
// A plan gives up its turn if so many other busy ones run before it does again.
constexpr int patience = 256;
constexpr int forced_patience = 4;

struct Rival {
  size_t tuning;
  Prepared prepared;
  std::vector<double> times;  // The least of each step.
};

struct Contest {
  std::vector<Rival> rivals;  // The first is the plan as it was.
  size_t next_tuning = 1;
  bool is_planning = false;
  size_t turns = 0;
  Clock::time_point start = Clock::now();
  int others_run = 0;
  Seconds planning{};
};

std::shared_ptr<Contest>& contest() {
  static auto* const current = new std::shared_ptr<Contest>;
  return *current;
}

bool is_forced() { return settings().tuning == When::always; }

void add_rival(Contest& own, const Capture& capture, std::vector<PlanNode> nodes,
               std::unique_lock<BriefMutex>& lock) {
  const size_t tuning = own.next_tuning++;
  const auto start = Clock::now();
  const auto finish = [&](Contest* /*own*/) {
    lock.lock();
    own.is_planning = false;
    own.planning += Clock::now() - start;
  };
  Prepared prepared;
  own.is_planning = true;
  lock.unlock();
  try {
    const std::unique_ptr<Contest, decltype(finish)> guard(&own, finish);
    prepared = compile(std::move(nodes), {}, capture.knows_alignment(), capture.device(), tuning);
  } catch (const Failure&) {
    return;  // The plan does without it.
  }
  const auto is_same = [&](const Rival& rival) {
    return rival.prepared.programs == prepared.programs;
  };
  if (std::ranges::none_of(own.rivals, is_same))
    own.rivals.push_back({tuning, std::move(prepared)});
}

Prepared winner_of(const Contest& own) {
  Prepared winner = own.rivals.front().prepared;
  Plan plan = *winner.plan;
  plan.untuned_time = 0;
  const DiskCache cache(DiskCache::user_folder());
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const std::string recipe = plan.steps[step].tuning_recipe;
    if (recipe.empty()) continue;
    const auto time_of = [&](const Rival& rival) {
      const bool is_known = !rival.times.empty() && !own.rivals.front().times.empty();
      return !is_known ? INFINITY : rival.times[step] * (rival.tuning == 0 ? 1 : least_gain);
    };
    const Rival& best = *std::ranges::min_element(own.rivals, {}, time_of);
    plan.steps[step] = best.prepared.plan->steps[step];
    winner.programs[step] = best.prepared.programs[step];
    cache.keep(recipe, std::to_string(best.tuning));
    if (debugging(Debug::launches)) {
      const double share = best.tuning == 0 ? 1 : best.times[step] / own.rivals.front().times[step];
      note("tuned {}: schedule {} takes {:.0f}% of the time", winner.programs[step]->name,
           best.tuning, 100 * share);
    }
  }
  winner.plan = std::make_shared<const Plan>(std::move(plan));
  return winner;
}

}  // namespace

bool tune(Capture& capture, std::unique_lock<BriefMutex>& lock) {
  const std::shared_ptr<const Plan> plan = capture.prepared.plan;
  plan->time_run += plan->untuned_time;
  if (plan->time_run < busy_time && !is_forced()) return false;
  if (!contest() || contest()->rivals.front().prepared.plan != plan) {
    if (contest() && ++contest()->others_run < (is_forced() ? forced_patience : patience))
      return false;
    contest() = std::make_shared<Contest>(Contest{{{0, capture.prepared}}});
  }
  const std::shared_ptr<Contest> own = contest();
  own->others_run = 0;
  if (own->is_planning) return false;
  if (own->next_tuning < tunings.size()) {
    const std::vector<PlanNode> nodes = capture.plan_nodes();
    const Seconds allowed =
        share_for_planning * (Clock::now() - own->start + Seconds(plan->time_run));
    while (own->next_tuning < tunings.size() && (own->planning < allowed || is_forced()))
      add_rival(*own, capture, nodes, lock);
    return false;
  }
  for (const Rival& rival : own->rivals) {
    if (std::ranges::any_of(rival.prepared.programs, &Program::is_compiling)) return false;
  }
  if (own->turns < rounds * own->rivals.size() && own->rivals.size() > 1) {
    const Rival& rival = own->rivals[own->turns++ % own->rivals.size()];
    if (!std::ranges::all_of(rival.prepared.programs, &Program::is_ready)) return false;
    capture.step_times.assign(plan->steps.size(), INFINITY);
    capture.prepared = rival.prepared;
    return false;
  }
  contest().reset();
  lock.unlock();
  capture.prepared = winner_of(*own);
  lock.lock();
  return true;
}

void note_times(const Capture& capture) {
  if (!contest()) return;
  for (Rival& rival : contest()->rivals) {
    if (rival.prepared.plan != capture.prepared.plan) continue;
    rival.times.resize(capture.step_times.size(), INFINITY);
    for (size_t step = 0; step < rival.times.size(); ++step)
      rival.times[step] = std::min(rival.times[step], capture.step_times[step]);
  }
}

}  // namespace kiln
