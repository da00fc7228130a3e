// Attention with a running softmax, and its gradients. In each pass a block keeps some *resident*
// rows in shared memory, 64 for each warpgroup, while a warp brings the *streamed* rows past them:
//
//   pass        resident                            streamed
//   forward     queries                             keys, values
//   of_queries  queries, out's gradient, out        keys, values
//   of_keys     keys, values                        queries, out's gradient
//
// Each gradient has a pass of its own, so no sum depends on the order in which blocks run.
//
// The host defines pass, is_bfloat, width, groups, step, slots, buffers, MaskElement, has_mask,
// `multiply` and `multiply_registers`.

using Job = kiln::cuda::AttentionJob;

constexpr int block_rows = 64 * groups;
constexpr int residents = pass == forward ? 1 : pass == of_queries ? 3 : 2;
constexpr int panels = 2 * width / row_bytes;
constexpr bool is_transposed = pass == of_keys;  // Its scores have a row for each key.
constexpr bool has_fill = has_mask && sizeof(MaskElement) == 1;
// Two warpgroups with narrow heads are bound by their exponentials, and run best freely.
constexpr bool takes_turns = pass == forward && groups * width > 128;
constexpr f32 log2_e = 1.4426950408889634f;

DEVICE f32 minus_infinity() { return __uint_as_float(0xff800000); }
DEVICE f32 power_of_two(f32 x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// A block's task. It takes `steps` tiles of each streamed head, from row `start`.
struct Item {
  int row, head, batch, start, steps;
};

// What turns a query's scores into weights again.
struct Normaliser {
  f32 shift, log_sum;

  DEVICE f32 weight(const Job& job, f32 score) const {
    return power_of_two(has_mask ? fmaf(score - shift, log2_e, -log_sum)
                                 : fmaf(score, job.scale * log2_e, -shift));
  }
  DEVICE bool sees_a_key() const { return shift != -minus_infinity(); }
  // Then the mask has replaced all its scores.
  DEVICE bool is_constant(const Job& job) const { return has_fill && shift == job.fill; }
};

struct Shared {
  char resident[buffers][residents][panels][block_rows * row_bytes];
  char streamed[slots][panels][step * row_bytes];
  struct {
    f32 shifts[step], log_sums[has_mask ? step : 4], deltas[step];
  } queries[is_transposed ? slots / 2 : 1];
  Item items[buffers];
  Ring<buffers> tasks;
  Ring<slots> stream;
};

struct Maps {
  const TensorMap *resident[3], *streamed[2];
};

template <class T>
DEVICE T* row_of(const Job::Rows& rows, int row, int head, int batch) {
  return (T*)(rows.memory + rows.offset + row * rows.row + head * rows.head + batch * rows.batch);
}

// A resident row sees the streamed ones from `lowest` to `highest` places on.
DEVICE int lowest(const Job& job) { return is_transposed ? -job.highest : job.lowest; }
DEVICE int highest(const Job& job) { return is_transposed ? -job.lowest : job.highest; }
DEVICE int resident_length(const Job& job) { return is_transposed ? job.keys : job.queries; }
DEVICE int streamed_length(const Job& job) { return is_transposed ? job.queries : job.keys; }
DEVICE int streamed_heads(const Job& job) { return is_transposed ? job.heads / job.key_heads : 1; }

enum TileState : u8 { hidden, clear, partial };

DEVICE TileState tile_state(const Job& job, int row, int column, int head, int batch) {
  if (row >= resident_length(job) || column >= streamed_length(job)) return clear;
  return row_of<TileState>(job.tiles, (is_transposed ? column : row) / 64, head,
                           batch)[(is_transposed ? row : column) / 64];
}

DEVICE Normaliser normaliser_of(const Job& job, int query, int head, int batch) {
  if (query >= job.queries) return {0, 0};
  const f32* pair = row_of<f32>(job.log_sums, query, head, batch);
  // A query that sees no key has no part in any gradient.
  if (pair[0] == minus_infinity()) return {-minus_infinity(), 0};
  return {has_mask ? pair[0] : (pair[0] + pair[1]) * log2_e, pair[1] * log2_e};
}

// The producer.

// Under a causal mask, the longest come first.
DEVICE Item item_of(const Job& job, int number, int tiles, int heads) {
  const int first = number / (job.heads_in_cache * tiles) * job.heads_in_cache;
  const int together = min(job.heads_in_cache, heads * job.batches - first);
  const int tile = (number - first * tiles) / together;
  const int head = first + (number - first * tiles) % together;
  Item item = {(is_transposed ? tile : tiles - 1 - tile) * block_rows, head % heads, head / heads};
  const int last_row = min(item.row + block_rows, resident_length(job)) - 1;
  int from = max(item.row + lowest(job), 0);
  int to = min(last_row + highest(job), streamed_length(job) - 1);
  if (has_mask) {
    int least = to + 1, most = -1;
    for (int column = (from / 64 + lane()) * 64; column <= to; column += 32 * 64) {
      for (int part = 0; part < (job.tiles.head == 0 ? 1 : streamed_heads(job)); ++part) {
        for (int row = item.row; row <= last_row; row += 64) {
          if (tile_state(job, row, column, item.head * streamed_heads(job) + part, item.batch) !=
              hidden)
            least = min(least, column), most = column;
        }
      }
    }
    from = __reduce_min_sync(~0u, least), to = __reduce_max_sync(~0u, most);
  }
  item.start = from <= to ? from / step * step : 0;
  item.steps = from <= to ? to / step - from / step + 1 : 1;
  return item;
}

DEVICE void fetch_streamed(Shared& shared, int slot, const TensorMap& map, int row, int head,
                           int batch) {
  if (lane() != 0) return;
  Barrier& done = shared.stream.full[slot];
  done.arrive_expecting(sizeof(shared.streamed[0]));
  for (int panel = 0; panel < panels; ++panel)
    copy_box(shared.streamed[slot][panel], map, done, 64 * panel, row, head, batch);
}

DEVICE void fetch_queries(Shared& shared, const Job& job, const Maps& maps, Cursor<slots>& cursor,
                          int row, int head, int batch) {
  fetch_streamed(shared, shared.stream.claim(cursor), *maps.streamed[0], row, head, batch);
  constexpr int each = step / 32;
  Normaliser normalisers[each];
  f32 deltas[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int query = row + 32 * i + lane();
    normalisers[i] = normaliser_of(job, query, head, batch);
    deltas[i] = query < job.queries ? *row_of<f32>(job.deltas, query, head, batch) : 0;
  }
  const int slot = shared.stream.claim(cursor);
  auto& own = shared.queries[slot / 2];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    own.shifts[32 * i + lane()] = normalisers[i].shift;
    if (has_mask) own.log_sums[32 * i + lane()] = normalisers[i].log_sum;
    own.deltas[32 * i + lane()] = deltas[i];
  }
  __syncwarp();
  fetch_streamed(shared, slot, *maps.streamed[1], row, head, batch);
}

