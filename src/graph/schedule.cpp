#include "graph/schedule.h"

#include <bit>
#include <utility>

#include "base/settings.h"
#include "graph/sweep.h"
#include "graph/transpose.h"

namespace kiln {
namespace {

using ir::none;
using ir::Value;

constexpr int thread_lanes = 256;
// The interpreter pays for each instruction once in a block, but needs groups enough to share out.
constexpr int block_lanes = 1024;
constexpr int long_block_lanes = 4096;
// A shorter run of neighbouring elements is not worth a block of its own.
constexpr Index shortest_run = 32;
constexpr double most_stacked_code = 4096;
constexpr AxisSet all_axes = ~AxisSet{0};

// What one pass along the rows does. A reduction that needs another's result waits for the next.
struct Pass {
  std::vector<int> reductions;
  std::vector<int> outputs;
};

class Scheduler {
 public:
  Scheduler(const Expression& expression, const Fusion& fusion, int group, int max_lanes)
      : expression_(expression),
        fusion_(fusion),
        index_(group),
        max_lanes_(max_lanes),
        group_(fusion.groups[group]),
        frame_(group_.frame),
        has_threads_(expression.style() == Style::threads),
        rows_shape_(frame_.rows_shape()),
        rows_(element_count(rows_shape_)),
        length_(chunk_length(frame_, expression.style())),
        is_scan_(expression[group_.outputs.front()].kind() == Kind::scan) {
    options_ = {expression.style(), frame_.is_specialized()};
    arrange_passes();
    if (frame_.reduced == 0 && options_.is_specialized)
      tiles_ = find_tiles(expression, fusion, group, max_lanes);
    frame_.by_teams ? choose_teams() : choose_lanes();
  }

  // Only by making the kernel do we learn how wide its indices are and where its axes merge.
  Scheduled run() {
    for (;;) {
      Lowering lowering(expression_, fusion_, index_, name(), lanes_, options_);
      const Index groups = tiles_            ? lower_tiles(lowering, *tiles_)
                           : frame_.by_teams ? lower_teams(lowering)
                                             : lower_lanes(lowering);
      const Index run = lowering.indexer().least_divisor();
      if (lowering.indexer().overflowed()) {
        options_.type = DType::s64;
      } else if (!has_threads_ && run_ == 0 && run >= shortest_run && rows_ % run == 0) {
        run_ = run;
      } else if (!has_threads_ && !is_scan_ && run > 0 && run == thin_side() &&
                 stack_axis_ == none && run_ == 0) {
        stack_on(first_long_axis(rows_shape_));
      } else {
        Scheduled result = {lowering.builder().finish(), groups, lowering.bytes(), {}};
        for (const int kept : remove_unused_parameters(result.kernel)) {
          result.arguments.push_back(lowering.indexer().bindings()[kept]);
        }
        return result;
      }
    }
  }

 private:
  std::string name() const {
    const char* kind = frame_.chunks > 1 ? "split" : frame_.by_teams ? "row" : "column";
    if (frame_.reduced == 0) kind = tiles_ ? "transpose" : "map";
    return text("{}_{}", kind, name_of(expression_[group_.outputs.back()]));
  }

  void arrange_passes() {
    std::vector<size_t> ready_in(expression_.size());
    const auto pass = [&](size_t number) -> Pass& {
      passes_.resize(std::max(passes_.size(), number + 1));
      return passes_[number];
    };
    for (int term = 0; term < expression_.size(); ++term) {
      if (fusion_.stored_by[term] != none && fusion_.stored_by[term] != index_) continue;
      for (const int input : expression_[term].inputs) {
        if (input != none) ready_in[term] = std::max(ready_in[term], ready_in[input]);
      }
      if (std::ranges::binary_search(group_.reductions, term))
        pass(ready_in[term]++).reductions.push_back(term);
    }
    for (const int output : group_.outputs) {
      const bool is_per_row = frame_.reduced == 0 || expression_[output].shape != frame_.shape;
      (is_per_row ? row_outputs_ : pass(ready_in[output]).outputs).push_back(output);
    }
  }

  bool wants_distance(Index count) const {
    return group_.shared_distance > 0 && group_.shared_distance <= max_lanes_ &&
           options_.is_specialized && count >= Index{group_.shared_distance} * ir::max_width;
  }

  // The code that a lane then has for each of its places.
  double choose_stack() {
    const int axis = frame_.stack_axis(expression_.style());
    // A source that lies along the stack would otherwise be read once for each layer.
    const bool is_read_along =
        frame_.reduced == 0 && expression_[group_.outputs.back()].fast_axis == axis;
    if (!(group_.shares_stack || is_read_along) || axis == none || tiles_) return group_.code;
    const double code = group_.code * static_cast<double>(rows_shape_[axis]);
    if (code > most_stacked_code) return code;
    stack_on(axis);
    return code;
  }

  void stack_on(int axis) {
    stack_axis_ = axis;
    rows_ /= std::exchange(rows_shape_[axis], 1);
  }

