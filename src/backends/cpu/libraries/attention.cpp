#include "backends/cpu/libraries/attention.h"

#include <numeric>

#include "backends/cpu/libraries/attention_scores.h"
#include "base/interrupt.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

constexpr Index tile_rows = MatrixProduct::tile_columns;
constexpr Index unit = SoftmaxLoops::unit;
// In multiplications.
constexpr double least_task_work = 1 << 16;
constexpr double most_uninterrupted_work = 0x1p34;

// The piece of 0 to `count` that has this number.
Range piece_of(Index count, Index length, Index number) {
  return {number * length, std::min((number + 1) * length, count)};
}

// Roughly, for the forward pass. Reading a key takes as long as a few rows' arithmetic.
double work_in(const Attention& work) {
  const Index keys = std::clamp<Index>(work.band.highest - work.band.lowest, 1, work.keys);
  const Index rows = (work.queries * work.heads + 4 * work.key_heads) * work.batches;
  return static_cast<double>(rows) * static_cast<double>(keys * (work.width + work.value_width));
}

// Small jobs share a task, and long work can be interrupted between rounds of them.
template <class Job>
void run_jobs(Index jobs, double work, const Job& job) {
  const auto jobs_in = [&](double amount) {
    return std::max<Index>(static_cast<Index>(amount / work * static_cast<double>(jobs)), 1);
  };
  const Index round = std::max<Index>(jobs_in(most_uninterrupted_work), Index{4} * thread_count());
  for (Index start = 0; start < jobs; start += round) {
    if (start > 0) check_for_interrupt();
    run_in_ranges(std::min(round, jobs - start), jobs_in(least_task_work),
                  [&](Index first, Index end) {
                    for (Index number = first; number < end; ++number) job(start + number);
                  });
  }
}

// Divides the thread's scratch memory into arrays of these lengths.
template <class T, size_t count>
std::array<T*, count> scratch_arrays(const std::array<Index, count>& lengths) {
  Index total = 0;
  for (const Index length : lengths) total += AttentionGroup<T>::padded(length);
  auto* next = reinterpret_cast<T*>(thread_scratch(total * sizeof(T)));
  std::array<T*, count> arrays;
  for (size_t at = 0; at < count; ++at)
    arrays[at] = std::exchange(next, next + AttentionGroup<T>::padded(lengths[at]));
  return arrays;
}

template <class T>
class Forward {
 public:
  explicit Forward(const Attention& work)
      : work_(work),
        groups_(work.key_heads * work.batches),
        rows_(work.queries * (work.heads / work.key_heads)),
        sum_length_(Group::padded(work.value_width)) {}

  void run() const {
    // A few rows cannot keep many threads busy, so their keys are cut into parts, by the sizes
    // alone.
    constexpr Index enough_jobs = 16;
    const Index parts = rows_ <= 4 * tile_rows ? ceil_div(enough_jobs, groups_) : 1;
    const Index part_keys = ceil_div(work_.keys, parts * block_keys) * block_keys;
    part_keys < work_.keys ? run_by_keys(part_keys) : run_by_rows();
  }

 private:
  using Group = AttentionGroup<T>;
  static constexpr Index block_keys = 256;

  // What some rows have found in the keys so far.
  struct Progress {
    T *greatest, *totals, *sums;
  };

  void run_by_rows() const {
    // Each job packs the keys afresh.
    constexpr Index least_rows = 16 * tile_rows, most_rows = 96 * tile_rows;
    const Index wanted =
        std::max(ceil_div(rows_, most_rows),
                 std::min(rows_ / least_rows, ceil_div(Index{8} * thread_count(), groups_)));
    const Index length = ceil_div(rows_, wanted * tile_rows) * tile_rows;
    const Index pieces = ceil_div(rows_, length);
    run_jobs(groups_ * pieces, work_in(work_), [&](Index job) {
      const Group group(work_, job / pieces);
      const Range rows = piece_of(rows_, length, job % pieces);
      finish(group, rows, attend(group, rows, {0, work_.keys}));
    });
  }

