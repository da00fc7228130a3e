#include "device/cpu/lapack.h"

#include <complex>
#include <cstring>

#include "base/error.h"
#include "base/exit.h"
#include "base/fork.h"
#include "base/scalar.h"
#include "device/cpu/blas_library.h"
#include "device/cpu/eigen/eigen.h"
#include "device/cpu/threads.h"

namespace kiln::cpu {
namespace {

// The library threads a larger matrix by itself.
constexpr Index largest_single_threaded = Index{64} * 64;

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
        return with_room([&](void* room, int size) {
          return call(library_.geqrf, rows_, columns_, matrix_, rows_, values_, room, size);
        });
      case Algebra::form_q:
        return with_room([&](void* room, int size) {
          return call(library_.form_q, rows_, columns_, count(), matrix_, rows_, values_, room,
                      size);
        });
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

  // The first call only asks how much room the second needs. An f32 answer may be rounded down.
  template <class Step>
  int with_room(const Step& step) const {
    std::complex<double> answer;
    if (const int status = step(&answer, -1)) return status;
    const double size = Scalar::read(&answer, work_.type).value().real() * 1.0001 + 1;
    if (size < 1 || size > INT32_MAX)
      fail(Error::size, "{} needs more work space than LAPACK counts", work_);
    return step(room_for(static_cast<Index>(size), work_.type).data(), static_cast<int>(size));
  }

  int substitute() const {
    std::array<uint64_t, 2> one = {encode(1, real_type(work_.type)), 0};
    call_plainly(library_.trsm, 'L', triangle(), 'N', work_.has_unit_diagonal ? 'U' : 'N', rows_,
                 count(), one.data(), matrix_, rows_, right_, rows_);
    return 0;
  }

  int svd() const {
    const char job = left_ == nullptr ? 'N' : work_.count == work_.rows ? 'A' : 'S';
    Room integers = room_for(8 * work_.columns, DType::s32);
    const Index per_column =
        job == 'N' ? 7 : std::max(5 * work_.columns + 5, 2 * (work_.rows + work_.columns) + 1);
    Room reals =
        room_for(is_complex(work_.type) ? per_column * work_.columns : 0, real_type(work_.type));
    return with_room([&](void* room, int size) {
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
    const int integer_count = 3 + 5 * rows_;
    const Index real_count = is_complex(work_.type) ? 1 + (5 + 2 * work_.count) * work_.rows : 0;
    if (real_count > INT32_MAX)
      fail(Error::size, "{} needs more work space than LAPACK counts", work_);
    Room integers = room_for(integer_count, DType::s32);
    Room reals = room_for(real_count, real_type(work_.type));
    return with_room([&](void* room, int size) {
      const auto finish = [&](auto... middle) {
        return call(library_.symmetric_eigen, job, 'L', rows_, matrix_, rows_, values_, room, size,
                    middle..., integers.data(), integer_count);
      };
      return is_complex(work_.type) ? finish(reals.data(), static_cast<int>(real_count)) : finish();
    });
  }

  int complex_eigen() const {
    Room reals = room_for(2 * work_.rows, real_type(work_.type));
    return with_room([&](void* room, int size) {
      return call(library_.geev, 'N', wants_vectors(), rows_, matrix_, rows_, values_, left_, 1,
                  right_, rows_, room, size, reals.data());
    });
  }

  template <class Real>
  int real_eigen() const {
    std::vector<Real> reals(rows_);
    std::vector<Real> imags(rows_);
    std::vector<Real> packed(right_ != nullptr ? work_.rows * work_.rows : 1);
    const int status = with_room([&](void* room, int size) {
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
  const bool threads_itself = library != nullptr && size > largest_single_threaded;
  const Index grain = threads_itself ? work.batches : largest_single_threaded / size;
  const ForksDelayed delayed;
  run_in_ranges(work.batches, grain, [&](Index first, Index last) {
    for (Index batch = first; batch < last; ++batch) {
      const int status =
          library != nullptr ? Lapack(*library, work, batch).run() : run_with_eigen(work, batch);
      if (status < 0) bug("LAPACK refused argument {} of {}", -status, work);
      *static_cast<int32_t*>(work.statuses.of(batch)) = status;
    }
  });
}

}  // namespace kiln::cpu
