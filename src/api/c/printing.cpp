// Arrays as text.
#include "af/util.h"
#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "platform/native.h"

namespace kiln::api {
namespace {

constexpr int most_digits = 1100;  // Enough for any double, in full.

std::string element_text(const Scalar& element, int precision) {
  const std::complex<double> value = element.value();
  if (is_complex(element.type))
    return text("({0:.{2}f},{1:.{2}f})", value.real(), value.imag(), precision);
  if (is_floating(element.type)) return text("{:.{}f}", value.real(), precision);
  if (element.type == DType::u64) return text("{}", element.real);
  return text("{}", element.type == DType::s64 ? static_cast<int64_t>(element.real)
                                               : static_cast<int64_t>(value.real()));
}

std::string dense_text(const std::string& title, const Array& array, int precision,
                       bool rows_as_lines) {
  std::string lines = text("{}\n{}\n", title, array.shape());
  if (array.is_empty()) return lines + "<empty>\n";

  const NoGradScope no_grad;  // Text is no way back into an array.
  const Array shown = rows_as_lines ? ops::transpose(array) : array;
  std::vector<std::byte> bytes(shown.node()->bytes());
  download(shown, bytes.data());
  const int rank = numdims(shown.shape());
  for (Index done = 0; done < shown.elements();) {
    const Scalar element = Scalar::read(&bytes[done++ * size_of(shown.type())], shown.type());
    lines += text("{:>{}} ", element_text(element, precision), precision + 6);
    // Each line, matrix or block that is now complete is closed by a line break.
    Index block = 1;
    for (int axis = 0; axis < rank && done % (block *= shown.size(axis)) == 0; ++axis)
      lines += '\n';
  }
  return lines;
}

std::string array_text(const char* title, af_array arr, int precision, bool rows_as_lines) {
  require_pointer(title, "exp");
  if (precision < 0 || precision > most_digits) {
    fail(Error::argument, "precision is {}, but must be from 0 to {}", precision, most_digits);
  }
  const HeldSparse* sparse = find_sparse(arr);
  if (sparse == nullptr) return dense_text(title, held(arr).array(), precision, rows_as_lines);
  const auto part = [&](const char* name, const Array& x) {
    return dense_text(text("{}: {}", title, name), flat(x), precision, rows_as_lines);
  };
  const ops::Sparse& matrix = sparse->matrix;
  return text("{}\nStorage Format : AF_STORAGE_{}\n{}\n{}{}{}", title, matrix->format,
              sparse->model.shape(), part("Values", matrix->values),
              part("RowIdx", matrix->row_indices), part("ColIdx", matrix->column_indices));
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_print_array(af_array arr) {
  return entry([&] { print_text(array_text("No Name Array", arr, 4, true)); });
}

af_err af_print_array_gen(const char* exp, af_array arr, int precision) {
  return entry([&] { print_text(array_text(exp, arr, precision, true)); });
}

af_err af_array_to_string(char** output, const char* exp, af_array arr, int precision,
                          bool transpose) {
  return entry(output, [&] { return allocated_text(array_text(exp, arr, precision, transpose)); });
}