  void run_by_keys(Index part_keys) const {
    const Index parts = ceil_div(work_.keys, part_keys);
    const Index size = rows_ * (1 + unit + sum_length_);
    std::vector<T> saved(groups_ * parts * size);
    const auto progress_of = [&](Index job) {
      T* first = &saved[job * size];
      return Progress{first, first + rows_, first + rows_ * (1 + unit)};
    };
    run_jobs(groups_ * parts, work_in(work_), [&](Index job) {
      const Progress own = attend(Group(work_, job / parts), {0, rows_},
                                  piece_of(work_.keys, part_keys, job % parts));
      const Progress kept = progress_of(job);
      std::copy_n(own.greatest, rows_, kept.greatest);
      std::copy_n(own.totals, rows_ * unit, kept.totals);
      std::copy_n(own.sums, rows_ * sum_length_, kept.sums);
    });
    for (Index number = 0; number < groups_; ++number) {
      for (Index part = 1; part < parts; ++part)
        merge(progress_of(number * parts), progress_of(number * parts + part));
      finish(Group(work_, number), {0, rows_}, progress_of(number * parts));
    }
  }

  void merge(const Progress& into, const Progress& other) const {
    for (Index row = 0; row < rows_; ++row) {
      const T greatest = std::max(into.greatest[row], other.greatest[row]);
      const auto factor = [&](T own) { return own == greatest ? 1 : std::exp(own - greatest); };
      const auto blend = [a = factor(into.greatest[row]), b = factor(other.greatest[row]), row](
                             T* own, const T* more, Index length) {
        for (Index at = row * length; at < (row + 1) * length; ++at)
          own[at] = own[at] * a + more[at] * b;
      };
      blend(into.totals, other.totals, unit);
      blend(into.sums, other.sums, sum_length_);
      into.greatest[row] = greatest;
    }
  }

  // The result lies in the thread's scratch memory.
  Progress attend(const Group& group, Range rows, Range all_keys) const {
    constexpr Index leading = block_keys + unit;
    const Index width = work_.width;
    const Index count = rows.size();
    const auto [queries, greatest, totals, sums, scores, transposed_keys, copied_values] =
        scratch_arrays<T>(std::array{count * Group::padded(width), count, count * unit,
                                     count * sum_length_, tile_rows * leading, block_keys * width,
                                     block_keys * sum_length_});
    group.read_scaled_queries(queries, rows);
    std::fill_n(greatest, count, -INFINITY);
    std::fill_n(totals, count * unit, 0);
    std::fill_n(sums, count * sum_length_, 0);
    const bool copies_values = size_of(work_.type) != sizeof(T) ||
                               work_.value_width != sum_length_ || count > 2 * tile_rows;
    const Index value_step = copies_values ? sum_length_ : work_.value.row;

    const Range reach = group.seen_by(rows, all_keys);
    for (Index start = reach.begin / block_keys * block_keys; start < reach.end;
         start += block_keys) {
      const Range block = group.seen_by(rows, reach & Range{start, start + block_keys});
      if (block.is_empty()) continue;
      group.pack_transposed(transposed_keys, work_.key, block, width);
      if (copies_values) group.read_keys(copied_values, work_.value, block, work_.value_width);
      const T* values = copies_values
                            ? copied_values
                            : reinterpret_cast<const T*>(group.at_key(work_.value, block.begin));
      for (Index first = 0; first < count; first += tile_rows) {
        const Range tile = rows & Range{rows.begin + first, rows.begin + first + tile_rows};
        const Range keys = group.seen_by(tile, block);
        if (keys.is_empty()) continue;
        group.multiply_transposed(scores, leading, queries + first * Group::padded(width),
                                  tile.size(), width, transposed_keys, block, keys);
        for (Index row = 0; row < tile.size(); ++row)
          group.mask(scores + row * leading, group.row(tile.begin + row), keys);
        T* own_sums = sums + first * sum_length_;
        group.softmax.weigh({scores, greatest + first, totals + first * unit, own_sums,
                             static_cast<int>(tile.size()), Group::padded(keys.size()), leading,
                             sum_length_});
        group.add_weighted(own_sums, tile.size(), work_.value_width,
                           values + (keys.begin - block.begin) * value_step, value_step,
                           keys.size(), {scores, leading, 1});
      }
    }
    return {greatest, totals, sums};
  }

  void finish(const Group& group, Range rows, const Progress& progress) const {
    for (Index at = 0; at < rows.size(); ++at) {
      const auto row = group.row(rows.begin + at);
      T* parts = progress.totals + at * unit;
      for (Index half = unit / 2; half > 0; half /= 2)
        std::transform(parts, parts + half, parts + half, parts, std::plus());
      const T total = parts[0];
      T* sums = progress.sums + at * sum_length_;
      std::transform(sums, sums + sum_length_, sums, [total](T sum) { return sum / total; });
      group.write(group.at(work_.out, row), sums, work_.value_width);
      T* pair = work_.log_sums.pointer<T>() + 2 * group.position_of(row);
      pair[0] = progress.greatest[at];
      pair[1] = std::log(total);
    }
  }

