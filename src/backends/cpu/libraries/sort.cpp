#include "backends/cpu/libraries/sort.h"

#include <bit>
#include <numeric>

#include "platform/native.h"
#include "runtime/host_threads.h"
#include "runtime/vendor_library.h"

namespace kiln::cpu {
namespace {

// Fewer keys than this are sorted before another thread would start.
constexpr Index keys_per_task = 1 << 15;
constexpr Index shortest_for_vectors = 21;
constexpr Index samples_per_bucket = 512;
constexpr Index most_buckets = 256;

// A 64-bit key above its position, laid out as hwy::uint128_t.
struct alignas(16) Tagged {
  uint64_t position;
  uint64_t key;

  bool operator<(const Tagged& other) const {
    return key != other.key ? key < other.key : position < other.position;
  }
};

// They are `long` on Linux, and `long long` on Windows.
constexpr const char* mangled_u64 = is_windows ? "y" : "m";
[[maybe_unused]] constexpr const char* mangled_s64 = is_windows ? "x" : "l";

// The members of hwy::Sorter, which every release 1.x exports. The order is an empty argument.
struct Highway {
  using Object = std::array<void*, 4>;  // More room than a Sorter needs.
  using SortFunction = void(const Object*, void* keys, size_t count);

  Library library;
  void (*construct)(Object*) = library.optional_function<void(Object*)>("_ZN3hwy6SorterC1Ev");
  void (*destroy)(Object*) = library.optional_function<void(Object*)>("_ZN3hwy6Sorter6DeleteEv");
  std::array<SortFunction*, 3> sorts = {sort_of("j"), sort_of(mangled_u64),
                                        sort_of("NS_9uint128_tE")};

  SortFunction* sort_of(const char* key) const {
    return library.function<SortFunction>(
        text("_ZNK3hwy6SorterclEP{}{}NS_13SortAscendingE", key, mangled_u64).c_str());
  }
};

const Highway* open_sorts() {
  const auto* opened = open_vendor_library<Highway>(
      "sorts on the CPU",
      {.purpose = "Highway",
       .files = {is_windows ? "kiln_highway.dll" : "libhwy_contrib.so.1"},
       .remedy =
           is_windows ? "Copy it from the lib folder of Kiln's default zip" : "Install libhwy1"});
#ifdef __x86_64__
  // Its AVX3 and AVX3_DL targets compress into memory, which is several times slower on Zen 4.
  constexpr int64_t slow_targets = 1 << 7 | 1 << 8;
  auto* disable = opened == nullptr ? nullptr
                                    : opened->library.optional_function<void(int64_t)>(
                                          text("_ZN3hwy14DisableTargetsE{}", mangled_s64).c_str());
  if (disable != nullptr && __builtin_cpu_is("amdfam19h")) disable(slow_targets);
#endif
  return opened;
}

const Highway* highway() {
  static const auto* const instance = open_sorts();
  return instance;
}

// An insertion sort with no branch to mispredict.
template <class Item>
void sort_few(Item* items, Index count) {
  for (Index sorted = 1; sorted < count; ++sorted) {
    Item carried = items[sorted];
    for (Index at = 0; at < sorted; ++at) {
      const Item other = items[at];
      items[at] = carried < other ? carried : other;
      carried = carried < other ? other : carried;
    }
    items[sorted] = carried;
  }
}

// For one thread.
class Sorter {
 public:
  Sorter() {
    if (highway_ != nullptr && highway_->construct != nullptr) highway_->construct(&object_);
  }
  Sorter(const Sorter&) = delete;
  Sorter& operator=(const Sorter&) = delete;
  ~Sorter() {
    if (highway_ != nullptr && highway_->destroy != nullptr) highway_->destroy(&object_);
  }

  template <class Item>
  void operator()(Item* items, Index count) const {
    if (count < shortest_for_vectors) return sort_few(items, count);
    if (highway_ == nullptr) return std::sort(items, items + count);
    highway_->sorts[sizeof(Item) / 8](&object_, items, count);
  }

 private:
  const Highway* highway_ = highway();
  Highway::Object object_{};
};

// A line presents its keys as items whose plain order is the stable one.
template <class Key>
struct PlainLine {
  using Item = Key;
  Key* keys;

  PlainLine(const Sort& sort, Index line) : keys(sort.keys.pointer<Key>() + line * sort.length) {}
  Item read(Index at) const { return keys[at]; }
  void write(Index at, Item item) const { keys[at] = item; }
};

template <class Key>
struct TaggedLine {
  static constexpr bool is_narrow = sizeof(Key) == 4;
  using Item = std::conditional_t<is_narrow, uint64_t, Tagged>;
  Key* keys;
  uint32_t* origins;

  TaggedLine(const Sort& sort, Index line)
      : keys(sort.keys.pointer<Key>() + line * sort.length),
        origins(sort.origins.pointer<uint32_t>() + line * sort.length) {}

  Item read(Index at) const {
    if constexpr (is_narrow) {
      return uint64_t{keys[at]} << 32 | static_cast<uint64_t>(at);
    } else {
      return {static_cast<uint64_t>(at), keys[at]};
    }
  }

