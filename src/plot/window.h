// A grid of panels on a screen. It keeps what was drawn, to draw it again at another size.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "plot/panel.h"
#include "plot/screen.h"

namespace kiln::plot {

struct Cell {
  int row = 0;
  int column = 0;

  auto operator<=>(const Cell&) const = default;
};

// Without a cell, the whole window, which the first cell's panel then fills.
using Place = std::optional<Cell>;

// Any thread may use it.
class Window {
 public:
  explicit Window(std::unique_ptr<Screen> screen) : screen_(std::move(screen)) {}

  void resize(Size size);
  void move(int x, int y);
  void rename(const std::string& title);
  void set_visible(bool is_visible);
  bool is_closed();

  void divide(int rows, int columns);
  Size size_of(Place place);
  void change_axes(Place place, const std::function<void(Axes&)>& change);

  // In the whole window, a drawing appears at once, and replaces the last of its kind. In a cell,
  // all those since the last `show` replace what it held.
  void draw(Place place, Image image, const std::string& title);
  void draw(Place place, Series series, const std::string& title);
  void show();

 private:
  Panel& panel_at(Place place);
  Panel& panel_to_draw(Place place);
  Box box_of(Place place) const;
  Events poll();
  void poll_and_present();
  void present();

  std::mutex mutex_;
  std::unique_ptr<Screen> screen_;
  int rows_ = 1;
  int columns_ = 1;
  std::map<Cell, Panel> panels_;
  std::set<Cell> drawn_;  // Since the last frame.
  bool shows_grid_ = true;
  bool has_unasked_frame_ = false;  // The last call drew in the whole window.
  Camera camera_;
};

}  // namespace kiln::plot
