// What the tests ask of the operating system.
#pragma once

#include <cstddef>
#include <string>

namespace host {

// An empty value unsets it.
void set_variable(const char* name, const std::string& value);
size_t memory_bytes();
size_t heap_bytes_in_use();

}  // namespace host