  const Attention& work_;
  const Index groups_, rows_, sum_length_;
};

template <class T>
class Backward {
 public:
  explicit Backward(const Attention& work)
      : work_(work),
        groups_(work.key_heads * work.batches),
        rows_(work.queries * (work.heads / work.key_heads)),
        key_length_(Group::padded(work.width)),
        value_length_(Group::padded(work.value_width)) {}

  // A group takes five products. If groups are too few for the threads, the keys' gradients and the
  // queries' are found apart, in seven. The sums are the same either way.
  void run() const {
    const Range all_rows = {0, rows_};
    const Range all_keys = {0, work_.keys};
    const Index length = 4 * block_rows;
    const Index pieces = ceil_div(rows_, length);
    const double work = work_in(work_);
    run_jobs(groups_ * pieces, work / static_cast<double>(work_.keys) * unit, [&](Index job) {
      find_means(Group(work_, job / pieces), piece_of(rows_, length, job % pieces));
    });
    const Index threads = thread_count();
    if (5 * ceil_div(groups_, threads) * threads <= 7 * groups_ &&
        work <= most_uninterrupted_work / 4 * static_cast<double>(groups_)) {
      return run_jobs(groups_, 2.5 * work, [&](Index job) {
        differentiate(Group(work_, job), all_rows, all_keys, true, true);
      });
    }
    const Index blocks = ceil_div(work_.keys, block_keys);
    run_jobs(groups_ * blocks, 2 * work, [&](Index job) {
      differentiate(Group(work_, job / blocks), all_rows,
                    piece_of(work_.keys, block_keys, job % blocks), false, true);
    });
    run_jobs(groups_ * pieces, 1.5 * work, [&](Index job) {
      differentiate(Group(work_, job / pieces), piece_of(rows_, length, job % pieces), all_keys,
                    true, false);
    });
  }

 private:
  using Group = AttentionGroup<T>;
  static constexpr Index block_keys = 192;
  static constexpr Index block_rows = 16 * tile_rows;
  static constexpr Index leading = block_keys + unit;

  // A row's weights times their gradients add up to its result times that one's gradient.
  void find_means(const Group& group, Range rows) const {
    const auto dot = routines().products.matrix_vector(work_.type, widened(work_.type)).along;
    const auto [incoming] = scratch_arrays<T>(std::array{value_length_});
    for (Index number = rows.begin; number < rows.end; ++number) {
      const auto row = group.row(number);
      group.read(incoming, group.at(work_.out_gradient, row), work_.value_width);
      dot(work_.room.pointer<T>() + group.position_of(row), group.at(work_.out, row), 0, incoming,
          1, work_.value_width);
    }
  }

  // Blocks of rows and of keys, as the products take them.
  struct Blocks {
    T *queries, *incoming, *keys, *transposed_keys, *transposed_values;
    T *weights, *of_scores, *of_keys, *of_values;
  };

  void differentiate(const Group& group, Range rows, Range all_keys, bool wants_queries,
                     bool wants_keys) const {
    const Index of_keys = block_keys * key_length_;
    const Index of_values = block_keys * value_length_;
    const auto own = std::bit_cast<Blocks>(scratch_arrays<T>(
        std::array{block_rows * key_length_, block_rows * value_length_, of_keys, of_keys,
                   of_values, block_rows * leading, block_rows * leading, of_keys, of_values}));
    // It may be too large for a thread to keep.
    std::vector<T> storage(wants_queries ? (rows.size() * key_length_) + unit : 0);
    T* of_queries = wants_queries ? aligned(storage) : nullptr;

    for (Index start = all_keys.begin; start < all_keys.end; start += block_keys) {
      const Range block = all_keys & Range{start, start + block_keys};
      const Range seeing = rows & Range{(block.begin - work_.band.highest) * group.heads,
                                        (block.end - work_.band.lowest) * group.heads};
      if (!wants_keys && seeing.is_empty()) continue;
      std::fill_n(own.of_keys, of_keys, 0);
      std::fill_n(own.of_values, of_values, 0);
      group.pack_transposed(own.transposed_keys, work_.key, block, work_.width);
      group.pack_transposed(own.transposed_values, work_.value, block, work_.value_width);
      if (wants_queries) group.read_keys(own.keys, work_.key, block, work_.width);
      for (Index first = seeing.begin / block_rows * block_rows; first < seeing.end;
           first += block_rows) {
        differentiate_block(
            group, own, rows & Range{first, first + block_rows}, block,
            wants_queries ? of_queries + (first - rows.begin) * key_length_ : nullptr, wants_keys);
      }
      for (Index at = 0; wants_keys && at < block.size(); ++at) {
        group.write(group.at_key(work_.key_gradient, block.begin + at),
                    own.of_keys + at * key_length_, work_.width);
        group.write(group.at_key(work_.value_gradient, block.begin + at),
                    own.of_values + at * value_length_, work_.value_width);
      }
    }
    for (Index at = 0; wants_queries && at < rows.size(); ++at) {
      T* sums = of_queries + at * key_length_;
      std::transform(sums, sums + key_length_, sums,
                     [scale = static_cast<T>(work_.scale)](T sum) { return sum * scale; });
      group.write(group.at(work_.query_gradient, group.row(rows.begin + at)), sums, work_.width);
    }
  }

