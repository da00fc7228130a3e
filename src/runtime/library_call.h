// The work for which a device may call a library, usually its vendor's.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"

namespace kiln {

// A place in device memory. The two parts stay apart because `memory` may be an opaque handle.
struct Address {
  void* memory;
  size_t offset = 0;

  // For devices whose memory has addresses.
  template <class T = std::byte>
  T* pointer() const {
    return reinterpret_cast<T*>(static_cast<std::byte*>(memory) + offset);
  }
};

// A buffer that a command uses, named by its `memory`.
struct MemoryAccess {
  void* memory;
  bool writes;
};

// What a roofline needs to know of some work.
struct WorkSize {
  Index bytes = 0;        // Read and written.
  double operations = 0;  // Of arithmetic, in which a multiply-add is two.
  DType type = DType::f32;
};

enum class MatrixForm { plain, transposed, adjoint };

// out = lhs * rhs for each of `batches` column-major matrices. Sums are taken in the widened type,
// and then cast to the result's.
struct Gemm {
  struct Matrix {
    Address address;
    Index leading;
    Index batch_stride;
    MatrixForm form = MatrixForm::plain;
    // Only for a CPU: the narrower type in which a real factor lies, whose values `type` holds.
    std::optional<DType> stored;
  };
  DType type;
  Index rows, columns, depth, batches;
  Matrix lhs, rhs, out;
  DType result_type = type;

  // Whether it has one of the four types of BLAS throughout.
  bool is_plain() const {
    return result_type == type && is_floating(type) && size_of(type) >= 4 && !lhs.stored &&
           !rhs.stored;
  }
  // That of the elements of one of its own matrices.
  DType type_of(const Matrix& matrix) const {
    return &matrix == &out ? result_type : matrix.stored.value_or(type);
  }
  bool fits_in_32_bits() const {
    return std::max({rows, columns, depth, batches, lhs.leading, rhs.leading}) <= INT32_MAX;
  }
};

// Sorts in place each of `lines` runs of u32 or u64 keys. Equal keys keep their order.
struct Sort {
  DType type;
  Index length, lines;
  Address keys;
  Address origins;  // Unless null, it gets the u32 position that each key had in its line.
};

// One of LAPACK's steps on each of `batches` dense matrices, with LAPACK's layouts.
struct Algebra {
  enum Kind {
    lu,          // `values` gets the pivots.
    cholesky,    // On one triangle.
    qr,          // `values` gets the reflectors' scales.
    form_q,      // From `count` reflectors and their scales.
    substitute,  // Solves a triangle for the `count` columns of `right`.
    svd,  // Not wide. Unless it is null, `left` gets `count` vectors, and `right` V's adjoint.
    symmetric_eigen,  // Of the lower triangle. Unless `count` is 0, the matrix becomes the vectors.
    general_eigen,    // `values` and, unless it is null, `right` get complex numbers.
    apply_q,  // Multiplies the `count` columns of `right` by the Q of a QR that is not wide.
    apply_q_adjoint,
  };
  struct Part {
    Address address;
    Index batch_bytes = 0;

    void* of(Index batch) const {
      return address.memory == nullptr ? nullptr : address.pointer() + batch * batch_bytes;
    }
  };
  Kind kind;
  Index count = 0;
  bool is_upper = false;
  bool has_unit_diagonal = false;
  DType type = DType::f32;
  Index rows = 0, columns = 0, batches = 0;
  Part matrix, values, left, right;
  Part statuses;  // s32. A substitution may leave them unset.
};

// An unscaled transform of each of `batches` dense arrays. On the complex side of a real transform,
// axis 0 has only the first half and one.
struct Fft {
  enum Kind { forward, inverse, from_real, to_real };
  Kind kind;
  DType type;     // The complex one.
  Shape extents;  // From one to three, each at least 2.
  Index batches;
  Address in, out;  // Each is aligned as a complex number. `to_real` may overwrite its input.
};

// How many FFT plans each library may keep.
inline std::atomic<size_t> fft_plan_limit = 32;

// out = matrix * in, for a CSR matrix that has entries and none twice, and dense columns.
struct SparseProduct {
  DType type;
  Index rows, columns, entries, vectors;
  Address offsets, indices, values, in, out;
  std::shared_ptr<void>& memo;  // What the device keeps with the matrix.
};

// out[n] = in[n] - factors[0] * out[n - 1] - … along each line, from zeros.
struct Recurrence {
  DType type;
  Index length, lines, order;
  bool shares_factors;
  Address factors, in, out;
};

// How a window moves along axes 0 and 1 of an array.
struct Windows {
  std::array<Index, 2> strides, paddings, dilations;
};

// A layer of a neural network: at each place, each window of the signal (d0 d1 C N) times each
// filter (f0 f1 C K), not flipped, gives an element of the output (o0 o1 K N). For a gradient,
// `output` holds the incoming one, and the signal or the filter is what is written.
struct Correlation {
  enum Kind { forward, signal_gradient, filter_gradient };
  struct Part {
    Shape shape;  // Four axes, none of them empty. The elements are dense.
    Address address;
  };
  Kind kind;
  DType type;
  Windows windows;
  Part signal, filter, output;
};

struct Attention;  // attention.h

// The pattern's fields are the type's letter, "or" or "un", and "sy" or "he". `letters` has those
// of f32, c32, f64 and c64.
std::string lapack_name(const char* pattern, DType type, const char* letters);

// What the runtime needs to know of any of these.
struct CallSummary {
  std::string name;
  std::vector<MemoryAccess> accesses;
  WorkSize size;  // Whatever of it is simple to tell.
};

CallSummary summary_of(const Algebra& work);
CallSummary summary_of(const Fft& fft);
CallSummary summary_of(const SparseProduct& product);
CallSummary summary_of(const Recurrence& recurrence);
CallSummary summary_of(const Correlation& work);
CallSummary summary_of(const Attention& work);
CallSummary summary_of(const Gemm& gemm);
CallSummary summary_of(const Sort& sort);

inline std::string describe(const Algebra& work) { return summary_of(work).name; }

}  // namespace kiln
