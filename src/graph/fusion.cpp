// Terms are visited from the results down, so all the uses of a term are known when its turn comes.
// It is computed afresh at each use, unless one of the rules in `reason_to_store` applies.
#include "graph/fusion.h"

#include <map>

#include "graph/formula.h"
#include "graph/node.h"

namespace kiln {
namespace {

using ir::none;

// In simple instructions: what is never worth storing.
constexpr double trivial_cost = 6;
// A broadcast may be far larger than the program's own arrays, so it is computed this often rather
// than stored.
constexpr double most_uses_of_broadcast = 4;
constexpr double most_duplicated_code = 256;

// Stands for the route from a kernel's frame to a term's coordinates.
using Path = int;
constexpr Path aligned = 0;

struct Use {
  int group;
  Path path;
  double evaluations;
  double copies = 1;  // Of its code, by unrolling.
};

class Planner {
 public:
  explicit Planner(const Expression& expression)
      : expression_(expression),
        uses_(expression.size()),
        fusion_{
            {}, std::vector(expression.size(), none), std::vector<const char*>(expression.size())} {
  }

  Fusion run() && {
    for (int term = expression_.size() - 1; term >= 0; --term) visit(term);
    for (Group& group : fusion_.groups) {
      for (auto* list : {&group.outputs, &group.reductions, &group.aligned})
        std::ranges::reverse(*list);
      // The reduction for which it took its frame may have gone to another group.
      const Shape& shape = expression_[group.outputs.front()].shape;
      const auto is_plain = [&](int output) {
        return expression_[output].shape == shape && expression_[output].kind() != Kind::scan;
      };
      if (group.reductions.empty() && std::ranges::all_of(group.outputs, is_plain))
        group.frame = {shape};
    }
    return std::move(fusion_);
  }

 private:
  void visit(int term) {
    const Item& item = expression_[term];
    std::vector<Use>& uses = uses_[term];
    for (const Use& use : uses) {
      if (use.path == aligned) fusion_.groups[use.group].aligned.push_back(term);
    }
    if (item.demand == Demand::required) {
      store(term, nullptr);
    } else if (const char* reason = reason_to_store(term)) {
      store(term, reason);
    }
    for (const Use& use : uses) compute(term, use);
  }

  bool is_scan(int group) const {
    const auto& outputs = fusion_.groups[group].outputs;
    return !outputs.empty() && expression_[outputs.front()].kind() == Kind::scan;
  }

  // Whether the group's frame is this one, or can become it.
  bool fits(int group, const Frame& frame) const {
    const Frame& own = fusion_.groups[group].frame;
    if (is_scan(group)) return false;
    if (own.reduced != 0) return own == frame;
    if (frame.reduced == 0) return false;
    return own.shape == frame.shape || (frame.chunks == 1 && own.shape == frame.rows_shape());
  }

  // Whether this use computes the term once for each row, alongside the reduction it follows.
  bool is_per_row(const Item& item, const Use& use) const {
    return item.follows != none && use.path == aligned &&
           fits(use.group, expression_[item.follows].frame);
  }

  bool fits_device(const Item& item) const {
    const DeviceInfo& device = expression_.device();
    const auto bytes = static_cast<size_t>(item.elements() * size_of(item.type));
    return bytes <= std::min(device.memory / 4, device.largest_allocation);
  }

  const char* reason_to_store(int term) const {
    const Item& item = expression_[term];
    const std::vector<Use>& uses = uses_[term];
    if (item.demand == Demand::reused) return "it has been computed before";
    if (item.kind() == Kind::scan) return "a scan has a kernel of its own";
    if (item.frame.chunks > 1) return "it is the first half of a split reduction";
    const bool only_moves = item.kind() == Kind::view || item.kind() == Kind::reshape ||
                            item.operation.formula == &identity_formula;
    if (item.kind() == Kind::leaf || item.kind() == Kind::constant || only_moves) return nullptr;

    const auto elements = static_cast<double>(item.elements());
    double evaluations = 0;
    bool is_always_per_row = true;
    for (const Use& use : uses) {
      const bool per_row = is_per_row(item, use);
      evaluations += per_row ? elements : use.evaluations;
      is_always_per_row &= per_row;
    }
    if (item.kind() == Kind::reduce) {
      const Index length = item.frame.row_length();
      if (!is_always_per_row && length > longest_inner_loop) {
        return "it is too long a reduction for an inner loop";
      }
      if (is_always_per_row && item.demand == Demand::later &&
          item.elements() * 32 <= item.source_elements) {
        return "it is small and may be needed again";
      }
    }
    if (uses.size() > 1 &&
        static_cast<double>(uses.size() - 1) * item.code > most_duplicated_code) {
      return "its code would be repeated too often";
    }
    const double launch_cost = expression_.style() == Style::threads ? 1 << 24 : 1 << 14;
    const double wasted = (evaluations - elements) * item.cost;
    if (item.cost > trivial_cost && wasted > store_cost * elements + launch_cost &&
        (!is_expansion(item.elements(), item.source_elements) ||
         (evaluations > most_uses_of_broadcast * elements && fits_device(item)))) {
      return "computing it at each use would cost more";
    }
    return nullptr;
  }

