#include "variable.h"

#include "base/error.h"
#include "gil.h"
#include "graph/exposure.h"
#include "graph/tracing.h"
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

void scatter_into(Array& base, const Array& positions, const Array& values) {
  if (!is_exposed(base)) return scatter(base, positions, values);
  Array own = independent(base);
  scatter(own, positions, values);
  const Layout layout = layout_of(base);
  overwrite_exposed(base, base.shape(), layout.offset, layout.strides, own);
}

Array shown_by(const Window& window, const Array& base) {
  const Array numbers = window.read(base);
  if (window.part == Window::all) return numbers;
  return window.part == Window::real ? ops::real_part(numbers) : ops::imaginary_part(numbers);
}

// Whole numbers, of which the window's part is `values`.
Array completed(const Window& window, const Array& values, const Array& old) {
  return independent(window.part == Window::real
                         ? ops::make_complex(values, ops::imaginary_part(old))
                         : ops::make_complex(ops::real_part(old), values));
}

// Of the window's elements, in an evaluated base.
Layout layout_through(const Window& window, const Array& base) {
  Layout layout = layout_of(base);
  Window::Place place =
      window.frames(base.shape()) ? window.place(layout.strides) : window.place_in_base();
  return {std::move(layout.storage), layout.offset + place.offset, std::move(place.strides)};
}

}  // namespace

Variable::Variable(const Array& value)
    : cell_(std::make_shared<Cell>(independent(value))),
      type_(value.type()),
      shape_(value.shape()),
      device_(&value.device()) {}

Variable::Variable(std::shared_ptr<Cell> cell, Window window)
    : cell_(std::move(cell)),
      view_(std::make_unique<View>(View{std::move(window)})),
      type_(view_->window.part == Window::all ? base().type() : real_type(base().type())),
      shape_(view_->window.shape),
      device_(&base().device()) {}

Variable Variable::over(const Array& memory, const Window& window, bool is_read_only) {
  auto cell = std::make_shared<Cell>(memory);
  cell->is_read_only = is_read_only;
  cell->has_gaps = !is_dense(memory.shape(), layout_of(memory).strides);
  return {std::move(cell), window};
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
  if (!view_) return whole;
  if (is_exposed(whole)) return shown_by(view_->window, whole);
  if (view_->version != cell_->version) remember(shown_by(view_->window, whole));
  Array own = view_->reading->array();
  // With nothing left to share with, it need not keep the base alive.
  if (cell_.use_count() == 1) {
    cell_ = std::make_shared<Cell>(own);
    view_.reset();
  }
  return own;
}

Variable Variable::view_with(Window window, const Array& value) {
  Variable result(cell_, std::move(window));
  if (!is_exposed(value)) result.remember(value);
  return result;
}

Variable Variable::view(const Window& part) {
  if (element_count(part.shape) == 0)
    return Variable(
        allocate(*device_, part.part == Window::all ? type_ : real_type(type_), part.shape));
  const Array shown = shown_by(part, value());
  return view_with(view_ ? view_->window.then(part) : part, shown);
}

std::optional<Variable> Variable::reshaped_view(const Shape& shape) {
  const Array shown = reshape(value(), shape);
  if (shown.is_empty()) return Variable(shown);
  auto wanted = window().reshaped(shape, !cell_->has_gaps);
  if (!wanted) return std::nullopt;
  return view_with(*std::move(wanted), shown);
}

bool Variable::is_view_of(const Variable& other, const Window& part) const {
  return view_ && cell_ == other.cell_ && view_->window == other.window().then(part);
}

void Variable::require_writable() const {
  if (is_read_only())
    fail(Error::argument, "the array is read-only, since the memory that it shares is");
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
  const std::unique_ptr<Cell, decltype(finish)> guard(cell.get());
  const HandlersHeld held;
  unlocked([&] { cell->held.modify(work); });
}

void Variable::assign(const Window& part, const Array& values) {
  require_writable();
  if (element_count(part.shape) == 0) return;
  Array own = independent(values);
  // No other thread can make this a base, and so change the meaning of the window, while it waits.
  const std::shared_ptr<Cell> pin = cell_;
  const Window target = view_ ? view_->window.then(part) : part;
  change([&](Array& whole) {
    if (target.part != Window::all) own = completed(target, own, target.read(whole));
    if (is_exposed(whole)) {
      const Layout layout = layout_through(target, whole);
      overwrite_exposed(whole, target.shape, layout.offset, layout.strides, own);
    } else if (target.covers(whole.elements())) {
      whole = reshape(broadcast(own, target.shape), whole.shape());
    } else if (target.frames(whole.shape())) {
      overwrite(whole, target.region, target.in_frame_order(own));
    } else {
      scatter_into(whole, target.read(flat_positions(whole)), own);
    }
  });
}

void Variable::scatter(const Array& positions, const Array& values) {
  require_writable();
  if (positions.is_empty()) return;
  Array own = independent(values);
  const std::shared_ptr<Cell> pin = cell_;
  const Window target = window();
  change([&](Array& whole) {
    const auto chosen_from = [&](const Array& base) {
      const Array shown = reshape(target.read(base), {element_count(shape_)});
      return reshape(gather(shown, 0, reshape(positions, {positions.elements()})),
                     positions.shape());
    };
    if (target.part != Window::all) own = completed(target, own, chosen_from(whole));
    const bool is_direct = target.covers(whole.elements());
    scatter_into(whole, is_direct ? positions : chosen_from(flat_positions(whole)), own);
  });
}

Variable::Loan Variable::lend() {
  require_untraced(value(), "taking an address");
  const std::shared_ptr<Cell> cell = cell_;
  const Window target = window();
  Layout layout;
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
    layout = layout_through(target, whole);
  });
  if (target.part != Window::all) {
    layout.offset = 2 * layout.offset + (target.part == Window::imaginary ? 1 : 0);
    for (Index& stride : layout.strides) stride *= 2;
  }
  return {std::move(layout), std::move(keeper)};
}

}  // namespace kiln::python
