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
  const Unlocked guard;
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

}  // namespace

void bind_products(nb::module_& module, nb::class_<Variable>& array) {
  module.def("matmul", product);
  module.def("contract", contraction);
  const auto define = [&](const char* name, nb::object (*work)(nb::handle, nb::handle)) {
    array.def(
        name,
        [work](nb::handle self, nb::handle other) {
          return is_operand(other) ? work(self, other) : nb::borrow(Py_NotImplemented);
        },
        nb::is_operator());
  };
  define("__matmul__", [](nb::handle a, nb::handle b) { return to_python(product(a, b)); });
  define("__rmatmul__", [](nb::handle b, nb::handle a) { return to_python(product(a, b)); });
  define("__imatmul__", [](nb::handle a, nb::handle b) {
    assign_result(nb::cast<Variable&>(a), product(a, b));
    return nb::borrow(a);
  });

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