// Each task is followed by one draw, so the last leaves it at 0 for the next launch.
__device__ u32 tickets;

DEVICE void produce(Shared& shared, const Job& job, const Maps& maps) {
  const int tiles = (resident_length(job) + block_rows - 1) / block_rows;
  const int heads = is_transposed ? job.key_heads : job.heads;
  const int count = tiles * heads * job.batches;
  Cursor<buffers> tasks;
  Cursor<slots> stream;
  for (int number = blockIdx.x;;) {
    const Item item = number < count ? item_of(job, number, tiles, heads) : Item{};
    const int buffer = shared.tasks.claim(tasks);
    if (lane() == 0) {
      Barrier& done = shared.tasks.full[buffer];
      shared.items[buffer] = item;
      done.arrive_expecting(item.steps > 0 ? sizeof(shared.resident[0]) : 0);
#pragma unroll
      for (int part = 0; part < residents * panels; ++part) {
        if (item.steps == 0) break;
        copy_box(shared.resident[buffer][part / panels][part % panels],
                 *maps.resident[part / panels], done, part % panels * 64, item.row, item.head,
                 item.batch);
      }
    }
    if (item.steps == 0) return;
    const int key_head = item.head / (job.heads / job.key_heads);
    const auto fetch = [&](int which, int turn) {
      fetch_streamed(shared, shared.stream.claim(stream), *maps.streamed[which],
                     item.start + turn * step, key_head, item.batch);
    };
    if (pass == forward) fetch(0, 0);
    for (int part = 0; part < streamed_heads(job); ++part) {
#pragma unroll 1
      for (int turn = 0; turn < item.steps; ++turn) {
        if (is_transposed) {
          fetch_queries(shared, job, maps, stream, item.start + turn * step,
                        item.head * streamed_heads(job) + part, item.batch);
          continue;
        }
        // The forward pass takes keys a turn ahead of their values.
        if (pass != forward || turn + 1 < item.steps) fetch(0, turn + (pass == forward));
        fetch(1, turn);
      }
    }
    if (lane() == 0) number = gridDim.x + atomicInc(&tickets, count - 1);
    number = uniform(number);
  }
}

