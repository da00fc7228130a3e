cmake_minimum_required(VERSION 3.22)
include(cmake/vcpkg_features.cmake)
project(Kiln VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "An array library for CPUs and GPUs, with ArrayFire's interface")

# The ArrayFire release whose interface libaf has.
set(KILN_AF_VERSION 3.10.0)

include(cmake/options.cmake)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KILN_NVCC "Build CUB's sort and the CUDA example, if nvcc is installed" ON)
option(KILN_PYTHON "Build the Python package, if nanobind is installed" ${BUILD_TESTING})
option(KILN_JAVA "Build kiln.jar, if a JDK and ASM are installed" ${PROJECT_IS_TOP_LEVEL})
option(KILN_UNITY "Compile some folders as one file, which is quicker" ON)
option(KILN_EXAMPLES "Build the examples" ${BUILD_TESTING})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

find_program(KILN_CCACHE ccache)
if(KILN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these, ccache keeps nothing that was compiled with a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${KILN_CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${KILN_CCACHE})
endif()

# Reading these is half the work of compiling a typical file, so the larger targets precompile them.
set(kiln_standard_headers
    <algorithm> <array> <atomic> <bit> <chrono> <cmath> <complex> <cstring> <filesystem> <functional>
    <map> <memory> <mutex> <numeric> <optional> <span> <string> <thread> <unordered_map> <vector>)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
if(NOT MSVC)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
endif()

if(WIN32)
  include(cmake/windows.cmake)
endif()

if(NOT KILN_CUDA)
  set(KILN_NVCC OFF)
endif()
if(KILN_NVCC)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(KILN_NVCC AND CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  enable_language(CUDA)
endif()

add_subdirectory(src)
if(KILN_EXAMPLES)
  add_subdirectory(examples)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KILN_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(KILN_JAVA)
  add_subdirectory(bindings/java)
endif()

include(cmake/install.cmake)
