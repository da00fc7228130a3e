// Writes the instructions that compute a group's terms at given coordinates. A schedule decides
// which lane visits which coordinates; this does the rest.
#pragma once

#include <set>

#include "graph/formula.h"
#include "graph/fusion.h"
#include "graph/indexer.h"

namespace kiln {

// One element. Where the guard is false it lies outside, and nothing is read or written for it.
struct Site {
  Coordinates at;
  ir::Value guard;
};

class Lowering {
 public:
  Lowering(const Expression& expression, const Fusion& fusion, int group, const std::string& name,
           int lanes, IndexOptions options);

  const Expression& expression() const { return expression_; }
  const Group& group() const { return fusion_.groups[group_]; }
  ir::Builder& builder() { return builder_; }
  Indexer& indexer() { return indexer_; }
  // Whether the term is read from memory rather than computed.
  bool is_loaded(int term) const;
  // The size of the arrays read and written so far.
  // Unlike the term's own estimate, it stops at what other kernels have stored.
  double code_of(int term) const;
  Index bytes() const;

  // That of a b8 term is a truth value, or else the u8 that it holds.
  Number value(int term, const Site& site);
  ir::Value truth(int term, const Site& site) { return cast(value(term, site).real, DType::b8); }
  // Tells `value` the answer at these coordinates, whatever the guard.
  void pin(int term, const Site& site, Number number);
  // Stores an output. Sites that are neighbours in memory share an access.
  void write(int term, std::span<const Site> sites);

 private:
  using Key = std::vector<Index>;

  Site fitted(int term, const Site& site) const;
  static Key key_of(int term, const Site& site);
  Number compute(int term, const Site& site);
  Number read(int term, const Site& site);
  Number read_view(const Item& item, const Site& site);
  Number read_reshaped(const Item& item, const Site& site);
  Number read_gathered(const Item& item, const Site& site);
  Position offset(int value_position, Index offset, Index low, Index high);
  Position address(const Item& item, const Site& site);
  int access_width(const Position& position, DType type) const;

  const Expression& expression_;
  const Fusion& fusion_;
  int group_;
  ir::Builder builder_;
  Indexer indexer_;
  std::map<Key, Number> known_;
  std::map<Key, Number> pinned_;
  std::set<int> touched_;
};

// The type in which memory holds each part of an element.
constexpr DType memory_type(DType type) { return type == DType::b8 ? DType::u8 : real_type(type); }

}  // namespace kiln
