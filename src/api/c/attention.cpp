// Scaled dot-product attention.
#include "kiln/attention.h"

#include "api/c/entry.h"
#include "ops/network/attention.h"

namespace kiln::api {
namespace {

// Gives the dims of the scores.
Shape check_attention(const Array& query, const Array& key, const Array& value) {
  if (!is_real_floating(query.type()) || key.type() != query.type() ||
      value.type() != query.type()) {
    fail(Error::type, "query {}, key {} and value {} must have one real floating type", query, key,
         value);
  }
  if (query.size(0) != key.size(0))
    fail(Error::size, "query {} and key {} must have the same width, in dim 0", query, key);
  if (key.size(1) != value.size(1) || key.size(2) != value.size(2))
    fail(Error::size, "key {} and value {} must agree in dims 1 and 2", key, value);
  if ((key.size(2) == 0 ? query.size(2) : query.size(2) % key.size(2)) != 0) {
    fail(Error::size, "query {} has {} heads in dim 2, which is no multiple of those of key {}",
         query, query.size(2), key);
  }
  auto batches = broadcast_shape({key.size(3)}, {value.size(3)});
  if (batches) batches = broadcast_shape(*batches, {query.size(3)});
  if (!batches) {
    fail(Error::batch, "query {}, key {} and value {} must agree in dim 3, or have 1 there", query,
         key, value);
  }
  return {key.size(1), query.size(1), query.size(2), (*batches)[0]};
}

Array attention_mask(af_array handle, const Shape& scores) {
  Array mask = unwrap(handle, "mask");
  if (mask.type() != DType::b8 && !is_real_floating(mask.type()))
    fail(Error::type, "mask is {}, but must be b8 or of a real floating type", mask);
  if (broadcast_shape(mask.shape(), scores) != scores)
    fail(Error::size, "mask is {}, but must stretch to dims {}", mask, scores);
  return mask;
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_attention(af_array* out, af_array query, af_array key, af_array value,
                      const kiln_attention_options* options) {
  return entry(out, [&] {
    const Array q = unwrap(query, "query");
    const Array k = unwrap(key, "key");
    const Array v = unwrap(value, "value");
    const Shape scores = check_attention(q, k, v);
    const kiln_attention_options given = options != nullptr ? *options : kiln_attention_options{};
    if (!std::isfinite(given.scale))
      fail(Error::argument, "scale is {}, but must be finite", given.scale);
    ops::Scoring scoring = {
        given.scale != 0 ? given.scale : 1 / std::sqrt(std::max<Index>(q.size(0), 1)),
        ops::band_of(q.size(1), k.size(1), given.causal, given.window)};
    if (given.mask != nullptr) scoring.mask = attention_mask(given.mask, scores);
    return ops::attention(q, k, v, scoring);
  });
}
