#include "types.h"

#include <bit>

#include "base/error.h"

namespace kiln::python {
namespace {

// NumPy has ArrayFire's types. The others come from ml_dtypes, which is imported only at need.
constexpr int numpy_type_count = arrayfire_dtype_count;

bool is_numpys(DType type) { return static_cast<int>(type) < numpy_type_count; }

struct Tables {
  Tables() {
    for (int type = 0; type < numpy_type_count; ++type) add(type);
    for (int a = 0; a < numpy_type_count; ++a) {
      for (int b = 0; b < numpy_type_count; ++b)
        promotions[a][b] = *find(numpy().attr("promote_types")(dtypes[a], dtypes[b]));
    }
  }

  void add(int type) {
    dtypes[type] = numpy().attr("dtype")(type_traits[type].numpy_name).release();
    scalar_types[type] = nb::object(dtypes[type].attr("type")).release().ptr();
  }

  bool is_complete() const { return scalar_types.back() != nullptr; }

  void complete() {
    if (is_complete()) return;
    nb::module_::import_("kiln._types").attr("ml_dtypes")();
    for (int type = numpy_type_count; type < dtype_count; ++type) add(type);
  }

  std::optional<DType> find(nb::handle dtype) const {
    const auto* found = std::ranges::find_if(
        dtypes, [&](auto known) { return known.is_valid() && known.equal(dtype); });
    if (found == dtypes.end()) return std::nullopt;
    return static_cast<DType>(found - dtypes.begin());
  }

  std::array<nb::handle, dtype_count> dtypes;
  std::array<PyObject*, dtype_count> scalar_types{};
  std::array<std::array<DType, numpy_type_count>, numpy_type_count> promotions{};
};

// The module makes them as it is imported. The GIL guards them.
Tables& tables() {
  static Tables instance;
  return instance;
}

bool is_from_ml_dtypes(nb::handle scalar_type) {
  return nb::getattr(scalar_type, "__module__", nb::none()).equal(nb::str("ml_dtypes"));
}

bool is_numpy_generic(nb::handle object) {
  static const nb::handle generic = nb::object(numpy().attr("generic")).release();
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(generic.ptr())) != 0;
}

// Unlike complex(), it does not parse strings.
std::complex<double> complex_of(nb::handle number) {
  const bool converts = !PyComplex_Check(number.ptr()) && nb::hasattr(number, "__complex__");
  const nb::object value = converts ? number.attr("__complex__")() : nb::borrow(number);
  const double real = PyComplex_RealAsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return {real, PyComplex_ImagAsDouble(value.ptr())};
}

int rank_of_kind(DType type) {
  return is_complex(type) ? 3 : is_floating(type) ? 2 : is_integer(type) ? 1 : 0;
}

std::optional<uint64_t> bits_of(nb::handle number, DType type) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) {
    const int width = 8 * size_of(type);
    const bool is_inside = is_signed_integer(type) ? value >> (width - 1) == value >> 63
                                                   : value >= 0 && (value >> (width - 1)) >> 1 == 0;
    return is_inside ? std::optional(encode_integer(value, type)) : std::nullopt;
  }
  uint64_t large = 0;
  return type == DType::u64 && nb::try_cast(number, large) ? std::optional(large) : std::nullopt;
}

bool names_doubles(nb::handle values) {
  if (type_of_number(values)) return false;
  if (!PyList_Check(values.ptr()) && !PyTuple_Check(values.ptr()))
    return is_double(type_of_values(numpy().attr("asarray")(values)));
  bool is_named = false;
  for (const nb::handle item : values) is_named = is_named || names_doubles(item);
  return is_named;
}

}  // namespace

nb::handle numpy() {
  static const nb::handle module = nb::module_::import_("numpy").release();
  return module;
}

nb::handle to_python(DType type) {
  if (!is_numpys(type)) tables().complete();
  return tables().dtypes[static_cast<int>(type)];
}

DType to_dtype(nb::handle dtype) {
  for (int type = 0; type < dtype_count; ++type) {
    if (dtype.is(tables().dtypes[type])) return static_cast<DType>(type);
  }
  if (PyType_Check(dtype.ptr())) {
    // Kiln's scalar types derive from NumPy's.
    const void* base = PyType_GetSlot(reinterpret_cast<PyTypeObject*>(dtype.ptr()), Py_tp_base);
    for (int type = 0; type < dtype_count; ++type) {
      const PyObject* own = tables().scalar_types[type];
      if (own != nullptr && (own == dtype.ptr() || own == base)) return static_cast<DType>(type);
    }
    if (dtype.is(nb::handle(&PyFloat_Type))) return DType::f64;
    if (dtype.is(nb::handle(&PyLong_Type))) return DType::s64;
    if (dtype.is(nb::handle(&PyBool_Type))) return DType::b8;
  }
  for (int type = numpy_type_count; type < dtype_count && PyUnicode_Check(dtype.ptr()); ++type) {
    if (PyUnicode_CompareWithASCIIString(dtype.ptr(), type_traits[type].numpy_name) == 0)
      tables().complete();
  }
  const nb::object given = numpy().attr("dtype")(dtype);
  if (is_from_ml_dtypes(nb::object(given.attr("type")))) tables().complete();
  if (const auto type = tables().find(given)) return *type;
  if (!nb::cast<bool>(given.attr("isnative"))) {
    fail(Error::type,
         "dtype is {}, but Kiln has only the machine's byte order. byteswap() reverses the bytes",
         nb::str(given).c_str());
  }
  if (is_from_ml_dtypes(nb::object(given.attr("type")))) {
    fail(Error::type,
         "dtype is {}, but of ml_dtypes' types Kiln has only bfloat16, float8_e4m3fn and "
         "float8_e5m2",
         nb::str(given).c_str());
  }
  fail(Error::type,
       "dtype is {}, but Kiln has only bool and numbers of up to 64 bits, so strings, dates, "
       "objects and records need NumPy",
       nb::str(given).c_str());
}

