// What a kiln.Array is. The graph's arrays never change, so an assignment gives the variable
// another one, and each of its views reads that afresh. Unless stated, a caller has the GIL.
//
// NumPy's strides decide whether a reshape is a view, and what orders K and A mean. So a variable
// keeps the strides that NumPy's array would have, whatever the engine does with its elements.
#pragma once

#include <list>

#include "exec/evaluate.h"
#include "index_map.h"

namespace kiln::python {

class Variable {
 public:
  // It shares no memory that another library can see. This needs no GIL.
  explicit Variable(const Array& value);
  // `order` lists the axes from the fastest on.
  Variable(const Array& value, const Indices& order);
  // Without axes it is a scalar, which never changes.
  static Variable result(const Array& value);
  // An index map on another library's memory.
  static Variable over(const Array& memory, const IndexMap& index_map, bool is_read_only);

  Variable(Variable&&) = default;
  Variable& operator=(Variable&&) = delete;
  ~Variable();

  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  Device& device() const { return *device_; }
  bool is_scalar() const { return is_scalar_; }
  bool is_read_only() const { return is_read_only_; }
  bool has_base_of(const Variable& other) const { return cell_ == other.cell_; }
  // In bytes, within the memory that NumPy's base would have.
  Place place() const;
  bool is_in_c_order() const { return ascends(shape_, place_.strides); }
  Array value();

  // `part` has the variable's shape as its frame.
  Variable view(const IndexMap& part);
  // Nothing where NumPy would copy.
  std::optional<Variable> reshaped_view(const Shape& shape);
  // It starts at the coordinates `first`, and a step along axis n adds moves[n] to them.
  Variable affine_view(const Shape& shape, const Indices& first, std::span<const Indices> moves);
  Variable read_only() &&;

  // Each assignment writes only the elements that it names, whatever other threads do meanwhile.
  // `values` has the variable's type and device, and stretches to the part.
  void assign(const IndexMap& part, const Array& values);
  // `mask` has the variable's shape.
  void assign_where(const Array& mask, const Array& value);
  bool is_view_of(const Variable& other, const IndexMap& part) const;

  // The positions are signed, flat, and inside the variable.
  void scatter(const Array& positions, const Array& values);

  struct Extent {
    Shape shape;
    Layout layout;
  };
  // Nothing unless another library can see the elements. Without strides, it is the whole base.
  std::optional<Extent> exposed_extent() const;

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
    int loans = 0;
  };
  struct View {
    IndexMap index_map;
    uint64_t version = 0;  // The cell's, if `reading` is one of its own.
    std::list<Held>::iterator reading;
  };

  Variable(std::shared_ptr<Cell> cell, IndexMap index_map, Place place, bool is_read_only);

  const Array& base() const;
  IndexMap index_map() const { return view_ ? view_->index_map : IndexMap::whole(shape_); }
  Variable view_with(IndexMap index_map, Place place, const Array& value);
  Variable empty_view(DType type, const Shape& shape) const;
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
  Place place_;  // It has no strides if they are dense and in C's order.
  bool is_scalar_ = false;
  bool is_read_only_ = false;
};

}  // namespace kiln::python
