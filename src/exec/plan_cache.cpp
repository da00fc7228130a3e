#include "exec/plan_cache.h"

#include "base/lru_cache.h"
#include "compiler/compile.h"
#include "compiler/size_class.h"
#include "exec/tuner.h"
#include "platform/settings.h"

namespace kiln {
namespace {

// What follows the structure in a key.
enum Tail : int64_t { exact_sizes = -1, size_class = -2, nothing = -3 };

// A program whose steps come in ever new orders must not spend its time compiling them.
constexpr int64_t price_of_optional_plan = 256;
// Any few assignments are a sequence, so only one that keeps coming back is worth a kernel.
constexpr Index repeats_of_sequence = 8;

// Guarded by the graph's lock.
struct Plans {
  // A key with no tail has no plan. It says that the structure has been met.
  LruCache<std::vector<int64_t>, std::shared_ptr<const Plan>> known{4096};
  // The elements that general plans have done lately for some exact keys, by their hashes.
  std::array<std::pair<size_t, Index>, 1024> heat{};
  // Each optional plan that is wanted earns one.
  int64_t credit = 64 * price_of_optional_plan;
};

Plans& plans() {
  static auto* const all = new Plans;
  return *all;
}

// False if there is none, or the device has let go of one of its programs.
bool find_plan(std::span<const int64_t> key, Prepared& prepared) {
  const auto* plan = plans().known.find(key);
  if (plan == nullptr) return false;
  prepared.plan = *plan;
  prepared.programs.clear();
  return std::ranges::all_of(prepared.plan->steps, [&](const Plan::Step& step) {
    return prepared.programs.emplace_back(step.program.lock()) != nullptr;
  });
}

Index heat_after(size_t hash, Index more) {
  auto& [owner, heat] = plans().heat[hash % plans().heat.size()];
  heat = (std::exchange(owner, hash) == hash ? heat : 0) + more;
  return heat;
}

// Whether these sizes have done so much work that planning for them would hardly show.
bool is_hot(size_t hash, Index elements, const Target& target) {
  return heat_after(hash, elements) >= Index{1} << (target.kind == TargetKind::gpu ? 27 : 23);
}

bool make_plan(Capture& capture, Sizes sizes, bool is_optional,
               std::unique_lock<BriefMutex>& lock) {
  if (capture.has_stages() && heat_after(~KeyHash()(capture.structure), 1) < repeats_of_sequence)
    return false;
  if (is_optional && plans().credit < price_of_optional_plan) return false;
  if (is_optional) plans().credit -= price_of_optional_plan;
  std::vector<PlanNode> nodes = capture.plan_nodes();
  lock.unlock();
  {
    const Recorded recorded({ActivityKind::compile, "a plan", &capture.device()});
    capture.prepared =
        compile(std::move(nodes), std::move(sizes), capture.knows_alignment(), capture.device());
  }
  lock.lock();
  plans().known.keep(capture.structure, capture.prepared.plan);
  return true;
}

// The key is the structure alone. False if it should have an exact plan.
bool prepare_general(Capture& capture, size_t exact_hash, bool is_optional,
                     std::unique_lock<BriefMutex>& lock) {
  const When specialization = settings().specialization;
  std::vector<int64_t>& key = capture.structure;
  const size_t length = key.size();
  const Target& target = capture.device().target();
  key.push_back(Tail::size_class);
  SizeClass sizes(target, key);
  if (specialization == When::always ||
      !std::ranges::all_of(capture.nodes(), [&](const Node* node) { return sizes.add(*node); }))
    return false;
  sizes.finish();
  const bool is_forced = specialization == When::never;
  if (!is_forced && is_hot(exact_hash, sizes.most_elements(), target)) return false;
  if (!find_plan(key, capture.prepared)) {
    const int64_t tail = std::exchange(key[length], Tail::nothing);
    const std::span structure(key.data(), length + 1);
    if (!is_forced && plans().known.find(structure) == nullptr) {
      plans().known.keep(structure, nullptr);
      return false;
    }
    key[length] = tail;
    const Sizes general(sizes.extents(), static_cast<int>(capture.values.size()));
    if (!make_plan(capture, general, is_optional, lock)) return false;
  }
  for (const Index extent : sizes.extents()) capture.values.push_back(extent);
  capture.prepared.plan->sizes.derive(capture.values);
  return true;
}

bool find_or_make(Capture& capture, bool is_optional, std::unique_lock<BriefMutex>& lock) {
  std::vector<int64_t>& key = capture.structure;
  const size_t length = key.size();
  const auto make_exact = [&] {
    key.resize(length);
    key.push_back(Tail::exact_sizes);
    key.insert(key.end(), capture.sizes.begin(), capture.sizes.end());
  };
  make_exact();
  if (find_plan(key, capture.prepared)) {
    if (capture.prepared.plan->untuned_time > 0 && tune(capture, lock))
      plans().known.keep(key, capture.prepared.plan);
    return true;
  }
  const size_t hash = KeyHash()(capture.sizes) + length;
  key.resize(length);
  if (prepare_general(capture, hash, is_optional, lock)) return true;
  make_exact();
  return make_plan(capture, {}, is_optional, lock);
}

}  // namespace

bool prepare(Capture& capture, bool is_optional, std::unique_lock<BriefMutex>& lock) {
  if (!is_optional) return find_or_make(capture, false, lock);
  plans().credit += settings().specialization == When::always ? price_of_optional_plan : 1;
  return find_or_make(capture, true, lock) &&
         std::ranges::all_of(capture.prepared.programs, &Program::is_ready);
}

}  // namespace kiln
