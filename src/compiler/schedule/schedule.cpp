#include "compiler/schedule/schedule.h"

#include <bit>
#include <utility>

#include "compiler/codegen/sweep.h"
#include "compiler/schedule/footprint.h"
#include "compiler/schedule/transpose.h"
#include "platform/settings.h"

namespace kiln {
namespace {

using ir::none;
using ir::Value;

constexpr int gpu_group_size = 256;
// The interpreter pays for each instruction once in a block, but needs groups enough to share out.
constexpr int cpu_group_size = 1024;
constexpr int long_cpu_group_size = 4096;
// Compiled code keeps the totals of so few threads in registers.
constexpr int short_cpu_group_size = 64;
// So that a wavefront can pass through a border a little at a time.
constexpr Index border_groups = 256;
constexpr double most_coarsened_code = 4096;
constexpr double most_short_row_code = 1024;
constexpr double most_run_code = 4096;
constexpr double most_tuned_code = 6000;

// What one pass along the rows does. A reduction that needs another's result waits for the next.
struct Pass {
  std::vector<int> reductions;
  std::vector<int> outputs;
};

class Scheduler {
 public:
  Scheduler(const Expression& expression, const Fusion& fusion, int group, int max_threads,
            const Tuning& tuning)
      : expression_(expression),
        fusion_(fusion),
        index_(group),
        max_threads_(max_threads),
        sizes_(expression.sizes),
        group_(fusion.groups[group]),
        space_(group_.space),
        is_gpu_(expression.target.kind == TargetKind::gpu),
        rows_shape_(space_.rows_shape()),
        rows_(element_count(rows_shape_)),
        length_(chunk_length(space_, expression.target.kind)),
        is_scan_(expression[group_.outputs.front()].kind() == Kind::scan) {
    options_ = {expression.target.kind, !sizes_.are_general() && space_.is_specialized()};
    arrange_passes();
    if (space_.reduced == 0 && options_.is_specialized)
      tiles_ = find_tiles(expression, fusion, group, max_threads);
    space_.by_subgroups ? choose_subgroups() : choose_threads();
    if (sizes_.are_general()) choose_for_any_size();
    if (!is_scan_ && !tiles_ && group_.shared_distance == 0) apply(tuning);
  }

  // Only by making the kernel do we learn how wide its indices are and where its axes merge.
  Scheduled run() {
    for (;;) {
      Lowering lowering(expression_, fusion_, index_, name(), threads_, options_);
      const Size groups = tiles_                ? lower_tiles(lowering, *tiles_)
                          : space_.by_subgroups ? lower_subgroups(lowering)
                                                : lower_threads(lowering);
      const Index run = sizes_.are_general() ? 0 : lowering.indexer().least_divisor();
      if (lowering.indexer().overflowed()) {
        options_.type = DType::s64;
      } else if (!is_gpu_ && !is_scan_ && run > 0 && run == thin_side() &&
                 coarsened_axis_ == none && run_ == 0) {
        coarsen(first_long_axis(rows_shape_));
      } else if (!is_gpu_ && run_ == 0 && run >= least_run() && rows_ % run == 0) {
        run_ = run;
        if (options_.is_specialized && run <= short_cpu_group_size)
          threads_ = std::min(threads_, short_cpu_group_size);
      } else {
        Scheduled result = finished(lowering, groups);
        result.footprint = footprint(run == 0 && run_ == 0 && !space_.by_subgroups, result.bytes);
        return result;
      }
    }
  }

 private:
  std::string name() const {
    const char* kind = space_.chunks > 1 ? "split" : space_.by_subgroups ? "row" : "column";
    if (space_.reduced == 0) kind = tiles_ ? "transpose" : "map";
    return text("{}_{}", kind, name_of(expression_[group_.outputs.back()]));
  }

  // Only an assignment or a large kernel may be part of a run that outgrows the cache.
  std::optional<PlannedFootprint> footprint(bool is_flat, Index bytes) const {
    const bool assigns = expression_[group_.outputs.back()].kind() == Kind::store;
    if (is_gpu_ || tiles_ || sizes_.are_general() || rows_ == 1 ||
        (!assigns && bytes < expression_.target.cache_bytes))
      return std::nullopt;
    const RowOrder order = {
        rows_shape_, is_flat,
        run_ != 0 ? run_ : Index{threads_} / tiling_.subgroup * rows_per_thread_,
        run_ != 0 ? ceil_div(run_, threads_) : 1};
    // Threads that work together touch what one would by itself.
    return find_footprint(expression_, fusion_, index_, order,
                          [&](Lowering& probe, const Site& row) {
                            Tiling alone;
                            alone.order = tiling_.order;
                            alone.order.members = 1;
                            lower_rows(probe, alone, coarsened({row}));
                          });
  }

