#include "ops/sort/merge_sort.h"

#include <bit>

#include "exec/launch.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr int per_thread = 8;

struct Item {
  Value key;
  Value origin;
};
using Items = std::array<Item, per_thread>;

// How many of the first `taken` merged keys come from the first run. On a tie that run goes first.
Value split_of(Value taken, Value first_count, Value second_count,
               const std::function<Value(Value)>& first,
               const std::function<Value(Value)>& second) {
  ir::Builder& builder = *taken.builder;
  const ir::Variable low = builder.variable(max(taken - second_count, 0));
  const ir::Variable high = builder.variable(min(taken, first_count));
  builder.repeat_while([&] { return low.get() < high.get(); },
                       [&] {
                         const Value from = low.get();
                         const Value to = high.get();
                         const Value middle = from + ((to - from) >> 1);
                         const Value key = first(middle);
                         const Value is_taken = key <= second(taken - 1 - middle);
                         low.set(select(is_taken, middle + 1, from));
                         high.set(select(is_taken, to, middle));
                       });
  return low.get();
}

// A group's items, in its own memory. Positions are s32.
class Tile {
 public:
  Tile(ir::Builder& builder, DType key_type, bool has_origins)
      : builder_(builder),
        keys_(builder.shared(key_type, room())),
        origins_(has_origins ? builder.shared(DType::u32, room()) : ir::none) {}

  int size() const { return builder_.threads() * per_thread; }
  // Each thread owns neighbouring items, but moves those a group apart to and from global memory.
  Value owned(int step) const { return builder_.thread() * per_thread + step; }
  Value moved(int step) const { return builder_.thread() + step * builder_.threads(); }

  Item get(Value at) const { return {key(at), origin(at)}; }
  void put(Value at, const Item& item) const {
    builder_.store(keys_, spread(at), item.key);
    if (origins_ != ir::none) builder_.store(origins_, spread(at), item.origin);
  }

  void put_owned(const Items& items) const {
    builder_.barrier();
    for (int step = 0; step < per_thread; ++step) put(owned(step), items[step]);
    builder_.barrier();
  }

  // The items that follow the first `taken`, in the merge of two runs that meet at `middle`.
  Items merged(Value begin, Value middle, Value end, Value taken) const {
    const Value split = split_of(
        taken, middle - begin, end - middle, [&](Value at) { return key(begin + at); },
        [&](Value at) { return key(middle + at); });
    Value first = begin + split;
    Value second = middle + taken - split;
    Value first_key = key(first);
    Value second_key = key(second);
    Items items;
    for (Item& item : items) {
      const Value is_first = (second >= end) | ((first < middle) & (first_key <= second_key));
      const Value source = select(is_first, first, second);
      item = {select(is_first, first_key, second_key), origin(source)};
      if (&item == &items.back()) break;
      const Value next_key = key(source + 1);
      first = select(is_first, source + 1, first);
      second = select(is_first, second, source + 1);
      first_key = select(is_first, next_key, first_key);
      second_key = select(is_first, second_key, next_key);
    }
    return items;
  }

 private:
  // A gap after every 32 items puts the threads' own in different banks. A merge reads past the
  // end.
  static Value spread(Value at) { return at + (at >> 5); }
  int room() const { return (size() + per_thread) * 33 / 32 + 1; }
  Value key(Value at) const { return builder_.load(keys_, spread(at)); }
  Value origin(Value at) const {
    return origins_ == ir::none ? Value() : builder_.load(origins_, spread(at));
  }

  ir::Builder& builder_;
  ir::MemoryId keys_;
  ir::MemoryId origins_;
};

// Only neighbours are exchanged, which keeps it stable.
void sort_in_registers(Items& items) {
  for (int round = 0; round < per_thread; ++round) {
    for (int at = round % 2; at + 1 < per_thread; at += 2) {
      const auto [a, b] = std::pair(items[at], items[at + 1]);
      items[at].key = min(a.key, b.key);
      items[at + 1].key = max(a.key, b.key);
      if (!a.origin.exists()) continue;
      items[at].origin = select(b.key < a.key, b.origin, a.origin);
      items[at + 1].origin = select(b.key < a.key, a.origin, b.origin);
    }
  }
}

// Lines are cut into runs of 2^`shift`, and a tile holds one run or several. The last run of each
// line is filled up with the greatest key, which stays at its end.
void write_tile_sort(ir::Builder& builder, Elements in, Elements keys, Elements origins,
                     Value length, Value lines, Value runs_per_line, Value shift) {
  const Tile tile(builder, in.type(), origins.exists());
  const DType type = in.index_type();
  const Value run_length = 1 << shift;
  std::array<std::pair<Value, Value>, per_thread> places;
  for (int step = 0; step < per_thread; ++step) {
    const Value at = cast(tile.moved(step), type);
    const Value run = cast(builder.group(), type) * (tile.size() >> shift) + (at >> shift);
    const Value line = run / runs_per_line;
    const Value along = ((run - line * runs_per_line) << shift) + (at & (run_length - 1));
    const auto [place, is_inside] =
        places[step] = {line * length + along, (line < lines) & (along < length)};
    tile.put(tile.moved(step),
             {select(is_inside, in.load(place, is_inside).real, -1), cast(along, DType::u32)});
  }
  builder.barrier();
  Items items;
  for (int step = 0; step < per_thread; ++step) items[step] = tile.get(tile.owned(step));
  sort_in_registers(items);
  tile.put_owned(items);
  const ir::Variable sorted = builder.variable(builder.integer(per_thread, DType::s32));
  builder.repeat_while(
      [&] { return sorted.get() < cast(run_length, DType::s32); },
      [&] {
        const Value half = sorted.get();
        const Value begin = tile.owned(0) & -(2 * half);
        tile.put_owned(tile.merged(begin, begin + half, begin + 2 * half, tile.owned(0) - begin));
        sorted.set(2 * half);
      });
  for (int step = 0; step < per_thread; ++step) {
    const auto [place, is_inside] = places[step];
    const Item item = tile.get(tile.moved(step));
    keys.store(place, item.key, is_inside);
    if (origins.exists()) origins.store(place, item.origin, is_inside);
  }
}

