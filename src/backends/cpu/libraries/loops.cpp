#include "backends/cpu/libraries/loops.h"

#include <complex>
#include <ranges>

#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

constexpr Index work_per_task = 1 << 15;
// A longer row is added up in blocks, whose totals are kept in double precision.
constexpr int32_t block_length = 64;
constexpr Index least_even_rows = 8;

template <class Visit>
void with_number_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::f32: return visit(0.0F);
    case DType::f64: return visit(0.0);
    case DType::c32: return visit(std::complex<float>());
    default: return visit(std::complex<double>());
  }
}

// The standard library's product calls a function, in case it meets infinities.
template <class Number>
Number times(Number a, Number b) {
  if constexpr (std::is_floating_point_v<Number>) {
    return a * b;
  } else {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
}

// Takes rows for as long as they have this length, and gives the first that has not. A short loop
// whose length is unknown costs as much as its products.
template <class Number, int length>
Index multiply_even_rows(const SparseProduct& product, const Number* in, Number* out, Index row,
                         Index last_row) {
  const auto* offsets = product.offsets.pointer<int32_t>();
  const auto* indices = product.indices.pointer<int32_t>() + offsets[row];
  const auto* values = product.values.pointer<Number>() + offsets[row];
  for (int64_t end = offsets[row] + length; row < last_row && offsets[row + 1] == end; ++row) {
    Number sum = 0;
#pragma GCC unroll 16
    for (int at = 0; at < length; ++at) sum += times(values[at], in[indices[at]]);
    out[row] = sum;
    end += length;
    indices += length;
    values += length;
  }
  return row;
}

template <class Number>
constexpr auto even_row_loops = []<int... length>(std::integer_sequence<int, length...>) {
  return std::array{multiply_even_rows<Number, length>...};
}
(std::make_integer_sequence<int, std::is_floating_point_v<Number> ? 16 : 8>());

template <class Number>
void multiply_rows(const SparseProduct& product, Index first_row, Index last_row) {
  using Wide = std::conditional_t<std::is_floating_point_v<Number>, double, std::complex<double>>;
  const auto* offsets = product.offsets.pointer<int32_t>();
  const auto* indices = product.indices.pointer<int32_t>();
  const auto* values = product.values.pointer<Number>();
  for (Index vector = 0; vector < product.vectors; ++vector) {
    const Number* in = product.in.pointer<Number>() + vector * product.columns;
    Number* out = product.out.pointer<Number>() + vector * product.rows;
    const auto total = [&](Index first, Index last) {
      Number sum = 0;
      for (Index at = first; at < last; ++at) sum += times(values[at], in[indices[at]]);
      return sum;
    };
    for (Index row = first_row; row < last_row; ++row) {
      const Index first = offsets[row];
      const Index last = offsets[row + 1];
      if (last - first < std::ssize(even_row_loops<Number>) && row + least_even_rows <= last_row &&
          offsets[row + least_even_rows] == first + least_even_rows * (last - first)) {
        row = even_row_loops<Number>[last - first](product, in, out, row, last_row) - 1;
        continue;
      }
      if (last - first <= block_length) {
        out[row] = total(first, last);
        continue;
      }
      Wide sum = 0;
      for (Index at = first; at < last; at += block_length)
        sum += total(at, std::min(at + block_length, last));
      out[row] = static_cast<Number>(sum);
    }
  }
}

template <class Number>
void run_line(const Recurrence& recurrence, Index line) {
  const Index order = recurrence.order;
  const Number* factors =
      recurrence.factors.pointer<Number>() + (recurrence.shares_factors ? 0 : line * order);
  const Number* in = recurrence.in.pointer<Number>() + line * recurrence.length;
  Number* out = recurrence.out.pointer<Number>() + line * recurrence.length;
  Number last = 0;
  for (Index at = 0; at < recurrence.length; ++at) {
    Number value = in[at];
    for (Index lag = std::min(order, at); lag > 1; --lag)
      value -= times(factors[lag - 1], out[at - lag]);
    out[at] = last = value - times(factors[0], last);
  }
}

}  // namespace

// Each task takes whole rows, and about the same number of rows and entries together.
void multiply_sparse(const SparseProduct& product) {
  const auto* offsets = product.offsets.pointer<int32_t>();
  const auto row_at = [&](Index work) {
    const auto rows = std::views::iota(int32_t{0}, static_cast<int32_t>(product.rows));
    return std::ranges::partition_point(rows,
                                        [&](Index row) { return row + offsets[row] < work; }) -
           rows.begin();
  };
  run_in_ranges(product.rows + product.entries, work_per_task, [&](Index first, Index last) {
    with_number_type(product.type, [&]<class Number>(Number /*zero*/) {
      multiply_rows<Number>(product, row_at(first), row_at(last));
    });
  });
}

void run_recurrence(const Recurrence& recurrence) {
  run_in_ranges(recurrence.lines, work_per_task / recurrence.length, [&](Index first, Index last) {
    with_number_type(recurrence.type, [&]<class Number>(Number /*zero*/) {
      for (Index line = first; line < last; ++line) run_line<Number>(recurrence, line);
    });
  });
}

}  // namespace kiln::cpu
