#include "transforms/checkpoint.h"

#include "exec/evaluate.h"
#include "exec/segment.h"

namespace kiln::transforms {

Arrays checkpoint(const std::function<Arrays()>& function) {
  if (!is_recording()) return function();
  const Arrays results = [&] {
    const SegmentScope segment;
    return function();
  }();
  Arrays traced;
  std::ranges::copy_if(results, std::back_inserter(traced), is_traced<Array>);
  evaluate(traced, "it would keep alive what its checkpoint forgets");
  return results;
}

}  // namespace kiln::transforms