  bool can_join(int term, int group) const {
    const Item& item = expression_[term];
    for (const Use& use : uses_[term]) {
      if (use.group > group || (use.group == group && use.path != aligned)) return false;
    }
    if (item.kind() == Kind::scan || is_scan(group)) return false;
    if (item.kind() == Kind::reduce) return fits(group, item.frame);
    const Frame& frame = fusion_.groups[group].frame;
    if (item.shape == frame.shape) return true;
    return frame.chunks == 1 && item.shape == frame.rows_shape();
  }

  void store(int term, const char* reason) {
    const Item& item = expression_[term];
    int group = 0;
    while (group < static_cast<int>(fusion_.groups.size()) && !can_join(term, group)) ++group;
    if (group == static_cast<int>(fusion_.groups.size())) {
      const bool has_frame = item.kind() == Kind::reduce || item.kind() == Kind::scan;
      fusion_.groups.push_back({has_frame ? item.frame : Frame{item.shape}});
    }
    fusion_.groups[group].outputs.push_back(term);
    fusion_.stored_by[term] = group;
    fusion_.reasons[term] = reason;
    uses_[term] = {{group, aligned, static_cast<double>(item.elements())}};
  }

  // Makes the term part of a group, and so passes the use on to its inputs.
  void compute(int term, Use use) {
    const Item& item = expression_[term];
    Group& group = fusion_.groups[use.group];
    group.code += item.own_code * use.copies;
    group.has_views |= item.kind() == Kind::view;
    if (item.kind() == Kind::generator) {
      group.shared_distance =
          std::max(group.shared_distance, item.operation.generator->shared_distance);
    }
    const bool per_row = is_per_row(item, use);
    if (per_row) {
      group.frame = expression_[item.follows].frame;
      use.evaluations = static_cast<double>(item.elements());
    }
    group.work += item.own_code * use.evaluations;
    Use passed = use;
    if (item.kind() == Kind::reduce && (per_row || item.frame.chunks > 1)) {
      group.frame = item.frame;
      group.reductions.push_back(term);
      passed.evaluations = static_cast<double>(element_count(item.frame.shape));
    } else if (item.kind() == Kind::reduce) {
      const Index length = item.frame.row_length();
      passed.path = path_through(term, use.path);
      passed.evaluations *= static_cast<double>(length);
      if (unrolls(length, expression_[item.inputs[0]].code))
        passed.copies *= static_cast<double>(length);
    } else if (item.kind() == Kind::view || item.kind() == Kind::reshape ||
               item.kind() == Kind::gather) {
      passed.path = path_through(term, use.path);
    }
    for (int slot = 0; slot < item.inputs.size() && item.inputs[slot] != none; ++slot) {
      Use own = item.kind() == Kind::gather && slot == 1 ? use : passed;
      if (item.kind() == Kind::map) share_along_stack(item, expression_[item.inputs[slot]], own);
      add_use(item.inputs[slot], own);
    }
  }

  // A whole layer that stretches along the stack is computed or loaded once, if a lane takes it
  // all.
  void share_along_stack(const Item& user, const Item& input, Use& use) {
    Group& group = fusion_.groups[use.group];
    const int axis = group.frame.stack_axis(expression_.style());
    if (axis == none || use.path != aligned || is_scan(use.group) ||
        user.shape != group.frame.shape)
      return;
    const Index height = user.shape[axis];
    if (extent_of(input.shape, axis) != 1 || input.elements() * height != user.elements() ||
        input.kind() == Kind::constant)
      return;
    group.shares_stack = true;
    use.evaluations /= static_cast<double>(height);
    use.copies /= static_cast<double>(height);
  }

  Path path_through(int term, Path path) {
    return paths_.try_emplace({term, path}, static_cast<Path>(paths_.size()) + 1).first->second;
  }

  void add_use(int term, const Use& use) {
    for (Use& known : uses_[term]) {
      if (known.group != use.group || known.path != use.path) continue;
      known.evaluations = std::max(known.evaluations, use.evaluations);
      return;
    }
    uses_[term].push_back(use);
  }

  const Expression& expression_;
  std::vector<std::vector<Use>> uses_;
  std::map<std::pair<int, Path>, Path> paths_;
  Fusion fusion_;
};

}  // namespace

Fusion fuse(const Expression& expression) { return Planner(expression).run(); }

}  // namespace kiln