// The consumers.

using Scores = f32[step / 2];
using Weights = u32[step / 4];
using Totals = f32[width / 2];

DEVICE f32 widened(f32 x) { return x; }
DEVICE f32 widened(u8 x) { return x; }
DEVICE f32 widened(u16 x) {
  f32 wide = __uint_as_float((u32)x << 16);
  if (!is_bfloat) asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
  return wide;
}

DEVICE f32 sum_of_row(f32 x) {
  x += __shfl_xor_sync(~0u, x, 1);
  return x + __shfl_xor_sync(~0u, x, 2);
}

DEVICE void pack(Weights& weights, const Scores& scores) {
#pragma unroll
  for (int i = 0; i < step / 4; ++i)
    weights[i] = packed<is_bfloat>(scores[2 * i], scores[2 * i + 1]);
}

struct Consumer {
  Shared& shared;
  const Job& job;
  const int group;
  Cursor<buffers> tasks;
  Cursor<slots> stream;
  int buffer;
  Item item;

  DEVICE bool next_item() {
    buffer = shared.tasks.receive(tasks);
    item = shared.items[buffer];
    item.row = uniform(item.row) + 64 * group;
    item.start = uniform(item.start);
    item.steps = uniform(item.steps);
    return item.steps > 0;
  }
  DEVICE int row(int half) const { return item.row + first_row_of_thread() + 8 * half; }

  // The assembler would wait for products before the arithmetic that is meant to overlap them, but
  // not across a loop. This one ends at once, since the last slot has been received.
  DEVICE void finish_products() const {
    const bool has_wrapped = stream.slot == 0;
    shared.stream.full[has_wrapped ? slots - 1 : stream.slot - 1].wait(stream.parity ^ has_wrapped);
    wait_for_products<0>();
  }

  // These two only start their products.
  DEVICE void compare(Scores& scores, int resident, int slot) const {
    const Descriptor a(&shared.resident[buffer][resident][0][64 * group * row_bytes]);
    const Descriptor b(shared.streamed[slot]);
    begin_products();
#pragma unroll
    for (int part = 0; part < width / 16; ++part) {
      multiply(scores, a + (part / 4 * block_rows * row_bytes + part % 4 * 32),
               b + (part / 4 * step * row_bytes + part % 4 * 32), part > 0);
    }
    commit_products();
  }
  DEVICE void accumulate(Totals& totals, Weights& weights, int slot) const {
    const Descriptor b(shared.streamed[slot], step * row_bytes);
    pin(totals), pin(weights);
    begin_products();
#pragma unroll
    for (int part = 0; part < step / 16; ++part)
      multiply_registers(totals, &weights[4 * part], b + part * 16 * row_bytes, true);
    commit_products();
  }

  DEVICE bool needs_mask(int start, int head) const {
    bool needs = false;
#pragma unroll
    for (int column = 0; has_mask && column < step; column += 64)
      needs |= tile_state(job, item.row, start + column, head, item.batch) != clear;
    return needs;
  }

  DEVICE void read_mask(Scores& scores, int start, int head) const {
#pragma unroll
    for (int i = 0; i < step / 2; ++i) {
      const int own = min(row(half_of(i)), resident_length(job) - 1);
      const int other =
          min(start + first_column_of_thread() + column_of(i), streamed_length(job) - 1);
      const f32 entry = widened(row_of<MaskElement>(job.mask, is_transposed ? other : own, head,
                                                    item.batch)[is_transposed ? own : other]);
      scores[i] = !has_fill    ? fmaf(scores[i], job.scale, entry)
                  : entry != 0 ? scores[i] * job.scale
                               : job.fill;
    }
  }