  // The extent of the innermost axis, if a lane could take all of it. Else 0.
  Index thin_side() const {
    const int axis = first_long_axis(frame_.shape);
    const Index side = extent_of(frame_.shape, axis);
    const bool suits = options_.is_specialized && !tiles_ && !contains(frame_.reduced, axis) &&
                       side > 1 && side <= thin_extent && group_.code <= 256;
    return suits ? side : 0;
  }

  void choose_lanes() {
    const double place_code = choose_stack();
    lanes_ = has_threads_                            ? thread_lanes
             : rows_ >= Index{16} * long_block_lanes ? long_block_lanes
                                                     : block_lanes;
    lanes_ = tiles_ ? tiles_->lanes : std::min(lanes_, max_lanes_);
    if (is_scan_ && has_threads_ && options_.is_specialized && group_.code <= 32 &&
        length_ > ir::max_width) {
      gait_.width = ir::max_width;
      gait_.turns_ahead = length_ >= Index{4} * ir::max_width ? 4 : 1;
    }
    if (is_scan_ || tiles_) return;
    gait_.is_unrolled = options_.is_specialized && unrolls(length_, group_.code);
    const double code = place_code * static_cast<double>(gait_.is_unrolled ? length_ : 1);
    const bool may_widen = has_threads_ && options_.is_specialized && code <= 512;
    // Such a row is several wide loads already, and more of them would lie too far apart.
    const bool has_wide_rows =
        contains(frame_.reduced, first_long_axis(frame_.shape)) && length_ > ir::max_width;
    const bool is_forced = settings().specialization == When::always;
    if (wants_distance(rows_) && code <= 512) {
      lanes_ = group_.shared_distance;
      rows_per_lane_ = ir::max_width;
      packs_rows_ = false;
    } else if (may_widen && !has_wide_rows &&
               (rows_ >= (frame_.reduced == 0 ? 1 << 16 : 1 << 18) || is_forced)) {
      rows_per_lane_ = ir::max_width;
      packs_rows_ = rows_shape_[first_long_axis(rows_shape_)] % ir::max_width == 0 ||
                    (rows_ % ir::max_width == 0 && frame_.reduced == 0 && !group_.has_views);
    } else if (may_widen && !gait_.is_unrolled) {
      gait_.width = ir::max_width;
    }
  }

  void choose_scan_team(Index layers) {
    // The width decides the order in which floats are added, so their formula must not.
    const bool is_short =
        group_.code <= 128 || is_floating(expression_[group_.outputs.front()].type);
    const bool may_widen = has_threads_ && options_.is_specialized && is_short;
    gait_.width = may_widen && length_ >= 32 ? ir::max_width : 1;
    gait_.team = power_of_two(length_ / gait_.width, has_threads_ ? 8 : 32,
                              has_threads_ ? thread_lanes : block_lanes);
    if (may_widen && group_.code <= 32 && length_ >= Index{16} * thread_lanes && layers == 1)
      gait_.turns_ahead = 4;
  }

  // Gives each lane elements that lie the generator's distance apart, if the order allows it.
  void share_generator() {
    const int distance = group_.shared_distance;
    const auto rounds = [&](int term) { return is_floating(expression_[term].type); };
    if (std::ranges::none_of(group_.reductions, rounds)) {
      gait_ = {.order = {distance}, .team = distance, .width = ir::max_width};
    } else if (group_.code > 512) {
      return;
    } else if (gait_.order.band_length != 0) {
      gait_.width = ir::max_width * gait_.order.run;
    } else if (!has_threads_) {
      gait_.team = distance;
      gait_.at_once = gait_.order.members / distance;
    } else {
      gait_.width = ir::max_width;
    }
  }

  void choose_teams() {
    const bool keeps_row = passes_.size() > 1;
    const Index layers = std::max<Index>(thin_side(), 1);
    if (layers > 1) stack_on(first_long_axis(frame_.shape));
    if (is_scan_) {
      choose_scan_team(layers);
    } else {
      gait_.order = order_of(frame_, expression_.device());
      gait_.team = gait_.order.members;
      if (has_threads_ && options_.is_specialized && group_.code <= 256)
        gait_.width = ir::max_width;
      if (wants_distance(length_)) share_generator();
    }
    gait_.team = std::min(gait_.team, max_lanes_);
    lanes_ = has_threads_ ? std::clamp(thread_lanes, gait_.team, max_lanes_) : gait_.team;
    const Index turns = turns_of(gait_, length_);
    const double code =
        group_.code * static_cast<double>(turns * gait_.width * gait_.at_once * layers);
    gait_.is_unrolled = options_.is_specialized && turns <= 8 &&
                        (keeps_row ? code <= 2048 : has_threads_ && code <= 512);
  }

  // Claiming a group more than there is keeps the guards, so one kernel serves every size.
  static Position group_of(Lowering& lowering, Index groups) {
    return lowering.indexer().atom(lowering.builder().group(), 0, groups);
  }

  // Treats the sum as one number, of which only the range is known.
  static Position sealed(Indexer& indexer, const Position& position) {
    return indexer.atom(indexer.emit(position), position.low, position.high);
  }

