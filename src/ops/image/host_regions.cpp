#include "ops/image/host_regions.h"

#include <bit>
#include <cstring>
#include <numeric>

#include "exec/evaluate.h"
#include "runtime/host_threads.h"

namespace kiln::ops {
namespace {

constexpr Index pixels_per_strip = 1 << 17;

// Flat positions, within one column.
struct PixelRun {
  int32_t begin, end;
};

// A bit for each of these bytes that is not 0. There are at most 64.
uint64_t bits_of(const uint8_t* bytes, Index count) {
  uint64_t bits = 0;
  Index at = 0;
  for (; at + 8 <= count; at += 8) {
    constexpr uint64_t low = 0x7f7f7f7f7f7f7f7f;
    uint64_t word = 0;
    std::memcpy(&word, bytes + at, sizeof word);
    bits |= (((((word & low) + low) | word) & ~low) * 0x0002040810204081 >> 56) << at;
  }
  for (; at < count; ++at) bits |= uint64_t{bytes[at] != 0} << at;
  return bits;
}

// Each thread finds and joins the runs of some strips of columns. A run's parent comes before it.
class RunForest {
 public:
  RunForest(const Array& mask, Neighbours neighbours)
      : rows_(mask.size(0)),
        columns_(mask.size(1)),
        lines_(mask.elements() / rows_),
        strip_lines_(ceil_div(pixels_per_strip, rows_)),
        slack_(neighbours == Neighbours::eight ? 1 : 0),
        strips_(ceil_div(lines_, strip_lines_)),
        line_starts_(lines_) {
    const Layout layout = dense_layout_of(mask);
    const auto* pixels = layout.address(mask.type()).pointer<uint8_t>();
    for_strips([&](Strip& strip, Range lines) {
      for (Index line = lines.begin; line < lines.end; ++line) find_runs(strip, line, pixels);
    });
    int32_t count = 0;
    for (Strip& strip : strips_)
      strip.first = std::exchange(count, count + static_cast<int32_t>(strip.runs.size()));
    parents_.resize(count);
    std::iota(parents_.begin(), parents_.end(), 0);
    for_strips([&](Strip& /*strip*/, Range lines) {
      for (Index line = lines.begin + 1; line < lines.end; ++line) join_to_previous(line);
    });
    for (Index line = strip_lines_; line < lines_; line += strip_lines_) join_to_previous(line);
    for (int32_t& parent : parents_) parent = parents_[parent];
  }

  const std::vector<int32_t>& roots() const { return parents_; }

  // It visits each run and its number, from several threads.
  template <class Visit>
  void for_runs(const Visit& visit) {
    for_strips([&](Strip& strip, Range /*lines*/) {
      for (int32_t number = strip.first; const PixelRun& run : strip.runs) visit(run, number++);
    });
  }

  // Each run gets its root's value, and the rest 0.
  template <class Element>
  void paint(const Array& result, const std::vector<Element>& values) {
    const Layout layout = layout_of(result);
    auto* out = layout.address(result.type()).pointer<Element>();
    for_strips([&](Strip& strip, Range lines) {
      std::fill(out + lines.begin * rows_, out + lines.end * rows_, 0);
      for (int32_t number = strip.first; const PixelRun& run : strip.runs)
        std::fill(out + run.begin, out + run.end, values[parents_[number++]]);
    });
  }

 private:
  struct Strip {
    std::vector<PixelRun> runs;
    int32_t first = 0;  // Among all runs.
  };

  template <class Work>
  void for_strips(const Work& work) {
    cpu::run_in_parallel(std::ssize(strips_), [&](Index number) {
      work(strips_[number],
           Range{number * strip_lines_, std::min((number + 1) * strip_lines_, lines_)});
    });
  }

  void find_runs(Strip& strip, Index line, const uint8_t* pixels) {
    line_starts_[line] = static_cast<int32_t>(strip.runs.size());
    const Index end = (line + 1) * rows_;
    bool is_inside = false;
    for (Index first = line * rows_; first < end; first += 64) {
      const uint64_t bits = bits_of(pixels + first, std::min<Index>(end - first, 64));
      for (uint64_t changes = bits ^ (bits << 1 | uint64_t{is_inside}); changes != 0;
           changes &= changes - 1) {
        const auto at = static_cast<int32_t>(first + std::countr_zero(changes));
        if (is_inside) strip.runs.back().end = at;
        if (!is_inside) strip.runs.push_back({at, static_cast<int32_t>(end)});
        is_inside = !is_inside;
      }
    }
  }

  // With the number of the first.
  std::pair<std::span<const PixelRun>, int32_t> runs_of(Index line) const {
    const Strip& strip = strips_[line / strip_lines_];
    const bool is_last = (line + 1) % strip_lines_ == 0 || line + 1 == lines_;
    const size_t end = is_last ? strip.runs.size() : line_starts_[line + 1];
    return {std::span(strip.runs).first(end).subspan(line_starts_[line]),
            strip.first + line_starts_[line]};
  }

  int32_t root_of(int32_t run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

  void join_to_previous(Index line) {
    if (line % columns_ == 0) return;
    const auto [before, first_before] = runs_of(line - 1);
    const auto [own, first_own] = runs_of(line);
    for (int32_t i = 0, j = 0; i < std::ssize(before) && j < std::ssize(own);) {
      const Range left = {before[i].begin + rows_, before[i].end + rows_};
      if (left.begin < own[j].end + slack_ && own[j].begin < left.end + slack_) {
        const int32_t a = root_of(first_before + i);
        const int32_t b = root_of(first_own + j);
        parents_[std::max(a, b)] = std::min(a, b);
      }
      ++(left.end < own[j].end ? i : j);
    }
  }

  Index rows_, columns_, lines_, strip_lines_;
  Index slack_;
  std::vector<Strip> strips_;
  std::vector<int32_t> line_starts_;  // Among the runs of its strip.
  std::vector<int32_t> parents_;
};

}  // namespace

Array label_on_host(const Array& mask, Neighbours neighbours) {
  RunForest forest(mask, neighbours);
  std::vector<int32_t> labels(forest.roots().size());
  for (int32_t run = 0, count = 0; run < std::ssize(labels); ++run)
    labels[run] = count += forest.roots()[run] == run ? 1 : 0;
  Array result = allocate(mask.device(), DType::s32, mask.shape());
  forest.paint(result, labels);
  return result;
}

Array connect_on_host(const Array& seeds, const Array& mask, Neighbours neighbours) {
  RunForest forest(mask, neighbours);
  const Layout layout = dense_layout_of(seeds);
  const auto* pixels = layout.address(seeds.type()).pointer<uint8_t>();
  std::vector<uint8_t> has_seed(forest.roots().size());
  forest.for_runs([&](const PixelRun& run, int32_t number) {
    has_seed[number] = std::any_of(pixels + run.begin, pixels + run.end, std::identity()) ? 1 : 0;
  });
  for (size_t run = 0; run < has_seed.size(); ++run) has_seed[forest.roots()[run]] |= has_seed[run];
  Array result = allocate(mask.device(), DType::b8, mask.shape());
  forest.paint(result, has_seed);
  return result;
}

}  // namespace kiln::ops
