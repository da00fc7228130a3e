// A matrix product whose tiles go to an epilogue. Each block stays until all tiles are done. One
// thread fetches the factors, two warpgroups multiply them, and two others run the epilogue of the
// tile before. The two blocks of a cluster take neighbouring tiles, and share their left factor.
//
// wgmma's rows are the result's columns, so that a thread's totals are neighbours in memory.
//
// The host defines Total, Element, is_bfloat, factor_bytes, lhs_along_depth, rhs_along_depth,
// tile_rows, pitch, stages, `multiply` and `multiply_rest`.

constexpr int tile_columns = 128;
// One instruction must fit the registers that a thread starts with.
constexpr int first_rows = 128, rest_rows = tile_rows - first_rows;
constexpr int box_side = 64, box_bytes = box_side * row_bytes;
constexpr int stage_depth = row_bytes / factor_bytes;

struct Shared {
  struct {
    char lhs[tile_rows / box_side][box_bytes], rhs[tile_columns / box_side][box_bytes];
  } factors[stages];
  Element tile[tile_columns * pitch];
  Ring<stages> fetched;
  Ring<1> multiplied;
};

struct Factor {
  const TensorMap& map;
  int extents[4];
};

struct Tiling {
  int rows, columns, pairs;  // Of tiles, in each matrix.
  int steps, inner_batches, batches;

  DEVICE Tiling(const Factor& lhs, const Factor& rhs)
      : rows((lhs.extents[lhs_along_depth] + tile_rows - 1) / tile_rows),
        columns((rhs.extents[rhs_along_depth] + tile_columns - 1) / tile_columns),
        pairs((columns + 1) / 2),
        steps((lhs.extents[!lhs_along_depth] + stage_depth - 1) / stage_depth),
        inner_batches(max(lhs.extents[2], rhs.extents[2])),
        batches(inner_batches * max(lhs.extents[3], rhs.extents[3])) {}

  // Tiles that run together form a square, so that their factors stay in the cache.
  template <class Work>
  DEVICE void for_each(const Work& work) const {
    constexpr u32 band = 8;
    const u32 each = rows * pairs;
    for (u32 pair = blockIdx.x / 2; pair < each * batches; pair += gridDim.x / 2) {
      const u32 top = pair % each / (band * pairs) * band;
      const u32 place = pair % each - top * pairs, height = min(band, rows - top);
      work(top + place % height, place / height * 2 + blockIdx.x % 2, pair / each);
    }
  }
};

DEVICE void fetch_factors(Shared& shared, const Tiling& tiling, const Factor& lhs,
                          const Factor& rhs) {
  Cursor<stages> cursor;
  tiling.for_each([&](int row, int column, int batch) {
    const int inner = batch % tiling.inner_batches, outer = batch / tiling.inner_batches;
    for (int depth = 0; depth < tiling.steps * stage_depth; depth += stage_depth) {
      const int slot = shared.fetched.claim(cursor);
      Barrier& done = shared.fetched.full[slot];
      done.arrive_expecting(sizeof(shared.factors[0]));
      for (int box = blockIdx.x % 2; box < tile_rows / box_side; box += 2) {
        const int at = row * tile_rows + box * box_side;
        multicast_box(shared.factors[slot].lhs[box], lhs.map, done, lhs_along_depth ? depth : at,
                      lhs_along_depth ? at : depth, min(inner, lhs.extents[2] - 1),
                      min(outer, lhs.extents[3] - 1));
      }
      for (int box = 0; box < tile_columns / box_side; ++box) {
        const int at = column * tile_columns + box * box_side;
        copy_box(shared.factors[slot].rhs[box], rhs.map, done, rhs_along_depth ? depth : at,
                 rhs_along_depth ? at : depth, min(inner, rhs.extents[2] - 1),
                 min(outer, rhs.extents[3] - 1));
      }
    }
  });
  // The other block must not arrive at the barriers of one that has gone.
  for (int slot = 0; slot < stages; ++slot) shared.fetched.claim(cursor);
}

DEVICE void store_pair(u16* to, f32 first, f32 second) {
  *(u32*)to = packed<is_bfloat>(first, second);
}
template <class T>
DEVICE void store_pair(T* to, Total first, Total second) {
  *(Wide<Total, 2>*)to = {{first, second}};
}

template <int count>
DEVICE void store_totals(Element* own, const Total (&totals)[count]) {
#pragma unroll
  for (int i = 0; i < count; i += 2)
    store_pair(own + 8 * half_of(i) * pitch + column_of(i), totals[i], totals[i + 1]);
}

DEVICE void multiply_factors(Shared& shared, const Tiling& tiling, int group) {
  Cursor<stages> fetched;
  Cursor<1> multiplied;
  tiling.for_each([&](int, int, int) {
    Total first[first_rows / 2], rest[rest_rows > 0 ? rest_rows / 2 : 32];
    int last = 0;
    for (int step = 0; step < tiling.steps; ++step) {
      const int slot = shared.fetched.receive(fetched);
      const Descriptor a(shared.factors[slot].rhs[group], rhs_along_depth ? 16 : box_bytes);
      const Descriptor b(shared.factors[slot].lhs, lhs_along_depth ? 16 : box_bytes);
      begin_products();
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        const u64 own = a + part * (rhs_along_depth ? 32 : 16 * row_bytes);
        const int other = part * (lhs_along_depth ? 32 : 16 * row_bytes);
        multiply(first, own, b + other, step > 0 || part > 0);
        if (rest_rows > 0)
          multiply_rest(rest, own, b + (other + first_rows * row_bytes), step > 0 || part > 0);
      }
      commit_products();
      wait_for_products<1>();
      if (step > 0) shared.fetched.empty[last].arrive_in_cluster_as_warp();
      last = slot;
    }
    wait_for_products<0>();
    pin(first);
    if (rest_rows > 0) pin(rest);
    shared.fetched.empty[last].arrive_in_cluster_as_warp();
    shared.multiplied.claim(multiplied);
    Element* own =
        &shared.tile[(64 * group + first_row_of_thread()) * pitch + first_column_of_thread()];
    store_totals(own, first);
    if (rest_rows > 0) store_totals(own + first_rows, rest);
    shared.multiplied.full[0].arrive_as_warp();
  });
}

// The first 256 threads call `epilogue` with each tile's number and elements.
template <class Epilogue>
DEVICE void multiply_in_tiles(const Factor& lhs, const Factor& rhs, const Epilogue& epilogue) {
  extern __shared__ __align__(1024) char room[];
  Shared& shared = *(Shared*)room;
  static_assert(sizeof(Shared) <= shared_bytes, "the host gives too little room");
  if (threadIdx.x == 0) {
    shared.fetched.start(1, 2 * 8);
    shared.multiplied.start(8, 8);
  }
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  const Tiling tiling(lhs, rhs);
  const int role = warpgroup();
  if (role == 4) {
    give_up_registers<32>();
    if (threadIdx.x % 128 == 0) fetch_factors(shared, tiling, lhs, rhs);
  } else if (role >= 2) {
    take_registers<160>();
    multiply_factors(shared, tiling, role - 2);
  } else {
    give_up_registers<64>();
    Cursor<1> cursor;
    tiling.for_each([&](int row, int column, int batch) {
      shared.multiplied.receive(cursor);
      if (column < tiling.columns)
        epilogue(row + tiling.rows * (column + tiling.columns * batch), shared.tile);
      shared.multiplied.release(0);
    });
  }
}
