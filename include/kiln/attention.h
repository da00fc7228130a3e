/* Scaled dot-product attention, in memory that is linear in the lengths. */
#pragma once

#include <af/defines.h>

/* A field that is 0 or null has its default. The last query stands at the last key. */
typedef struct {
  double scale; /* 1 / sqrt(width). */
  bool causal;  /* Whether no query sees a later key. */
  dim_t window; /* No query sees a key this far away or further. Unlimited. */
  /* It stretches to keys by queries by heads by batches. Floats are added to the scores, and a b8
     that is 0 hides its key. */
  af_array mask;
} kiln_attention_options;

AF_BEGIN_C

/* For each query, the mean of the values, weighted by the softmax of its scaled products with the
   keys. The dims of `query` are width, queries, heads and batches. Those of `key` and `value` are a
   width, keys, key heads and batches, and each run of heads / key heads shares them. Batches of 1
   stretch. All three have one real floating type. The result has the query's dims, but for the
   value's width. A query that sees no key gets NaN. `options` may be null. */
AFAPI af_err kiln_attention(af_array* out, af_array query, af_array key, af_array value,
                            const kiln_attention_options* options);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>

namespace kiln {

// See kiln_attention_options. An empty mask is none.
struct attention_options {
  double scale = 0;
  bool causal = false;
  dim_t window = 0;
  af::array mask;
};
AFAPI af::array attention(const af::array& query, const af::array& key, const af::array& value,
                          const attention_options& options = attention_options());

}  // namespace kiln
#endif
