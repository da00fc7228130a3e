#include "af/index.h"

#include <cmath>

#include "api/c/entry.h"
#include "api/c/handle.h"
#include "api/c/index_arrays.h"
#include "api/c/uncounted.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

using ops::Selector;
using Indexers = std::span<const af_index_t>;

Slice to_slice(const af_seq& seq, Index extent, int axis) {
  if (seq.begin == 1 && seq.end == 1 && seq.step == 0) return {0, extent};
  const auto size = static_cast<double>(extent);
  const double first = seq.begin < 0 ? seq.begin + size : seq.begin;
  const double last = seq.end < 0 ? seq.end + size : seq.end;
  const auto refuse = [&](Error code, const char* fault) {
    fail(
        code,
        "the index of dim {} goes from {} to {} in steps of {}, which {} (the dim has {} elements)",
        axis, seq.begin, seq.end, seq.step, fault, extent);
  };
  if (!(first >= 0 && last >= 0))
    refuse(Error::argument, "starts or ends before the first element");
  const double steps = first == last ? 0 : (last - first) / seq.step;
  if (!(steps >= 0) || std::isinf(steps)) refuse(Error::argument, "never reaches its end");
  if (std::max(first, last) >= size) refuse(Error::size, "goes past the last element");
  if (steps > 0x1p56) refuse(Error::size, "picks more than 2^56 elements");
  const auto count = static_cast<Index>(steps) + 1;
  return {static_cast<Index>(first), count, count == 1 ? 1 : static_cast<Index>(seq.step)};
}

Selector to_selector(const af_seq& seq, Index extent, int axis) {
  const Slice part = to_slice(seq, extent, axis);
  if (part.count <= 1 || seq.step == std::trunc(seq.step)) return part;
  // With a fractional step, each position is cut to a whole number.
  const double first = seq.begin < 0 ? seq.begin + static_cast<double>(extent) : seq.begin;
  // The device refuses a count that it cannot hold before the host tries to.
  const Array list = allocate(active_device(), DType::s64, {part.count});
  std::vector<Index> positions(part.count);
  for (Index iteration = 0; iteration < part.count; ++iteration) {
    positions[iteration] =
        std::min(static_cast<Index>(first + static_cast<double>(iteration) * seq.step), extent - 1);
  }
  list.device().upload(layout_of(list).address(DType::s64), positions.data(), list.node()->bytes());
  return list;
}

// A lone index counts through the flattened array.
Shape indexed_shape(const Array& x, Indexers indexers) {
  return indexers.size() == 1 ? column(x.elements()) : x.shape();
}

// `positions_of` turns an IndexArray into positions.
template <class Convert>
std::vector<Selector> to_selectors(Indexers indexers, const Shape& shape,
                                   const Convert& positions_of) {
  std::vector<Selector> selectors;
  selectors.reserve(dim_count);
  for (int axis = 0; axis < dim_count; ++axis) {
    if (axis >= std::ssize(indexers)) {
      selectors.emplace_back(Slice{0, shape[axis]});
    } else if (const af_index_t& index = indexers[axis]; index.isSeq) {
      selectors.push_back(to_selector(index.idx.seq, shape[axis], axis));
    } else {
      selectors.emplace_back(positions_of({unwrap(index.idx.arr, "an index"), shape[axis], axis}));
    }
  }
  return selectors;
}

template <class Indexer>
std::span<const Indexer> checked_list(dim_t ndims, const Indexer* list) {
  if (ndims < 1 || ndims > dim_count)
    fail(Error::argument, "ndims is {}, but must be from 1 to 4", ndims);
  require_pointer(list, "the list of indices");
  return {list, static_cast<size_t>(ndims)};
}

af_index_t to_indexer(const af_seq& seq, bool is_batch = false) {
  return {.idx = {.seq = seq}, .isSeq = true, .isBatch = is_batch};
}

std::vector<af_index_t> to_indexers(unsigned ndims, const af_seq* seqs) {
  std::vector<af_index_t> indexers;
  for (const af_seq& seq : checked_list(ndims, seqs)) indexers.push_back(to_indexer(seq));
  return indexers;
}

// Whether ArrayFire would share the memory.
bool makes_view(Indexers indexers) {
  const auto ascends = [](const af_index_t& index) {
    return index.isSeq && index.idx.seq.step >= 0;
  };
  return std::ranges::all_of(indexers, ascends) && indexers[0].idx.seq.step <= 1;
}

af_array read(const Array& x, Indexers indexers) {
  if (x.is_empty()) return wrap(x);
  if (af_array picked = read_uncounted(x, indexers)) return picked;
  const Shape shape = indexed_shape(x, indexers);
  const auto mirrored = [](const IndexArray& list) { return list.for_reading(); };
  Array part = ops::read_selected(reshape(x, shape), to_selectors(indexers, shape, mirrored));
  return wrap(std::move(part), makes_view(indexers));
}

