#include "compiler/fusion/stencils.h"

#include <map>
#include <set>

#include "compiler/codegen/lowering.h"
#include "platform/settings.h"

#include <cmath>

namespace kiln {
namespace {

using ir::none;
using Halo = std::vector<Reach>;  // For each axis of an array.

constexpr int most_groups = 16;
constexpr Index least_stencil_elements = 1 << 20;
constexpr double most_stencil_cost = 1500;
constexpr Index most_tile_bytes = 48 << 10;
constexpr int stencil_threads = 256;
// Times are counted in bytes of the device's memory moved.
constexpr double time_of_instruction = 0.05;
constexpr double time_of_staged_instruction = 0.1;
constexpr double time_of_launch = 6e6;
constexpr double time_of_halo_byte = 0.25;  // Another group has brought it into the cache.

double overlapped(double a, double b) { return std::max(a, b) + std::min(a, b) / 4; }

void widen(Halo& halo, const Halo& more) {
  if (halo.empty()) halo = more;
  halo.resize(std::max(halo.size(), more.size()));
  for (size_t axis = 0; axis < more.size(); ++axis) halo[axis] = halo[axis] | more[axis];
}

// What one group reads from memory.
struct Reads {
  std::map<int, Halo> near;  // Beside each element of its own.
  std::set<int> far;
  AxisSet periodic = 0;
  std::vector<const Shape*> shapes;  // Of the shifts on the way, and what they read.
  bool is_plain = true;
};

Reads reads_of(const Expression& expression, const Fusion& fusion, int index) {
  const Group& group = fusion.groups[index];
  const Shape& shape = group.space.shape;
  Reads reads = {.is_plain = group.space.reduced == 0 && group.product == none};
  std::vector<Halo> halos(expression.size());
  std::vector<bool> is_far(expression.size());
  for (const int output : group.outputs) halos[output].resize(shape.size());
  for (int id = group.outputs.back(); id >= 0; --id) {
    const PlanNode& node = expression[id];
    const int storer = fusion.stored_by[id];
    if (halos[id].empty() && !is_far[id]) continue;
    if (node.kind() == Kind::leaf || (storer != none && storer != index)) {
      if (is_far[id]) reads.far.insert(id);
      if (!halos[id].empty()) reads.near[id] = halos[id];
      continue;
    }
    // A halo's corners hold nonsense, on which a loop might never end.
    reads.is_plain &= node.kind() != Kind::store && node.kind() != Kind::scan && !node.loops;
    for (const int input : node.inputs) {
      if (input == none) continue;
      const Shape& source = expression[input].shape;
      const bool shifts = is_shift(node.operation, node.shape, source);
      const bool is_near = shifts || (node.kind() == Kind::map && source == node.shape);
      is_far[input] = is_far[input] || is_far[id] || !is_near;
      if (!is_near || halos[id].empty()) continue;
      Halo halo = halos[id];
      for (int axis = 0; shifts && axis < source.size(); ++axis) {
        const AxisMap& map = node.operation.view[axis];
        halo[axis] = halo[axis] + reach_of(map, node.shape[axis], source[axis]);
        if (map.border == Border::periodic) reads.periodic |= axis_bit(axis);
      }
      if (shifts) reads.shapes.insert(reads.shapes.end(), {&node.shape, &source});
      widen(halos[input], halo);
    }
  }
  return reads;
}

class StencilFinder {
 public:
  StencilFinder(const Expression& expression, const Fusion& fusion, int first)
      : expression_(expression), fusion_(fusion), first_(first) {
    for (int group = first; group >= 0; --group)
      reads_.push_back(reads_of(expression, fusion, group));
  }

  std::optional<Stencil> run() const {
    const bool is_forced = settings().specialization == When::always;
    std::optional<Stencil> best;
    double best_gain = is_forced ? 0 : 1.15;
    double apart = 0;
    double cost = 0;
    for (int count = 1; count <= std::min(first_ + 1, most_groups); ++count) {
      const Group& group = fusion_.groups[first_ + 1 - count];
      cost += group.cost;
      if (!can_be_stage(count - 1) || cost > most_stencil_cost ||
          !is_worth_tiling(element_count(group.space.shape)))
        break;
      apart += time_alone(count - 1);
      Stencil stencil = stages_of(count);
      if (count == 1 || !choose_axes(stencil)) continue;
      stencil.time = choose_tile(stencil);
      const double gain = apart / stencil.time;
      // A pass fewer is worth a little more in each.
      if (gain <= 0.9 * best_gain || (!best && gain <= best_gain)) continue;
      best_gain = is_forced ? 0 : std::max(gain, best_gain);
      best = std::move(stencil);
    }
    return best;
  }

  // For each element of a kernel of its own.
  double time_alone(int step) const {
    const Group& group = fusion_.groups[first_ - step];
    const auto elements = static_cast<double>(element_count(group.space.shape));
    return overlapped(bytes_of(step), time_of_instruction * group.cost) + time_of_launch / elements;
  }

 private:
  const Shape& shape_of(int step) const { return fusion_.groups[first_ - step].space.shape; }
  int step_of(int node) const {
    const int storer = fusion_.stored_by[node];
    return storer == none ? none : first_ - storer;
  }

