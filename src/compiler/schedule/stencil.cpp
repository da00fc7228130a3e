// A slot stands for a place in or around the tile. Past the array's edge that place wraps round
// along a periodic axis. Along any other its value is nonsense, which no true element reads.
#include "compiler/schedule/stencil.h"

#include "base/text.h"
#include "compiler/codegen/lowering.h"

#include <bit>

namespace kiln {
namespace {

using ir::Value;

// A thread takes a strip of neighbours along the last axis, which share their loads.
constexpr Index longest_strip = 10;
constexpr double most_strip_cost = 220;

class StencilWriter {
 public:
  StencilWriter(Lowering& lowering, const Stencil& stencil)
      : lowering_(lowering),
        builder_(lowering.builder()),
        indexer_(lowering.indexer()),
        stencil_(stencil),
        tile_(stencil.shape.size()),
        strides_(Strides::filled(stencil.shape.size(), 0)) {}

  // Gives the number of groups.
  Index run() {
    Shape grid = stencil_.shape;
    Index below = 1;
    for (const Stencil::Axis& tiled : stencil_.axes) {
      grid[tiled.axis] = ceil_div(grid[tiled.axis], tiled.interior);
      strides_[tiled.axis] = std::exchange(slots_, slots_ * tiled.slots);
      const Value place = builder_.thread() >> std::countr_zero(static_cast<uint64_t>(below));
      threads_.push_back(indexer_.atom(place & (tiled.threads - 1), 0, tiled.threads - 1));
      below *= tiled.threads;
    }
    indexer_.unflatten(indexer_.atom(builder_.group(), 0, element_count(grid) - 1), grid,
                       every_axis, tile_);
    for (int number = 0; number < std::ssize(stencil_.stages); ++number) {
      if (number > 0) builder_.barrier();
      write_stage(number);
    }
    return element_count(grid);
  }

 private:
  struct Room {
    ir::MemoryId memory;
    DType type;
    int last_reader;
  };

  ir::MemoryId room_for(DType type, int stage, int last_reader) {
    for (Room& room : rooms_) {
      if (room.type != type || room.last_reader >= stage) continue;
      room.last_reader = last_reader;
      return room.memory;
    }
    rooms_.push_back({builder_.shared(type, static_cast<int>(slots_)), type, last_reader});
    return rooms_.back().memory;
  }

  void write_stage(int number) {
    const Stencil::Stage& stage = stencil_.stages[number];
    std::vector<Lowering::Staged> places;
    for (const Stencil::Array& array : stage.arrays) {
      Lowering::Staged& place = places.emplace_back(Lowering::Staged{.strides = strides_});
      const DType type = lowering_.expression()[array.node].type;
      if (array.last_reader == ir::none) continue;
      place.real = room_for(memory_type(type), number, array.last_reader);
      if (is_complex(type)) place.imag = room_for(memory_type(type), number, array.last_reader);
    }
    lowering_.move_to(stage.group);
    for_each_strip(stage,
                   [&](std::span<const Coordinates> strip) { write_strip(stage, places, strip); });
    for (size_t at = 0; at < places.size(); ++at) {
      if (places[at].real != ir::none) lowering_.stage(stage.arrays[at].node, places[at]);
    }
    for (const Stencil::Stage& earlier : std::span(stencil_.stages).first(number)) {
      for (const Stencil::Array& array : earlier.arrays) {
        if (array.last_reader == number) lowering_.unstage(array.node);
      }
    }
  }