  // Without a mask, the scale is left for the exponent.
  DEVICE void restrict(Scores& scores, int start, int head, bool reads_mask) const {
    pin(scores);
    if (reads_mask) {
      read_mask(scores, start, head);
    } else if (has_mask) {
#pragma unroll
      for (int i = 0; i < step / 2; ++i) scores[i] *= job.scale;
    }
    if (start >= item.row + 63 + lowest(job) &&
        start + step - 1 <= min(item.row + highest(job), streamed_length(job) - 1))
      return;
    const int first = start + first_column_of_thread();
#pragma unroll
    for (int i = 0; i < step / 2; ++i) {
      const int from = row(half_of(i)) + lowest(job) - first;
      const int to = min(row(half_of(i)) + highest(job), streamed_length(job) - 1) - first;
      if (column_of(i) < from || column_of(i) > to) scores[i] = minus_infinity();
    }
  }

  // Neighbouring threads swap halves, so that each store fills whole sectors.
  DEVICE void write(const Job::Rows& result, int columns, const Totals& totals, int half,
                    f32 factor) const {
    const bool is_odd = lane() % 2 == 1;
    const int first = (is_odd ? 6 : 0) + first_column_of_thread();
    u16* own = row_of<u16>(result, row(half), item.head, item.batch) + first;
#pragma unroll
    for (int i = 2 * half; i < width / 2; i += 8) {
      const u32 left = packed<is_bfloat>(totals[i] * factor, totals[i + 1] * factor);
      const u32 right = packed<is_bfloat>(totals[i + 4] * factor, totals[i + 5] * factor);
      const u32 other = __shfl_xor_sync(~0u, is_odd ? left : right, 1);
      if (row(half) < resident_length(job) && first + column_of(i) < columns)
        *(Wide<u32, 2>*)&own[column_of(i)] = {{is_odd ? other : left, is_odd ? right : other}};
    }
  }
};

// For a thread's two rows. Its sums are of its own columns.
struct RunningSoftmax {
  f32 factor;
  f32 greatest[2] = {minus_infinity(), minus_infinity()};
  f32 sums[2] = {}, corrections[2];

  DEVICE f32 shift(int half) const {
    return greatest[half] == minus_infinity() ? 0 : greatest[half];
  }

  DEVICE void exponentiate(Scores& scores) {
    f32 best[4] = {greatest[0], scores[1], greatest[1], scores[3]};
#pragma unroll
    for (int i = 0; i < step / 2; ++i) best[i % 4] = fmaxf(best[i % 4], scores[i]);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const f32 before = greatest[half];
      f32 own = fmaxf(best[2 * half], best[2 * half + 1]);
      own = fmaxf(own, __shfl_xor_sync(~0u, own, 1));
      own = fmaxf(own, __shfl_xor_sync(~0u, own, 2));
      // Weights of up to 256 do no harm, and then the totals seldom need correcting.
      if ((own - before) * factor > 8) greatest[half] = own;
      corrections[half] = power_of_two((before - shift(half)) * factor);
      sums[half] *= corrections[half];
    }
#pragma unroll
    for (int i = 0; i < step / 2; ++i) {
      const f32 own = shift(half_of(i));
      scores[i] = power_of_two(has_mask ? (scores[i] - own) * factor
                                        : fmaf(scores[i], factor, -own * factor));
      sums[half_of(i)] += scores[i];
    }
  }
};

// Warpgroups take turns at the matrix units, so that one's exponentials hide behind the others'
// products.
DEVICE void wait_for_turn(int group) {
  if (takes_turns) asm volatile("bar.sync %0, 256;" ::"r"(1 + group) : "memory");
}
DEVICE void pass_turn(int group) {
  if (takes_turns) asm volatile("bar.arrive %0, 256;" ::"r"(1 + (group + 1) % groups) : "memory");
}

