#include "exec/hazards.h"

namespace kiln {
namespace {

// With more views than this, it is quicker to part from them all once than to check each time.
constexpr long most_checked_views = 256;

// Guarded by the graph's lock.
struct Reader {
  int edges = 0;       // From the sources' expressions.
  bool reads = false;  // A written element.
  bool is_reached = false;
};

bool is_in_the_way(const Node& leaf, const Write& write) {
  return !leaf.is_retired &&
         (leaf.storage->leaf_count > most_checked_views || may_overlap(leaf.window(), write.reach));
}

// How many leaves but the target would see a written element, or -1 if another thread is
// preparing a launch or a copy.
long count_overlaps(const Write& write) {
  const Node& target = *write.target.node();
  const Storage& storage = *target.storage;
  const std::lock_guard lock(storage.leaves_mutex);
  if (target.storage.use_count() > storage.leaf_count + storage.queued_stores) return -1;
  long count = 0;
  for (const Node* leaf = storage.first_leaf; leaf != nullptr; leaf = leaf->older)
    count += leaf != &target && is_in_the_way(*leaf, write) ? 1 : 0;
  return count;
}

void add_sources(const Write& write, Walk& walk) {
  for (const Array* source : write.sources) walk.add(source->node());
}

// A view that was made while the target was lazy, or that has gaps, reads it as a whole so far.
void make_windows(const Write& write) {
  std::vector<NodeRef> views;
  {
    Walk walk;
    add_sources(write, walk);
    for (int position = 0; position < walk.size(); ++position) {
      if (moves_elements(walk[position].operation.kind)) views.push_back(walk.reference(position));
    }
  }
  for (const NodeRef& view : views) {
    if (view->inputs[0]->storage == write.target.node()->storage) become_window(*view);
  }
}

class HazardSearch {
 public:
  HazardSearch(const Write& write, Hazards& hazards)
      : write_(write),
        target_(*write.target.node()),
        hazards_(hazards),
        elements_(write.sources.size() == 1 ? element_count(write.reach.shape) : -1) {
    add_sources(write, walk_);
    readers_.assign(walk_.size(), {});
    for (int position = 0; position < walk_.size(); ++position) {
      const Node& node = walk_[position];
      Reader& reader = readers_[position];
      reader.reads = node.storage == target_.storage && is_in_the_way(node, write);
      overlaps_ += reader.reads && &node != &target_ ? 1 : 0;
      for (const NodeRef& input : node.inputs) {
        if (!input) break;
        ++readers_[input->walk_position].edges;
        reader.reads |= readers_[input->walk_position].reads;
      }
    }
  }

  // Walks down from the sources while each element is read by the thread that replaces it.
  void find_in_sources() {
    for (const Array* source : write_.sources)
      readers_[source->node()->walk_position].is_reached = true;
    const Node& values = *write_.sources[0]->node();
    bool is_any_held = false;
    Index bytes = 0;
    for (int position = walk_.size() - 1; position >= 0; --position) {
      const Node& node = walk_[position];
      if (!readers_[position].is_reached || !readers_[position].reads) continue;
      const bool is_held =
          &node != &values && walk_.references(position) > readers_[position].edges;
      if (!is_held && keeps_step(node)) {
        for (const NodeRef& input : node.inputs) {
          if (input) readers_[input->walk_position].is_reached = true;
        }
        hazards_.reads_in_step = true;
        continue;
      }
      // Then its reader is evaluated. The target itself stays where it is.
      const bool is_target = &node == &target_;
      is_any_held |= is_held && !is_target;
      bytes += is_target ? values.bytes() : node.bytes();
      if (!is_target) hazards_.in_the_way.emplace_back(walk_.reference(position));
      reads_target_ |= is_target;
    }
    const bool is_simpler = !is_any_held && bytes >= values.bytes() && elements_ > 0;
    if (reads_target_ || is_simpler) {
      hazards_.in_the_way.clear();
      for (const Array* source : write_.sources) hazards_.in_the_way.push_back(*source);
    }
  }

  void find_outside(long overlaps) {
    const long edges = Walk::contains(target_) ? readers_[target_.walk_position].edges : 0;
    hazards_.has_readers = write_.target.node().use_count() > 1 + edges;
    if (overlaps == overlaps_) return;
    for (NodeRef& leaf : leaves_of(*target_.storage)) {
      if (leaf.get() != &target_ && !Walk::contains(*leaf) && is_in_the_way(*leaf, write_))
        hazards_.in_the_way.emplace_back(std::move(leaf));
    }
  }

 private:
  bool keeps_step(const Node& node) const {
    if (element_count(node.shape) != elements_ || &node == &target_ || target_.is_exposed)
      return false;
    if (node.is_leaf()) return coincide(node.window(), write_.reach);
    // Another thread could make a reshape of a held reshape's input meanwhile.
    return node.operation.kind == Kind::map ||
           (node.operation.kind == Kind::reshape && node.handles == 0);
  }

  static std::vector<Reader>& room() {
    static auto* const readers = new std::vector<Reader>;
    return *readers;
  }

  const Write& write_;
  const Node& target_;
  Hazards& hazards_;
  Index elements_;
  Walk walk_;
  std::vector<Reader>& readers_ = room();
  long overlaps_ = 0;
  bool reads_target_ = false;
};

}  // namespace

Hazards hazards_of(const Write& write) {
  const NodeRef& target = write.target.node();
  const bool is_source =
      std::ranges::any_of(write.sources, [&](const Array* x) { return x->node() == target; });
  if (target->handles > 0 || is_source) return {.is_shared = true};
  if (target.use_count() > 1) make_windows(write);
  const long overlaps = count_overlaps(write);
  Hazards hazards = {.is_shared = overlaps < 0};
  if (overlaps < 0 || (overlaps == 0 && target.use_count() == 1)) return hazards;
  HazardSearch search(write, hazards);
  search.find_in_sources();
  search.find_outside(overlaps);
  return hazards;
}

}  // namespace kiln