  void write(Index at, Item item) const {
    if constexpr (is_narrow) {
      keys[at] = item >> 32;
      origins[at] = static_cast<uint32_t>(item);
    } else {
      keys[at] = item.key;
      origins[at] = static_cast<uint32_t>(item.position);
    }
  }
};

// Each task takes whole lines.
template <class Line>
void sort_side_by_side(Device& device, const Sort& sort, Index tasks) {
  using Item = typename Line::Item;
  const Buffer scratch(device, tasks * sort.length, sizeof(Item));
  run_in_parallel(tasks, [&](Index task) {
    const Sorter sorter;
    const Index length = sort.length;
    Item* items = static_cast<Item*>(scratch.memory()) + task * length;
    for (Index number = sort.lines * task / tasks; number < sort.lines * (task + 1) / tasks;
         ++number) {
      const Line line(sort, number);
      for (Index at = 0; at < length; ++at) items[at] = line.read(at);
      sorter(items, length);
      for (Index at = 0; at < length; ++at) line.write(at, items[at]);
    }
  });
}

// Items that divide the line into buckets of about the same size, as a tree with its root at 1.
template <class Line>
auto splitters_of(const Line& line, Index length, Index buckets) {
  std::vector<typename Line::Item> samples(buckets * samples_per_bucket);
  const auto count = static_cast<Index>(samples.size());
  const Index gap = length / count;
  // The uneven steps keep periodic data from showing only one of its values.
  for (Index at = 0; at < count; ++at) samples[at] = line.read(at * gap + at * at % gap);
  Sorter()(samples.data(), count);
  std::array<typename Line::Item, most_buckets> tree{};
  for (Index node = 1; node < buckets; ++node) {
    const auto level = static_cast<Index>(std::bit_floor(static_cast<uint64_t>(node)));
    tree[node] = samples[(2 * (node - level) + 1) * count / (2 * level)];
  }
  return tree;
}

// These two give where each bucket starts, and the last one's end.
template <class Line, class Tree>
std::vector<Index> deal(const Line line, Index length, Index buckets, const Tree& tree,
                        typename Line::Item* items) {
  const auto for_each_item = [&, line, buckets](Index part, const auto& visit) {
    const Index end = length * (part + 1) / buckets;
    for (Index at = length * part / buckets; at < end; ++at) {
      const auto item = line.read(at);
      Index node = 1;
      while (node < buckets) node = 2 * node + (tree[node] < item ? 1 : 0);
      visit(node - buckets, item);
    }
  };
  // Where each part's share of each bucket starts.
  std::vector<Index> starts(buckets * buckets + 1);
  run_in_parallel(buckets, [&](Index part) {
    std::array<Index, most_buckets> counts{};
    for_each_item(part, [&](Index bucket, auto /*item*/) { ++counts[bucket]; });
    for (Index bucket = 0; bucket < buckets; ++bucket)
      starts[bucket * buckets + part + 1] = counts[bucket];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  run_in_parallel(buckets, [&](Index part) {
    std::array<typename Line::Item*, most_buckets> next{};
    for (Index bucket = 0; bucket < buckets; ++bucket)
      next[bucket] = items + starts[bucket * buckets + part];
    for_each_item(part, [&](Index bucket, auto item) { *next[bucket]++ = item; });
  });
  std::vector<Index> ends;
  for (Index bucket = 0; bucket <= buckets; ++bucket) ends.push_back(starts[bucket * buckets]);
  return ends;
}

// Two buckets need no counting: each thread fills its half from both ends.
template <class Line>
std::vector<Index> deal_in_two(const Line line, Index length, const typename Line::Item splitter,
                               typename Line::Item* items) {
  std::array<Index, 2> middles{};
  run_in_parallel(2, [&](Index part) {
    const Index end = length * (part + 1) / 2;
    Index low = length * part / 2;
    Index high = end - 1;
    for (Index at = low; at < end; ++at) {
      const auto item = line.read(at);
      const Index is_high = splitter < item ? 1 : 0;
      items[low] = items[high] = item;
      low += 1 - is_high;
      high -= is_high;
    }
    middles[part] = low;
  });
  const Index astray = std::min(length / 2 - middles[0], middles[1] - length / 2);
  std::swap_ranges(items + middles[0], items + middles[0] + astray, items + middles[1] - astray);
  return {0, middles[0] + middles[1] - length / 2, length};
}

// A sample sort: the threads deal the line into buckets, and then each sorts one.
template <class Line>
void sort_together(const Line line, Index length, Index buckets, typename Line::Item* items) {
  const auto tree = splitters_of(line, length, buckets);
  const std::vector<Index> starts = buckets == 2 ? deal_in_two(line, length, tree[1], items)
                                                 : deal(line, length, buckets, tree, items);
  run_in_parallel(buckets, [&](Index bucket) {
    const Index first = starts[bucket];
    const Index end = starts[bucket + 1];
    Sorter()(items + first, end - first);
    for (Index at = first; at < end; ++at) line.write(at, items[at]);
  });
}

template <class Line>
void sort_as(Device& device, const Sort& sort) {
  const Index threads = thread_count();
  const auto buckets = static_cast<Index>(
      std::min({std::bit_ceil<uint64_t>(threads), static_cast<uint64_t>(most_buckets),
                std::bit_floor<uint64_t>(sort.length / keys_per_task)}));
  if (buckets <= sort.lines) {
    const Index tasks =
        std::min({sort.lines, threads, ceil_div(sort.lines * sort.length, keys_per_task)});
    return sort_side_by_side<Line>(device, sort, tasks);
  }
  using Item = typename Line::Item;
  const Buffer scratch(device, sort.length, sizeof(Item));
  for (Index line = 0; line < sort.lines; ++line)
    sort_together(Line(sort, line), sort.length, buckets, static_cast<Item*>(scratch.memory()));
}

}  // namespace

void open_highway() { highway(); }

void sort_lines(Device& device, const Sort& sort) {
  const bool is_narrow = sort.type == DType::u32;
  if (sort.origins.memory == nullptr) {
    (is_narrow ? sort_as<PlainLine<uint32_t>> : sort_as<PlainLine<uint64_t>>)(device, sort);
  } else {
    (is_narrow ? sort_as<TaggedLine<uint32_t>> : sort_as<TaggedLine<uint64_t>>)(device, sort);
  }
}

}  // namespace kiln::cpu