  static T* aligned(std::vector<T>& storage) {
    constexpr size_t line = 64;
    void* first = storage.data();
    size_t room = storage.size() * sizeof(T);
    return static_cast<T*>(std::align(line, room - line, first, room));
  }

  void differentiate_block(const Group& group, const Blocks& own, Range rows, Range block,
                           T* of_queries, bool wants_keys) const {
    const Range reach = group.seen_by(rows, block);
    if (reach.is_empty()) return;
    group.read_scaled_queries(own.queries, rows);
    for (Index first = 0; first < rows.size(); first += tile_rows) {
      const Range tile = rows & Range{rows.begin + first, rows.begin + first + tile_rows};
      Range keys = group.seen_by(tile, reach);
      if (keys.is_empty()) keys = {reach.begin, reach.begin};
      T* incoming = own.incoming + first * value_length_;
      for (Index at = 0; at < tile.size(); ++at) {
        group.read(incoming + at * value_length_,
                   group.at(work_.out_gradient, group.row(tile.begin + at)), work_.value_width);
      }
      const Index skipped = keys.begin - reach.begin;
      T* weights = own.weights + first * leading + skipped;
      T* of_scores = own.of_scores + first * leading + skipped;
      group.multiply_transposed(weights, leading, own.queries + first * key_length_, tile.size(),
                                work_.width, own.transposed_keys, block, keys);
      group.multiply_transposed(of_scores, leading, incoming, tile.size(), work_.value_width,
                                own.transposed_values, block, keys);
      for (Index at = 0; at < tile.size(); ++at) {
        const auto row = group.row(tile.begin + at);
        const Index position = group.position_of(row);
        group.mask(weights + at * leading, row, keys);
        group.softmax.differentiate(
            weights + at * leading, of_scores + at * leading, Group::padded(keys.size()),
            work_.log_sums.pointer<T>() + 2 * position, work_.room.pointer<T>()[position]);
        group.mask_gradients(of_scores + at * leading, row, keys);
        for (T* line : {weights + at * leading, of_scores + at * leading}) {
          std::fill(line - skipped, line, 0);
          std::fill(line + keys.size(), line + (reach.end - keys.begin), 0);
        }
      }
      if (of_queries == nullptr || keys.is_empty()) continue;
      group.add_weighted(of_queries + first * key_length_, tile.size(), work_.width,
                         own.keys + (keys.begin - block.begin) * key_length_, key_length_,
                         keys.size(), {of_scores, leading, 1});
    }
    if (!wants_keys) return;
    // Each tile of keys takes only the rows whose bands reach it.
    const auto add = [&](T* sums, Index width, const T* lines, const T* weights) {
      const Index length = Group::padded(width);
      for (Index key = reach.begin; key < reach.end; key += tile_rows) {
        const Index count = std::min(tile_rows, reach.end - key);
        const Range seeing = rows & Range{(key - work_.band.highest) * group.heads,
                                          (key + count - work_.band.lowest) * group.heads};
        if (seeing.is_empty()) continue;
        const Index first = seeing.begin - rows.begin;
        group.add_weighted(sums + (key - block.begin) * length, count, width,
                           lines + first * length, length, seeing.size(),
                           {weights + first * leading + (key - reach.begin), 1, leading});
      }
    };
    add(own.of_values, work_.value_width, own.incoming, own.weights);
    add(own.of_keys, work_.width, own.queries, own.of_scores);
  }

  const Attention& work_;
  const Index groups_, rows_, key_length_, value_length_;
};

template <class T>
void attend_in(const Attention& work) {
  work.is_backward() ? Backward<T>(work).run() : Forward<T>(work).run();
}

}  // namespace

void attend(const Attention& work) {
  work.type == DType::f64 ? attend_in<double>(work) : attend_in<float>(work);
}

}  // namespace kiln::cpu
