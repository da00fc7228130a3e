#include "variable.h"

#include <numeric>

#include "base/error.h"
#include "exec/exposure.h"
#include "exec/tracing.h"
#include "gil.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::python {
namespace {

bool is_exposed(const Array& x) { return x.node()->is_exposed; }

// The elements as they are now.
Array independent(const Array& x) {
  if (!is_exposed(x)) return x;
  const Unlocked guard;
  Array own = copy(x);
  settle(own);
  return own;
}

Array flat_positions(const Array& x) {
  return ops::iota(x.device(), ops::index_type(x.elements()), x.shape());
}

Array shown_by(const IndexMap& index_map, const Array& base) {
  const Array numbers = index_map.read(base);
  if (index_map.part == IndexMap::all) return numbers;
  return index_map.part == IndexMap::real ? ops::real_part(numbers) : ops::imaginary_part(numbers);
}

// Whole numbers, of which the index map's part is `values`.
Array completed(const IndexMap& index_map, const Array& values, const Array& old) {
  return index_map.part == IndexMap::real ? ops::make_complex(values, ops::imaginary_part(old))
                                          : ops::make_complex(ops::real_part(old), values);
}

Array merged(const Array& mask, const Array& value, const Array& old) {
  // If the expression has grown too long, it is best cut here, where each iteration of a loop
  // starts.
  const Held held(old);
  return ops::select(mask, value, old);
}

// Into a base that is not exposed.
void write(Array& base, const IndexMap& target, Array values) {
  if (target.part != IndexMap::all) values = completed(target, values, target.read(base));
  if (target.covers(base.elements())) {
    base = reshape(broadcast(values, target.shape), base.shape());
  } else if (target.frames(base.shape())) {
    overwrite(base, target.region, target.in_frame_order(values));
  } else {
    scatter(base, target.read(flat_positions(base)), values);
  }
}

// The elements of an exposed base that an index map shows. Complex numbers count as pairs of reals
// if it shows one part, so that the other is never written.
struct Exposed {
  const Array& base;
  const IndexMap& index_map;

  bool is_part() const { return index_map.part != IndexMap::all; }
  Index part_offset() const { return index_map.part == IndexMap::imaginary ? 1 : 0; }

  Array memory() const {
    if (!is_part()) return base;
    return array_over(base.device(), real_type(base.type()), {1}, {storage_of(base), 0, {1}});
  }

  // `place` is the index map's, in bytes. Another library's memory really has those strides.
  std::optional<Layout> layout(Place place) const {
    Layout own = layout_of(base);
    const Index parts = is_part() ? 2 : 1;
    if (own.storage->is_foreign) {
      const Index size = size_of(base.type()) / parts;
      for (int axis = 0; axis < index_map.shape.size(); ++axis)
        place.strides[axis] = index_map.shape[axis] == 1 ? 1 : place.strides[axis] / size;
      return Layout{std::move(own.storage), place.offset / size, std::move(place.strides)};
    }
    if (index_map.outer) return std::nullopt;
    place = index_map.place_in_base();
    for (Index& stride : place.strides) stride *= parts;
    return Layout{std::move(own.storage), parts * (own.offset + place.offset) + part_offset(),
                  std::move(place.strides)};
  }

  Array offsets() const {
    Layout own = layout_of(base);
    const Index parts = is_part() ? 2 : 1;
    for (Index& stride : own.strides) stride *= parts;
    const Index count = static_cast<Index>(own.storage->bytes) / size_of(base.type()) * parts;
    return index_map.read(offsets_at(base.device(), ops::index_type(count), base.shape(),
                                     {parts * own.offset + part_offset(), own.strides}));
  }
};

// Of a part of the elements at `place`.
Place place_of(const IndexMap& part, const Place& place, DType type) {
  Place result = part.place(place.strides);
  result.offset += place.offset + (part.part == IndexMap::imaginary ? size_of(type) / 2 : 0);
  return result;
}

Place place_of(const Indices& first, std::span<const Indices> moves, const Place& place) {
  const auto distance = [&](const Indices& move) {
    return std::inner_product(move.begin(), move.end(), place.strides.begin(), Index{0});
  };
  Place result = {place.offset + distance(first),
                  Strides::filled(static_cast<int>(moves.size()), 0)};
  std::ranges::transform(moves, result.strides.begin(), distance);
  return result;
}

}  // namespace

Variable::Variable(const Array& value)
    : cell_(std::make_shared<Cell>(independent(value))),
      type_(value.type()),
      shape_(value.shape()),
      device_(&value.device()) {}

Variable::Variable(const Array& value, const Indices& order) : Variable(value) {
  if (!std::ranges::is_sorted(order) && !value.is_empty())
    place_.strides = dense_strides_in(order, shape_, size_of(type_));
}

