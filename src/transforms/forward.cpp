#include "transforms/forward.h"

#include "base/error.h"

namespace kiln::transforms {

Arrays record(Recording& recording, const ArrayFunction& function, const Arrays& arguments) {
  Arrays watched;
  for (const Array& argument : arguments) watched.push_back(recording.watch(argument));
  Arrays results = function(watched);
  recording.finish(results);
  return results;
}

Pushforward::Pushforward(Recording& recording, const Arrays& results) {
  std::vector<std::optional<Array>> cotangents(results.size());
  for (size_t slot = 0; slot < results.size(); ++slot) {
    const Array& x = results[slot];
    zeros_.push_back(constant(x.device(), {x.type()}, x.shape()));
    if (!is_floating(x.type())) continue;
    cotangents[slot] =
        transposed_.watch_lazily(constant(x.device(), Scalar::of(1, x.type()), x.shape()));
  }
  transposed_.finish(recording.pull_back(cotangents, Pass::traced));
}

Arrays Pushforward::push(std::span<const std::optional<Array>> tangents, Pass kind) {
  const Arrays found = transposed_.pull_back(tangents, kind);
  Arrays all;
  auto next = found.begin();
  for (const Array& zero : zeros_) all.push_back(is_floating(zero.type()) ? *next++ : zero);
  return all;
}

Tangents jvp(const ArrayFunction& function, const Arrays& arguments, const Arrays& tangents) {
  if (tangents.size() != arguments.size())
    fail(Error::argument, "there are {} tangents for {} arguments", tangents.size(),
         arguments.size());
  for (size_t slot = 0; slot < arguments.size(); ++slot) {
    const Array &x = arguments[slot], &tangent = tangents[slot];
    if (tangent.type() == x.type() && tangent.shape() == x.shape()) continue;
    fail(tangent.type() != x.type() ? Error::different_types : Error::size,
         "tangent {} is {}, but must be like its argument, {}", slot, tangent, x);
  }
  Recording recording;
  Arrays results = record(recording, function, arguments);
  const std::vector<std::optional<Array>> given(tangents.begin(), tangents.end());
  Arrays found = Pushforward(recording, results).push(given, Pass::last);
  return {std::move(results), std::move(found)};
}

}  // namespace kiln::transforms
