// Gradients by reverse mode, for arrays of any rank:
//
//   Recording recording;
//   const Array x = recording.watch(argument);  // Once for each argument.
//   const Array value = f(x);                   // Any operations of src/ops.
//   const std::vector<Array> gradients = recording.gradients(value);
//
// Floating results that depend on a watched array are traced (exec/tracing.h). Whatever has no
// derivative fails at once on those, and that includes reading them to the host and exposing their
// memory. To print one, pass it through `stop_gradient`.
//
// Recordings may nest, which gives higher derivatives, and `f` may use any thread. Once a recording
// is finished or destroyed, its arrays are ordinary ones.
#pragma once

#include "transforms/backward_pass.h"

namespace kiln {

using Arrays = std::vector<Array>;
using ArrayFunction = std::function<Arrays(const Arrays&)>;

class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // Evaluates a floating array, and gives the same elements, traced. The argument itself stays a
  // constant to this recording.
  Array watch(const Array& argument);
  // The same for an array that is better left lazy.
  Array watch_lazily(const Array& argument);

  // Ends the recording of a function that gave these.
  void finish(std::span<const Array> results);
  // From a cotangent for each result, with its type and shape, a lazy one for each watched array.
  // That of x + iy is d/dx + i d/dy. An absent one is 0, and those of integers are ignored.
  Arrays pull_back(std::span<const std::optional<Array>> cotangents, Pass kind);
  // Both of those, for one real floating number.
  Arrays gradients(const Array& value);

  // The elements of the largest array that it has heard of.
  Index largest_step() const;

 private:
  struct End {
    Device* device;
    DType type;
    Shape shape;
    int position;  // In the tape; -1 if it is a constant.
  };

  std::shared_ptr<Tape> tape_;
  std::vector<End> watched_, results_;
  bool is_spent_ = false;
};

// Whether any recording is open.
bool is_recording();

}  // namespace kiln