  void arrange_passes() {
    std::vector<size_t> ready_in(expression_.size());
    const auto pass = [&](size_t number) -> Pass& {
      passes_.resize(std::max(passes_.size(), number + 1));
      return passes_[number];
    };
    for (int id = 0; id < expression_.size(); ++id) {
      if (fusion_.stored_by[id] != none && fusion_.stored_by[id] != index_) continue;
      for (const int input : expression_[id].inputs) {
        if (input != none) ready_in[id] = std::max(ready_in[id], ready_in[input]);
      }
      if (std::ranges::binary_search(group_.reductions, id))
        pass(ready_in[id]++).reductions.push_back(id);
    }
    for (const int output : group_.outputs) {
      const bool is_per_row = space_.reduced == 0 || expression_[output].shape != space_.shape;
      (is_per_row ? row_outputs_ : pass(ready_in[output]).outputs).push_back(output);
    }
  }

  bool wants_distance(Index count) const {
    return group_.shared_distance > 0 && group_.shared_distance <= max_threads_ &&
           options_.is_specialized && count >= Index{group_.shared_distance} * ir::max_width;
  }

  // The code that a thread then has for each of its places.
  double choose_coarsening() {
    if (sizes_.are_general()) return group_.code;
    const int axis = space_.coarsened_axis(expression_.target.kind);
    // A source that lies along that axis would otherwise be read once for each layer.
    const bool is_read_along = space_.reduced == 0 &&
                               expression_[group_.outputs.back()].fast_axis == axis &&
                               axis != first_long_axis(space_.shape);
    if (!(group_.wants_coarsening || is_read_along) || axis == none || tiles_) return group_.code;
    const double code = group_.code * static_cast<double>(rows_shape_[axis]);
    if (code > most_coarsened_code) return code;
    coarsen(axis);
    return code;
  }

  void coarsen(int axis) {
    coarsened_axis_ = axis;
    rows_ /= std::exchange(rows_shape_[axis], 1);
  }

  // The extent of the innermost axis, if a thread could take all of it. Else 0.
  Index thin_side() const {
    const int axis = first_long_axis(space_.shape);
    const Index side = extent_of(space_.shape, axis);
    // A CPU moves such rows whole, which beats giving each a vector that it cannot fill.
    const bool is_short_row = !is_gpu_ && space_.reduced == 0 && side < 2 * shortest_run &&
                              group_.code * static_cast<double>(side) <= 512;
    const bool suits = options_.is_specialized && !tiles_ && !contains(space_.reduced, axis) &&
                       side > 1 && ((side <= thin_extent && group_.code <= 256) || is_short_row);
    return suits ? side : 0;
  }

  // A long walk repays a shorter run, unless its chunks interleave.
  Index least_run() const {
    return length_ > longest_inner_loop && space_.chunks == 1 ? thin_extent + 1 : shortest_run;
  }

  // As the update of an array's border does. Each element then has a page to itself.
  bool writes_across_memory() const {
    const PlanNode& output = expression_[group_.outputs.back()];
    if (output.kind() != Kind::store || sizes_.are_general() || space_.reduced != 0 ||
        group_.code > 6)
      return false;
    const int axis = first_long_axis(output.shape);
    return output.shape[axis] == rows_ &&
           output.operation.strides[axis] * size_of(output.type) >= 4096;
  }

