#include <climits>

#include "api/cpp/calls.h"
#include "api/cpp/locked_parts.h"

namespace af {
namespace {

using namespace calls;

dim_t bytes_for(size_t elements, dtype type) {
  if (elements > LLONG_MAX / getSizeOf(type))
    refuse(AF_ERR_NO_MEM, "no memory has room for " + std::to_string(elements) + " elements");
  return static_cast<dim_t>(elements) * static_cast<dim_t>(getSizeOf(type));
}

}  // namespace

void* allocHost(size_t elements, dtype type) {
  return fetch(af_alloc_host, bytes_for(elements, type));
}
void* pinned(size_t elements, dtype type) {
  return fetch(af_alloc_pinned, bytes_for(elements, type));
}
void* alloc(size_t elements, dtype type) {
  return fetch(af_alloc_device, bytes_for(elements, type));
}
void* allocV2(size_t bytes) { return fetch(af_alloc_device_v2, bytes_for(bytes, u8)); }

template <typename T>
T* allocHost(size_t elements) {
  return static_cast<T*>(allocHost(elements, type_of<T>()));
}
template <typename T>
T* pinned(size_t elements) {
  return static_cast<T*>(pinned(elements, type_of<T>()));
}
template <typename T>
T* alloc(size_t elements) {
  return static_cast<T*>(alloc(elements, type_of<T>()));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(Type)                 \
  template Type* allocHost<Type>(size_t); \
  template Type* pinned<Type>(size_t);    \
  template Type* alloc<Type>(size_t);
// NOLINTEND(bugprone-macro-parentheses)
KILN_FOR_EACH_ELEMENT(INSTANTIATE)

void freeHost(const void* ptr) { call(af_free_host, const_cast<void*>(ptr)); }
void freePinned(const void* ptr) { call(af_free_pinned, const_cast<void*>(ptr)); }

void free(const void* ptr) {
  call(af_free_device, const_cast<void*>(ptr));
  locked_parts::forget_memory(ptr);
}

void freeV2(const void* ptr) {
  call(af_free_device_v2, const_cast<void*>(ptr));
  locked_parts::forget_memory(ptr);
}

void deviceMemInfo(size_t* alloc_bytes, size_t* alloc_buffers, size_t* lock_bytes,
                   size_t* lock_buffers) {
  call(af_device_mem_info, alloc_bytes, alloc_buffers, lock_bytes, lock_buffers);
}

void printMemInfo(const char* msg, int device_id) { call(af_print_mem_info, msg, device_id); }
void deviceGC() { call(af_device_gc); }
void setMemStepSize(size_t size) { call(af_set_mem_step_size, size); }
size_t getMemStepSize() { return fetch(af_get_mem_step_size); }

#undef INSTANTIATE

}  // namespace af