DEVICE void attend(Consumer& own) {
  const Job& job = own.job;
  const Item& item = own.item;
  Ring<slots>& ring = own.shared.stream;
  RunningSoftmax softmax = {has_mask ? log2_e : job.scale * log2_e};
  Totals totals = {};
  Weights weights;
  {
    Scores scores;
    const int keys = ring.receive(own.stream);
    own.compare(scores, 0, keys);
    const bool reads_mask = own.needs_mask(item.start, item.head);
    wait_for_products<0>();
    ring.release(keys);
    own.restrict(scores, item.start, item.head, reads_mask);
    softmax.exponentiate(scores);
    pack(weights, scores);
  }
  // Each turn's exponentials overlap the sum of the last turn's values.
#pragma unroll 1
  for (int start = item.start + step; start < item.start + item.steps * step; start += step) {
    Scores scores;
    const int keys = ring.receive(own.stream);
    wait_for_turn(own.group);
    own.compare(scores, 0, keys);
    const int values = ring.receive(own.stream);
    own.accumulate(totals, weights, values);
    pass_turn(own.group);
    const bool reads_mask = own.needs_mask(start, item.head);
    wait_for_products<1>();
    ring.release(keys);
    own.restrict(scores, start, item.head, reads_mask);
    softmax.exponentiate(scores);
    pin(scores);
    own.finish_products();
    pin(totals), pin(weights);
    ring.release(values);
    pack(weights, scores);
    if (takes_turns && __all_sync(~0u, softmax.corrections[0] == 1 && softmax.corrections[1] == 1))
      continue;
#pragma unroll
    for (int i = 0; i < width / 2; ++i) totals[i] *= softmax.corrections[half_of(i)];
  }
  own.shared.tasks.release(own.buffer);
  const int values = ring.receive(own.stream);
  own.accumulate(totals, weights, values);
  const f32 sums[2] = {sum_of_row(softmax.sums[0]), sum_of_row(softmax.sums[1])};
  wait_for_products<0>();
  pin(totals), pin(weights);
  ring.release(values);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    own.write(job.first_result, job.value_width, totals, half, __fdividef(1, sums[half]));
    if (job.log_sums.memory == nullptr || own.row(half) >= job.queries || lane() % 4 != 0) continue;
    f32* pair = row_of<f32>(job.log_sums, own.row(half), item.head, item.batch);
    pair[0] = softmax.greatest[half] * (has_mask ? 1 : job.scale);
    pair[1] = __logf(sums[half]);
  }
}

// The product of a row of `out` and its gradient. Both are swizzled alike.
DEVICE f32 delta_of(const Consumer& own, int half) {
  const int row = 64 * own.group + first_row_of_thread() + 8 * half;
  f32 sum = 0;
#pragma unroll
  for (int part = 0; part < 2 * panels; ++part) {
    const int place = row * row_bytes + (part + row) % 2 * 64 + lane() % 4 * 16;
    const auto slopes =
        *(Wide<u16, 8>*)&own.shared.resident[own.buffer][1 % residents][part / 2][place];
    const auto outs =
        *(Wide<u16, 8>*)&own.shared.resident[own.buffer][2 % residents][part / 2][place];
#pragma unroll
    for (int i = 0; i < 8; ++i) sum = fmaf(widened(slopes.at[i]), widened(outs.at[i]), sum);
  }
  return sum_of_row(sum);
}

DEVICE void differentiate_queries(Consumer& own) {
  const Job& job = own.job;
  const Item& item = own.item;
  Ring<slots>& ring = own.shared.stream;
  Normaliser normalisers[2];
  f32 deltas[2];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    normalisers[half] = normaliser_of(job, own.row(half), item.head, item.batch);
    deltas[half] = delta_of(own, half);
    if (!normalisers[half].sees_a_key()) deltas[half] = 0;
    if (own.row(half) < job.queries && lane() % 4 == 0)
      *row_of<f32>(job.deltas, own.row(half), item.head, item.batch) = deltas[half];
  }
  Totals totals = {};
  const int end = item.start + item.steps * step;
#pragma unroll 1
  for (int start = item.start; start < end; start += step) {
    Scores scores, slopes;
    const int keys = ring.receive(own.stream);
    own.compare(scores, 0, keys);
    const int values = ring.receive(own.stream);
    own.compare(slopes, 1 % residents, values);
    const bool reads_mask = own.needs_mask(start, item.head);
    wait_for_products<1>();
    own.restrict(scores, start, item.head, reads_mask);
#pragma unroll
    for (int i = 0; i < step / 2; ++i) scores[i] = normalisers[half_of(i)].weight(job, scores[i]);
    pin(scores);
    own.finish_products();
    pin(slopes);
    ring.release(values);
    if (start + step == end) own.shared.tasks.release(own.buffer);
#pragma unroll
    for (int i = 0; i < step / 2; ++i) scores[i] *= slopes[i] - deltas[half_of(i)];
    Weights changes;
    pack(changes, scores);
    own.accumulate(totals, changes, keys);
    wait_for_products<0>();
    pin(totals), pin(changes);
    ring.release(keys);
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    own.write(job.first_result, job.width, totals, half,
              normalisers[half].is_constant(job) ? 0 : job.scale);
  }
}