  void choose_threads() {
    const double place_code = choose_coarsening();
    threads_ = is_gpu_ ? gpu_group_size
               : rows_ >= Index{16} * long_cpu_group_size && !sizes_.are_general()
                   ? long_cpu_group_size
                   : cpu_group_size;
    if (!is_gpu_ && writes_across_memory())
      threads_ = power_of_two(rows_ / border_groups, 8, threads_);
    threads_ = tiles_ ? tiles_->threads : std::min(threads_, max_threads_);
    if (is_scan_ && is_gpu_ && options_.is_specialized && group_.code <= 32 &&
        length_ > ir::max_width) {
      tiling_.width = ir::max_width;
      tiling_.iterations_ahead = length_ >= Index{4} * ir::max_width ? 4 : 1;
    }
    // A CPU moves a short row whole only if it sees all of its accesses at once.
    const bool has_short_rows = !is_gpu_ && options_.is_specialized && space_.chunks == 1 &&
                                length_ <= longest_inner_loop &&
                                contains(space_.reduced, first_long_axis(space_.shape)) &&
                                place_code * static_cast<double>(length_) <= most_short_row_code;
    if (is_scan_ && has_short_rows) tiling_.width = static_cast<int>(length_);
    if (is_scan_ || tiles_) return;
    tiling_.is_unrolled =
        has_short_rows || (options_.is_specialized && unrolls(length_, group_.code));
    const double code = place_code * static_cast<double>(tiling_.is_unrolled ? length_ : 1);
    const bool may_widen = is_gpu_ && options_.is_specialized && code <= 512 && group_.cost <= 400;
    // Such a row is several wide loads already, and more of them would lie too far apart.
    const int inner = first_long_axis(space_.shape);
    const bool has_wide_rows =
        (contains(space_.reduced, inner) || coarsened_axis_ == inner) && length_ > ir::max_width;
    const bool is_forced = settings().specialization == When::always;
    if (wants_distance(rows_) && code <= 512) {
      threads_ = group_.shared_distance;
      rows_per_thread_ = ir::max_width;
      packs_rows_ = false;
    } else if (may_widen && !has_wide_rows && has_narrow_columns()) {
      rows_per_thread_ = ir::max_width;
      tiling_.width = tiling_.is_unrolled || code > 128 ? 1 : ir::max_width;
    } else if (may_widen && !has_wide_rows &&
               (rows_ >= (space_.reduced == 0 ? 1 << 16 : 1 << 18) || is_forced)) {
      rows_per_thread_ = ir::max_width;
      packs_rows_ = can_pack_rows();
    } else if (may_widen && !tiling_.is_unrolled) {
      tiling_.width = ir::max_width;
    }
  }

  // A thread for each would then load too few bytes at a time.
  bool has_narrow_columns() const {
    const auto is_narrow_source = [&](int id) {
      const PlanNode& node = expression_[id];
      const bool is_loaded = node.kind() == Kind::leaf || moves_elements(node.kind()) ||
                             (fusion_.stored_by[id] != none && fusion_.stored_by[id] != index_);
      return is_loaded && node.shape == space_.shape && size_of(node.type) < 4;
    };
    return space_.reduced != 0 && rows_ >= 1 << 17 && can_pack_rows() &&
           std::ranges::any_of(group_.aligned, is_narrow_source);
  }

  bool can_pack_rows() const {
    return rows_shape_[first_long_axis(rows_shape_)] % rows_per_thread_ == 0 ||
           (rows_ % rows_per_thread_ == 0 && space_.reduced == 0 && !group_.has_views &&
            strip_ == 1);
  }

  void apply(const Tuning& tuning) {
    if (tuning.threads != 0) threads_ = std::clamp(tuning.threads, tiling_.subgroup, max_threads_);
    if (space_.by_subgroups || (tuning.rows_per_thread == 0 && tuning.strip == 0)) return;
    const int rows = tuning.rows_per_thread != 0 ? tuning.rows_per_thread : rows_per_thread_;
    const Index copies = (tiling_.is_unrolled ? length_ : tiling_.width) *
                         std::max(tuning.strip, 1) * rows *
                         (coarsened_axis_ != none ? space_.shape[coarsened_axis_] : 1);
    if (group_.code * static_cast<double>(copies) > most_tuned_code) return;
    if (tuning.strip != 0) {
      std::vector<int> axes;
      for (int axis = first_long_axis(rows_shape_) + 1; axis < rows_shape_.size(); ++axis) {
        if (rows_shape_[axis] >= Index{4} * tuning.strip) axes.push_back(axis);
      }
      if (axes.empty() || space_.chunks > 1) return;
      strip_axis_ = tuning.strips_last_axis ? axes.back() : axes.front();
      strip_ = tuning.strip;
      rows_shape_[strip_axis_] = ceil_div(rows_shape_[strip_axis_], strip_);
      rows_ = element_count(rows_shape_);
    }
    rows_per_thread_ = rows;
    packs_rows_ = rows == 1 || (rows <= ir::max_width && can_pack_rows());
  }

