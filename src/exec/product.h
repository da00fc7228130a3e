// Matrix products that stay lazy, since what follows may fuse with them or make them needless.
// Only a thread's last few do, so that their operands do not pile up.
#pragma once

#include "exec/call.h"

namespace kiln {

// Whether it takes the transpose of each factor.
using Transposes = std::array<bool, 2>;

// The array of which this is a lazy view, copy or broadcast, unless that is far larger.
Array under_views(const Array& x);
// Evaluates that. Where strides can describe the view, it is then read in place.
void evaluate_under_views(const Array& x);

// Whether it is in memory, in a layout that the matrix units can fetch. 8-bit elements must lie
// along axis 0. It needs the graph's lock.
bool suits_matrix_units(const Node& factor);
// The same elements in such a layout. An array that was lazy then lies there itself.
Array laid_for_matrix_units(const Array& factor);
// Whether it is a call, or a product that needs `lay_factors_again`. It needs the graph's lock.
bool is_unready(const Node& node);
// For a product whose factor has since been given memory of its own, with no room between columns.
void lay_factors_again(const NodeRef& product);

// Of factors of up to four axes that suit the matrix units. 8-bit ones have the depth as axis 0.
// The element-wise work that follows it
// runs in its kernel. `shape` is any that has as many elements as the product.
Array fused_product(const Array& lhs, const Array& rhs, Transposes transposes, DType type,
                    const Shape& shape);

// A call that does not run until its result is needed.
Array product_on_demand(const Array& lhs, const Array& rhs, Transposes transposes,
                        const CallResult& result, detail::Routine routine);

// Each of `terms` is a real product, which is not rounded, of elements so narrow that a thread
// should take `run` at once.
Array sum_of_products(const Array& terms, int axis, int run);

// For each of its elements, the bytes of the largest array in memory that it is made from.
// Nothing if it needs more than element-wise work.
std::optional<double> bytes_read_for(const Array& x);

}  // namespace kiln
