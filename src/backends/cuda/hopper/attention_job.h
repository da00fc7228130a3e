// What the host tells an attention kernel. The kernel's source includes this text too.
#pragma once

namespace kiln {
namespace cuda {

struct AttentionJob {
  // The distances count bytes.
  struct Rows {
    char* memory;
    long long offset, row, head, batch;
  };

  Rows first_result, second_result;  // The second is the gradient of the values.
  Rows mask, tiles;
  Rows log_sums, deltas;
  int queries, keys, width, value_width;
  int heads, key_heads, batches;
  int lowest, highest;
  int heads_in_cache;  // So many are worked on together.
  float scale, fill;
};

}  // namespace cuda
}  // namespace kiln