DType type_of_values(nb::handle array) {
  const nb::object dtype = array.attr("dtype");
  return to_dtype(nb::cast<bool>(dtype.attr("isnative")) ? dtype : dtype.attr("newbyteorder")());
}

std::string name_of(DType type) { return traits_of(type).numpy_name; }

DType promoted(DType a, DType b) {
  if (is_numpys(a) && is_numpys(b))
    return tables().promotions[static_cast<int>(a)][static_cast<int>(b)];
  if (a == b) return a;
  // These are the rules of ml_dtypes 0.7. Earlier versions refuse some pairs.
  if (is_numpys(a) || b == DType::bf16) std::swap(a, b);
  if (size_of(b) == 1 && (a == DType::bf16 || !is_floating(b))) return a;
  return is_numpys(b) ? promoted(DType::f32, b) : DType::f32;
}

DType floating(DType type) { return is_floating(type) ? type : promoted(type, DType::f16); }

DType fitted(DType type, const Device& device) {
  if (!is_double(type) || device.target().has_doubles) return type;
  return is_complex(type) ? DType::c32 : DType::f32;
}

DType type_on(const Device& device, nb::handle values, DType type) {
  const DType narrow = fitted(type, device);
  if (narrow != type && names_doubles(values)) {
    fail(Error::no_doubles, "the values are {}, but {} ({}) has no double precision. Ask for {}",
         name_of(type), device, device.info().name, name_of(narrow));
  }
  return narrow;
}

std::optional<DType> type_of_number(nb::handle number) {
  if (PyFloat_CheckExact(number.ptr())) return DType::f64;
  if (PyBool_Check(number.ptr())) return DType::b8;
  if (PyLong_Check(number.ptr())) return DType::s64;
  if (PyComplex_CheckExact(number.ptr())) return DType::c64;
  return std::nullopt;
}

std::optional<Scalar> numpy_scalar(nb::handle object) {
  const auto& types = tables().scalar_types;
  const auto* found = std::ranges::find(types, object.type().ptr());
  if (found == types.end()) {
    if (tables().is_complete() || !is_numpy_generic(object) || !is_from_ml_dtypes(object.type()))
      return std::nullopt;
    tables().complete();
    return numpy_scalar(object);
  }
  const auto type = static_cast<DType>(found - types.begin());
  if (type == DType::f64) return Scalar::of(PyFloat_AsDouble(object.ptr()), type);
  Py_buffer buffer;
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const Scalar number = Scalar::read(buffer.buf, type);
  PyBuffer_Release(&buffer);
  return number;
}

DType promoted_by_number(DType array, DType number) {
  if (rank_of_kind(number) <= rank_of_kind(array)) return array;
  return is_floating(array) ? complex_type(array) : number;
}

bool fits(nb::handle number, DType type) {
  return !is_integer(type) || bits_of(number, type).has_value();
}

Scalar to_scalar(nb::handle number, DType type) {
  if (PyFloat_CheckExact(number.ptr()) && type == DType::f64)
    return {type, std::bit_cast<uint64_t>(PyFloat_AsDouble(number.ptr()))};
  if (PyLong_CheckExact(number.ptr()) && is_floating(type)) {
    const double value = PyLong_AsDouble(number.ptr());
    if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return Scalar::of(value, type);
  }
  if (PyFloat_CheckExact(number.ptr()) && is_floating(type))
    return Scalar::of(PyFloat_AsDouble(number.ptr()), type);
  if (type == DType::b8) return {type, nb::bool_(number) ? 1U : 0U};
  if (is_integer(type)) {
    const nb::int_ whole(number);
    if (const auto bits = bits_of(whole, type)) return {type, *bits};
    throw std::overflow_error(text("{} does not fit {}", nb::repr(number).c_str(), name_of(type)));
  }
  if (PyComplex_Check(number.ptr()) && !is_complex(type))
    fail(Error::type, "{} is complex, and {} is not", nb::repr(number).c_str(), name_of(type));
  return Scalar::of(complex_of(number), type);
}

nb::object to_python(const Scalar& scalar) {
  const std::complex<double> value = scalar.value();
  if (is_complex(scalar.type)) return nb::steal(PyComplex_FromDoubles(value.real(), value.imag()));
  if (is_floating(scalar.type)) return nb::float_(value.real());
  if (scalar.type == DType::b8) return nb::bool_(scalar.real != 0);
  if (scalar.type == DType::u64) return nb::int_(scalar.real);
  return nb::int_(static_cast<int64_t>(
      scalar.type == DType::s64 ? scalar.real : static_cast<int64_t>(value.real())));
}

}  // namespace kiln::python
