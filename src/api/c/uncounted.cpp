#include "api/c/uncounted.h"

#include <unordered_map>

#include "api/c/handle.h"
#include "backends/registry.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "platform/settings.h"

namespace kiln::api {

// What one af_where has found.
struct Picks {
  explicit Picks(const Array& mask) : mask(mask) {}

  const Held mask;
  std::atomic<int> passes = 0;
  std::optional<Array> positions;  // Guarded by the register.
};

struct Uncounted {
  Uncounted(std::shared_ptr<Picks> picks, const std::optional<Array>& given, int axis)
      : picks(std::move(picks)), axis(axis) {
    if (given) values.emplace(*given);
  }

  const Array& mask() const { return picks->mask.array(); }
  DType type() const { return values ? values->array().type() : DType::u32; }

  const std::shared_ptr<Picks> picks;
  // As many as the mask has, whether it picks them or not. Without them, these are the positions.
  std::optional<Held> values;
  const int axis;  // Along which the picked ones lie.
  std::atomic<bool> is_used = false;
};

namespace {

// Positions that keep being used may be few, and then cost far less than a pass over the mask.
constexpr int most_passes = 2;

struct Register {
  std::mutex mutex;
  std::unordered_map<const Handle*, std::shared_ptr<Uncounted>> handles;
};

Register& uncounted_handles() {
  static auto* const all = new Register;
  return *all;
}

std::shared_ptr<Uncounted> state_of(const Handle& handle) {
  const std::lock_guard lock(uncounted_handles().mutex);
  const auto found = uncounted_handles().handles.find(&handle);
  return found != uncounted_handles().handles.end() ? found->second : nullptr;
}

bool can_wait(const Array& x) {
  return !x.is_empty() && !x.node()->is_exposed && !is_traced(x) && &x.device() == &active_device();
}

// Null unless it is still worth leaving uncounted.
std::shared_ptr<Uncounted> usable(af_array handle, bool has_values) {
  std::shared_ptr<Uncounted> own = uncounted_of(handle);
  if (!own || own->values.has_value() != has_values || own->picks->passes >= most_passes ||
      !can_wait(own->mask()))
    return nullptr;
  own->is_used = true;
  return own;
}

// The positions, and the axis along which they run, if they are all that picks from x.
std::pair<std::shared_ptr<Uncounted>, int> lone_mask(const Array& x,
                                                     std::span<const af_index_t> indexers) {
  const auto is_span = [](const af_index_t& index) {
    return index.isSeq && index.idx.seq.begin == 1 && index.idx.seq.end == 1 &&
           index.idx.seq.step == 0;
  };
  const auto list = std::ranges::find(indexers, false, &af_index_t::isSeq);
  const auto axis = static_cast<int>(list - indexers.begin());
  if (list == indexers.end() ||
      std::ranges::count_if(indexers, is_span) + 1 != std::ssize(indexers) ||
      (indexers.size() > 1 && x.size(axis) != x.elements()) || !can_wait(x))
    return {};
  std::shared_ptr<Uncounted> positions = usable(list->idx.arr, false);
  if (!positions || positions->mask().elements() != x.elements()) return {};
  return {std::move(positions), axis};
}

// The operand, laid as `model` is, if it is the same for all picks or has one element for each.
std::optional<Array> beside(const Uncounted& picked, const Shape& model, af_array operand,
                            bool may_turn) {
  if (!uncounted_of(operand)) {
    const Array& x = held(operand, "rhs").array();
    return x.elements() == 1 && can_wait(x) ? std::optional(x) : std::nullopt;
  }
  const std::shared_ptr<Uncounted> own = usable(operand, true);
  if (!own || !are_same_arrays(own->mask(), picked.mask()) ||
      (own->axis != picked.axis && !may_turn))
    return std::nullopt;
  return reshape(own->values->array(), model);
}

Array positions_of(Picks& picks) {
  picks.passes = most_passes;
  std::unique_lock lock(uncounted_handles().mutex);
  if (picks.positions) return *picks.positions;
  lock.unlock();
  const Array found = ops::nonzero_positions(picks.mask.array(), DType::u32);
  lock.lock();
  return picks.positions.emplace(reshape(found, column(found.elements())));
}

}  // namespace

std::shared_ptr<Uncounted> uncounted_of(af_array handle) {
  const Handle* found = find_handle(handle);
  return found != nullptr && found->is_uncounted ? state_of(*found) : nullptr;
}

af_array wrap(std::shared_ptr<Uncounted> uncounted) {
  OwnedHandle own(wrap(constant(uncounted->mask().device(), {uncounted->type()}, column(1))));
  Handle& handle = *find_handle(own.get());
  const std::lock_guard lock(uncounted_handles().mutex);
  uncounted_handles().handles[&handle] = std::move(uncounted);
  handle.is_uncounted = true;
  return own.release();
}

DType element_type(af_array handle) {
  const std::shared_ptr<Uncounted> own = uncounted_of(handle);
  return own ? own->type() : described(handle).type();
}

af_array uncounted_positions(const Array& mask) {
  if (mask.type() != DType::b8 || !can_wait(mask) || settings().is_synchronous) return nullptr;
  return wrap(std::make_shared<Uncounted>(std::make_shared<Picks>(mask), std::nullopt, 0));
}

af_array read_uncounted(const Array& x, std::span<const af_index_t> indexers) {
  const auto [positions, axis] = lone_mask(x, indexers);
  return positions ? wrap(std::make_shared<Uncounted>(positions->picks, x, axis)) : nullptr;
}

std::optional<Array> written_uncounted(af_array target, std::span<const af_index_t> indexers,
                                       af_array values) {
  if (std::ranges::all_of(indexers, &af_index_t::isSeq)) return std::nullopt;
  const Array& x = held(target, "lhs").array();
  const std::shared_ptr<Uncounted> positions = lone_mask(x, indexers).first;
  if (!positions) return std::nullopt;
  const std::optional<Array> source = beside(*positions, x.shape(), values, true);
  if (!source || source->type() != x.type()) return std::nullopt;
  ++positions->picks->passes;
  return as_work(ops::select(reshape(positions->mask(), x.shape()), *source, x));
}

af_array map_uncounted(af_array lhs, af_array rhs,
                       const std::function<Array(const Array&, const Array&)>& work) {
  const std::shared_ptr<Uncounted> picked = usable(uncounted_of(lhs) ? lhs : rhs, true);
  if (!picked) return nullptr;
  try {
    const Shape& shape = picked->values->array().shape();
    const std::optional<Array> a = beside(*picked, shape, lhs, false);
    const std::optional<Array> b = beside(*picked, shape, rhs, false);
    if (!a || !b) return nullptr;
    return wrap(std::make_shared<Uncounted>(picked->picks, work(*a, *b), picked->axis));
  } catch (const Failure&) {
    // Whether it is a mistake, and what the message says, depend on the count.
    return nullptr;
  }
}

std::optional<ops::Masked> picked_floats(af_array handle) {
  const std::shared_ptr<Uncounted> own = usable(handle, true);
  if (!own || !is_floating(own->type())) return std::nullopt;
  ++own->picks->passes;
  const Array& values = own->values->array();
  return ops::masked(values, reshape(own->mask(), values.shape()));
}

void count_picks(Handle& handle) {
  const std::shared_ptr<Uncounted> own = state_of(handle);
  if (!own) return;
  Array counted = positions_of(*own->picks);
  if (own->values) {
    const Array& values = own->values->array();
    const Array line = reshape(values, with_extent(column(1), own->axis, values.elements()));
    counted = ops::take(line, own->axis, counted);
  }
  own->is_used = true;
  const std::lock_guard lock(uncounted_handles().mutex);
  // Another thread may have been quicker.
  if (uncounted_handles().handles.erase(&handle) == 0) return;
  handle.modify([&](Array& array) { array = std::move(counted); });
  handle.is_uncounted = false;
}

void count_all(const Device& device) {
  std::vector<std::shared_ptr<Uncounted>> all;
  {
    const std::lock_guard lock(uncounted_handles().mutex);
    for (const auto& [handle, own] : uncounted_handles().handles) all.push_back(own);
  }
  for (const auto& own : all) {
    if (&own->mask().device() == &device && !own->is_used) positions_of(*own->picks);
  }
}

void count_if_unused(Handle& handle) {
  const std::shared_ptr<Uncounted> own = state_of(handle);
  // The register has the other reference.
  if (own && !own->is_used && own.use_count() == 2) count_picks(handle);
}

void forget_uncounted(Handle& handle) {
  const std::shared_ptr<Uncounted> own = state_of(handle);  // It must not die under the lock.
  const std::lock_guard lock(uncounted_handles().mutex);
  uncounted_handles().handles.erase(&handle);
}

}  // namespace kiln::api
