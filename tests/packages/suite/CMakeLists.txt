# The CPU suite, built for another processor against its release. emulated.sh uses it.
cmake_minimum_required(VERSION 3.22)
project(Suite C CXX)
set(CMAKE_CXX_STANDARD 20)
cmake_path(SET checkout NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)

set(BUILD_GMOCK OFF CACHE BOOL "")
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
list(APPEND CMAKE_PREFIX_PATH ${KILN_SHIPPED})
find_package(ZLIB REQUIRED)
find_package(Kiln REQUIRED)
include_directories(${checkout}src ${checkout}tests SYSTEM ${CMAKE_INCLUDE_PATH})

file(GLOB library_tests CONFIGURE_DEPENDS ${checkout}src/cli/workloads/*.cpp
     ${checkout}tests/support/*.cpp ${checkout}tests/*/*_test.cpp)
list(FILTER library_tests EXCLUDE REGEX "(/opencl|/agreement|_internal)_test\\.cpp$")
add_executable(library_tests ${library_tests})
target_link_libraries(library_tests PRIVATE Kiln::kiln gtest ZLIB::ZLIB)
target_precompile_headers(library_tests PRIVATE <gtest/gtest.h> <arrayfire.h> <random>)
# glibc 2.17 has only the first version.
set_property(SOURCE ${checkout}tests/support/system.cpp PROPERTY COMPILE_DEFINITIONS mallinfo2=mallinfo)

# The error bounds of the maths functions, which each instruction set has to meet.
add_executable(engine_tests ${checkout}tests/backends/cpu_maths_internal_test.cpp ${checkout}tests/base/half_internal_test.cpp)
target_link_libraries(engine_tests PRIVATE ${KILN_ENGINE} gtest_main dl)
