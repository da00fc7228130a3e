// Where a window's frames go: to the desktop, or to files.
#pragma once

#include <memory>
#include <string>

#include "plot/bitmap.h"

namespace kiln::plot {

// What has happened to a window.
struct Events {
  bool is_closed = false;
  bool needs_frame = false;  // It has been uncovered or resized since the last frame.
  Spot drag;                 // Of the mouse, since the last poll.
};

// By itself, it shows nothing and is closed from the start.
class Screen {
 public:
  explicit Screen(Size size) : size_(size) {}
  virtual ~Screen() = default;

  Size size() const { return size_; }
  virtual bool wants_frames() const { return false; }
  virtual void present(const Bitmap& /*frame*/) {}
  // It may change the size.
  virtual Events poll() { return {true}; }

  virtual void resize(Size size) { size_ = size; }
  virtual void move(int /*x*/, int /*y*/) {}
  virtual void rename(const std::string& /*title*/) {}
  virtual void set_visible(bool /*is_visible*/) {}

 private:
  Size size_;
};

// The kind that the environment asks for.
std::unique_ptr<Screen> open_screen(Size size, const std::string& title);

// Tries Cairo and SDL, for the record of libraries.
void try_window_libraries();

}  // namespace kiln::plot
