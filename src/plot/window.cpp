#include "plot/window.h"

#include <utility>

#include "base/error.h"

namespace kiln::plot {

void Window::resize(Size size) {
  const std::lock_guard lock(mutex_);
  screen_->resize(size);
  has_unasked_frame_ = false;
}

void Window::move(int x, int y) {
  const std::lock_guard lock(mutex_);
  screen_->move(x, y);
}

void Window::rename(const std::string& title) {
  const std::lock_guard lock(mutex_);
  screen_->rename(title);
}

void Window::set_visible(bool is_visible) {
  const std::lock_guard lock(mutex_);
  screen_->set_visible(is_visible);
}

bool Window::is_closed() {
  const std::lock_guard lock(mutex_);
  const Events events = poll();
  // Half of the next frame is not shown.
  if ((events.needs_frame || events.drag.length() > 0) && drawn_.empty()) present();
  return events.is_closed;
}

void Window::divide(int rows, int columns) {
  const std::lock_guard lock(mutex_);
  if (rows == rows_ && columns == columns_) return;
  rows_ = rows;
  columns_ = columns;
  panels_.clear();
  drawn_.clear();
  has_unasked_frame_ = false;
}

Size Window::size_of(Place place) {
  const std::lock_guard lock(mutex_);
  panel_at(place);
  const Box box = box_of(place);
  return {std::max(static_cast<int>(box.width), 1), std::max(static_cast<int>(box.height), 1)};
}

void Window::change_axes(Place place, const std::function<void(Axes&)>& change) {
  const std::lock_guard lock(mutex_);
  change(panel_at(place).axes);
  has_unasked_frame_ = false;
}

void Window::draw(Place place, Image image, const std::string& title) {
  const std::lock_guard lock(mutex_);
  panel_to_draw(place).add(std::move(image), title);
  if (!place) poll_and_present();
}

void Window::draw(Place place, Series series, const std::string& title) {
  const std::lock_guard lock(mutex_);
  Panel& panel = panel_to_draw(place);
  if (!place) panel.remove(series.kind);
  panel.add(std::move(series), title);
  if (!place) poll_and_present();
}

void Window::show() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_unasked_frame_, false)) poll_and_present();
}

Panel& Window::panel_at(Place place) {
  const Cell cell = place.value_or(Cell());
  if (cell.row >= rows_ || cell.column >= columns_) {
    fail(Error::argument, "the cell is ({}, {}), but the grid has {} by {}", cell.row, cell.column,
         rows_, columns_);
  }
  return panels_[cell];
}

Panel& Window::panel_to_draw(Place place) {
  Panel& panel = panel_at(place);
  if (place && drawn_.insert(*place).second) panel.clear();
  // Neither keeps what the other left in the panel that they share.
  if (std::exchange(shows_grid_, place.has_value()) != place.has_value())
    panel_at(std::nullopt).clear();
  has_unasked_frame_ = !place;
  return panel;
}

Box Window::box_of(Place place) const {
  const double width = screen_->size().width;
  const double height = screen_->size().height;
  if (!place) return {0, 0, width, height};
  const auto x = [&](int column) { return std::floor(width * column / columns_); };
  const auto y = [&](int row) { return std::floor(height * row / rows_); };
  const auto [row, column] = *place;
  return {x(column), y(row), x(column + 1) - x(column), y(row + 1) - y(row)};
}

Events Window::poll() {
  const Events events = screen_->poll();
  camera_.turn(events.drag);
  return events;
}

void Window::poll_and_present() {
  poll();
  present();
}

void Window::present() {
  drawn_.clear();
  if (!screen_->wants_frames()) return;
  Bitmap frame(screen_->size(), opaque | 0xffffff);
  if (shows_grid_) {
    for (auto& [cell, panel] : panels_) panel.draw(frame, box_of(cell), camera_);
  } else {
    panel_at(std::nullopt).draw(frame, box_of(std::nullopt), camera_);
  }
  screen_->present(frame);
}

}  // namespace kiln::plot
