// What a kiln.Array is. The graph's arrays never change, so an assignment gives the variable
// another one, and each of its views reads that afresh. Unless stated, a caller has the GIL.
//
// NumPy's strides decide whether a reshape is a view, and what orders K and A mean. So a variable
// keeps the strides that NumPy's array would have, whatever the engine does with its elements.
#pragma once

#include <list>

#include "exec/evaluate.h"
#include "index_map.h"
#include "ops/data/masked.h"

namespace kiln::python {

class Variable {
 public:
  // It shares no memory that another library can see. This needs no GIL.
  explicit Variable(const Array& value);
  // `order` lists the axes from the fastest on.
  Variable(const Array& value, const Indices& order);
  // A scalar of the host's. It has no node until something needs one.
  Variable(Device& device, const Scalar& number)
      : device_(&device), number_(number), is_scalar_(true) {}
  // Its shape is found only if something needs it.
  explicit Variable(const ops::Masked& picked);
  // Without axes it is a scalar, which never changes.
  static Variable result(const Array& value);
  // A selection of another library's memory.
  static Variable over(const Array& memory, const Selection& selection, bool is_read_only);

  Variable(Variable&&) = default;
  Variable& operator=(Variable&&) = delete;
  ~Variable();

  DType type() const { return number_.type; }
  const Shape& shape() const {
    if (uncounted_) count();
    return map_.shape;
  }
  Device& device() const { return *device_; }
  bool is_scalar() const { return is_scalar_; }
  bool is_read_only() const { return is_read_only_; }
  bool has_base_of(const Variable& other) const { return root() == other.root(); }
  // In bytes, within the memory that NumPy's base would have.
  Place place() const;
  bool is_in_c_order() const;
  Array value();
  // What must be evaluated for it to be in memory.
  Array work();

  // Its one element, if it is a scalar and that needs no kernel.
  const Scalar* number() { return !cell_ && is_scalar_ ? &number_ : find_number(); }
  // The same for any element. These coordinates are inside.
  std::optional<Scalar> element(std::span<const Index> coordinates);
  // False unless it needs no kernel either.
  bool set_element(std::span<const Index> coordinates, const Scalar& number);
  // What a mask has picked, unless it has been counted.
  std::optional<ops::Masked> uncounted() const;
  void replace_uncounted(const Array& values);

  Variable view(const Selection& part);
  // Nothing where NumPy would copy.
  std::optional<Variable> reshaped_view(const Shape& shape);
  // It starts at the coordinates `first`, and a step along axis n adds moves[n] to them.
  Variable affine_view(const Shape& shape, const Indices& first, std::span<const Indices> moves);
  Variable read_only() &&;
  // The same bytes. A write through it rewrites all that this variable shows.
  Variable view_as(DType type);

  // Whether NumPy's array would have a base.
  bool has_base() const { return has_base_; }
  // Null if that has gone.
  const Variable* owner() const { return root()->owner; }
  Variable whole_base() const;
  // It takes the other's place, as when its shape is set.
  void become(const Variable& other);
  // False if it is read-only for another reason than this call.
  bool set_writable(bool is_wanted);

  // Each assignment writes only the elements that it names, whatever other threads do meanwhile.
  // `values` has the variable's type and device, and stretches to the part.
  void assign(const Selection& part, Array values);
  void assign(Array values);
  // Both stretch to the variable's shape. If `source` holds those values uncounted, it gets the
  // variable's instead, so that it does not stand in the way.
  void assign_where(const Array& mask, Array values, Variable* source = nullptr);
  bool is_view_of(const Variable& other, const Selection& part) const;

  // The positions are signed and flat. They are inside the variable, or else negative.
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
    explicit Cell(const Array& value) : device(value.device()), type(value.type()), held(value) {}

    Device& device;
    const DType type;
    Held held;
    std::list<Held> readings;  // The views' values since the last assignment, while it is lazy.
    uint64_t version = 1;
    std::atomic<bool> is_changing = false;
    int loans = 0;
    const Variable* owner = nullptr;  // The one that is no view, once it has been viewed.
    // If it holds another variable's bytes as another type: that, and its cell's version then.
    std::unique_ptr<Variable> source;
    uint64_t source_version = 0;
  };
  struct Uncounted;

  Variable(std::shared_ptr<Cell> cell, IndexMap&& index_map, bool is_read_only);

  const std::shared_ptr<Cell>& cell() const;
  const Array& base() const;
  const Cell* root() const { return cell()->source ? cell_->source->root() : cell_.get(); }
  void count() const;
  void follow_source() const;
  const std::shared_ptr<Cell>& cell_for_view() const;
  const Scalar* find_number();
  std::optional<Index> position_of(std::span<const Index> coordinates) const;
  IndexMap index_map() const { return is_view_ ? map_ : IndexMap::whole(shape()); }
  Variable placed_at(Place place) &&;
  Array shown();
  Variable empty_view(DType type, const Shape& shape) const;
  void forget();
  void disown();
  void require_writable() const;
  void assign_to(const IndexMap& target, const Selection* part, Array values);
  // `work` gets the base, and runs without the GIL.
  template <class Work>
  void change(const Work& work);

  Device* device_;
  Scalar number_;  // The type is always the variable's.
  // These three are found when they are first needed.
  mutable std::shared_ptr<Cell> cell_;
  mutable std::shared_ptr<Uncounted> uncounted_;
  mutable IndexMap map_;  // Only its shape means anything, unless it is a view.
  Place place_;
  uint64_t version_ = 0;  // The cell's, if `reading_` is one of its own.
  std::list<Held>::iterator reading_;
  bool has_own_place_ = false;  // Otherwise NumPy's strides follow from the index map.
  bool is_view_ = false;
  bool is_scalar_ = false;
  bool is_read_only_ = false;
  bool is_locked_ = false;  // The user has made it read-only.
  bool has_base_ = false;
};

}  // namespace kiln::python
