# conda-forge's GCC with the headers and libraries of glibc 2.17, for KILN_ARCHITECTURE.
# scripts/release/toolchain.sh installs them.
set(KILN_ARCHITECTURE x86_64 CACHE STRING "x86_64 or aarch64")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KILN_ARCHITECTURE)
cmake_path(SET toolchain NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/toolchains/${KILN_ARCHITECTURE})
set(tools ${toolchain}/compiler/bin/${KILN_ARCHITECTURE}-conda-linux-gnu)

set(CMAKE_C_COMPILER ${tools}-gcc)
set(CMAKE_CXX_COMPILER ${tools}-g++)
set(CMAKE_CUDA_HOST_COMPILER ${tools}-g++)
if(NOT KILN_ARCHITECTURE STREQUAL "x86_64")
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${KILN_ARCHITECTURE})
  # SDL's headers were configured for the machine that builds.
  set(CMAKE_CXX_FLAGS_INIT -DSDL_DISABLE_IMMINTRIN_H)
  set(KILN_NVCC OFF CACHE BOOL "This machine's nvcc has no runtime for another architecture")
endif()
set(CMAKE_INCLUDE_PATH ${toolchain}/include)
set(KILN_SHIPPED ${toolchain}/shipped)
set(KILN_BUNDLED ${toolchain}/bundled)