DEVICE void differentiate_keys(Consumer& own) {
  const Job& job = own.job;
  const Item& item = own.item;
  Ring<slots>& ring = own.shared.stream;
  Totals of_key = {}, of_value = {};
  int head = item.head * streamed_heads(job), start = item.start;
#pragma unroll 1
  for (int left = item.steps * streamed_heads(job); left > 0; --left) {
    Scores scores, slopes;
    const int queries = ring.receive(own.stream);
    own.compare(scores, 0, queries);
    const int gradients = ring.receive(own.stream);
    own.compare(slopes, 1 % residents, gradients);
    const auto& known = own.shared.queries[is_transposed ? gradients / 2 : 0];
    const auto pair_of = [&](const f32* numbers, int i) {
      return ((const Wide<f32, 2>*)numbers)[lane() % 4 + i / 4 * 4].at[i % 2];
    };
    const auto normaliser = [&](int i) {
      return Normaliser{pair_of(known.shifts, i), has_mask ? pair_of(known.log_sums, i) : 0};
    };
    const bool reads_mask = own.needs_mask(start, head);
    wait_for_products<1>();
    own.restrict(scores, start, head, reads_mask);
#pragma unroll
    for (int i = 0; i < step / 2; ++i) scores[i] = normaliser(i).weight(job, scores[i]);
    pin(scores);
    own.finish_products();
    pin(slopes);
    if (left == 1) own.shared.tasks.release(own.buffer);
#pragma unroll
    for (int i = 0; i < step / 2; ++i) {
      slopes[i] =
          normaliser(i).is_constant(job) ? 0 : scores[i] * (slopes[i] - pair_of(known.deltas, i));
    }
    Weights weights, changes;
    pack(weights, scores);
    pack(changes, slopes);
    pin(of_key), pin(changes);
    own.accumulate(of_value, weights, gradients);
    own.accumulate(of_key, changes, queries);
    wait_for_products<0>();
    pin(of_key), pin(of_value), pin(weights), pin(changes);
    ring.release(queries);
    ring.release(gradients);
    start += step;
    if (start == item.start + item.steps * step) start = item.start, ++head;
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    own.write(job.first_result, job.width, of_key, half, job.scale);
    own.write(job.second_result, job.value_width, of_value, half, 1);
  }
}

extern "C" __global__ void __launch_bounds__(128 * (groups + 1), 1)
    kiln_attention(const __grid_constant__ Job job, const __grid_constant__ TensorMap streamed0,
                   const __grid_constant__ TensorMap streamed1,
                   const __grid_constant__ TensorMap resident0,
                   const __grid_constant__ TensorMap resident1,
                   const __grid_constant__ TensorMap resident2) {
  extern __shared__ __align__(1024) char room[];
  Shared& shared = *(Shared*)room;
  static_assert(sizeof(Shared) <= shared_bytes, "the host gives too little room");
  static_assert(!is_transposed || slots % 2 == 0, "a pair of slots shares its queries' numbers");
  if (threadIdx.x == 0) {
    shared.tasks.start(1, 4 * groups);
    shared.stream.start(1, 4 * groups);
  }
  __syncthreads();
  const int role = warpgroup();
  if (role == groups) {
    give_up_registers<groups == 2 ? 40 : 32>();
    if (threadIdx.x % 128 < 32)
      produce(shared, job, {{&resident0, &resident1, &resident2}, {&streamed0, &streamed1}});
  } else {
    take_registers<groups == 2 ? 232 : 160>();
    Consumer own = {shared, job, role};
    if (role == groups - 1) pass_turn(role);
    while (own.next_item()) {
      if (pass == forward) attend(own);
      if (pass == of_queries) differentiate_queries(own);
      if (pass == of_keys) differentiate_keys(own);
    }
  }
}
