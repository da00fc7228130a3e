#include "variable.h"

#include <deque>
#include <numeric>

#include "base/error.h"
#include "exec/exposure.h"
#include "exec/tracing.h"
#include "gil.h"
#include "ops/data/create.h"
#include "ops/data/strided.h"
#include "ops/maths/maths.h"
#include "ops/maths/representation.h"

namespace kiln::python {
namespace {

// A lazy array of so few elements is stored as soon as one of them is read.
constexpr Index most_stored_for_element = 1 << 16;
// Each keeps all of its source alive, so older ones are counted.
constexpr size_t most_uncounted = 8;

bool is_exposed(const Array& x) { return x.node()->is_exposed; }

// The elements as they are now.
Array independent(Array x) {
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
  if (index_map.part == Part::all) return numbers;
  return index_map.part == Part::real ? ops::real_part(numbers) : ops::imaginary_part(numbers);
}

// Whole numbers, of which the index map's part is `values`.
Array completed(const IndexMap& index_map, const Array& values, const Array& old) {
  return index_map.part == Part::real ? ops::make_complex(values, ops::imaginary_part(old))
                                      : ops::make_complex(ops::real_part(old), values);
}

// Into a base that is not exposed.
void write(Array& base, const IndexMap& target, Array values) {
  if (target.part != Part::all) values = completed(target, values, target.read(base));
  if (!target.outer) return ops::write_window(base, target.window(), values);
  scatter(base, target.read(flat_positions(base)), values);
}

// The elements of an exposed base that an index map shows. Complex numbers count as pairs of reals
// if it shows one part, so that the other is never written.
struct Exposed {
  const Array& base;
  const IndexMap& index_map;

  bool is_part() const { return index_map.part != Part::all; }
  Index part_offset() const { return index_map.part == Part::imaginary ? 1 : 0; }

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
    place = index_map.place;
    for (Index& stride : place.strides) stride *= parts;
    return Layout{std::move(own.storage), parts * (own.offset + place.offset) + part_offset(),
                  std::move(place.strides)};
  }