Variable::Variable(std::shared_ptr<Cell> cell, IndexMap index_map, Place place, bool is_read_only)
    : cell_(std::move(cell)),
      view_(std::make_unique<View>(View{std::move(index_map)})),
      type_(view_->index_map.part == IndexMap::all ? base().type() : real_type(base().type())),
      shape_(view_->index_map.shape),
      device_(&base().device()),
      place_(std::move(place)),
      is_read_only_(is_read_only) {}

Variable Variable::result(const Array& value) {
  Variable variable(value);
  variable.is_scalar_ = value.rank() == 0;
  return variable;
}

Variable Variable::over(const Array& memory, const IndexMap& index_map, bool is_read_only) {
  Layout layout = layout_of(memory);
  for (Index& stride : layout.strides) stride *= size_of(memory.type());
  const Place whole = {layout.offset * size_of(memory.type()), layout.strides};
  return {std::make_shared<Cell>(memory), index_map, place_of(index_map, whole, memory.type()),
          is_read_only};
}

Variable::~Variable() {
  if (!cell_) return;
  forget();
  cell_.reset();
  run_deferred();
}

const Array& Variable::base() const {
  while (cell_->is_changing) {
    const std::shared_ptr<Cell> cell = cell_;
    unlocked([&] { cell->is_changing.wait(true); });
  }
  return cell_->held.array();
}

void Variable::remember(const Array& value) {
  view_->reading = cell_->readings.emplace(cell_->readings.end(), value);
  view_->version = cell_->version;
}

void Variable::forget() {
  if (view_ && std::exchange(view_->version, 0) == cell_->version)
    cell_->readings.erase(view_->reading);
}

Array Variable::value() {
  run_deferred();
  Array whole = base();
  // Another library may have put any byte there.
  if (type_ == DType::b8 && is_exposed(whole)) return ops::nonzero(shown_by(index_map(), whole));
  if (!view_) return whole;
  if (is_exposed(whole)) return shown_by(view_->index_map, whole);
  if (view_->version != cell_->version) remember(shown_by(view_->index_map, whole));
  Array own = view_->reading->array();
  // With nothing left to share with, it need not keep the base alive.
  if (cell_.use_count() == 1) {
    cell_ = std::make_shared<Cell>(own);
    view_.reset();
  }
  return own;
}

Place Variable::place() const {
  if (place_.strides.size() == shape_.size()) return place_;
  Place dense = {0, dense_strides(shape_)};
  for (Index& stride : dense.strides) stride *= size_of(type_);
  return dense;
}

Variable Variable::view_with(IndexMap index_map, Place place, const Array& value) {
  if (is_scalar_) return result(value);
  Variable view(cell_, std::move(index_map), std::move(place), is_read_only_);
  if (!is_exposed(value)) view.remember(value);
  return view;
}

Variable Variable::empty_view(DType type, const Shape& shape) const {
  Variable view(allocate(*device_, type, shape));
  view.is_read_only_ = is_read_only_;
  return view;
}

Variable Variable::view(const IndexMap& part) {
  if (element_count(part.shape) == 0)
    return empty_view(part.part == IndexMap::all ? type_ : real_type(type_), part.shape);
  if (is_scalar_ && part.shape.size() > 0) return Variable(value()).view(part);
  const Array shown = shown_by(part, value());
  return view_with(view_ ? view_->index_map.then(part) : part, place_of(part, place(), type_),
                   shown);
}

std::optional<Variable> Variable::reshaped_view(const Shape& shape) {
  if (element_count(shape) == 0) return empty_view(type_, shape);
  const Place own = place();
  auto strides = restrided(shape_, own.strides, shape);
  if (!strides) return std::nullopt;
  const Array shown = reshape(value(), shape);
  return view_with(index_map().reshaped(shape), {own.offset, *std::move(strides)}, shown);
}

Variable Variable::affine_view(const Shape& shape, const Indices& first,
                               std::span<const Indices> moves) {
  if (element_count(shape) == 0) return empty_view(type_, shape);
  const IndexMap own = index_map();
  return {cell_, own.moved(shape, place_of(first, moves, own.place_in_base())),
          place_of(first, moves, place()), is_read_only_};
}

Variable Variable::read_only() && {
  is_read_only_ = true;
  return std::move(*this);
}

bool Variable::is_view_of(const Variable& other, const IndexMap& part) const {
  return view_ && cell_ == other.cell_ && view_->index_map == other.index_map().then(part);
}

void Variable::require_writable() const {
  if (is_scalar_) {
    fail(Error::type,
         "the array is a scalar, such as an element or a sum, and cannot be changed. asarray gives "
         "an array that can");
  }
  if (is_read_only_) fail(Error::argument, "the array is read-only. Its copy() can be changed");
}