  bool can_be_stage(int step) const {
    const auto is_made_here = [&](int node) { return step_of(node) >= 0; };
    return reads_[step].is_plain && shape_of(step).size() == shape_of(0).size() &&
           std::ranges::none_of(reads_[step].far, is_made_here);
  }

  // Leaves that share a buffer count once.
  double bytes_of(int step) const {
    double bytes = 0;
    for (const int output : fusion_.groups[first_ - step].outputs)
      bytes += size_of(expression_[output].type);
    std::set<int> buffers;
    for (const auto& [node, halo] : reads_[step].near) {
      if (buffers.insert(expression_[node].buffer_slot).second)
        bytes += size_of(expression_[node].type);
    }
    return bytes;
  }

  bool is_needed_after(int count, int node) const {
    return expression_[node].demand >= Demand::reused ||
           std::any_of(reads_.begin() + count, reads_.end(), [&](const Reads& reads) {
             return reads.near.contains(node) || reads.far.contains(node);
           });
  }

  // Halos are worked out from the last step back, for now along every axis.
  Stencil stages_of(int count) const {
    const Halo own_place(shape_of(0).size());
    Stencil stencil = {count, shape_of(0)};
    std::map<int, Halo> needed;
    std::map<int, int> last_reader;  // Counted back from the last stage.
    for (int step = count - 1; step >= 0; --step) {
      const int index = first_ - step;
      Stencil::Stage stage = {index, {}, {}, fusion_.groups[index].cost};
      for (const int output : fusion_.groups[index].outputs) {
        const bool is_written = is_needed_after(count, output) || !needed.contains(output);
        if (is_written) widen(stage.halo, own_place);
        if (needed.contains(output)) widen(stage.halo, needed[output]);
        stage.arrays.push_back(
            {output, is_written, needed.contains(output) ? last_reader[output] : none});
      }
      const auto from_last = static_cast<int>(stencil.stages.size());
      Stencil::Stage copy = {index, {}, {}, 0};
      for (auto [node, halo] : reads_[step].near) {
        const bool is_shared = std::ranges::any_of(halo, &Reach::width);
        for (size_t axis = 0; axis < halo.size(); ++axis)
          halo[axis] = halo[axis] + stage.halo[axis];
        if (step_of(node) >= 0) {
          widen(needed[node], halo);
          last_reader.try_emplace(node, from_last);
        } else if (is_shared &&
                   (copy.arrays.empty() ||
                    expression_[node].shape == expression_[copy.arrays[0].node].shape)) {
          widen(copy.halo, halo);
          copy.arrays.push_back({node, false, from_last});
          copy.cost += 8;
        }
      }
      stencil.stages.push_back(std::move(stage));
      if (!copy.arrays.empty()) stencil.stages.push_back(std::move(copy));
    }
    std::ranges::reverse(stencil.stages);
    for (Stencil::Stage& stage : stencil.stages) {
      for (Stencil::Array& array : stage.arrays) {
        if (array.last_reader != none)
          array.last_reader = static_cast<int>(stencil.stages.size()) - 1 - array.last_reader;
      }
    }
    return stencil;
  }

  // Only the innermost axis, and those along which something is shifted, are tiled.
  bool choose_axes(Stencil& stencil) const {
    const std::span reads(reads_.data(), stencil.groups);
    for (int axis = 0; axis < stencil.shape.size(); ++axis) {
      Stencil::Axis tiled = {axis};
      bool is_even = true;
      bool moves = false;
      for (const Stencil::Stage& stage : stencil.stages) {
        const Index extent = expression_[stage.arrays.front().node].shape[axis];
        is_even &= extent == shape_of(0)[axis];
        stencil.shape[axis] = std::max(stencil.shape[axis], extent);
        tiled.halo = tiled.halo | stage.halo[axis];
      }
      for (const Reads& own : reads) {
        tiled.is_periodic |= contains(own.periodic, axis);
        for (const Shape* shape : own.shapes) is_even &= (*shape)[axis] == shape_of(0)[axis];
        for (const auto& [node, halo] : own.near) moves |= halo[axis] != Reach();
      }
      if (tiled.is_periodic && !is_even) return false;
      if (axis == first_long_axis(shape_of(0)) || moves || !is_even) stencil.axes.push_back(tiled);
    }
    for (Stencil::Stage& stage : stencil.stages) {
      const Halo all = std::exchange(stage.halo, {});
      for (const Stencil::Axis& tiled : stencil.axes) stage.halo.push_back(all[tiled.axis]);
    }
    return stencil.axes.size() <= most_tiled_axes;
  }

  // The most that stages keep at once, for each slot. Memory of one type serves no other.
  Index slot_bytes(const Stencil& stencil) const {
    std::map<DType, Index> most;
    for (int now = 0; now < std::ssize(stencil.stages); ++now) {
      std::map<DType, Index> bytes;
      for (const Stencil::Stage& stage : std::span(stencil.stages).first(now + 1)) {
        for (const Stencil::Array& array : stage.arrays) {
          const DType type = expression_[array.node].type;
          if (array.last_reader >= now) bytes[memory_type(type)] += size_of(type);
        }
      }
      for (const auto& [type, own] : bytes) most[type] = std::max(most[type], own);
    }
    Index total = 0;
    for (const auto& [type, own] : most) total += own;
    return total;
  }

