// Products of matrices, dense and sparse.
#include "arguments.h"
#include "ops/data/arrange.h"
#include "ops/linear/contraction.h"
#include "ops/maths/maths.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::python {
namespace {

using namespace ops;

Array product(nb::handle x1, nb::handle x2) {
  const Variable* known = variable_of(x1) != nullptr ? variable_of(x1) : variable_of(x2);
  Device* device = known != nullptr ? &known->device() : nullptr;
  const Array a = to_array(x1, device);
  const Array b = to_array(x2, device);
  check_same_device(a.device(), b.device());
  const auto batches = broadcast_shape(batches_of(a.shape()), batches_of(b.shape()));
  if (a.rank() == 0 || b.rank() == 0 || a.size(0) != b.size(b.rank() == 1 ? 0 : 1) || !batches) {
    fail(Error::size, "shapes {} and {} cannot be multiplied as matrices", shape_text(a.shape()),
         shape_text(b.shape()));
  }
  const DType type = promoted(a.type(), b.type());
  const Unlocked guard(a.rank() > 1 || b.rank() > 1 || may_launch(a, &b));
  // The engine sees each matrix as its transpose, so the factors change places.
  return stacked_product(cast(b, type), cast(a, type));
}

// The axes have been checked.
Array contraction(const Array& a, const Array& b, nb::handle a_axes, nb::handle b_axes) {
  check_same_device(a.device(), b.device());
  if (const size_t rank = a.rank() + b.rank() - 2 * nb::len(a_axes); rank > max_rank)
    fail(Error::size, "the result would have {} axes, but Kiln allows {}", rank, max_rank);
  const auto axes_of = [](const Array& x, nb::handle axes) {
    Indices own = to_reversed(axes, "axes");
    for (Index& axis : own) axis = x.rank() - 1 - axis;
    return own;
  };
  const Indices first = axes_of(a, a_axes);
  const Indices second = axes_of(b, b_axes);
  const DType type = promoted(a.type(), b.type());
  const Unlocked guard;
  return contract(cast(b, type), second, cast(a, type), first);
}

PyObject* times(PyObject* a, PyObject* b) noexcept {
  return guarded([&] {
    return is_operand(a) && is_operand(b) ? to_python(product(a, b))
                                          : nb::borrow(Py_NotImplemented);
  });
}

PyObject* times_in_place(PyObject* a, PyObject* b) noexcept {
  return guarded([&] {
    if (!is_operand(b)) return nb::borrow(Py_NotImplemented);
    assign_result(as_variable(a), product(a, b));
    return nb::borrow(a);
  });
}

}  // namespace

void add_products(Slots& slots) {
  slots.insert(slots.end(), {slot(Py_nb_matrix_multiply, times),
                             slot(Py_nb_inplace_matrix_multiply, times_in_place)});
}

void bind_products(nb::module_& module) {
  module.def("matmul", product);
  module.def("contract", contraction);

  nb::class_<Sparse>(module, "Sparse")
      .def("__init__",
           [](Sparse* self, Index rows, Index columns, const Array& values, const Array& offsets,
              const Array& places) {
             const Unlocked guard;
             new (self)
                 Sparse(checked_sparse({Format::csr, rows, columns, values, offsets, places}));
           })
      .def("multiply", [](const Sparse& self, const Array& dense) {
        check_same_device(self.device(), dense.device());
        return unlocked([&] { return multiply(self, MatrixForm::plain, dense); });
      });
}

}  // namespace kiln::python
