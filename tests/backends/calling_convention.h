// Compares our declaration of a function of NVIDIA's with that in their header.
#pragma once

#include <gtest/gtest.h>

#include "backends/cuda/imports.h"

namespace kiln::cuda {

// How a value is passed: its size, whether it is a float, and the size of any number it points to.
template <class T>
std::string passing() {
  using Target = std::remove_pointer_t<T>;
  size_t target_size = 0;
  if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Target>) target_size = sizeof(Target);
  return std::to_string(sizeof(T)) + (std::is_floating_point_v<T> ? "f>" : ">") +
         std::to_string(target_size) + ' ';
}

template <class Result, class... Arguments>
std::string convention(Result (* /*function*/)(Arguments...)) {
  return (passing<Result>() + ... + passing<Arguments>());
}

template <class Theirs, class Ours>
void expect_same(const Import<Ours>& ours, const char* symbol) {
  EXPECT_STREQ(ours.name(), symbol);
  EXPECT_EQ(convention(static_cast<Ours*>(nullptr)), convention(static_cast<Theirs*>(nullptr)))
      << symbol;
}

// The headers' macros turn a function's name into that of its current symbol.
#define SYMBOL(function) #function
#define EXPECT_IMPORTS(ours, function) expect_same<decltype(function)>(ours, SYMBOL(function))

}  // namespace kiln::cuda