  Site row_at(Indexer& indexer, const Position& flat, Value guard) const {
    Site site = {Coordinates(frame_.shape.size()), guard};
    indexer.unflatten(within(flat, 0, rows_ - 1), rows_shape_, all_axes, site.at);
    return site;
  }

  std::vector<Site> stacked(const std::vector<Site>& rows) const {
    if (stack_axis_ == none) return rows;
    std::vector<Site> all;
    for (Index layer = 0; layer < frame_.shape[stack_axis_]; ++layer) {
      for (const Site& row : rows) all.emplace_back(row).at[stack_axis_] = layer;
    }
    return all;
  }

  // Each group stays within one run of `run_` rows, so only whole groups need dividing.
  Index lower_runs(Lowering& lowering, const Position& lane) const {
    Indexer& indexer = lowering.indexer();
    const Index groups_per_run = ceil_div(run_, lanes_);
    const Index runs = rows_ / run_;
    const Value group = cast(lowering.builder().group(), options_.type);
    const Value which = group / indexer.size(groups_per_run);
    const Value place =
        (group - which * indexer.size(groups_per_run)) * lanes_ + indexer.emit(lane);
    lowering.builder().when(place < indexer.size(run_), [&] {
      const Site row = row_at(
          indexer, indexer.atom(which, 0, runs - 1) * run_ + indexer.atom(place, 0, run_ - 1), {});
      lower_rows(lowering, gait_, stacked({row}));
    });
    return groups_per_run * runs;
  }

  Index lower_lanes(Lowering& lowering) const {
    Indexer& indexer = lowering.indexer();
    const Position lane = indexer.atom(lowering.builder().lane(), 0, lanes_ - 1);
    if (run_ != 0) return lower_runs(lowering, lane);
    const Index groups = ceil_div(rows_, Index{lanes_} * rows_per_lane_);
    const Position group = group_of(lowering, groups);
    const Position first = packs_rows_ ? sealed(indexer, group * lanes_ + lane) * rows_per_lane_
                                       : group * (Index{lanes_} * rows_per_lane_) + lane;
    if (rows_per_lane_ == 1) indexer.watch(first);
    lowering.builder().when(indexer.below(first, rows_), [&] {
      std::vector<Site> rows;
      for (Index step = 0; step < rows_per_lane_; ++step) {
        const Position flat = first + step * (packs_rows_ ? 1 : lanes_);
        // A row that no lane has could be mistaken for the last, whose coordinates it would get.
        if (flat.low >= rows_) break;
        rows.push_back(
            row_at(indexer, flat, packs_rows_ || step == 0 ? Value() : indexer.below(flat, rows_)));
      }
      lower_rows(lowering, gait_, stacked(rows));
    });
    return groups;
  }

  Index lower_teams(Lowering& lowering) const {
    Indexer& indexer = lowering.indexer();
    const Value lane = lowering.builder().lane();
    const int teams = lanes_ / gait_.team;
    const Index groups = ceil_div(rows_, teams);
    Gait gait = gait_;
    gait.member = indexer.atom(teams == 1 ? lane : lane & (gait.team - 1), 0, gait.team - 1);
    Position flat = group_of(lowering, groups);
    if (teams > 1) {
      const int shift = std::countr_zero(static_cast<unsigned>(gait.team));
      flat = sealed(indexer, flat * teams + indexer.atom(lane >> shift, 0, teams - 1));
    }
    const Site row = row_at(indexer, flat, teams > 1 ? indexer.below(flat, rows_) : Value());
    lower_rows(lowering, gait, stacked({row}));
    return groups;
  }

  void lower_rows(Lowering& lowering, const Gait& gait, std::span<const Site> rows) const {
    if (is_scan_) return scan_rows(lowering, group_.outputs.front(), gait, rows);
    for (const Pass& pass : passes_) {
      const std::vector<Number> results =
          sweep(lowering, frame_, gait, rows, pass.reductions, pass.outputs);
      auto result = results.begin();
      for (const Site& row : rows) {
        for (const int term : pass.reductions) lowering.pin(term, row, *result++);
      }
    }
    if (row_outputs_.empty()) return;
    lowering.builder().when(lowering.indexer().below(gait.member, 1), [&] {
      for (const int output : row_outputs_) lowering.write(output, rows);
    });
  }

  const Expression& expression_;
  const Fusion& fusion_;
  int index_;
  int max_lanes_;
  const Group& group_;
  const Frame& frame_;
  bool has_threads_;
  Shape rows_shape_;  // Without the stack, if each lane takes all of it.
  Index rows_;
  Index length_;
  bool is_scan_;

  IndexOptions options_{};
  std::vector<Pass> passes_;
  std::vector<int> row_outputs_;
  std::optional<Tiles> tiles_;
  Gait gait_;
  int lanes_ = 0;
  int rows_per_lane_ = 1;
  bool packs_rows_ = true;
  Index run_ = 0;
  int stack_axis_ = none;
};

}  // namespace

Scheduled schedule(const Expression& expression, const Fusion& fusion, int group, int max_lanes) {
  return Scheduler(expression, fusion, group, max_lanes).run();
}

}  // namespace kiln
