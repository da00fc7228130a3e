// Element types as NumPy names and promotes them.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "base/scalar.h"
#include "runtime/device.h"

namespace kiln::python {

namespace nb = nanobind;

// A module that stays imported.
nb::handle numpy();

// A numpy.dtype.
nb::handle to_python(DType type);
// From anything that numpy.dtype takes.
DType to_dtype(nb::handle dtype);
// Of one of NumPy's arrays, in either byte order.
DType type_of_values(nb::handle array);
std::string name_of(DType type);

DType promoted(DType a, DType b);
// The type in which functions such as sin are given.
DType floating(DType type);
// For floats whose type no operand names: single precision, on a device that has no other.
DType fitted(DType type, const Device& device);
// For host values that NumPy gives this type. Python's own numbers are fitted, but NumPy's doubles
// are refused by a device that has none.
DType type_on(const Device& device, nb::handle values, DType type);

// The widest type of its kind, if this is one of Python's own numbers.
std::optional<DType> type_of_number(nb::handle number);
// Nothing unless it is one of NumPy's numbers, of a type that Kiln has.
std::optional<Scalar> numpy_scalar(nb::handle object);
// Such a number takes an array's type, unless it is of a higher kind.
DType promoted_by_number(DType array, DType number);
// Whether an int lies in the range of an integer type.
bool fits(nb::handle number, DType type);
// It raises OverflowError unless that is so.
Scalar to_scalar(nb::handle number, DType type);
nb::object to_python(const Scalar& scalar);

}  // namespace kiln::python
