// Products of matrices, dense and sparse.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/linear/contraction.h"
#include "ops/linear/einsum.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/signal/sliding.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::python {
namespace {

using namespace ops;

// NumPy would first cast the factors to the result's type. Narrow ones may stay as they are if that
// type holds their values, and their totals cannot overflow where its own would not.
bool may_stay_narrow(DType factors, DType result, Index depth) {
  if (is_complex(result) || size_of(result) <= size_of(factors)) return false;
  if (is_narrow_float(factors)) return is_floating(result);
  return is_integer(factors) && size_of(factors) == 1 &&
         (is_integer(result) || depth <= most_exact_terms);
}

Array product(nb::handle x1, nb::handle x2, nb::handle dtype = nb::none()) {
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
  const DType common = promoted(a.type(), b.type());
  const DType result = dtype.is_none() ? common : to_dtype(dtype);
  const DType type = may_stay_narrow(common, result, a.size(0)) ? common : result;
  const Unlocked guard(a.rank() > 1 || b.rank() > 1 || may_launch(a, &b));
  // The engine sees each matrix as its transpose, so the factors change places.
  return stacked_product(cast(b, type), cast(a, type), result);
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

// The labels are those of `einsum_labels`, and the operands have one type.
Array summation(const std::vector<std::string>& inputs, const std::string& result,
                const ContractionPath& path, const nb::list& operands) {
  Subscripts subscripts = {inputs, result};
  for (std::string& labels : subscripts.operands) std::ranges::reverse(labels);
  std::ranges::reverse(subscripts.result);
  std::vector<Array> arrays;
  for (const nb::handle operand : operands) {
    arrays.push_back(to_array(operand));
    check_same_device(arrays.front().device(), arrays.back().device());
  }
  return unlocked([&] { return einsum(subscripts, arrays, path); });
}

Array sliding_sums(const Array& signal, const Array& taps, Index first, Index stop) {
  check_same_device(signal.device(), taps.device());
  const DType type = promoted(signal.type(), taps.type());
  const Unlocked guard;
  return sliding_products(cast(signal, type), cast(taps, type), first, stop);
}

// Of a vector or a matrix.
Array sparse_times_dense(const Sparse& matrix, const Array& dense) {
  check_same_device(matrix.device(), dense.device());
  const Array columns =
      transpose(reshape(dense, {dense.rank() > 1 ? dense.size(0) : 1, matrix->columns, 1, 1}));
  return reshape(transpose(multiply(matrix, MatrixForm::plain, columns)),
                 with_extent(dense.shape(), dense.rank() - 1, matrix->rows));
}

// A format is its number. Operands have one type, and shapes that fit.
void bind_sparse(nb::module_& module) {
  nb::class_<Sparse>(module, "Sparse")
      .def("flipped", &Sparse::flipped)
      .def("has_values",
           [](const Sparse& x, const Array& values) {
             const auto storage = storage_of(values);
             return values.node() == x->values.node() ||
                    (storage == storage_of(x->values) && (storage || values.is_empty()) &&
                     values.node()->trace == x->values.node()->trace);
           })
      .def("parts", [](const Sparse& x) {
        return std::tuple(x->values, x->row_indices, x->column_indices);
      });
  define_slow(
      module, "sparse_from_parts",
      +[](int format, Index rows, Index columns, const Array& values, const Array& row_indices,
          const Array& column_indices) {
        return checked_sparse({Format{format}, rows, columns, values, row_indices, column_indices});
      });
  define_slow(
      module, "sparse_from_sorted_rows",
      +[](Index columns, const Array& values, const Array& offsets, const Array& indices) {
        const Index rows = offsets.elements() - 1;
        check_sparse_size(rows, columns, values.elements());
        return Sparse({Format::csr, rows, columns, values, offsets, indices}, true);
      });
  define_slow(
      module, "sparse_from_dense",
      +[](const Array& dense) { return sparse_of(transpose(dense), Format::csr); });
  define_slow(
      module, "sparse_to_dense", +[](const Sparse& x) {
        return reshape(dense_of(x.flipped()), {x->columns, x->rows});
      });
  define_slow(
      module, "sparse_canonical", +[](const Sparse& x, bool transposes) {
        return transposes ? x.canonical_transpose() : x.canonical();
      });
  define_slow(
      module, "sparse_places",
      +[](const Sparse& x) { return std::pair(rows_of(x), columns_of(x)); });
  define_slow(
      module, "sparse_with_values", +[](const Sparse& x, const Array& values) {
        check_same_device(x.device(), values.device());
        return x.with_values(values);
      });
  define_slow(
      module, "sparse_sum", +[](const Sparse& a, const Sparse& b) {
        check_same_device(a.device(), b.device());
        return add(a, b);
      });
  define_slow(
      module, "sparse_product", +[](const Sparse& a, const Sparse& b) {
        check_same_device(a.device(), b.device());
        return multiply(a, b);
      });
  define_slow(module, "sparse_times_dense", sparse_times_dense);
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
  module.def("matmul", product, nb::arg(), nb::arg(), nb::arg("dtype").none() = nb::none());
  module.def("contract", contraction);
  module.def("sliding_products", sliding_sums);
  module.def("einsum_labels", [](const std::string& text, const std::vector<int>& ranks) {
    const Subscripts subscripts = parse_subscripts(text, ranks, FastestAxis::last);
    return std::pair(subscripts.operands, subscripts.result);
  });
  module.def("einsum", summation);
  bind_sparse(module);
}

}  // namespace kiln::python
