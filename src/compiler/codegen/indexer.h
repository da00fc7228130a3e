// Turns affine indices into instructions, and sizes into a kernel's arguments.
#pragma once

#include <map>

#include "compiler/codegen/affine_index.h"
#include "compiler/plan.h"

namespace kiln {

struct IndexOptions {
  TargetKind target_kind;
  // A general kernel knows no size at all, so that small arrays of every shape share it.
  bool is_specialized;
  DType type = DType::s32;
};

class Indexer {
 public:
  Indexer(ir::Builder& builder, IndexOptions options, Sizes& sizes)
      : builder_(builder), options_(options), sizes_(sizes) {}

  ir::Builder& builder() const { return builder_; }
  const IndexOptions& options() const { return options_; }
  Sizes& sizes() const { return sizes_; }

  // Each of these adds a parameter, unless the kernel already has it.
  ir::Value size(Size size);
  ir::Value runtime_value(int position, DType type);
  ir::MemoryId buffer(int slot, DType type, bool writable);
  const std::vector<Binding>& bindings() const { return bindings_; }
  // Among the capture's values, or `none` if it is not one of them.
  int position_of(ir::Value value) const;

  // Any integer, as a position.
  AffineIndex atom(ir::Value value, Index low, Index high);
  ir::Value emit(const AffineIndex& position);
  AffineIndex scaled(const AffineIndex& x, Size factor);
  // The position of these coordinates in column-major order, along `axes`.
  AffineIndex flatten(const Coordinates& coordinates, const Shape& shape, AxisSet axes);
  // These two need a position that is not negative.
  AffineIndex quotient(const AffineIndex& x, Index divisor);
  AffineIndex remainder(const AffineIndex& x, Index divisor);
  AffineIndex read_across(Border border, const AffineIndex& x, Index extent);
  // Sets the coordinates along `axes` from their position in column-major order.
  void unflatten(const AffineIndex& flat, const Shape& shape, AxisSet axes,
                 Coordinates& coordinates);

  // Guards. Each is absent if it always holds.
  ir::Value below(const AffineIndex& x, Size limit);
  ir::Value at_least(const AffineIndex& x, Index bound);

  // Whether some position did not fit the type, so that the kernel must be made again.
  bool overflowed() const { return overflowed_ && !sizes_.are_general(); }
  // Names the iteration space's flat position. `least_divisor` is the least it had to be divided
  // by, or 0.
  void watch(const AffineIndex& flat);
  Index least_divisor() const { return least_divisor_; }

 private:
  ir::Value fixed(Index value, DType type, bool is_small);
  ir::Value divide(ir::Value x, Size divisor);
  AffineIndex flag(ir::Value condition);

  ir::Builder& builder_;
  IndexOptions options_;
  Sizes& sizes_;
  std::vector<Binding> bindings_;
  std::map<std::pair<Index, DType>, ir::Value> fixed_;
  std::map<int, ir::Value> runtime_values_;
  std::map<int, ir::MemoryId> buffers_;
  bool overflowed_ = false;
  int watched_ = ir::none;
  Index least_divisor_ = 0;
};

}  // namespace kiln