// The two runs whose merge a tile of the output is part of.
struct Pair {
  Value start;  // In the whole array.
  Value first_count, second_count;
  Value taken;  // By the tiles before this one.

  Pair(Value tile, Value length, Value run_length) {
    const int tile_size = tile.builder->threads() * per_thread;
    const Value tiles_per_line = (length + (tile_size - 1)) / tile_size;
    const Value line = tile / tiles_per_line;
    const Value along = (tile - line * tiles_per_line) * tile_size;
    const Value begin = along & -(2 * run_length);
    start = line * length + begin;
    first_count = min(run_length, length - begin);
    second_count = min(run_length, length - begin - first_count);
    taken = along - begin;
  }
};

void write_splits(ir::Builder& builder, Elements keys, Elements splits, Value tiles, Value length,
                  Value run_length) {
  const Value tile = global_thread(builder, keys.index_type());
  builder.when(tile < tiles, [&] {
    const Pair pair(tile, length, run_length);
    const Value split = split_of(
        pair.taken, pair.first_count, pair.second_count,
        [&](Value at) { return keys.load(pair.start + at).real; },
        [&](Value at) { return keys.load(pair.start + pair.first_count + at).real; });
    splits.store(tile, split);
  });
}

void write_merge(ir::Builder& builder, Elements in_keys, Elements in_origins, Elements splits,
                 Elements keys, Elements origins, Value length, Value run_length) {
  const Tile tile(builder, keys.type(), origins.exists());
  const DType type = keys.index_type();
  const Value group = cast(builder.group(), type);
  const Pair pair(group, length, run_length);
  const Value left = pair.first_count + pair.second_count - pair.taken;
  const Value has_next = left > tile.size();
  const Value split = cast(splits.load(group).real, type);
  const Value next_split =
      select(has_next, cast(splits.load(group + 1, has_next).real, type), pair.first_count);
  const Value middle = cast(next_split - split, DType::s32);
  const Value end = cast(min(left, tile.size()), DType::s32);
  const Value second_start = pair.first_count + pair.taken - next_split;
  for (int step = 0; step < per_thread; ++step) {
    const Value at = tile.moved(step);
    const Value place = pair.start + select(at < middle, split, second_start) + cast(at, type);
    const Value key = in_keys.load(place, at < end).real;
    tile.put(at, {key, origins.exists() ? in_origins.load(place, at < end).real : Value()});
  }
  builder.barrier();
  tile.put_owned(tile.merged(like(end, 0), middle, end, min(tile.owned(0), end)));
  for (int step = 0; step < per_thread; ++step) {
    const Value at = tile.moved(step);
    const Value place = pair.start + pair.taken + cast(at, type);
    const Item item = tile.get(at);
    keys.store(place, item.key, at < end);
    if (origins.exists()) origins.store(place, item.origin, at < end);
  }
}

}  // namespace

SortedKeys merge_sort(const Array& keys, bool wants_origins) {
  Device& device = keys.device();
  const Index length = keys.size(0);
  const Index lines = keys.elements() / length;
  const auto room = [&] {
    return SortedKeys{allocate(device, keys.type(), keys.shape()),
                      allocate(device, DType::u32, wants_origins ? keys.shape() : Shape{0})};
  };
  return with_threads(device, [&](int threads) {
    const Index tile = Index{threads} * per_thread;
    const Index shift = std::bit_width<uint64_t>(std::clamp<Index>(length, per_thread, tile) - 1);
    const Index runs_per_line = ceil_div(length, Index{1} << shift);
    const Index tiles = ceil_div(lines * runs_per_line << shift, tile);
    SortedKeys sorted = room();
    launch<write_tile_sort>("sort_tiles", device, {tiles, threads}, keys, Out{sorted.keys},
                            Out{sorted.origins}, length, lines, runs_per_line, shift);
    for (Index run_length = tile; run_length < length; run_length *= 2) {
      const Array splits = allocate(device, length < INT32_MAX ? DType::s32 : DType::s64, {tiles});
      launch<write_splits>("find_splits", device, {ceil_div(tiles, threads), threads}, sorted.keys,
                           Out{splits}, tiles, length, run_length);
      SortedKeys merged = room();
      launch<write_merge>("merge", device, {tiles, threads}, sorted.keys, sorted.origins, splits,
                          Out{merged.keys}, Out{merged.origins}, length, run_length);
      sorted = std::move(merged);
    }
    return sorted;
  });
}

}  // namespace kiln::ops