  Array offsets() const {
    Layout own = layout_of(base);
    const Index parts = is_part() ? 2 : 1;
    for (Index& stride : own.strides) stride *= parts;
    const Index count = static_cast<Index>(own.storage->bytes) / size_of(base.type()) * parts;
    return index_map.read(
        ops::offsets_in(base.device(), ops::index_type(count),
                        {base.shape(), parts * own.offset + part_offset(), own.strides}));
  }
};

// Of a part of the elements at `place`.
Place place_of(const Selection& part, const Place& place, DType type) {
  return part.place(place.offset + (part.part == Part::imaginary ? size_of(type) / 2 : 0),
                    place.strides);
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

struct Variable::Uncounted {
  Uncounted(const ops::Masked& picked)
      : values(picked.values), mask(picked.mask), inner_axes(picked.inner_axes) {}

  ops::Masked picked() const { return {values->array(), mask->array(), inner_axes}; }

  void count() {
    if (!mask) return;
    const Array line = [own = picked()] {
      const Unlocked guard;
      Array result = ops::compacted(own);
      evaluate(result);
      return result;
    }();
    if (!mask) return;  // Another thread was quicker.
    values.emplace(line);
    mask.reset();
  }

  std::optional<Held> values, mask;  // Once it is counted, it has no mask.
  int inner_axes;
};

Variable::Variable(const Array& value)
    : device_(&value.device()),
      number_{value.type()},
      cell_(is_exposed(value) ? std::make_shared<Cell>(independent(value))
                              : std::make_shared<Cell>(value)),
      map_{value.shape()} {}

Variable::Variable(const Array& value, const Indices& order) : Variable(value) {
  has_own_place_ = !std::ranges::is_sorted(order) && !value.is_empty();
  if (has_own_place_) place_.strides = dense_strides_in(order, map_.shape, size_of(type()));
}

Variable::Variable(const ops::Masked& picked)
    : device_(&picked.values.device()),
      number_{picked.values.type()},
      uncounted_(std::make_shared<Uncounted>(
          ops::Masked{independent(picked.values), independent(picked.mask), picked.inner_axes})) {
  static auto* const recent = new std::deque<std::weak_ptr<Uncounted>>;
  std::erase_if(*recent, [](const auto& each) { return each.expired(); });
  recent->push_back(uncounted_);
  if (recent->size() <= most_uncounted) return;
  const std::shared_ptr<Uncounted> oldest = recent->front().lock();
  recent->pop_front();
  oldest->count();
}

Variable::Variable(std::shared_ptr<Cell> cell, IndexMap&& index_map, bool is_read_only)
    : device_(&cell->device),
      number_{index_map.part == Part::all ? cell->type : real_type(cell->type)},
      cell_(std::move(cell)),
      map_(std::move(index_map)),
      is_view_(true),
      is_read_only_(is_read_only),
      has_base_(true) {}

Variable Variable::placed_at(Place place) && {
  place_ = std::move(place);
  has_own_place_ = true;
  return std::move(*this);
}

Variable Variable::result(const Array& value) {
  Variable variable(value);
  variable.is_scalar_ = value.rank() == 0;
  return variable;
}

Variable Variable::over(const Array& memory, const Selection& selection, bool is_read_only) {
  Layout layout = layout_of(memory);
  for (Index& stride : layout.strides) stride *= size_of(memory.type());
  const Place whole = {layout.offset * size_of(memory.type()), layout.strides};
  return Variable(std::make_shared<Cell>(memory), IndexMap::whole(memory.shape()).then(selection),
                  is_read_only)
      .placed_at(place_of(selection, whole, memory.type()));
}

Variable::~Variable() {
  if (!cell_ && !uncounted_) return;
  forget();
  disown();
  cell_.reset();
  uncounted_.reset();
  run_deferred();
}

void Variable::count() const {
  const std::shared_ptr<Uncounted> own = uncounted_;
  own->count();
  if (!uncounted_) return;
  cell_ = std::make_shared<Cell>(own->values->array());
  map_.shape = own->values->array().shape();
  uncounted_.reset();
}

std::optional<ops::Masked> Variable::uncounted() const {
  return uncounted_ && uncounted_->mask ? std::optional(uncounted_->picked()) : std::nullopt;
}

void Variable::replace_uncounted(const Array& values) { uncounted_->values.emplace(values); }

const std::shared_ptr<Variable::Cell>& Variable::cell() const {
  if (uncounted_) count();
  if (!cell_) cell_ = std::make_shared<Cell>(constant(*device_, number_, {}));
  return cell_;
}

const std::shared_ptr<Variable::Cell>& Variable::cell_for_view() const {
  if (!has_base_) cell()->owner = this;
  return cell();
}

void Variable::follow_source() const {
  const std::shared_ptr<Cell> pin = cell_;
  Variable& source = *pin->source;
  // Another library may write to exposed memory at any time.
  if (!is_exposed(source.base()) && source.cell_->version == pin->source_version) return;
  const Array values = independent(source.value());
  const uint64_t version = source.cell_->version;
  const Array fresh = unlocked([&] { return ops::reinterpreted(values, pin->type); });
  if (pin->is_changing) return;
  pin->readings.clear();
  pin->held.modify([&](Array& whole) { whole = fresh; });
  ++pin->version;
  pin->source_version = version;
}

const Array& Variable::base() const {
  if (cell()->source) follow_source();
  while (cell_->is_changing) {
    const std::shared_ptr<Cell> pin = cell_;
    unlocked([&] { pin->is_changing.wait(true); });
  }
  return cell_->held.array();
}

void Variable::forget() {
  if (version_ != 0 && std::exchange(version_, 0) == cell_->version)
    cell_->readings.erase(reading_);
}

void Variable::disown() {
  if (cell_ && cell_->owner == this) cell_->owner = nullptr;
}

// Of a view whose base is not exposed.
Array Variable::shown() {
  const Array& whole = base();
  if (version_ == cell_->version) return reading_->array();
  if (map_.part == Part::all && !map_.outer && std::ranges::count(map_.place.strides, 0) == 0 &&
      !(map_.shape == whole.shape() && map_.covers(whole.elements()))) {
    if (std::optional<Array> direct = window(whole, map_.window())) return *std::move(direct);
  }
  Array own = shown_by(map_, whole);
  // It is held, so that it is stored if it is much used.
  reading_ = cell_->readings.emplace(cell_->readings.end(), own);
  version_ = cell_->version;
  return own;
}

Array Variable::value() {
  if (!cell_ && is_scalar_) return constant(*device_, number_, {});
  run_deferred();
  if (is_exposed(base())) {
    const Array numbers = shown_by(index_map(), Array(base()));
    // Another library may have put any byte there.
    return type() == DType::b8 ? ops::nonzero(numbers) : numbers;
  }
  if (!is_view_) return base();
  Array own = shown();
  // With nothing left to share with, it need not keep the base alive.
  if (cell_.use_count() == 1 && !cell_->source) {
    auto alone = std::make_shared<Cell>(own);
    place_ = place();
    has_own_place_ = true;
    forget();
    cell_ = std::move(alone);
    map_ = {map_.shape};
    is_view_ = false;
  }
  return own;
}

Array Variable::work() {
  Array own = value();
  // A view of what is in memory has none.
  return is_view_ && own.node()->borrows ? base() : own;
}

const Scalar* Variable::find_number() {
  if (!is_scalar_ || device_->target().kind != TargetKind::cpu) return nullptr;
  const std::optional<Scalar> found = element_at_hand(base(), 0);
  if (!found) return nullptr;
  number_ = *found;
  if (cell_.use_count() == 1) cell_.reset();
  return &number_;
}

std::optional<Index> Variable::position_of(std::span<const Index> coordinates) const {
  if (map_.part != Part::all || map_.outer || is_scalar_) return std::nullopt;
  Index position = is_view_ ? map_.place.offset : 0;
  Index stride = 1;
  for (int axis = 0; axis < map_.shape.size(); stride *= map_.shape[axis++])
    position += coordinates[axis] * (is_view_ ? map_.place.strides[axis] : stride);
  return position;
}

std::optional<Scalar> Variable::element(std::span<const Index> coordinates) {
  if (device_->target().kind != TargetKind::cpu) return std::nullopt;
  for (bool has_evaluated = false;; has_evaluated = true) {
    const Array& whole = base();
    const std::optional<Index> position = position_of(coordinates);
    if (!position) return std::nullopt;
    if (std::optional<Scalar> found = element_at_hand(whole, *position)) {
      if (found->type == DType::b8) found->real = found->real != 0 ? 1 : 0;
      return found;
    }
    if (has_evaluated || whole.elements() > most_stored_for_element || whole.node()->trace != 0)
      return std::nullopt;
    unlocked([own = whole] { evaluate(own); });
  }
}

bool Variable::set_element(std::span<const Index> coordinates, const Scalar& number) {
  const Array& whole = base();
  const std::optional<Index> position = position_of(coordinates);
  return position && !is_read_only_ && cell_->readings.empty() && !cell_->source &&
         overwrite_at_once(whole, *position, number) && ++cell_->version != 0;
}

Place Variable::place() const {
  if (has_own_place_) return place_;
  Place own = is_view_ ? map_.place : Place{0, dense_strides(shape())};
  own.offset *= size_of(type());
  for (Index& stride : own.strides) stride *= size_of(type());
  return own;
}

bool Variable::is_in_c_order() const {
  return has_own_place_ ? ascends(map_.shape, place_.strides)
                        : !is_view_ || ascends(map_.shape, map_.place.strides);
}

Variable Variable::empty_view(DType type, const Shape& shape) const {
  Variable view(allocate(*device_, type, shape));
  view.is_read_only_ = is_read_only_;
  return view;
}

Variable Variable::view(const Selection& part) {
  if (element_count(part.shape) == 0)
    return empty_view(part.part == Part::all ? type() : real_type(type()), part.shape);
  if (is_scalar_) {
    if (part.shape.size() > 0) return Variable(value()).view(part);
    return result(shown_by(index_map().then(part), value()));
  }
  IndexMap inner = is_view_
                       ? map_.then(part)
                       : IndexMap{part.shape, part.place(0, dense_strides(shape())), part.part};
  if (!has_own_place_ && part.part == Part::all)
    return {cell_for_view(), std::move(inner), is_read_only_};
  return Variable(cell_for_view(), std::move(inner), is_read_only_)
      .placed_at(place_of(part, place(), type()));
}

std::optional<Variable> Variable::reshaped_view(const Shape& shape) {
  if (element_count(shape) == 0) return empty_view(type(), shape);
  const Place own = place();
  auto strides = restrided(map_.shape, own.strides, shape);
  if (!strides) return std::nullopt;
  if (is_scalar_) return result(reshape(value(), shape));
  Variable view(cell_for_view(), index_map().reshaped(shape), is_read_only_);
  if (!has_own_place_) return view;
  return std::move(view).placed_at({own.offset, *std::move(strides)});
}

Variable Variable::affine_view(const Shape& shape, const Indices& first,
                               std::span<const Indices> moves) {
  if (element_count(shape) == 0) return empty_view(type(), shape);
  const IndexMap own = index_map();
  return Variable(cell_for_view(), {shape, place_of(first, moves, own.place), own.part, own.outer},
                  is_read_only_)
      .placed_at(place_of(first, moves, place()));
}

Variable Variable::read_only() && {
  is_read_only_ = true;
  return std::move(*this);
}

Variable Variable::view_as(DType type) {
  const Array values = independent(value());
  const Array bytes = unlocked([&] { return ops::reinterpreted(values, type); });
  Variable other = is_scalar_ ? result(bytes) : Variable(bytes);
  other.is_read_only_ = is_read_only_;
  if (is_scalar_ || bytes.is_empty()) return other;
  other.has_base_ = true;
  other.cell_->source = std::make_unique<Variable>(view(Selection::whole(shape())));
  other.cell_->source_version = cell_->version;
  Place own = place();
  if (bytes.shape() != shape()) own.strides[0] = size_of(type);
  return std::move(other).placed_at(std::move(own));
}

Variable Variable::whole_base() const {
  if (cell()->source) return cell_->source->whole_base();
  Variable whole(cell_, IndexMap::whole(base().shape()), is_read_only_);
  whole.has_base_ = false;
  return whole;
}

void Variable::become(const Variable& other) {
  if (cell() != other.cell()) disown();
  forget();
  number_ = other.number_;
  cell_ = other.cell();
  map_ = other.map_;
  place_ = other.place_;
  has_own_place_ = other.has_own_place_;
  is_view_ = other.is_view_;
}

bool Variable::set_writable(bool is_wanted) {
  if (is_scalar_ || (is_read_only_ && !is_locked_)) return !is_wanted;
  is_read_only_ = is_locked_ = !is_wanted;
  return true;
}

bool Variable::is_view_of(const Variable& other, const Selection& part) const {
  return is_view_ && cell_ == other.cell_ && map_ == other.index_map().then(part);
}

void Variable::require_writable() const {
  if (is_scalar_) {
    fail(Error::type,
         "the array is a scalar, such as an element or a sum, and cannot be changed. asarray gives "
         "an array that can");
  }
  if (is_read_only_) fail(Error::argument, "the array is read-only. Its copy() can be changed");
}

template <class Work>
void Variable::change(const Work& work) {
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
  if (!cell->source) return;
  const Array values = cell->held.array();
  cell->source->assign(unlocked([&] { return ops::reinterpreted(values, cell->source->type()); }));
  cell->source_version = cell->source->cell_->version;
}

void Variable::assign(const Selection& part, Array values) {
  require_writable();
  if (element_count(part.shape) == 0) return;
  Array own = independent(std::move(values));
  assign_to(index_map().then(part), &part, std::move(own));
}

void Variable::assign(Array values) {
  require_writable();
  if (element_count(shape()) == 0) return;
  Array own = independent(std::move(values));
  assign_to(index_map(), nullptr, std::move(own));
}

void Variable::assign_to(const IndexMap& target, const Selection* part, Array values) {
  // No other thread can make this a base, and so change the meaning of the index map, while it
  // waits.
  const std::shared_ptr<Cell> pin = cell();
  change([&](Array& whole) {
    if (!is_exposed(whole)) return write(whole, target, std::move(values));
    const Exposed exposed = {whole, target};
    if (const auto layout =
            exposed.layout(part != nullptr ? place_of(*part, place(), type()) : place()))
      return overwrite_exposed(exposed.memory(), target.shape, layout->offset, layout->strides,
                               values);
    scatter_exposed(exposed.memory(), exposed.offsets(), values);
  });
}

void Variable::assign_where(const Array& mask, Array values, Variable* source) {
  // The standard has no scalars, so libraries that follow it mend any result through a mask.
  if (!is_scalar_ || is_read_only_) require_writable();
  if (mask.is_empty()) return;
  const Array chosen = independent(mask);
  std::optional<Array> own = independent(std::move(values));
  const std::shared_ptr<Cell> pin = cell();
  const IndexMap target = index_map();
  // What it reads must still be there when it is written back.
  while (!is_exposed(base())) {
    const uint64_t version = pin->version;
    std::optional<Array> old = value();
    Array merged = [&] {
      const Unlocked guard(may_launch(chosen, &*own, &*old));
      return ops::select(chosen, *own, *old);
    }();
    if (pin->version != version || pin->is_changing) continue;
    own.reset();
    old.reset();
    if (source != nullptr && source->uncounted()) source->replace_uncounted(merged);
    return assign_to(target, nullptr, std::move(merged));
  }
  change([&](Array& whole) {
    const Exposed exposed = {whole, target};
    const Array offsets = exposed.offsets();
    scatter_exposed(exposed.memory(), ops::select(chosen, offsets, ops::integer_like(offsets, -1)),
                    *own);
  });
}

void Variable::scatter(const Array& positions, const Array& values) {
  require_writable();
  if (positions.is_empty()) return;
  const Array places = independent(positions);
  Array own = independent(values);
  const std::shared_ptr<Cell> pin = cell();
  const IndexMap target = index_map();
  const auto chosen_from = [&](const Array& shown) {
    return reshape(
        gather(reshape(shown, {shown.elements()}), 0, reshape(places, {places.elements()})),
        places.shape());
  };
  const auto offsets_from = [&](const Array& shown) {
    const Array none = ops::integer_like(shown, -1);
    return ops::select(ops::less(places, ops::integer_like(places, 0)), none, chosen_from(shown));
  };
  change([&](Array& whole) {
    if (is_exposed(whole)) {
      const Exposed exposed = {whole, target};
      return scatter_exposed(exposed.memory(), offsets_from(exposed.offsets()), own);
    }
    if (target.part != Part::all) own = completed(target, own, chosen_from(target.read(whole)));
    const bool is_direct = target.covers(whole.elements());
    kiln::scatter(whole, is_direct ? places : offsets_from(target.read(flat_positions(whole))),
                  own);
  });
}

std::optional<Variable::Extent> Variable::exposed_extent() const {
  const Array whole = base();
  if (!is_exposed(whole)) return std::nullopt;
  if (auto layout = Exposed{whole, index_map()}.layout(place()))
    return Extent{shape(), *std::move(layout)};
  return Extent{{whole.node()->bytes() / size_of(type())}, {storage_of(whole), 0, {1}}};
}

Variable::Loan Variable::lend() {
  require_untraced(value(), "taking an address");
  if (is_scalar_) return Variable(value()).lend();
  const std::shared_ptr<Cell> cell = this->cell();
  if (cell->source)
    fail(Error::argument, "a view of another type cannot be shared. Its copy() can");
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
