// Arguments that the image and vision functions share.
#pragma once

#include "api/c/arguments.h"

namespace kiln::api {

// Real, with at least `dims` dims.
inline Array image_operand(af_array handle, const char* name = "in", int dims = 2) {
  Array image = real_operand(unwrap(handle, name), name);
  if (numdims(image.shape()) < dims)
    fail(Error::size, "{} is {}, but must have at least {} dims", name, image, dims);
  return image;
}

inline Array source_image(af_array handle) {
  Array image = unwrap(handle);
  if (image.is_empty()) fail(Error::size, "in is {}, which has no pixels to sample", image);
  return image;
}

inline const Array& single_image(const Array& image, Error code, const char* name = "in") {
  if (numdims(image.shape()) > 2) fail(code, "{} is {}, but must be one image", name, image);
  return image;
}

template <class Number>
void require(bool holds, const char* name, Number value, const char* wanted) {
  if (!holds) fail(Error::argument, "{} is {}, but must be {}", name, value, wanted);
}

template <class Number>
void require_positive(const char* name, Number value) {
  require(value > 0, name, value, "positive");
}

}  // namespace kiln::api
