#include "backends/cuda/libraries.h"

namespace kiln::cuda {
namespace {

constexpr int invalid_value = 3;

// From this side on, the work space for eigenvectors may wrap so far that it is positive again.
constexpr Index too_many_eigenvectors = 32767;

[[noreturn]] void refuse_size(const Algebra& work) {
  fail(Error::size,
       "the {} is too large for cuSOLVER, which counts its work space in 32 bits, up to {} "
       "elements. Try the CPU back end",
       work, INT32_MAX);
}

}  // namespace

bool Libraries::has_solver() {
  const std::lock_guard lock(mutex_);
  return blas() != nullptr && solver() != nullptr;
}

void Libraries::factorize_one(const Algebra& work, Index batch) {
  const Cusolver& cusolver = *solver();
  const DType type = work.type;
  const auto [rows, columns, count] = std::array<int, 3>{
      static_cast<int>(work.rows), static_cast<int>(work.columns), static_cast<int>(work.count)};
  void* matrix = work.matrix.of(batch);
  void* values = work.values.of(batch);
  auto* reals = static_cast<double*>(values);  // Of either precision.
  auto* status = static_cast<int*>(work.statuses.of(batch));
  const int triangle = work.is_upper ? Cublas::upper : Cublas::lower;
  int size = 0;
  std::optional<Workspace> buffer;
  const auto room = [&](const auto& measure, auto... arguments) {
    const int answer = measure[type](solver_, arguments..., &size);
    // The arguments are valid, so it is the size that is refused. Some releases let it wrap.
    if (answer == invalid_value || size < 0) refuse_size(work);
    if (answer != 0)
      fail(Error::driver, "{} gave status {} on {}", measure[type].name(), answer, device_);
    buffer.emplace(device_, std::max(size, 1), size_of(type));
  };
  switch (work.kind) {
    case Algebra::lu:
      room(cusolver.lu_room, rows, columns, matrix, rows);
      return call(cusolver.lu[type], solver_, rows, columns, matrix, rows, buffer->memory(),
                  static_cast<int*>(values), status);
    case Algebra::cholesky:
      room(cusolver.cholesky_room, triangle, rows, matrix, rows);
      return call(cusolver.cholesky[type], solver_, triangle, rows, matrix, rows, buffer->memory(),
                  size, status);
    case Algebra::qr:
      room(cusolver.qr_room, rows, columns, matrix, rows);
      return call(cusolver.qr[type], solver_, rows, columns, matrix, rows, values, buffer->memory(),
                  size, status);
    case Algebra::form_q:
      room(cusolver.form_q_room, rows, columns, count, matrix, rows, values);
      return call(cusolver.form_q[type], solver_, rows, columns, count, matrix, rows, values,
                  buffer->memory(), size, status);
    case Algebra::apply_q:
    case Algebra::apply_q_adjoint: {
      const int adjoint = is_complex(type) ? Cublas::adjoint : Cublas::transposed;
      const int form = work.kind == Algebra::apply_q ? Cublas::plain : adjoint;
      void* right = work.right.of(batch);
      room(cusolver.apply_q_room, Cublas::left, form, rows, count, columns, matrix, rows, values,
           right, rows);
      return call(cusolver.apply_q[type], solver_, Cublas::left, form, rows, count, columns, matrix,
                  rows, values, right, rows, buffer->memory(), size, status);
    }
    case Algebra::substitute:
      return call(blas()->trsm[type], blas_, Cublas::left, triangle, Cublas::plain,
                  work.has_unit_diagonal ? 1 : 0, rows, count, Factors(type).one.data(), matrix,
                  rows, work.right.of(batch), rows);
    case Algebra::svd: {
      const signed char job = work.left.of(batch) == nullptr ? 'N' : count == rows ? 'A' : 'S';
      room(cusolver.svd_room, rows, columns);
      return call(cusolver.svd[type], solver_, job, job, rows, columns, matrix, rows, reals,
                  work.left.of(batch), rows, work.right.of(batch), columns, buffer->memory(), size,
                  nullptr, status);
    }
    case Algebra::symmetric_eigen:
      if (count > 0 && rows >= too_many_eigenvectors) refuse_size(work);
      room(cusolver.eigen_room, count > 0 ? 1 : 0, Cublas::lower, rows, matrix, rows, reals);
      return call(cusolver.eigen[type], solver_, count > 0 ? 1 : 0, Cublas::lower, rows, matrix,
                  rows, reals, buffer->memory(), size, status);
    case Algebra::general_eigen: bug("cuSOLVER was asked for {}", work);
  }
}

bool Libraries::factorize(const Algebra& work) {
  if (!has_solver()) return false;
  const std::lock_guard lock(mutex_);
  for (Index batch = 0; batch < work.batches; ++batch) factorize_one(work, batch);
  return true;
}

}  // namespace kiln::cuda
