// What a kiln.Array is. The graph's arrays never change, so an assignment gives the variable
// another one, and each of its views reads that afresh. Unless stated, a caller has the GIL.
#pragma once

#include <list>

#include "graph/evaluate.h"
#include "window.h"

namespace kiln::python {

class Variable {
 public:
  // It shares no memory that another library can see. This needs no GIL.
  explicit Variable(const Array& value);
  // A window on another library's memory.
  static Variable over(const Array& memory, const Window& window, bool is_read_only);

  Variable(Variable&&) = default;
  Variable& operator=(Variable&&) = delete;
  ~Variable();

  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  Device& device() const { return *device_; }
  bool is_read_only() const { return cell_->is_read_only; }
  Array value();

  // `part` has the variable's shape as its frame.
  Variable view(const Window& part);
  // Nothing unless the result can be a view.
  std::optional<Variable> reshaped_view(const Shape& shape);

  // `values` has the variable's type and device, and stretches to the part.
  void assign(const Window& part, const Array& values);
  bool is_view_of(const Variable& other, const Window& part) const;

  // The positions are signed, flat, and inside the variable.
  void scatter(const Array& positions, const Array& values);

  struct Loan {
    Layout layout;
    std::shared_ptr<void> keeper;  // The memory is the variable's, and exposed, while this lives.
  };
  // The variable is not empty. The keeper is to be dropped with the GIL.
  Loan lend();

 private:
  // What a variable shares with its views.
  struct Cell {
    explicit Cell(const Array& value) : held(value) {}

    Held held;
    std::list<Held> readings;  // The views' values since the last assignment.
    uint64_t version = 1;
    std::atomic<bool> is_changing = false;
    bool is_read_only = false;
    bool has_gaps = false;
    int loans = 0;
  };
  struct View {
    Window window;
    uint64_t version = 0;  // The cell's, if `reading` is one of its own.
    std::list<Held>::iterator reading;
  };

  Variable(std::shared_ptr<Cell> cell, Window window);

  const Array& base() const;
  Window window() const { return view_ ? view_->window : Window::whole(shape_); }
  Variable view_with(Window window, const Array& value);
  void remember(const Array& value);
  void forget();
  void require_writable() const;
  // `work` gets the base, and runs without the GIL.
  void change(const std::function<void(Array&)>& work);

  std::shared_ptr<Cell> cell_;
  std::unique_ptr<View> view_;
  DType type_;
  Shape shape_;
  Device* device_;
};

}  // namespace kiln::python
