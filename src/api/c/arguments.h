// Turns the C API's arguments into the engine's, and checks them. `name` is for the message.
#pragma once

#include "af/defines.h"
#include "base/error.h"
#include "exec/primitives.h"

namespace kiln::api {

// Every array behind a handle has this many axes.
inline constexpr int dim_count = AF_MAX_DIMS;

af_array wrap(Array array);
void release(af_array handle);
// Programs time a call that ArrayFire runs at once by dropping its results. So if nothing has used
// any of them, the last to go is computed.
void release_after_running(af_array handle);
struct Releaser {
  void operator()(af_array handle) const { release(handle); }
};
// A handle that the caller will get only if all goes well.
using OwnedHandle = std::unique_ptr<void, Releaser>;
// A handle in each output, or in none.
void wrap_all(std::initializer_list<std::pair<af_array*, Array>> outputs);

// The array where it lies, for queries.
Held& held(af_array handle, const char* name = "arr");
// The same, or for a sparse matrix an array with its type, dims and device.
const Array& described(af_array handle, const char* name = "arr");
// The array as an operand: it belongs to the active back end, and is copied to the active device.
Array unwrap(af_array handle, const char* name = "in");
// Lets `change` alter the array behind the handle, once that is on the active device.
void modify(af_array handle, const char* name, const std::function<void(Array&)>& change);
// Fails unless the array that the caller gave for a result has its type and dims.
void check_output(const Array& given, const Array& result, const char* name);
// Gives *out a new handle if it is null, and otherwise writes into that array or slice.
void deliver(af_array* out, const Array& result, const char* name = "*out");
// For an operation in place. Memory whose address the user has stays the array's.
void replace_elements(Array& target, const Array& result);
// How many handles and expressions share the array's memory; 0 while it has none.
int owner_count(const Array& array);

void require_pointer(const void* pointer, const char* name);
std::string_view to_text(const char* pointer, const char* name);
[[noreturn]] void refuse_enum(const char* name, int value, const char* type);
// Fails if it is complex.
const Array& real_operand(const Array& array, const char* name = "in");
// Positions and counts are u32.
void require_countable(const Array& array, Index count);
// Device -1 is the active one.
Device& device_numbered(int device);
bool is_on_device(af_source source);
DType to_dtype(af_dtype type);
// Unlike a cast, it gives b8 the number's low byte.
Scalar to_scalar(double value, DType type);
int to_axis(dim_t dim, const char* name = "dim");
// With no axes, the shape is empty.
Shape to_shape(unsigned ndims, const dim_t* dims, const char* name = "dims");
Shape filled_shape(unsigned ndims, const dim_t* dims);
void store_number(double* real, double* imag, const Array& element);

// 0 if it is empty, or else the position of its last axis that is not 1.
int numdims(const Shape& shape);
bool is_vector(const Shape& shape);
inline Shape column(Index length) { return {length, 1, 1, 1}; }
Array flat(const Array& array);
Array empty_array(DType type);

// ArrayFire's rules for types.
DType promoted(DType a, DType b);
// The type in which maths functions take an array: integers and b8 become f32.
constexpr DType floating(DType type) { return is_floating(type) ? type : DType::f32; }
// A complex number has no real floating value, and becomes an integer by its magnitude.
Array convert(const Array& array, DType type);

// For a question about its memory, which queued work might change.
const Array& flushed(const Array& array);

}  // namespace kiln::api