void Variable::change(const std::function<void(Array&)>& work) {
  base();
  const auto finish = [](Cell* cell) {
    cell->is_changing = false;
    cell->is_changing.notify_all();
  };
  const std::shared_ptr<Cell> cell = cell_;
  cell->readings.clear();
  ++cell->version;
  cell->is_changing = true;
  const HandlersHeld held;
  std::unique_ptr<Cell, decltype(finish)> guard(cell.get());
  unlocked([&] {
    // A fork waits for this call, and holds the GIL. So the change must end before the call does.
    const auto ending = std::move(guard);
    cell->held.modify(work);
  });
}

void Variable::assign(const IndexMap& part, const Array& values) {
  require_writable();
  if (element_count(part.shape) == 0) return;
  Array own = independent(values);
  // No other thread can make this a base, and so change the meaning of the index map, while it
  // waits.
  const std::shared_ptr<Cell> pin = cell_;
  const IndexMap target = view_ ? view_->index_map.then(part) : part;
  change([&](Array& whole) {
    if (!is_exposed(whole)) return write(whole, target, std::move(own));
    const Exposed exposed = {whole, target};
    if (const auto layout = exposed.layout(place_of(part, place(), type_)))
      return overwrite_exposed(exposed.memory(), target.shape, layout->offset, layout->strides,
                               own);
    scatter_exposed(exposed.memory(), exposed.offsets(), own);
  });
}

void Variable::assign_where(const Array& mask, const Array& value) {
  // The standard has no scalars, so libraries that follow it mend any result through a mask.
  if (!is_scalar_ || is_read_only_) require_writable();
  if (mask.is_empty()) return;
  const Array chosen = independent(mask);
  const Array own = independent(value);
  const std::shared_ptr<Cell> pin = cell_;
  const IndexMap target = index_map();
  change([&](Array& whole) {
    if (!is_exposed(whole))
      return write(whole, target, merged(chosen, own, shown_by(target, whole)));
    const Exposed exposed = {whole, target};
    const Array offsets = exposed.offsets();
    scatter_exposed(exposed.memory(), ops::select(chosen, offsets, ops::integer_like(offsets, -1)),
                    own);
  });
}

void Variable::scatter(const Array& positions, const Array& values) {
  require_writable();
  if (positions.is_empty()) return;
  const Array places = independent(positions);
  Array own = independent(values);
  const std::shared_ptr<Cell> pin = cell_;
  const IndexMap target = index_map();
  const auto chosen_from = [&](const Array& shown) {
    return reshape(
        gather(reshape(shown, {shown.elements()}), 0, reshape(places, {places.elements()})),
        places.shape());
  };
  change([&](Array& whole) {
    if (is_exposed(whole)) {
      const Exposed exposed = {whole, target};
      return scatter_exposed(exposed.memory(), chosen_from(exposed.offsets()), own);
    }
    if (target.part != IndexMap::all) own = completed(target, own, chosen_from(target.read(whole)));
    const bool is_direct = target.covers(whole.elements());
    kiln::scatter(whole, is_direct ? places : chosen_from(target.read(flat_positions(whole))), own);
  });
}

std::optional<Variable::Extent> Variable::exposed_extent() const {
  const Array whole = base();
  if (!is_exposed(whole)) return std::nullopt;
  if (auto layout = Exposed{whole, index_map()}.layout(place()))
    return Extent{shape_, *std::move(layout)};
  return Extent{{whole.node()->bytes() / size_of(type_)}, {storage_of(whole), 0, {1}}};
}

Variable::Loan Variable::lend() {
  require_untraced(value(), "taking an address");
  if (is_scalar_) return Variable(value()).lend();
  const std::shared_ptr<Cell> cell = cell_;
  const IndexMap target = index_map();
  std::optional<Layout> layout;
  ++cell->loans;
  const auto give_back = [cell](void* /*nothing*/) {
    if (--cell->loans > 0) return;
    while (cell->is_changing) unlocked([&] { cell->is_changing.wait(true); });
    const auto storage = storage_of(cell->held.array());
    if (storage && cell->loans == 0) conceal(*storage);
  };
  std::shared_ptr<void> keeper(nullptr, give_back);
  change([&](Array& whole) {
    if (!is_exposed(whole)) {
      make_private(whole);
      expose(whole);
    }
    layout = Exposed{whole, target}.layout(place());
  });
  if (!layout) {
    fail(Error::argument,
         "no strides describe this view, since its base is kept in C's order. Share its copy()");
  }
  return {*std::move(layout), std::move(keeper)};
}

}  // namespace kiln::python
