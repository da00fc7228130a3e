// Writes the instructions that compute a group's nodes at given coordinates. A schedule decides
// which thread visits which coordinates; this does the rest.
#pragma once

#include <set>

#include "compiler/codegen/indexer.h"
#include "compiler/fusion/fusion.h"
#include "graph/formula.h"

namespace kiln {

// One element. Where the guard is false it lies outside, and nothing is read or written for it.
struct Site {
  Coordinates at;
  ir::Value guard;
  Coordinates slot;  // In a stencil's tile. It is empty once the element may be anywhere.
};

class Lowering {
 public:
  // A read or a write of one element of a buffer.
  struct Touch {
    int slot;
    DType type;
    AffineIndex address;
    bool is_written;
  };

  // An array's tile in work-group memory.
  struct Staged {
    ir::MemoryId real = ir::none, imag = ir::none;
    Strides strides;
  };

  Lowering(const Expression& expression, const Fusion& fusion, int group, const std::string& name,
           int threads, IndexOptions options);

  const Expression& expression() const { return expression_; }
  const Group& group() const { return fusion_.groups[group_]; }
  ir::Builder& builder() { return builder_; }
  Indexer& indexer() { return indexer_; }
  // For a kernel of several groups.
  void move_to(int group);
  // Whether the node is read from memory rather than computed.
  bool is_loaded(int id) const;
  // Unlike the node's own estimate, it stops at what other kernels have stored.
  double code_of(int id) const;
  // The size of the arrays read and written so far.
  Index bytes() const;
  // From now on it lists them there.
  void record(std::vector<Touch>& touches) { touches_ = &touches; }

  // That of a b8 node is a truth value, or else the u8 that it holds.
  Number value(int id, const Site& site);
  ir::Value truth(int id, const Site& site) { return cast(value(id, site).real, DType::b8); }
  // Tells `value` the answer at these coordinates, whatever the guard.
  void pin(int id, const Site& site, Number number);
  // The element of the group's product for the sites that come next.
  void hold_product(ir::Value element) { product_ = element; }
  // Stores an output. Sites that are neighbours in memory share an access.
  void write(int id, std::span<const Site> sites);
  // A load cannot move before a store that might meet it, so all are computed before any is stored.
  void write(std::span<const int> ids, std::span<const Site> sites);

  void write_staged(const Staged& place, const Coordinates& slot, const Number& number);
  // Between these two, sites that have a slot read the node from there.
  void stage(int id, const Staged& place) { staged_[id] = place; }
  void unstage(int id) { staged_.erase(id); }

 private:
  using Key = std::vector<Index>;

  Site fitted(int id, const Site& site) const;
  static Key key_of(int id, const Site& site);
  // Null unless it has been computed or pinned. Then the key is that for `known_`.
  const Number* known(Key& key, const Site& site) const;
  void compute_operands(int id, const Site& site);
  Number compute(int id, const Site& site);
  Number read(int id, const Site& site);
  ir::Value position_in(const Staged& place, const Coordinates& slot);
  Number read_staged(int id, const Staged& place, const Coordinates& slot);
  AffineIndex slot_across(const PlanNode& view, int axis, const Site& site, const Site& source);
  Number read_view(const PlanNode& node, const Site& site);
  Number read_reshaped(const PlanNode& node, const Site& site);
  Number read_gathered(const PlanNode& node, const Site& site);
  AffineIndex offset(int value_position, Index offset, Index low, Index high,
                     Index widest = ir::max_width);
  AffineIndex address(const PlanNode& node, const Site& site);
  ir::MemoryId memory_of(const PlanNode& node, bool is_written);
  int access_width(const AffineIndex& position, DType type, int widest) const;

  const Expression& expression_;
  const Fusion& fusion_;
  int group_;
  ir::Builder builder_;
  Indexer indexer_;
  std::map<Key, Number> known_;
  std::map<Key, Number> pinned_;
  std::map<int, Staged> staged_;
  ir::Value product_;
  std::set<int> touched_;
  std::vector<Touch>* touches_ = nullptr;
};

// The type in which memory holds each part of an element.
constexpr DType memory_type(DType type) { return type == DType::b8 ? DType::u8 : real_type(type); }

}  // namespace kiln
