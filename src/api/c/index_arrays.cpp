#include "api/c/index_arrays.h"

#include "api/c/arguments.h"
#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "platform/settings.h"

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

std::string complaint(const Scalar& position, Index extent, int axis) {
  const std::string shown = position.type == DType::u64 ? text("{}", position.real)
                            : position.type == DType::s64
                                ? text("{}", static_cast<int64_t>(position.real))
                                : text("{}", position.value().real());
  return text("the index of dim {} holds {}, but the dim has {} elements", axis, shown, extent);
}

void require_inside(const IndexArray& list, const Array& positions) {
  const Array all = all_examples(positions);
  if (first_element(reduce(Combine::min, all, every_axis)).value().real() >= 0) return;
  const NoGradScope no_grad;
  const Array places = ops::nonzero_positions(ops::less(all, ops::scalar_like(all, 0)), DType::s64);
  const Scalar first =
      first_element(gather(ops::laid_along(all_examples(list.given), 0, 1), 0, places));
  fail(Error::argument, "{}", complaint(first, list.extent, list.axis));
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
  if (settings().check_indices) require_inside(*this, for_writing());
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
  const NoGradScope no_grad;
  return ops::elementwise("inside", type, inside, given, number(given, extent, type));
}

void write_checked(std::span<const WrittenList> lists,
                   const std::function<void(std::span<const Alarm>)>& write) {
  const auto is_empty = [](const WrittenList& each) { return each.positions.is_empty(); };
  if (lists.empty() || std::ranges::any_of(lists, is_empty)) return write({});
  Device& device = lists.front().positions.device();
  if (device.target().kind == TargetKind::cpu || settings().check_indices) {
    for (const auto& [list, positions] : lists) require_inside(list, positions);
    return write({});
  }
  // Each dim has a field of the record.
  const auto launch = [&](Address record) {
    std::vector<Alarm> alarms;
    for (const auto& [list, positions] : lists) {
      const NoGradScope no_grad;
      alarms.push_back({{record.memory, record.offset + list.axis * sizeof(int64_t)},
                        ops::bit_not(ops::laid_along(positions, list.axis, dim_count)),
                        ops::laid_along(list.given, list.axis, dim_count)});
    }
    write(alarms);
  };
  std::array<std::pair<DType, Index>, dim_count> dims{};
  for (const auto& [list, positions] : lists) dims[list.axis] = {list.given.type(), list.extent};
  device.faults().watch(launch, [dims](const FaultLog::Record& record) {
    for (int axis = 0; axis < dim_count; ++axis) {
      if (record[axis] == 0) continue;
      const auto [type, extent] = dims[axis];
      fail(Error::argument, "in an earlier assignment, {}",
           complaint(Scalar::read(&record[axis], type), extent, axis));
    }
  });
}

}  // namespace kiln::api
