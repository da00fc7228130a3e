// Products of matrices, dense and sparse.
#include "arguments.h"
#include "graph/tracing.h"
#include "ops/data/arrange.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::python {
namespace {

using namespace ops;

Shape batches_of(const Array& x) {
  return {x.shape().begin() + std::min(x.rank(), 2), x.shape().end()};
}

Shape followed_by(std::vector<Index> extents, const Shape& batches) {
  extents.insert(extents.end(), batches.begin(), batches.end());
  return {extents.data(), extents.data() + extents.size()};
}

// The array of which this is a lazy transpose, if a gradient would pass from one to the other.
std::optional<Array> untransposed(const Array& x) {
  const auto source = x.rank() >= 2 ? transposed_source(x) : std::nullopt;
  return source && is_traced(*source) == is_traced(x) ? source : std::nullopt;
}

// With the four axes that the engine's product takes. A lazy transpose stays one.
Array as_factor(const Array& x, const Shape& batches) {
  if (const auto source = untransposed(x)) return transpose(as_factor(*source, batches));
  if (batches.size() <= 2) return reshape(x, {x.size(0), x.size(1), x.size(2), x.size(3)});
  if (element_count(batches_of(x)) == 1) return reshape(x, {x.size(0), x.size(1), 1, 1});
  return reshape(broadcast(x, followed_by({x.size(0), x.size(1)}, batches)),
                 {x.size(0), x.size(1), element_count(batches), 1});
}

// The engine sees each matrix as its transpose, so the factors change places.
Array product_of(const Array& a, const Array& b, const Shape& batches) {
  constexpr MatrixForm plain = MatrixForm::plain;
  if (a.rank() == 1 && b.rank() == 1) {
    const Array wide = cast(a, widened(a.type()));
    return reshape(cast(sum(wide * cast(b, wide.type()), every_axis), a.type()), {});
  }
  const Array right = b.rank() == 1 ? reshape(b, {1, b.size(0)}) : b;
  std::vector<Index> extents;
  if (b.rank() > 1) extents.push_back(b.size(0));
  if (a.rank() > 1) extents.push_back(a.size(1));
  const Shape shape = followed_by(std::move(extents), batches);
  if (element_count(shape) == 0 || a.size(0) == 0) return constant(a.device(), {a.type()}, shape);
  // One matrix takes a whole stack as more rows.
  const bool folds = a.rank() > 2 && right.rank() == 2 && !untransposed(a);
  const Shape shared = folds ? Shape{} : batches;
  const Array first =
      as_factor(folds ? reshape(a, {a.size(0), a.elements() / a.size(0)}) : a, shared);
  const Array second = as_factor(right, shared);
  if (second.size(0) > 1) return reshape(matmul(second, plain, first, plain), shape);
  return reshape(matmul(first, MatrixForm::transposed, transpose(second), plain), shape);
}

Array product(nb::handle x1, nb::handle x2) {
  const Variable* known = variable_of(x1) != nullptr ? variable_of(x1) : variable_of(x2);
  Device* device = known != nullptr ? &known->device() : nullptr;
  const Array a = to_array(x1, device);
  const Array b = to_array(x2, device);
  check_same_device(a.device(), b.device());
  const auto batches = broadcast_shape(batches_of(a), batches_of(b));
  if (a.rank() == 0 || b.rank() == 0 || a.size(0) != b.size(b.rank() == 1 ? 0 : 1) || !batches) {
    fail(Error::size, "shapes {} and {} cannot be multiplied as matrices", shape_text(a.shape()),
         shape_text(b.shape()));
  }
  const DType type = promoted(a.type(), b.type());
  const Unlocked guard;
  return product_of(cast(a, type), cast(b, type), *batches);
}

}  // namespace

void bind_products(nb::module_& module, nb::class_<Variable>& array) {
  module.def("matmul", product);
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
