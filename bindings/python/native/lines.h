// What the files of reductions, scans, sorts and scatters share.
#pragma once

#include "results.h"

namespace kiln::python {

void bind_lines(nb::module_& module);
void bind_scatters(nb::module_& module);

inline Index count_along(const Array& x, AxisSet axes) {
  return element_count(collapsed(x.shape(), ~axes));
}

// That of NumPy's sums and products, unless `dtype` names one.
DType total_type(const Array& x, nb::handle dtype);

// From the name of one of NumPy's ufuncs.
Combine combine_named(std::string_view ufunc);

}  // namespace kiln::python
