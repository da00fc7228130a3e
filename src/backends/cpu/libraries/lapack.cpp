#include "backends/cpu/libraries/lapack.h"

#include <complex>
#include <cstring>

#include "backends/cpu/libraries/blas_library.h"
#include "backends/cpu/libraries/eigen/eigen.h"
#include "base/error.h"
#include "base/scalar.h"
#include "platform/exit.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

// The library threads a larger matrix by itself.
constexpr Index largest_single_threaded = Index{64} * 64;

// How many columns QR takes at a time, if there are more rows than that.
constexpr Index qr_block = 32;

using Room = std::vector<std::complex<double>>;

// LAPACK gives a pair of conjugate vectors as the real and imaginary parts of the first.
template <class Real>
void unpack_eigenpairs(int side, const Real* reals, const Real* imags, const Real* packed,
                       std::complex<Real>* values, std::complex<Real>* vectors) {
  for (Index column = 0; column < side; ++column) {
    values[column] = {reals[column], imags[column]};
    const Real* own = packed + column * side;
    for (Index row = 0; vectors != nullptr && row < side; ++row) {
      vectors[column * side + row] = imags[column] == 0  ? std::complex(own[row])
                                     : imags[column] > 0 ? std::complex(own[row], own[row + side])
                                                         : std::complex(own[row - side], -own[row]);
    }
  }
}

// The work on one matrix. Each step gives LAPACK's status.
class Lapack {
 public:
  Lapack(const BlasLibrary& library, const Algebra& work, Index batch)
      : library_(library),
        work_(work),
        rows_(static_cast<int>(work.rows)),
        columns_(static_cast<int>(work.columns)),
        matrix_(work.matrix.of(batch)),
        values_(work.values.of(batch)),
        left_(work.left.of(batch)),
        right_(work.right.of(batch)) {}

  int run() const {
    switch (work_.kind) {
      case Algebra::lu: return call(library_.getrf, rows_, columns_, matrix_, rows_, values_);
      case Algebra::cholesky: return call(library_.potrf, triangle(), rows_, matrix_, rows_);
      case Algebra::qr:
        return with_room(qr_room(), [&](void* room, int size) {
          return call(library_.geqrf, rows_, columns_, matrix_, rows_, values_, room, size);
        });
      case Algebra::form_q:
        return with_room(qr_room(), [&](void* room, int size) {
          return call(library_.form_q, rows_, columns_, count(), matrix_, rows_, values_, room,
                      size);
        });
      case Algebra::apply_q: return apply_q('N');
      case Algebra::apply_q_adjoint: return apply_q(is_complex(work_.type) ? 'C' : 'T');
      case Algebra::substitute: return substitute();
      case Algebra::svd: return svd();
      case Algebra::symmetric_eigen: return symmetric_eigen();
      case Algebra::general_eigen:
        if (is_complex(work_.type)) return complex_eigen();
        return is_double(work_.type) ? real_eigen<double>() : real_eigen<float>();
    }
    return 0;
  }

 private:
  char triangle() const { return work_.is_upper ? 'U' : 'L'; }
  int count() const { return static_cast<int>(work_.count); }
  char wants_vectors() const { return right_ != nullptr ? 'V' : 'N'; }
  static Room room_for(Index count, DType type) {
    return Room(ceil_div(count * size_of(type), sizeof(Room::value_type)) + 1);
  }

  // Fortran takes everything by address, and the length of each character after all the rest.
  template <class... Arguments>
  void call_plainly(const ByType& routine, Arguments... arguments) const {
    const auto address = [](auto& argument) -> void* {
      if constexpr (std::is_pointer_v<std::decay_t<decltype(argument)>>) return argument;
      return &argument;
    };
    using Function = void(decltype(address(arguments))..., size_t, size_t, size_t, size_t);
    routine.as<Function>(work_.type)(address(arguments)..., 1, 1, 1, 1);
  }

  template <class... Arguments>
  int call(const ByType& routine, Arguments... arguments) const {
    int status = 0;
    call_plainly(routine, arguments..., &status);
    return status;
  }

  int counted(Index need) const {
    if (need > INT32_MAX) {
      fail(Error::size,
           "the {} needs a work space of {} elements, but LAPACK counts in 32 bits, up to {}",
           work_, need, INT32_MAX);
    }
    return static_cast<int>(need);
  }

  // The first call only asks how much room is best. LAPACK works that out in 32 bits, so it may
  // have wrapped, and is never taken if it is below the least need. An f32 may be rounded down.
  template <class Routine>
  int with_room(Index need, const Routine& step) const {
    const double least = counted(need);
    std::complex<double> answer;
    if (const int status = step(&answer, -1)) return status;
    const double best = Scalar::read(&answer, work_.type).value().real() * 1.0001 + 1;
    const auto size = static_cast<int>(std::clamp<double>(best, least, INT32_MAX));
    return step(room_for(size, work_.type).data(), size);
  }

  Index qr_room() const { return work_.columns * (work_.rows > qr_block ? qr_block : 1); }

