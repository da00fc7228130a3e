// How an operation that is not made of nodes gives its derivative:
//
//   Derivation step({&x});  // From here on, nothing is traced.
//   step.keep(x);
//   return step.finish(cube(x), [](Pullback& back) {
//     back.add(0, back.cotangent * three * back.kept(0) * back.kept(0));
//   });
//
// A rule is written in ordinary operations, so it fuses, and can itself be differentiated. It must
// capture no Array, since only what is kept is safe from writes through pointers.
#pragma once

#include "exec/tape.h"

namespace kiln {

// Whether some zeros of a cotangent stand for elements that were never used. Those contribute 0
// even through an infinite or NaN slope. Any other 0 times such a slope has no known limit.
enum class Masking : uint8_t {
  none,
  unused,      // By a slice, an index, an assignment or an extreme.
  unselected,  // By `select`, for which matrix products pay a check too.
};

// What a rule works with. A cotangent is the gradient of the final value with respect to an array.
class Pullback {
 public:
  Array cotangent;  // The result's. The rule may take it or write to it.

  const Array& kept(int slot) const { return *kept_[slot]; }
  const Array& result() const { return *kept_.back(); }
  // For a step with several results. One that was not used has no cotangent.
  const Array& result(int position) const {
    return *kept_[kept_.size() - cotangents_.size() + position];
  }
  const std::optional<Array>& cotangent_of(int position) const { return cotangents_[position]; }
  bool wants(int input) const { return sinks_[input].total != nullptr; }

  // Adds to a wanted input's cotangent. The part is summed over the axes along which the input
  // stretches, and cast to its type.
  void add(int input, const Array& part);
  // `add` also sums over the examples of any vmap inside the function that share the input. A rule
  // can do that sooner, from this: `x` with those examples along further axes, from `axis` on.
  Array with_shared_examples(int input, const Array& x, int axis) const;
  // The sum of the parts so far.
  std::optional<Array>& total(int input);

  bool is_masked() const { return masking_ != Masking::none; }
  // For the parts that follow, if the operation leaves elements of an input out.
  void mask(Masking masking = Masking::unused) { added_ = std::max(masking_, masking); }
  // `x` without the infinities and NaNs that stand where the cotangent is masked all along `axes`.
  Array guarded(const Array& x, AxisSet axes = 0) const;
  // `multiply(cotangent, factor)`, a sum of products, without those of an unselected element. That
  // may wait for the device, unless `used` can say which elements of the factor meet any other.
  Array contracted(const Array& factor,
                   const std::function<Array(const Array&, const Array&)>& multiply,
                   const std::function<Array(const Array& cotangent)>& used = {});

 private:
  friend class BackwardPass;
  friend Array stack_of_examples(const Array& x, const BatchRef& batch);

  struct Sink {
    std::optional<Array>* total = nullptr;
    Masking* masking = nullptr;
    const Tape::Entry* entry = nullptr;
  };

  Pullback(Array own, Masking masking)
      : cotangent(std::move(own)), masking_(masking), added_(masking) {}

  Masking masking_;
  Masking added_;
  bool has_values_ = true;       // Otherwise only the cotangents' traces matter.
  bool has_contracted_ = false;  // So the cotangent is about to be in memory.
  std::vector<std::optional<Array>> kept_;
  std::vector<std::optional<Array>> cotangents_;
  std::vector<Sink> sinks_;
  const Tape::Entry* entry_ = nullptr;
  std::vector<BatchRef>* inner_batches_ =
      nullptr;  // Those whose results the pass has gone through.
};

class Derivation {
 public:
  explicit Derivation(std::span<const Array* const> inputs);
  explicit Derivation(std::initializer_list<const Array*> inputs)
      : Derivation(std::span(inputs.begin(), inputs.size())) {}

  bool traces(int input) const;

  // Each call takes the next slot, which stays empty if the array is not needed.
  void keep(const Array& array, bool is_needed = true);
  void keep_result() { keeps_result_ = true; }

  // The result, traced.
  Array finish(Array result, Rule rule) {
    finish_in_place(result, std::move(rule));
    return result;
  }
  void finish_in_place(Array& result, Rule rule) { finish_together({&result, 1}, std::move(rule)); }
  // Those that are not floating stay constants.
  void finish_together(std::span<Array> results, Rule rule);

 private:
  friend class Recording;
  friend class BackwardPass;

  // Where the inputs stand in one recording; -1 for those that are constants to it.
  struct Sources {
    std::shared_ptr<Tape> tape;
    std::vector<int> positions;
  };

  void keep_in(int slot, const Array& array);

  NoGradScope no_grad_;
  std::vector<Sources> sources_;
  std::shared_ptr<Record> record_;
  bool keeps_result_ = false;
};

// The elements of `value`, with the derivative of `smooth`, which has its type and shape.
Array with_gradient_of(const Array& smooth, const Array& value);

// The same elements, as a constant to every recording.
Array stop_gradient(const Array& x);

// As `examples_in`, and its inverse, with gradients. The stack has every example.
Array examples_of_stack(const Array& stack, const BatchRef& batch);
Array stack_of_examples(const Array& x, const BatchRef& batch);

// The rule of an operation that changes nothing.
void pass_on(Pullback& back);

}  // namespace kiln