  // It visits the slots of the stage's halo and interior. A last strip may overlap the one before.
  void for_each_strip(const Stencil::Stage& stage,
                      const std::function<void(std::span<const Coordinates>)>& visit) {
    const size_t last = stencil_.axes.size() - 1;
    const auto slots_of = [&](size_t at) {
      const Stencil::Axis& tiled = stencil_.axes[at];
      return Range{stage.halo[at].low - tiled.halo.low,
                   tiled.interior + stage.halo[at].high - tiled.halo.low};
    };
    Coordinates slot(stencil_.shape.size());
    Value is_needed;
    for (size_t at = 0; at < last; ++at) {
      const Range own = slots_of(at);
      const Value has_begun = indexer_.at_least(threads_[at], own.begin);
      is_needed = both(is_needed, both(has_begun, indexer_.below(threads_[at], own.end)));
      slot[stencil_.axes[at].axis] = within(threads_[at], own.begin, own.end - 1);
    }
    const Stencil::Axis& tiled = stencil_.axes[last];
    const Range own = slots_of(last);
    const Index each = ceil_div(own.size(), tiled.threads);
    const auto longest =
        std::clamp<Index>(static_cast<Index>(most_strip_cost / stage.cost), 1, longest_strip);
    const Index turns = ceil_div(each, longest);
    const Index length = ceil_div(each, turns);
    builder_.when(is_needed, [&] {
      builder_.repeat(builder_.integer(turns, DType::s32), [&](Value iteration) {
        const AffineIndex turn = indexer_.atom(iteration, 0, turns - 1);
        const auto limited = [&](const AffineIndex& position, Index most) {
          if (position.high <= most) return position;
          return indexer_.atom(min(indexer_.emit(position), most), 0, most);
        };
        const AffineIndex first =
            limited((turn * tiled.threads + threads_[last]) * length, own.size() - length);
        std::vector<Coordinates> strip(length, slot);
        for (Index step = 0; step < length; ++step) {
          // Along memory, neighbours must belong to different threads.
          const AffineIndex position =
              last > 0 ? first + step
                       : limited((turn * length + step) * tiled.threads + threads_[last],
                                 own.size() - 1);
          strip[step][tiled.axis] = position + own.begin;
        }
        visit(strip);
      });
    });
  }

  AffineIndex place_of(const Stencil::Axis& tiled, const Coordinates& slot) const {
    return tile_[tiled.axis] * tiled.interior + slot[tiled.axis] + tiled.halo.low;
  }

  Site site_of(const Shape& shape, const Coordinates& slot) const {
    Site site = {tile_, {}, slot};
    for (const Stencil::Axis& tiled : stencil_.axes) {
      site.at[tiled.axis] =
          indexer_.read_across(tiled.is_periodic ? Border::periodic : Border::clamp,
                               place_of(tiled, slot), shape[tiled.axis]);
    }
    return site;
  }

  // Its guard leaves out the halo, and what lies past the array's end.
  Site written_site_of(const Shape& shape, const Coordinates& slot) const {
    Site site = {tile_, {}};
    for (const Stencil::Axis& tiled : stencil_.axes) {
      const AffineIndex inner = slot[tiled.axis] + tiled.halo.low;
      site.guard = both(site.guard, indexer_.at_least(inner, 0));
      site.guard = both(site.guard, indexer_.below(inner, tiled.interior));
      site.guard = both(site.guard, indexer_.below(place_of(tiled, slot), shape[tiled.axis]));
      site.at[tiled.axis] = place_of(tiled, slot);
    }
    return site;
  }

  void write_strip(const Stencil::Stage& stage, std::span<const Lowering::Staged> places,
                   std::span<const Coordinates> strip) {
    const Shape& shape = lowering_.expression()[stage.arrays.front().node].shape;
    std::vector<Number> numbers;
    for (const Coordinates& slot : strip) {
      const Site site = site_of(shape, slot);
      for (const Stencil::Array& array : stage.arrays)
        numbers.push_back(lowering_.value(array.node, site));
    }
    auto number = numbers.begin();
    for (const Coordinates& slot : strip) {
      for (size_t at = 0; at < places.size(); ++at, ++number) {
        if (places[at].real != ir::none) lowering_.write_staged(places[at], slot, *number);
        if (!stage.arrays[at].is_written) continue;
        const Site site = written_site_of(shape, slot);
        lowering_.pin(stage.arrays[at].node, site, *number);
        lowering_.write(stage.arrays[at].node, {&site, 1});
      }
    }
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  Indexer& indexer_;
  const Stencil& stencil_;
  Coordinates tile_;
  Strides strides_;  // Of the slots.
  Index slots_ = 1;
  std::vector<AffineIndex> threads_;  // This one's place along each tiled axis.
  std::vector<Room> rooms_;
};

}  // namespace

Scheduled schedule_stencil(const Expression& expression, const Fusion& fusion,
                           const Stencil& stencil) {
  const Stencil::Stage& last = stencil.stages.back();
  int threads = 1;
  for (const Stencil::Axis& tiled : stencil.axes) threads *= tiled.threads;
  for (IndexOptions options = {expression.target.kind, true};; options.type = DType::s64) {
    Lowering lowering(expression, fusion, last.group,
                      text("stencil_{}", name_of(expression[last.arrays.back().node])), threads,
                      options);
    const Index groups = StencilWriter(lowering, stencil).run();
    if (!lowering.indexer().overflowed()) return finished(lowering, groups);
  }
}

}  // namespace kiln
