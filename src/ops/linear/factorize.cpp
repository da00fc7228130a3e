#include "ops/linear/factorize.h"

#include <numeric>

#include "backends/registry.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/linear/derivatives.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// One step on a copy of some matrices, where it can be done.
class SolverCall {
 public:
  SolverCall(const Algebra& work, const Array& a, Device& solver)
      : home_(a.device()),
        matrix_(own_copy(solver, a)),
        work_(work),
        statuses_(allocate(solver, DType::s32, {batches()})) {
    if (std::max({a.size(0), a.size(1), work.count}) > INT32_MAX)
      fail(Error::size, "{} has a side longer than LAPACK counts", a);
    work_.type = a.type();
    work_.rows = a.size(0);
    work_.columns = a.size(1);
    work_.batches = batches();
    if (is_traced(a)) refuse_gradient(a, text("the {}", work_));
    work_.matrix = part_of(matrix_);
    work_.statuses = part_of(statuses_);
  }
  SolverCall(const Algebra& work, const Array& a) : SolverCall(work, a, solver_for(a)) {}

  // These two give the work one of its parts.
  Array output(Algebra::Part Algebra::*part, DType type, Index rows, Index columns = 1) {
    Array room =
        allocate(matrix_.device(), type, {rows, columns, matrix_.size(2), matrix_.size(3)});
    if (!room.is_empty()) work_.*part = part_of(room);
    return room;
  }
  Array input(Algebra::Part Algebra::*part, const Array& x) {
    Array own = own_copy(matrix_.device(), x);
    work_.*part = part_of(own);
    return own;
  }

  void run() const {
    if (!matrix_.device().perform(work_)) bug("{} declined {}", matrix_.device(), work_);
  }
  // The greatest. It waits.
  int status() const {
    return static_cast<int>(first_element(extreme(Extreme::greatest, statuses_, every_axis)).real);
  }
  void run_to_convergence() const {
    run();
    if (status() != 0) fail(Error::runtime, "the {} did not converge", work_);
  }

  Array at_home(const Array& x) const { return moved_to(home_, x); }
  Array matrix() const { return at_home(matrix_); }

 private:
  static Array own_copy(Device& device, const Array& x) {
    return &x.device() == &device ? copy(x) : moved_to(device, x);
  }
  Index batches() const { return matrix_.size(2) * matrix_.size(3); }
  Algebra::Part part_of(const Array& x) const {
    return {layout_of(x).address(x.type()), x.node()->bytes() / batches()};
  }

  Device& home_;
  Array matrix_;
  Algebra work_;
  Array statuses_;
};

// LAPACK may loop for ever on anything else.
void require_finite(const Array& a) {
  if (first_element(any(logical_or(is_nan(a), is_infinite(a)), every_axis)).real != 0)
    fail(Error::argument, "the matrix {} holds a NaN or an infinity", a);
}

// The examples of a vmap join the matrices' last axis.
std::vector<Array> in_one_stack(const Array& a,
                                const std::function<std::vector<Array>(const Array&)>& work) {
  return with_batch_along(3, [&](std::span<const Array> own) { return work(own[0]); }, {&a});
}

Eigenpairs eigenpairs_of_examples(Eigenpairs (*method)(const Array&, bool), const Array& a,
                                  bool wants_vectors) {
  const auto parts = in_one_stack(a, [=](const Array& all) {
    const auto [values, vectors] = method(all, wants_vectors);
    return std::vector{values, vectors};
  });
  return {parts[0], parts[1]};
}

}  // namespace

Device& solver_for(const Array& a) {
  return a.device().factorizes(a.size(0), a.size(1)) ? a.device() : host_device();
}

Array adjoint(const Array& a) { return transpose(conjugate(a)); }

Lu lu(const Array& a) {
  if (is_traced(a)) return traced::lu(a);
  if (is_batched(a)) {
    const auto parts = in_one_stack(a, [](const Array& all) {
      const auto [packed, pivots] = lu(all);
      return std::vector{packed, pivots};
    });
    return {parts[0], parts[1]};
  }
  SolverCall step({Algebra::lu}, a);
  const Array pivots = step.output(&Algebra::values, DType::s32, std::min(a.size(0), a.size(1)));
  step.run();
  return {step.matrix(), step.at_home(pivots)};
}

// Each swap depends on those before it, so this is work for the host.
Array permutation_of(const Array& pivots, Index rows) {
  if (is_batched(pivots))
    return on_stack(pivots, [rows](const Array& all) { return permutation_of(all, rows); });
  std::vector<int32_t> swaps(pivots.elements());
  download(pivots, swaps.data());
  const Shape shape = with_extent(pivots.shape(), 0, rows);
  std::vector<int32_t> orders(element_count(shape));
  auto swap = swaps.begin();
  for (auto order = orders.begin(); order != orders.end(); order += rows) {
    std::iota(order, order + rows, 0);
    for (Index row = 0; row < pivots.size(0); ++row, ++swap) {
      if (*swap < 1 || *swap > rows)
        fail(Error::argument, "pivot {} is {}, but LAPACK's pivots run from 1 to {}", row, *swap,
             rows);
      std::swap(order[row], order[*swap - 1]);
    }
  }
  return upload(pivots.device(), DType::s32, shape, orders.data());
}