  void choose_scan_subgroup(Index layers) {
    // The width decides the order in which floats are added, so their formula must not.
    const bool is_short =
        group_.code <= 128 || is_floating(expression_[group_.outputs.front()].type);
    const bool may_widen = is_gpu_ && options_.is_specialized && is_short;
    tiling_.width = may_widen && length_ >= 32 ? ir::max_width : 1;
    tiling_.subgroup = power_of_two(length_ / tiling_.width, is_gpu_ ? 8 : 32,
                                    is_gpu_ ? gpu_group_size : cpu_group_size);
    if (may_widen && group_.code <= 32 && length_ >= Index{16} * gpu_group_size && layers == 1)
      tiling_.iterations_ahead = 4;
  }

  // Gives each thread elements that lie the generator's distance apart, if the order allows it.
  void share_generator() {
    const int distance = group_.shared_distance;
    const auto rounds = [&](int id) { return is_floating(expression_[id].type); };
    if (std::ranges::none_of(group_.reductions, rounds)) {
      tiling_ = {.order = {distance}, .subgroup = distance, .width = ir::max_width};
    } else if (group_.code > 512) {
      return;
    } else if (tiling_.order.band_length != 0) {
      tiling_.width = ir::max_width * tiling_.order.run;
    } else if (!is_gpu_) {
      tiling_.subgroup = distance;
      tiling_.at_once = tiling_.order.members / distance;
    } else {
      tiling_.width = ir::max_width;
    }
  }

  void take_whole_runs() {
    const double code = group_.code * space_.run;
    if (code > most_run_code) return;
    const int copies = 2 * code <= most_run_code ? 2 : 1;
    tiling_.width = space_.run * (length_ >= Index{2} * space_.run * tiling_.subgroup ? copies : 1);
    // Rows share the work on what they have in common, such as a product's vector.
    if (rows_ * tiling_.subgroup >= 1 << 19 && rows_ % copies == 0 && !sizes_.are_general())
      rows_per_thread_ = copies;
  }

  void choose_subgroups() {
    const bool keeps_row = passes_.size() > 1;
    const Index layers = std::max<Index>(thin_side(), 1);
    if (layers > 1) coarsen(first_long_axis(space_.shape));
    if (is_scan_) {
      choose_scan_subgroup(layers);
    } else {
      tiling_.order = order_of(space_, expression_.target);
      tiling_.subgroup = tiling_.order.members;
      if (is_gpu_ && options_.is_specialized && group_.code <= 256) tiling_.width = ir::max_width;
      if (space_.run != 0 && options_.is_specialized && layers == 1) take_whole_runs();
      // A CPU keeps its totals in memory, so each visit to them should take several items.
      if (!is_gpu_ && options_.is_specialized && group_.code * layers <= 32 && !keeps_row &&
          length_ >= Index{2} * ir::max_width * tiling_.subgroup)
        tiling_.width = ir::max_width;
      if (wants_distance(length_)) share_generator();
    }
    tiling_.subgroup = std::min(tiling_.subgroup, max_threads_);
    threads_ =
        is_gpu_ ? std::clamp(gpu_group_size, tiling_.subgroup, max_threads_) : tiling_.subgroup;
    const Index iterations = iterations_of(tiling_, space_, expression_).value;
    const double code =
        group_.code * static_cast<double>(iterations * tiling_.width * tiling_.at_once * layers);
    tiling_.is_unrolled = options_.is_specialized && iterations <= 8 &&
                          (keeps_row ? code <= 2048 : is_gpu_ && code <= 512);
  }

  // Whether every array is one element, or lies as the iteration space does.
  bool has_one_axis_in_effect() const {
    return std::ranges::all_of(expression_.nodes, [&](const PlanNode& node) {
      if (node.shape != space_.shape && node.elements() > 1) return false;
      if (node.kind() == Kind::map || node.kind() == Kind::constant) return true;
      return (node.kind() == Kind::leaf || node.kind() == Kind::store) &&
             is_dense(node.shape, node.operation.strides);
    });
  }

  void choose_for_any_size() {
    is_flat_ = has_one_axis_in_effect();
    if (is_gpu_ && space_.reduced != 0 && group_.code <= 64) tiling_.width = ir::max_width;
    const Index side = extent_of(rows_shape_, first_long_axis(rows_shape_));
    if (!is_gpu_ && !space_.by_subgroups && !is_flat_ && side >= shortest_run && side < rows_)
      run_ = side;
  }