  // For each element that it makes.
  double time_of(const Stencil& stencil) const {
    const auto cells = [&](const auto& along) {
      double count = 1;
      for (size_t at = 0; at < stencil.axes.size(); ++at) {
        const Stencil::Axis& tiled = stencil.axes[at];
        const Index extent = stencil.shape[tiled.axis];
        count *= static_cast<double>(along(at) * ceil_div(extent, tiled.interior)) /
                 static_cast<double>(extent);
      }
      return count;
    };
    double instructions = 0;
    double bytes = 0;
    std::set<int> buffers;
    for (const Stencil::Stage& stage : stencil.stages) {
      const double visited = cells([&](size_t at) {
        const Stencil::Axis& tiled = stencil.axes[at];
        return at == 0 ? tiled.slots : tiled.interior + stage.halo[at].width();
      });
      instructions += stage.cost * visited;
      for (const Stencil::Array& array : stage.arrays)
        bytes += array.is_written ? size_of(expression_[array.node].type) : 0;
      for (const auto& [node, halo] : reads_[first_ - stage.group].near) {
        if (step_of(node) >= 0) continue;
        const bool is_new = buffers.insert(expression_[node].buffer_slot).second;
        bytes +=
            is_new ? size_of(expression_[node].type) * (1 + time_of_halo_byte * (visited - 1)) : 0;
      }
    }
    return overlapped(bytes, time_of_staged_instruction * instructions) +
           time_of_launch / static_cast<double>(element_count(stencil.shape));
  }

  // Gives its time, which is infinite if no tile fits.
  double choose_tile(Stencil& stencil) const {
    const Target& target = expression_.target;
    const Index bytes = slot_bytes(stencil);
    const auto rank = static_cast<int>(stencil.axes.size());
    const int threads = stencil_threads * (rank == most_tiled_axes ? 2 : 1);
    if (bytes == 0 || threads > target.max_threads) return INFINITY;
    const Index slots =
        std::min<Index>(most_tile_bytes, static_cast<Index>(target.shared_bytes)) / bytes;
    double least = INFINITY;
    std::vector<Stencil::Axis> best;
    for (int width = rank == 1 ? threads : 32; width <= threads; width *= 2) {
      Stencil::Axis& last = stencil.axes.back();
      stencil.axes[0].slots = stencil.axes[0].threads = width;
      if (rank > 1) stencil.axes[1].slots = stencil.axes[1].threads = threads / width;
      const Index layer = rank == 1 ? 1 : rank == 2 ? width : threads;
      last.slots = std::min(slots / layer, stencil.shape[last.axis] + last.halo.width() + 8);
      for (Stencil::Axis& tiled : stencil.axes) tiled.interior = tiled.slots - tiled.halo.width();
      // So that a tile's writes start where a cache's sector does.
      stencil.axes[0].interior -= stencil.axes[0].interior % (width > 32 ? 8 : 1);
      const auto is_empty = [](const Stencil::Axis& tiled) { return tiled.interior < 1; };
      if (std::ranges::any_of(stencil.axes, is_empty) || time_of(stencil) >= least) continue;
      least = time_of(stencil);
      best = stencil.axes;
    }
    stencil.axes = best;
    return least;
  }

  const Expression& expression_;
  const Fusion& fusion_;
  int first_;
  std::vector<Reads> reads_;  // Of each group from the first on, in the order in which they run.
};

}  // namespace

bool is_worth_tiling(Index elements) {
  const When wanted = settings().specialization;
  return wanted == When::automatic ? elements >= least_stencil_elements : wanted == When::always;
}

bool may_have_stencils(const Expression& expression) {
  const auto shifts_lazy_array = [&](const PlanNode& node) {
    if (node.kind() != Kind::view || !is_worth_tiling(node.elements())) return false;
    const PlanNode& source = expression[node.inputs[0]];
    return source.kind() != Kind::leaf && is_shift(node.operation, node.shape, source.shape);
  };
  return expression.knows_alignment && !expression.sizes.are_general() &&
         std::ranges::any_of(expression.nodes, shifts_lazy_array);
}

double estimated_time(const Expression& expression, const Fusion& fusion) {
  double time = 0;
  for (auto left = static_cast<int>(fusion.groups.size()); left > 0;) {
    const StencilFinder finder(expression, fusion, left - 1);
    const std::optional<Stencil> stencil = finder.run();
    time += (stencil ? stencil->time : finder.time_alone(0)) *
            static_cast<double>(element_count(fusion.groups[left - 1].space.shape));
    left -= stencil ? stencil->groups : 1;
  }
  return time;
}

std::optional<Stencil> find_stencil(const Expression& expression, const Fusion& fusion, int group) {
  if (group == 0 || !may_have_stencils(expression)) return std::nullopt;
  return StencilFinder(expression, fusion, group).run();
}

}  // namespace kiln