  // From 11/6 on, gesdd starts with a QR, whose triangle it keeps.
  Index svd_room(char job) const {
    const Index n = work_.columns;
    const Index longest = job == 'A' ? work_.rows : std::min(work_.rows, 2 * n);
    if (job == 'N') return 3 * n + std::max(longest, 7 * n);
    // For complex numbers, this much is counted in the real work space.
    const Index to_divide = counted(3 * n * n + 7 * n);
    if (is_complex(work_.type)) return n * n + 3 * n + longest;
    return std::max(to_divide, 3 * n + longest) + (work_.rows >= n * 11 / 6 ? n * n : 0);
  }

  int apply_q(char form) const {
    return with_room(work_.count, [&](void* room, int size) {
      return call(library_.apply_q, 'L', form, rows_, count(), columns_, matrix_, rows_, values_,
                  right_, rows_, room, size);
    });
  }

  int substitute() const {
    std::array<uint64_t, 2> one = {encode(1, real_type(work_.type)), 0};
    call_plainly(library_.trsm, 'L', triangle(), 'N', work_.has_unit_diagonal ? 'U' : 'N', rows_,
                 count(), one.data(), matrix_, rows_, right_, rows_);
    return 0;
  }

  int svd() const {
    const char job = left_ == nullptr ? 'N' : work_.count == work_.rows ? 'A' : 'S';
    const int need = counted(svd_room(job));
    Room integers = room_for(8 * work_.columns, DType::s32);
    const Index per_column =
        job == 'N' ? 7 : std::max(5 * work_.columns + 5, 2 * (work_.rows + work_.columns) + 1);
    Room reals =
        room_for(is_complex(work_.type) ? per_column * work_.columns : 0, real_type(work_.type));
    return with_room(need, [&](void* room, int size) {
      const auto finish = [&](auto... last) {
        return call(library_.gesdd, job, rows_, columns_, matrix_, rows_, values_, left_, rows_,
                    right_, columns_, room, size, last...);
      };
      return is_complex(work_.type) ? finish(reals.data(), integers.data())
                                    : finish(integers.data());
    });
  }

  int symmetric_eigen() const {
    const char job = work_.count > 0 ? 'V' : 'N';
    const Index n = work_.rows;
    const Index square = job == 'V' ? n * n : 0;
    const int need = counted(1 + 6 * n + (is_complex(work_.type) ? square : 2 * square));
    const int real_count = counted(is_complex(work_.type) ? 1 + 5 * n + 2 * square : 0);
    const int integer_count = counted(3 + 5 * n);
    Room integers = room_for(integer_count, DType::s32);
    Room reals = room_for(real_count, real_type(work_.type));
    return with_room(need, [&](void* room, int size) {
      const auto finish = [&](auto... middle) {
        return call(library_.symmetric_eigen, job, 'L', rows_, matrix_, rows_, values_, room, size,
                    middle..., integers.data(), integer_count);
      };
      return is_complex(work_.type) ? finish(reals.data(), real_count) : finish();
    });
  }

  int complex_eigen() const {
    Room reals = room_for(2 * work_.rows, real_type(work_.type));
    return with_room(2 * work_.rows, [&](void* room, int size) {
      return call(library_.geev, 'N', wants_vectors(), rows_, matrix_, rows_, values_, left_, 1,
                  right_, rows_, room, size, reals.data());
    });
  }

  template <class Real>
  int real_eigen() const {
    std::vector<Real> reals(rows_);
    std::vector<Real> imags(rows_);
    std::vector<Real> packed(right_ != nullptr ? work_.rows * work_.rows : 1);
    const int status = with_room(4 * work_.rows, [&](void* room, int size) {
      return call(library_.geev, 'N', wants_vectors(), rows_, matrix_, rows_, reals.data(),
                  imags.data(), left_, 1, packed.data(), rows_, room, size);
    });
    if (status == 0) {
      unpack_eigenpairs(rows_, reals.data(), imags.data(), packed.data(),
                        static_cast<std::complex<Real>*>(values_),
                        static_cast<std::complex<Real>*>(right_));
    }
    return status;
  }

  const BlasLibrary& library_;
  const Algebra& work_;
  int rows_, columns_;
  void *matrix_, *values_, *left_, *right_;
};

}  // namespace

void factorize(const Algebra& work) {
  const ExitDelayed exit;
  const BlasLibrary* library = exit.is_too_late() ? nullptr : blas_library();
  const Index size = work.rows * std::max(work.columns, work.count);
  const Index grain = largest_single_threaded / size;
  const auto finish = [&](Index batch, int status) {
    if (status < 0) bug("LAPACK refused argument {} of {}", -status, work);
    *static_cast<int32_t*>(work.statuses.of(batch)) = status;
  };
  if (library != nullptr) {
    return library->run_batches(
        work.batches, size > largest_single_threaded ? work.batches : grain,
        [&](Index batch) { finish(batch, Lapack(*library, work, batch).run()); });
  }
  run_in_ranges(work.batches, grain, [&](Index first, Index last) {
    for (Index batch = first; batch < last; ++batch) finish(batch, run_with_eigen(work, batch));
  });
}

}  // namespace kiln::cpu