  Size row_count() const { return sizes_.count(rows_shape_); }

  // Claiming a group more than there is keeps the guards, so one kernel serves every size.
  static AffineIndex group_of(Lowering& lowering, Size groups) {
    return lowering.indexer().atom(lowering.builder().group(), 0, groups.most());
  }

  // Treats the sum as one number, of which only the range is known.
  static AffineIndex sealed(Indexer& indexer, const AffineIndex& position) {
    return indexer.atom(indexer.emit(position), position.low, position.high);
  }

  Site row_at(Indexer& indexer, const AffineIndex& flat, Value guard) const {
    Site site = {Coordinates(space_.shape.size()), guard};
    const AffineIndex row = within(flat, 0, row_count().most() - 1);
    if (is_flat_ && rows_ > 1) {
      site.at[first_long_axis(rows_shape_)] = row;
    } else {
      indexer.unflatten(row, rows_shape_, every_axis, site.at);
    }
    return site;
  }

  std::vector<Site> coarsened(const std::vector<Site>& rows) const {
    if (coarsened_axis_ == none) return rows;
    std::vector<Site> all;
    for (Index layer = 0; layer < space_.shape[coarsened_axis_]; ++layer) {
      for (const Site& row : rows) all.emplace_back(row).at[coarsened_axis_] = layer;
    }
    return all;
  }

  // The last strip overlaps the one before it, so that no guard keeps neighbours from sharing a
  // load. But what is assigned may be read too, and must be done only once.
  std::vector<Site> in_strips(Indexer& indexer, const std::vector<Site>& rows) const {
    if (strip_ == 1) return rows;
    const Index extent = space_.shape[strip_axis_];
    const bool overlaps = extent % strip_ != 0 && std::ranges::none_of(group_.outputs, [&](int id) {
                            return expression_[id].kind() == Kind::store;
                          });
    std::vector<Site> all;
    for (Index step = 0; step < strip_; ++step) {
      for (const Site& row : rows) {
        AffineIndex first = row.at[strip_axis_] * strip_;
        if (overlaps)
          first = indexer.atom(min(indexer.emit(first), indexer.size(extent - strip_)), 0,
                               extent - strip_);
        Site& site = all.emplace_back(row);
        site.guard = both(row.guard, indexer.below(first + step, extent));
        site.at[strip_axis_] = within(first + step, 0, extent - 1);
      }
    }
    return all;
  }

  // Each group stays within one run of `run_` rows, so only whole groups need dividing.
  Size lower_runs(Lowering& lowering, const AffineIndex& thread) const {
    Indexer& indexer = lowering.indexer();
    const int axis = first_long_axis(rows_shape_);
    const bool varies = sizes_.are_general();
    const Size run = varies ? sizes_.extent(run_) : run_;
    const Size groups_per_run = sizes_.ceil_quotient(run, threads_);
    const Size runs = varies ? sizes_.count(rows_shape_, ~axis_bit(axis)) : rows_ / run_;
    const Value group = cast(lowering.builder().group(), options_.type);
    const Value which = group / indexer.size(groups_per_run);
    const Value place =
        (group - which * indexer.size(groups_per_run)) * threads_ + indexer.emit(thread);
    lowering.builder().when(place < indexer.size(run), [&] {
      const AffineIndex outer = indexer.atom(which, 0, runs.most() - 1);
      const AffineIndex inner = indexer.atom(place, 0, run.most() - 1);
      Site row = {Coordinates(space_.shape.size()), {}};
      if (varies) {
        indexer.unflatten(outer, rows_shape_, ~axis_bit(axis), row.at);
        row.at[axis] = inner;
      } else {
        row = row_at(indexer, outer * run_ + inner, {});
      }
      lower_rows(lowering, tiling_, coarsened({row}));
    });
    return sizes_.product(groups_per_run, runs);
  }