Cholesky cholesky(const Array& a, bool is_upper) {
  if (is_traced(a)) return traced::cholesky(a, is_upper);
  if (is_batched(a)) {
    int failed_minor = 0;
    const Array packed = with_batch_along(3, a, [&](const Array& all) {
      const Cholesky factor = cholesky(all, is_upper);
      failed_minor = factor.failed_minor;
      return factor.packed;
    });
    return {packed, failed_minor};
  }
  const SolverCall step({.kind = Algebra::cholesky, .is_upper = is_upper}, a);
  step.run();
  return {step.matrix(), step.status()};
}

Qr qr(const Array& a) {
  SolverCall step({Algebra::qr}, a);
  const Array scales = step.output(&Algebra::values, a.type(), std::min(a.size(0), a.size(1)));
  step.run();
  return {step.matrix(), step.at_home(scales)};
}

QrFactors qr_factors(const Array& a, Index columns) {
  if (is_traced(a)) return traced::qr_factors(a, columns);
  if (is_batched(a)) {
    const auto parts = in_one_stack(a, [columns](const Array& all) {
      const auto [q, r, scales] = qr_factors(all, columns);
      return std::vector{q, r, scales};
    });
    return {parts[0], parts[1], parts[2]};
  }
  const auto [packed, scales] = qr(a);
  const Array r = triangle(packed, Triangle::upper, false);
  if (columns == 0) return {allocate(a.device(), a.type(), {0}), r, scales};
  SolverCall step({Algebra::form_q, scales.size(0)},
                  resized(packed, with_extent(packed.shape(), 1, columns)));
  const Array own_scales = step.input(&Algebra::values, scales);
  step.run();
  return {step.matrix(), r, scales};
}

Array times_q(const Qr& qr, const Array& b, bool takes_adjoint) {
  SolverCall step({takes_adjoint ? Algebra::apply_q_adjoint : Algebra::apply_q, b.size(1)},
                  qr.packed);
  const Array scales = step.input(&Algebra::values, qr.scales);
  const Array product = step.input(&Algebra::right, b);
  step.run();
  return step.at_home(product);
}

Array solved_for_examples(const Array& a, const Array& b,
                          const std::function<Array(const Array&, const Array&)>& solver) {
  if (!varies_in(a, innermost_batch(std::array{&a, &b})))
    return with_batch_along(1, b, [&](const Array& sides) { return solver(a, sides); });
  const auto together = [&](std::span<const Array> own) {
    return std::vector{solver(own[0], stretched_along(3, own, 1))};
  };
  return with_batch_along(3, together, {&a, &b}).front();
}

Array substitute(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal) {
  if (is_traced(a, b)) return traced::substitute(a, b, is_upper, has_unit_diagonal);
  if (is_batched(a, b)) {
    return solved_for_examples(a, b, [=](const Array& matrix, const Array& sides) {
      return substitute(matrix, sides, is_upper, has_unit_diagonal);
    });
  }
  SolverCall step({Algebra::substitute, b.size(1), is_upper, has_unit_diagonal}, a);
  const Array x = step.input(&Algebra::right, b);
  step.run();
  return step.at_home(x);
}

Svd svd(const Array& a, Vectors vectors) {
  const Index rows = a.size(0);
  const Index columns = a.size(1);
  if (rows < columns) {
    const Svd mirrored = svd(adjoint(a), vectors);
    return {adjoint(mirrored.right_adjoint), mirrored.values, adjoint(mirrored.left)};
  }
  if (is_traced(a)) return traced::svd(a, vectors);
  if (is_batched(a)) {
    const auto parts = in_one_stack(a, [vectors](const Array& all) {
      const auto [left, values, right_adjoint] = svd(all, vectors);
      return std::vector{left, values, right_adjoint};
    });
    return {parts[0], parts[1], parts[2]};
  }
  require_finite(a);
  const Index count = vectors == Vectors::none ? 0 : vectors == Vectors::thin ? columns : rows;
  SolverCall step({Algebra::svd, count}, a);
  const Array left = step.output(&Algebra::left, a.type(), rows, count);
  const Array values = step.output(&Algebra::values, real_type(a.type()), columns);
  const Array right = step.output(&Algebra::right, a.type(), std::min(count, columns), columns);
  step.run_to_convergence();
  return {step.at_home(left), step.at_home(values), step.at_home(right)};
}

Eigenpairs symmetric_eigenpairs(const Array& a, bool wants_vectors) {
  if (is_traced(a)) return traced::symmetric_eigenpairs(a);
  if (is_batched(a)) return eigenpairs_of_examples(symmetric_eigenpairs, a, wants_vectors);
  const Array lower = triangle(a, Triangle::lower, false);
  require_finite(lower);
  SolverCall step({Algebra::symmetric_eigen, wants_vectors ? a.size(0) : 0}, lower);
  const Array values = step.output(&Algebra::values, real_type(a.type()), a.size(0));
  step.run_to_convergence();
  return {step.at_home(values),
          wants_vectors ? step.matrix() : allocate(a.device(), a.type(), {0})};
}

Eigenpairs eigenpairs(const Array& a, bool wants_vectors) {
  if (is_batched(a)) return eigenpairs_of_examples(eigenpairs, a, wants_vectors);
  require_finite(a);
  SolverCall step({Algebra::general_eigen}, a, host_device());
  const DType type = complex_type(a.type());
  const Array values = step.output(&Algebra::values, type, a.size(0));
  const Array vectors =
      step.output(&Algebra::right, type, a.size(0), wants_vectors ? a.size(0) : 0);
  step.run_to_convergence();
  return {step.at_home(values), step.at_home(vectors)};
}

}  // namespace kiln::ops
