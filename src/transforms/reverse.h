// Gradients by reverse mode, for arrays of any rank. A front end needs only this header:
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
// is over or destroyed, its arrays are ordinary ones.
#pragma once

#include "ops/derivation.h"

namespace kiln {

class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // Evaluates a floating array, and gives the same elements, traced. The argument itself stays a
  // constant to this recording.
  Array watch(const Array& argument);

  // Ends the recording. `value` is one real floating number. There is a lazy gradient for each
  // watched array, with its type and shape. That of x + iy is d/dx + i d/dy.
  std::vector<Array> gradients(const Array& value);

 private:
  struct Watched {
    Device* device;
    DType type;
    Shape shape;
    int position;  // In the tape; -1 if it is empty.
  };

  // The cotangents of the watched arrays, by position. It uses up the tape.
  std::vector<std::optional<Array>> run_backward(int root, Array seed);

  std::shared_ptr<Tape> tape_;
  std::vector<Watched> watched_;
};

}  // namespace kiln
