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

#include "graph/tracing.h"

namespace kiln::ops {

struct Journal;
struct Record;

// What a rule works with. A cotangent is the gradient of the final value with respect to an array.
class Pullback {
 public:
  Array cotangent;  // The result's. The rule may take it or write to it.

  const Array& kept(int slot) const { return *kept_[slot]; }
  const Array& result() const { return *kept_.back(); }
  bool wants(int input) const { return sinks_[input].total != nullptr; }

  // Adds to a wanted input's cotangent. The part is summed over the axes along which the input
  // stretches, and cast to its type.
  void add(int input, const Array& part);
  // The sum of the parts so far.
  std::optional<Array>& total(int input) { return *sinks_[input].total; }

 private:
  friend struct Journal;

  struct Sink {
    std::optional<Array>* total = nullptr;
    const Record* record = nullptr;
  };

  explicit Pullback(Array own) : cotangent(std::move(own)) {}

  std::vector<std::optional<Array>> kept_;
  std::vector<Sink> sinks_;
};

// It runs only if some input is wanted.
using Rule = std::function<void(Pullback&)>;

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
  void finish_in_place(Array& result, Rule rule);

 private:
  friend class Recording;

  // Where the inputs stand in one recording; -1 for those that are constants to it.
  struct Sources {
    std::shared_ptr<Journal> journal;
    std::vector<int> positions;
  };

  Pause pause_;
  std::vector<Sources> sources_;
  std::shared_ptr<Record> record_;
  bool keeps_result_ = false;
};

// The elements of `value`, with the derivative of `smooth`, which has its type and shape.
Array with_gradient_of(const Array& smooth, const Array& value);

// See Tracer.
void vacate(const Storage& storage);
void install_tracer();

}  // namespace kiln::ops
