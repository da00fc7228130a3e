#include "ops/sort/quickselect.h"

#include <algorithm>
#include <cmath>

#include "exec/evaluate.h"

namespace kiln::ops {
namespace {

constexpr Index most_samples = 1024;

template <class Key, bool has_origins>
class LineSelector {
 public:
  LineSelector(Key* keys, uint32_t* origins) : keys_(keys), origins_(origins) {}

  void place(Index first, Index end, std::span<const Index> ranks) {
    if (ranks.empty()) return;
    const size_t middle = ranks.size() / 2;
    place(first, end, ranks[middle]);
    place(first, ranks[middle], ranks.first(middle));
    place(ranks[middle] + 1, end, ranks.subspan(middle + 1));
  }

 private:
  void place(Index first, Index end, Index rank) {
    while (end - first > 1) {
      const Key pivot = pivot_for(first, end, rank);
      const Index below = bring_forward(first, end, [pivot](Key key) { return key < pivot; });
      if (rank < below) {
        end = below;
      } else if (below > first) {
        first = below;
      } else {
        first = bring_forward(first, end, [pivot](Key key) { return key == pivot; });
        if (rank < first) return;
      }
    }
  }

  // A sample's guess at the answer, moved towards the middle so that the shorter side is left.
  Key pivot_for(Index first, Index end, Index rank) {
    const Index length = end - first;
    const auto drawn = [&] {
      state_ = state_ * 6364136223846793005 + 1442695040888963407;
      return keys_[first + static_cast<Index>((state_ >> 16) % length)];
    };
    const Index count = std::min(length / 64, most_samples);
    if (count < 8) {
      const Key a = keys_[first];
      const Key b = keys_[end - 1];
      return std::clamp(drawn(), std::min(a, b), std::max(a, b));
    }
    std::array<Key, most_samples> samples;
    std::generate_n(samples.begin(), count, drawn);
    const Index guess = (rank - first) * count / length;
    const auto margin = static_cast<Index>(std::sqrt(count)) / 2;
    const auto chosen = samples.begin() + (2 * guess < count ? guess + margin : guess - margin);
    std::nth_element(samples.begin(), chosen, samples.begin() + count);
    return *chosen;
  }

  // Gives the end of those that pass. Every key is swapped, so there is no branch to mispredict.
  template <class Test>
  Index bring_forward(Index first, Index end, const Test& passes) const {
    Key* __restrict keys = keys_;
    uint32_t* __restrict origins = origins_;
    for (Index at = first; at < end; ++at) {
      const Key key = keys[at];
      keys[at] = keys[first];
      keys[first] = key;
      if constexpr (has_origins) std::swap(origins[at], origins[first]);
      first += static_cast<Index>(passes(key));
    }
    return first;
  }

  Key* keys_;
  uint32_t* origins_;
  uint64_t state_ = 0;
};

template <class Key>
void select_in_lines(const Array& keys, uint32_t* origins, std::span<const Index> ranks) {
  Key* const all = layout_of(keys).address(keys.type()).pointer<Key>();
  const Index length = keys.size(0);
  for (Index start = 0; start < keys.elements(); start += length) {
    if (origins == nullptr) {
      LineSelector<Key, false>(all + start, nullptr).place(0, length, ranks);
    } else {
      LineSelector<Key, true>(all + start, origins + start).place(0, length, ranks);
    }
  }
}

}  // namespace

void quickselect(const Array& keys, const std::optional<Array>& origins,
                 std::span<const Index> ranks) {
  auto* const moved =
      origins ? layout_of(*origins).address(DType::u32).pointer<uint32_t>() : nullptr;
  (keys.type() == DType::u32 ? select_in_lines<uint32_t> : select_in_lines<uint64_t>)(keys, moved,
                                                                                      ranks);
}

}  // namespace kiln::ops
