#include "transforms/jacobian.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"
#include "transforms/forward.h"
#include "transforms/vmap.h"

namespace kiln::transforms {
namespace {

// A batch of basis vectors is cut short where one step would have more elements than this.
constexpr Index most_batched_elements = Index{1} << 26;

using LinearMap = std::function<Arrays(std::span<const std::optional<Array>>)>;

Index floats_in(const Arrays& arrays) {
  Index count = 0;
  for (const Array& x : arrays) count += is_floating(x.type()) ? x.elements() : 0;
  return count;
}

bool has_complex(const Arrays& arrays) {
  return std::ranges::any_of(arrays, [](const Array& x) { return is_complex(x.type()); });
}

// What the map gives for these elements of one input, each a column.
Arrays images_of(const LinearMap& map, const Arrays& inputs, size_t input, Slice elements) {
  const Array& model = inputs[input];
  const DType counter = ops::index_type(model.elements());
  const Array chosen = ops::iota(model.device(), counter,
                                 ops::appended(Shape::filled(model.rank(), 1), elements.count));
  const Array basis =
      ops::cast(ops::equal(ops::iota(model.device(), counter, model.shape()),
                           ops::operator+(chosen, ops::integer_like(chosen, elements.first))),
                model.type());
  const auto apply = [&](const Arrays& vector) {
    std::vector<std::optional<Array>> given(inputs.size());
    given[input] = vector.front();
    return map(given);
  };
  Arrays images =
      elements.count == 1 ? apply({reshape(basis, model.shape())}) : vmap(apply, {basis});
  for (Array& x : images) x = reshape(x, {x.elements() / elements.count, elements.count});
  return images;
}

// For each output of the map, the matrix that has a column for each element of one input.
Arrays matrices_of(const LinearMap& map, const Arrays& inputs, size_t input, const Arrays& outputs,
                   Index at_once) {
  const Index count = inputs[input].elements();
  std::vector<Arrays> parts(outputs.size());
  for (Index first = 0; first < count && is_floating(inputs[input].type()); first += at_once) {
    const Arrays images = images_of(map, inputs, input, {first, std::min(at_once, count - first)});
    if (count > at_once) evaluate(images, "it is one batch of a Jacobian's vectors");
    for (size_t slot = 0; slot < parts.size(); ++slot) parts[slot].push_back(images[slot]);
  }
  Arrays matrices;
  for (size_t slot = 0; slot < parts.size(); ++slot) {
    const Array& x = outputs[slot];
    matrices.push_back(parts[slot].empty() || x.is_empty()
                           ? constant(x.device(), {x.type()}, {x.elements(), count})
                           : ops::join(parts[slot], 1));
  }
  return matrices;
}

Shape block_shape(const Array& argument, const Array& result) {
  Shape shape = argument.shape();
  for (const Index extent : result.shape()) shape = ops::appended(shape, extent);
  return shape;
}

}  // namespace

Jacobian jacobian(const ArrayFunction& function, const Arrays& arguments) {
  Recording recording;
  const Arrays results = record(recording, function, arguments);
  if (has_complex(arguments) && has_complex(results)) {
    fail(Error::type,
         "the function takes and gives complex numbers, so one matrix may not describe it. Take "
         "the real and imaginary parts of its result, or use jvp or vjp");
  }
  const Index at_once = std::max<Index>(most_batched_elements / recording.largest_step(), 1);
  const bool goes_forward = has_complex(results) ||
                            (!has_complex(arguments) && floats_in(arguments) < floats_in(results));
  std::optional<Pushforward> forward;
  if (goes_forward) forward.emplace(recording, results);
  const LinearMap map = [&](std::span<const std::optional<Array>> given) {
    return goes_forward ? forward->push(given, Pass::repeatable)
                        : recording.pull_back(given, Pass::repeatable);
  };
  const Arrays& inputs = goes_forward ? arguments : results;
  std::vector<Arrays> matrices;
  for (size_t input = 0; input < inputs.size(); ++input)
    matrices.push_back(
        matrices_of(map, inputs, input, goes_forward ? results : arguments, at_once));

  Arrays blocks;
  for (size_t result = 0; result < results.size(); ++result) {
    for (size_t argument = 0; argument < arguments.size(); ++argument) {
      const Array matrix =
          goes_forward ? ops::transpose(matrices[argument][result]) : matrices[result][argument];
      // Whichever way it went.
      const DType type = has_complex(results) && is_floating(matrix.type())
                             ? matrix.type()
                             : arguments[argument].type();
      blocks.push_back(
          reshape(ops::cast(matrix, type), block_shape(arguments[argument], results[result])));
    }
  }
  return {results, std::move(blocks)};
}

Array hessian(const ArrayFunction& function, const Arrays& arguments) {
  if (arguments.empty()) fail(Error::argument, "a Hessian needs at least one argument");
  for (const Array& x : arguments) {
    if (x.type() != arguments.front().type())
      fail(Error::different_types, "the arguments {} and {} must have one type", arguments.front(),
           x);
  }
  const auto gradient = [&](const Arrays& point) {
    Recording recording;
    Arrays watched;
    for (const Array& x : point) watched.push_back(recording.watch(x));
    const Arrays values = function(watched);
    if (values.size() != 1)
      fail(Error::size, "the function gave {} arrays, but must give one", values.size());
    Arrays parts = recording.gradients(values.front());
    for (Array& part : parts) part = ops::laid_along(part, 0, 1);
    return Arrays{ops::join(parts, 0)};
  };
  auto [gradients, blocks] = jacobian(gradient, arguments);
  for (size_t slot = 0; slot < blocks.size(); ++slot)
    blocks[slot] =
        reshape(blocks[slot], {arguments[slot].elements(), gradients.front().elements()});
  return ops::join(blocks, 0);
}

}  // namespace kiln::transforms
