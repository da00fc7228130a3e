#include "ops/data/positions.h"

#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// The host looks through this many sooner than a kernel would.
constexpr Index most_seen_in_place = 4096;
constexpr Index most_seen_in_upload = Index{1} << 20;

struct Ends {
  Scalar least, most;
};

template <class T>
Ends ends_as(const void* memory, Index count, DType type) {
  const std::span numbers(static_cast<const T*>(memory), count);
  T least = numbers.front();
  T most = least;
  for (const T number : numbers) {
    least = std::min(least, number);
    most = std::max(most, number);
  }
  return {Scalar::read(&least, type), Scalar::read(&most, type)};
}

// Nothing for the types that are rare as indices.
std::optional<Ends> ends_on_host(const void* memory, Index count, DType type) {
  if (type == DType::s64) return ends_as<int64_t>(memory, count, type);
  if (type == DType::s32) return ends_as<int32_t>(memory, count, type);
  if (type == DType::u32) return ends_as<uint32_t>(memory, count, type);
  return std::nullopt;
}

Ends ends_of(const Array& indices, const Layout& layout) {
  const DType type = indices.type();
  if (indices.device().target().kind == TargetKind::cpu &&
      indices.elements() <= most_seen_in_place && is_dense(indices.shape(), layout.strides)) {
    if (const auto ends = ends_on_host(layout.address(type).pointer(), indices.elements(), type))
      return *ends;
  }
  const std::array ends = {extreme(Extreme::least, indices, every_axis),
                           extreme(Extreme::greatest, indices, every_axis)};
  evaluate(ends);
  return {first_element(ends[0]), first_element(ends[1])};
}

// The shortest axis that it indexes.
Index extent_for(const Scalar& index) {
  const int64_t value = extended(index.real, index.type);
  const bool is_absurd =
      value == INT64_MAX || value == INT64_MIN || (value < 0 && !is_signed_integer(index.type));
  return is_absurd ? INT64_MAX : value < 0 ? -value : value + 1;
}

KnownIndices facts_from(const Ends& ends) {
  return {std::max(extent_for(ends.least), extent_for(ends.most)),
          extended(ends.least.real, ends.least.type) < 0};
}

void remember(const Array& indices, Storage& storage, const KnownIndices& facts) {
  const auto lock = lock_graph();
  const Node& node = *indices.node();
  if (node.storage.get() == &storage && !storage.is_exposed &&
      is_dense(node.shape, node.operation.strides) &&
      node.bytes() == static_cast<Index>(storage.bytes))
    storage.indices = facts;
}

// -1 for each index that is inside, and otherwise 0.
Array verdicts_on(const Array& indices, Index extent) {
  const auto passes = [](Number index, Number size) {
    const ir::Value i = cast(index.real, DType::s64);
    const ir::Value least = is_signed_integer(index.real.type()) ? 0 - size.real : like(i, 0);
    return select((i >= least) & (i < size.real), like(cast(i, DType::s32), -1), 0);
  };
  return elementwise("passes", DType::s32, passes, indices,
                     constant(indices.device(), Scalar::of_integer(extent, DType::s64), {}));
}

Array counted_from_start(const Array& indices, Index extent, bool may_be_negative) {
  const bool is_wide = size_of(indices.type()) == 8 || index_type(extent) == DType::s64;
  const DType type = is_wide ? DType::s64 : DType::s32;
  if (!may_be_negative || !is_signed_integer(indices.type())) return cast(indices, type);
  const auto wrap = [](Number index, Number size) {
    const ir::Value i = cast(index.real, size.real.type());
    return select(i < 0, i + size.real, i);
  };
  return elementwise("wrap", type, wrap, indices,
                     constant(indices.device(), Scalar::of_integer(extent, type), {}));
}

}  // namespace

Positions checked_positions(const Array& indices, Index extent,
                            const std::function<void(const Scalar&)>& refuse) {
  if (indices.is_empty()) return {cast(indices, DType::s64)};
  if (const std::optional<Scalar> index = known_value(indices)) {
    if (extent_for(*index) > extent) refuse(*index);
    return {counted_from_start(indices, extent, true)};
  }
  if (is_batched(indices)) {
    const auto [inside, verdicts] = checked_positions(all_examples(indices), extent, refuse);
    const std::vector<BatchRef> batches = batches_over(indices);
    if (!verdicts) return {examples_in(inside, batches)};
    return {examples_in(inside, batches), examples_in(*verdicts, batches)};
  }
  Device& device = indices.device();
  const Layout layout = strided_layout_of(indices);
  KnownIndices known;
  {
    const auto lock = lock_graph();
    known = layout.storage->indices;
  }
  const uint64_t faults = device.faults().raised();
  const bool is_certain = known.fitting_extent > 0 && !known.faults_then;
  if (is_certain && known.fitting_extent <= extent)
    return {counted_from_start(indices, extent, known.may_be_negative)};
  if (device.target().kind == TargetKind::cpu || is_certain || extent == 0) {
    const Ends ends = ends_of(indices, layout);
    for (const Scalar& end : {ends.least, ends.most}) {
      if (extent_for(end) > extent) refuse(end);
    }
    known = facts_from(ends);
    remember(indices, *layout.storage, known);
    return {counted_from_start(indices, extent, known.may_be_negative)};
  }
  if (known.faults_then != faults || known.fitting_extent > extent) {
    device.faults().watch(
        [&](Address field) {
          record({field, verdicts_on(indices, extent), indices});
        },
        [refuse, type = indices.type()](const FaultLog::Record& fault) {
          refuse(Scalar::read(fault.data(), type));
        });
    remember(indices, *layout.storage, {extent, true, faults});
  }
  return {counted_from_start(indices, extent, true), verdicts_on(indices, extent)};
}

void note_indices(const Array& uploaded, const void* elements) {
  if (uploaded.device().target().kind == TargetKind::cpu || uploaded.is_empty() ||
      uploaded.elements() > most_seen_in_upload)
    return;
  if (const auto ends = ends_on_host(elements, uploaded.elements(), uploaded.type()))
    remember(uploaded, *storage_of(uploaded), facts_from(*ends));
}

}  // namespace kiln::ops