// The right-hand side, in the target's type and the region's shape.
Array fitted(const Array& values, const Array& target, const Shape& region, Indexers indexers) {
  const bool has_list =
      std::ranges::any_of(indexers, [](const af_index_t& index) { return !index.isSeq; });
  if (has_list && values.type() != target.type()) {
    fail(Error::argument, "lhs {} and rhs {} must have one type when an index is an array", target,
         values);
  }
  if (is_complex(values.type()) != is_complex(target.type())) {
    fail(Error::type, "lhs {} and rhs {} must both be real or both be complex", target, values);
  }
  const Array converted = ops::cast(values, target.type());
  if (values.shape() == region || (is_vector(region) && values.elements() == 1)) return converted;
  if (is_vector(region) && is_vector(values.shape()) &&
      values.elements() == element_count(region)) {
    return reshape(converted, region);
  }
  fail(Error::size, "the indices pick dims {} of lhs {}, but rhs is {}", region, target, values);
}

void write(Array& target, Indexers indexers, const Array& values) {
  if (values.is_empty()) return;
  std::vector<WrittenList> lists;
  const std::vector<Selector> selectors =
      to_selectors(indexers, indexed_shape(target, indexers), [&](const IndexArray& list) {
        lists.push_back({list, list.for_writing()});
        return lists.back().positions;
      });
  const Shape region = ops::selected_shape(selectors);
  if (element_count(region) == 0 && values.elements() == 1) return;
  const Array source = fitted(values, target, region, indexers);
  write_checked(lists, [&](std::span<const Alarm> alarms) {
    if (indexers.size() == 1) return ops::write_flat(target, selectors[0], source, alarms);
    ops::write_selected(target, selectors, source, alarms);
  });
}

// An array that nothing shares is written where it lies, even if the result gets a new handle.
void assign(af_array* out, af_array lhs, Indexers indexers, af_array rhs) {
  require_pointer(out, "out");
  if (const std::optional<Array> merged = written_uncounted(lhs, indexers, rhs)) {
    if (*out == lhs) return modify(lhs, "lhs", [&](Array& target) { target = *merged; });
    *out = wrap(*merged);
    return;
  }
  const Array values = unwrap(rhs, "rhs");
  if (*out != lhs && owner_count(held(lhs, "lhs").array()) != 1) {
    Array result = unwrap(lhs, "lhs");
    write(result, indexers, values);
    *out = wrap(std::move(result));
    return;
  }
  modify(lhs, "lhs", [&](Array& target) { write(target, indexers, values); });
  if (*out != lhs) *out = wrap(held(lhs).array());
}

af_index_t& indexer_at(af_index_t* indexers, dim_t dim) {
  require_pointer(indexers, "indexer");
  return indexers[to_axis(dim)];
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_seq af_make_seq(double begin, double end, double step) { return {begin, end, step}; }

af_err af_index(af_array* out, af_array in, unsigned ndims, const af_seq* index) {
  return entry(out, [&] { return read(unwrap(in), to_indexers(ndims, index)); });
}

af_err af_index_gen(af_array* out, af_array in, dim_t ndims, const af_index_t* indices) {
  return entry(out, [&] { return read(unwrap(in), checked_list(ndims, indices)); });
}

af_err af_lookup(af_array* out, af_array in, af_array indices, unsigned dim) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    const int axis = to_axis(dim);
    const Array& list = held(indices, "indices").array();
    if (list.is_empty()) return empty_array(x.type());
    if (list.elements() > 1 && !is_vector(list.shape())) {
      fail(Error::argument, "indices is {}, but must be a vector", list);
    }
    return x.is_empty()
               ? x
               : ops::take(
                     x, axis,
                     IndexArray(unwrap(indices, "indices"), x.size(axis), axis).for_reading());
  });
}

af_err af_assign_seq(af_array* out, af_array lhs, unsigned ndims, const af_seq* indices,
                     af_array rhs) {
  return entry([&] { assign(out, lhs, to_indexers(ndims, indices), rhs); });
}

af_err af_assign_gen(af_array* out, af_array lhs, dim_t ndims, const af_index_t* indices,
                     af_array rhs) {
  return entry([&] { assign(out, lhs, checked_list(ndims, indices), rhs); });
}

af_err af_create_indexers(af_index_t** indexers) {
  return entry(indexers, [] {
    auto* list = new af_index_t[dim_count];
    std::fill_n(list, dim_count, to_indexer(af_span));
    return list;
  });
}

af_err af_release_indexers(af_index_t* indexers) {
  return entry([&] { delete[] indexers; });
}

af_err af_set_array_indexer(af_index_t* indexer, af_array idx, dim_t dim) {
  return entry([&] {
    if (!uncounted_of(idx)) held(idx, "idx");
    indexer_at(indexer, dim) = {.idx = {.arr = idx}, .isSeq = false, .isBatch = false};
  });
}

af_err af_set_seq_indexer(af_index_t* indexer, const af_seq* idx, dim_t dim, bool is_batch) {
  return entry([&] {
    require_pointer(idx, "idx");
    indexer_at(indexer, dim) = to_indexer(*idx, is_batch);
  });
}

af_err af_set_seq_param_indexer(af_index_t* indexer, double begin, double end, double step,
                                dim_t dim, bool is_batch) {
  return entry([&] { indexer_at(indexer, dim) = to_indexer({begin, end, step}, is_batch); });
}
