#include "api/c/index_arrays.h"

#include "api/c/arguments.h"
#include "base/settings.h"
#include "graph/evaluate.h"
#include "graph/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::api {
namespace {

DType position_type(const IndexArray& list) {
  const bool is_wide =
      size_of(list.given.type()) == 8 || ops::index_type(list.extent) == DType::s64;
  return is_wide ? DType::s64 : DType::s32;
}

Array number(const Array& beside, Index value, DType type) {
  return constant(beside.device(), Scalar::of_integer(value, type), {});
}

Array is_stray(const IndexArray& list) {
  const Array positions = list.for_writing();
  return ops::less(positions, ops::scalar_like(positions, 0));
}

// The bits of each position, as s64. None that strays is 0.
Array evidence_of(const IndexArray& list) {
  const auto bits = [](Number index) {
    const DType type = index.real.type();
    if (type == DType::f64) return bit_cast(index.real, DType::s64);
    return cast(type == DType::f32 ? bit_cast(index.real, DType::u32) : index.real, DType::s64);
  };
  return ops::elementwise("bits", DType::s64, bits, list.given);
}

std::string complaint(int64_t evidence, DType type, Index extent, int axis) {
  const auto bits = static_cast<uint64_t>(evidence);
  const std::string position = is_floating(type)    ? text("{}", decode(bits, widened(type)))
                               : type == DType::u64 ? text("{}", bits)
                                                    : text("{}", evidence);
  return text("the index of dim {} holds {}, but the dim has {} elements", axis, position, extent);
}

void require_inside(const IndexArray& list) {
  const Pause pause;
  const Array strays = is_stray(list);
  if (first_element(ops::any(strays, ops::every_axis)).real == 0) return;
  const Array place = ops::nonzero_positions(strays, DType::s64);
  const Array found = gather(ops::laid_along(evidence_of(list), 0, 1), 0, place);
  const auto evidence = static_cast<int64_t>(first_element(found).real);
  fail(Error::argument, "{}", complaint(evidence, list.given.type(), list.extent, list.axis));
}

}  // namespace

IndexArray::IndexArray(Array given_array, Index extent, int axis)
    : given(std::move(given_array)), extent(extent), axis(axis) {
  if (is_complex(given.type()) || given.type() == DType::b8)
    fail(Error::argument, "the index of dim {} is {}, but must hold real numbers", axis, given);
  if (extent == 0 && !given.is_empty())
    fail(Error::size, "the index of dim {} is {}, but that dim is empty", axis, given);
}

Array IndexArray::for_reading() const {
  if (given.is_empty()) return given;
  if (settings().check_indices) require_inside(*this);
  const bool stays_unsigned = given.type() == DType::u32 && position_type(*this) == DType::s32;
  const DType type = stays_unsigned ? DType::u32 : position_type(*this);
  const auto mirror = [](Number index, Number size) {
    const ir::Value i = index.real;
    const ir::Value n = size.real;
    const ir::Variable result = i.builder->variable(i);
    i.builder->when((i < 0) | (i >= n),
                    [&] { result.set(select(i < 0, (-1 - i) % n, n - 1 - i % n)); });
    return result.get();
  };
  return ops::elementwise("mirror", type, mirror, ops::cast(given, type),
                          number(given, extent, type));
}

Array IndexArray::for_writing() const {
  if (given.is_empty()) return given;
  const auto inside = [](Number index, Number size) {
    const ir::Value i = cast(index.real, size.real.type());
    ir::Value fits = (i >= 0) & (i < size.real);
    if (is_floating(index.real.type())) fits = fits & equal(index.real, index.real);
    return select(fits, i, -1);
  };
  const DType type = position_type(*this);
  // A gradient does not pass through positions.
  const Pause pause;
  return ops::elementwise("inside", type, inside, given, number(given, extent, type));
}

void write_checked(const std::vector<IndexArray>& lists,
                   const std::function<void(const Alarm*)>& write) {
  const auto is_empty = [](const IndexArray& list) { return list.given.is_empty(); };
  if (lists.empty() || std::ranges::any_of(lists, is_empty)) return write(nullptr);
  Device& device = lists.front().given.device();
  if (device.info().style == Style::blocks || settings().check_indices) {
    std::ranges::for_each(lists, require_inside);
    return write(nullptr);
  }
  // Each dim has a field of the record.
  Array fields = number(lists.front().given, -1, DType::s32);
  Array evidence = number(fields, 0, DType::s64);
  std::array<std::pair<DType, Index>, dim_count> dims{};
  for (const IndexArray& list : lists) {
    const Pause pause;
    const auto laid = [&](const Array& x) { return ops::laid_along(x, list.axis, dim_count); };
    const Array strays = laid(is_stray(list));
    fields = ops::select(strays, number(fields, list.axis, DType::s32), fields);
    evidence = ops::select(strays, laid(evidence_of(list)), evidence);
    dims[list.axis] = {list.given.type(), list.extent};
  }
  const auto launch = [&](Address record) {
    const Alarm alarm = {record, fields, evidence};
    write(&alarm);
  };
  device.faults().watch(launch, [dims](const FaultLog::Record& record) {
    for (int axis = 0; axis < dim_count; ++axis) {
      if (record[axis] == 0) continue;
      fail(Error::argument, "in an earlier assignment, {}",
           complaint(record[axis], dims[axis].first, dims[axis].second, axis));
    }
  });
}

}  // namespace kiln::api