  Size lower_threads(Lowering& lowering) const {
    Indexer& indexer = lowering.indexer();
    const AffineIndex thread = indexer.atom(lowering.builder().thread(), 0, threads_ - 1);
    if (run_ != 0) return lower_runs(lowering, thread);
    const Size count = row_count();
    const Size groups = sizes_.ceil_quotient(count, Index{threads_} * rows_per_thread_);
    const AffineIndex group = group_of(lowering, groups);
    const AffineIndex first = packs_rows_
                                  ? sealed(indexer, group * threads_ + thread) * rows_per_thread_
                                  : group * (Index{threads_} * rows_per_thread_) + thread;
    if (rows_per_thread_ == 1) indexer.watch(first);
    lowering.builder().when(indexer.below(first, count), [&] {
      std::vector<Site> rows;
      for (Index step = 0; step < rows_per_thread_; ++step) {
        const AffineIndex flat = first + step * (packs_rows_ ? 1 : threads_);
        // A row that no thread has could be mistaken for the last, whose coordinates it would get.
        if (flat.low >= count.most()) break;
        rows.push_back(
            row_at(indexer, flat, packs_rows_ || step == 0 ? Value() : indexer.below(flat, count)));
      }
      lower_rows(lowering, tiling_, coarsened(in_strips(indexer, rows)));
    });
    return groups;
  }

  Size lower_subgroups(Lowering& lowering) const {
    Indexer& indexer = lowering.indexer();
    const Value thread = lowering.builder().thread();
    const int subgroups = threads_ / tiling_.subgroup;
    const Size groups = sizes_.ceil_quotient(row_count(), Index{subgroups} * rows_per_thread_);
    Tiling tiling = tiling_;
    tiling.member = indexer.atom(subgroups == 1 ? thread : thread & (tiling.subgroup - 1), 0,
                                 tiling.subgroup - 1);
    AffineIndex flat = group_of(lowering, groups);
    if (subgroups > 1) {
      const int shift = std::countr_zero(static_cast<unsigned>(tiling.subgroup));
      flat = sealed(indexer, flat * subgroups + indexer.atom(thread >> shift, 0, subgroups - 1));
    }
    std::vector<Site> rows;
    for (Index step = 0; step < rows_per_thread_; ++step) {
      const AffineIndex own = flat * rows_per_thread_ + step;
      const Value is_inside =
          subgroups * rows_per_thread_ > 1 ? indexer.below(own, row_count()) : Value();
      rows.push_back(row_at(indexer, own, is_inside));
    }
    lower_rows(lowering, tiling, coarsened(rows));
    return groups;
  }

  void lower_rows(Lowering& lowering, const Tiling& tiling, std::span<const Site> rows) const {
    if (is_scan_) return scan_rows(lowering, group_.outputs.front(), tiling, rows);
    for (const Pass& pass : passes_) {
      const std::vector<Number> results =
          sweep(lowering, space_, tiling, rows, pass.reductions, pass.outputs);
      auto result = results.begin();
      for (const Site& row : rows) {
        for (const int id : pass.reductions) lowering.pin(id, row, *result++);
      }
    }
    if (row_outputs_.empty()) return;
    lowering.builder().when(lowering.indexer().below(tiling.member, 1),
                            [&] { lowering.write(row_outputs_, rows); });
  }

  const Expression& expression_;
  const Fusion& fusion_;
  int index_;
  int max_threads_;
  Sizes& sizes_;
  const Group& group_;
  const IterationSpace& space_;
  bool is_gpu_;
  Shape rows_shape_;  // Without the coarsened axis, if each thread takes all of it.
  Index rows_;
  Index length_;
  bool is_scan_;

  IndexOptions options_{};
  std::vector<Pass> passes_;
  std::vector<int> row_outputs_;
  std::optional<Tiles> tiles_;
  Tiling tiling_;
  int threads_ = 0;
  int rows_per_thread_ = 1;
  bool packs_rows_ = true;
  bool is_flat_ = false;
  Index run_ = 0;
  int coarsened_axis_ = none;
  int strip_axis_ = none;
  Index strip_ = 1;
};

}  // namespace

Scheduled finished(Lowering& lowering, Size groups) {
  Scheduled result = {lowering.builder().finish(), groups, lowering.bytes(), {}};
  for (const int kept : remove_unused_parameters(result.kernel))
    result.arguments.push_back(lowering.indexer().bindings()[kept]);
  return result;
}

Scheduled schedule(const Expression& expression, const Fusion& fusion, int group, int max_threads,
                   const Tuning& tuning) {
  return Scheduler(expression, fusion, group, max_threads, tuning).run();
}

}  // namespace kiln
