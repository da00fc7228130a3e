find_package(Threads REQUIRED)

# Only these libraries' headers are used: their code is compiled in or opened at run time.
add_library(kiln_headers INTERFACE)
target_include_directories(kiln_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
function(kiln_need_header header package)
  string(MAKE_C_IDENTIFIER "KILN_FOLDER_OF_${header}" folder)
  find_path(${folder} ${header} PATH_SUFFIXES ${ARGN})
  if(NOT ${folder})
    set(missing_headers "${missing_headers} ${header}" PARENT_SCOPE)
    set(missing_packages "${missing_packages} ${package}" PARENT_SCOPE)
    return()
  endif()
  target_include_directories(kiln_headers SYSTEM INTERFACE ${${folder}})
endfunction()
kiln_need_header(fmt/core.h libfmt-dev)
kiln_need_header(xxhash.h libxxhash-dev)
kiln_need_header(png.h libpng-dev)
kiln_need_header(turbojpeg.h libturbojpeg0-dev)
kiln_need_header(tiffio.h libtiff-dev)
if(KILN_GRAPHICS)
  kiln_need_header(cairo/cairo.h libcairo2-dev)
  kiln_need_header(SDL2/SDL.h libsdl2-dev)
endif()
if(KILN_OPENCL)
  kiln_need_header(CL/cl_icd.h opencl-c-headers)
  kiln_need_header(clblast_c.h libclblast-dev)
endif()
kiln_need_header(Eigen/Core libeigen3-dev eigen3)
kiln_need_header(nlohmann/json.hpp nlohmann-json3-dev)
kiln_need_header(CLI/CLI.hpp libcli11-dev)
if(missing_headers)
  message(FATAL_ERROR "These headers were not found:${missing_headers}. On Debian and Ubuntu, run\n"
                      "  apt-get install${missing_packages}")
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
     base/*.cpp platform/*.cpp loader/*.cpp ir/*.cpp runtime/*.cpp backends/*.cpp graph/*.cpp compiler/*.cpp
     exec/*.cpp kernels/*.cpp ops/*.cpp transforms/*.cpp io/*.cpp plot/*.cpp profile/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/(routines|product_routines|eigen/[^/]+)\\.cpp$")
if(WIN32)
  list(FILTER engine_sources EXCLUDE REGEX "/(linux/[^/]+|windows/trial_main\\.cpp)$")
else()
  list(FILTER engine_sources EXCLUDE REGEX "/windows/[^/]+$")
endif()
kiln_leave_out_sources(engine_sources)
# NVRTC compiles these when they are needed.
foreach(file IN ITEMS primitives.cu product.cu attention_job.h attention.cu)
  cmake_path(GET file STEM name)
  file(READ backends/cuda/hopper/${file} ${name}_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS backends/cuda/hopper/${file})
endforeach()
configure_file(backends/cuda/hopper/texts.cpp.in hopper_texts.cpp @ONLY)
list(APPEND engine_sources ${CMAKE_CURRENT_BINARY_DIR}/hopper_texts.cpp)
add_library(kiln_engine STATIC ${engine_sources})
target_link_libraries(kiln_engine PUBLIC kiln_headers Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(kiln_engine PRIVATE ${kiln_standard_headers} <fmt/core.h>)
# With its usual tuning, GCC clears a struct of a few cache lines by `rep stos`, which is slow to start.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(kiln_engine PUBLIC -mtune=skylake)
endif()
# It configures fmt before reading its headers.
set_source_files_properties(base/text.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Each of these folders is compiled as one file, so its private names must differ. The rest are not,
# since the trials' helper links only those of their files that it uses.
file(GLOB unity_folders LIST_DIRECTORIES ON compiler/* ops/*)
foreach(folder IN LISTS unity_folders ITEMS backends/cpu/llvm exec plot)
  file(GLOB group ${folder}/*.cpp)
  cmake_path(GET folder FILENAME name)
  set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${name})
endforeach()
set_target_properties(kiln_engine PROPERTIES UNITY_BUILD ${KILN_UNITY} UNITY_BUILD_MODE GROUP)

# Users' kernels arrive in the form that <kiln/instructions.h> gives them. With AFDLL, its
# enums may hold any int.
file(GLOB kernel_sources kernels/*.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include
                            COMPILE_DEFINITIONS AFDLL)

# As one file, since Eigen's products and reflections are slow to instantiate, and all parts use them.
file(GLOB eigen_sources backends/cpu/libraries/eigen/*.cpp)
add_library(kiln_eigen OBJECT ${eigen_sources})
target_link_libraries(kiln_eigen PRIVATE kiln_headers)
target_compile_definitions(kiln_eigen PRIVATE EIGEN_MPL2_ONLY)
target_compile_options(kiln_eigen PRIVATE -O2)
set_target_properties(kiln_eigen PROPERTIES UNITY_BUILD ${KILN_UNITY})
target_sources(kiln_engine PRIVATE $<TARGET_OBJECTS:kiln_eigen>)

# The loops of the interpreter and of products, once for each instruction set. Only maths.h may fuse arithmetic.
function(kiln_add_routines name)
  add_library(kiln_${name} OBJECT backends/cpu/routines.cpp backends/cpu/product_routines.cpp)
  target_link_libraries(kiln_${name} PRIVATE kiln_headers)
  target_compile_definitions(kiln_${name} PRIVATE KILN_ROUTINES=${name}_routines KILN_PRODUCTS=${name}_products)
  target_compile_options(kiln_${name} PRIVATE
                         -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off -Wno-psabi ${ARGN})
  target_sources(kiln_engine PRIVATE $<TARGET_OBJECTS:kiln_${name}>)
endfunction()
kiln_add_routines(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kiln_add_routines(avx2 -mavx2 -mfma -mf16c)
  kiln_add_routines(avx512 -mfma -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512)
endif()

# CUB's sort is an optional module. Its PTX serves the GPUs for which it has no machine code.
if(KILN_NVCC AND CMAKE_CUDA_COMPILER)
  add_library(kiln_cub MODULE backends/cuda/cub/module.cu)
  set_target_properties(kiln_cub PROPERTIES CUDA_VISIBILITY_PRESET hidden)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 11.8)
    set_target_properties(kiln_cub PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-real;90")
  endif()
  target_include_directories(kiln_cub PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(kiln_cub PRIVATE kiln_old_runtime)
  target_link_options(kiln_cub PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
  install(TARGETS kiln_cub LIBRARY DESTINATION lib)
endif()

add_library(kiln_api_settings INTERFACE)
target_include_directories(kiln_api_settings INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(kiln_api_settings INTERFACE AFDLL KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_api_settings INTERFACE kiln_headers)

# Each library has its own copy of the C++ API, which calls that library's C functions.
file(GLOB cpp_sources CONFIGURE_DEPENDS api/cpp/*.cpp)
add_library(kiln_cpp OBJECT ${cpp_sources})
target_link_libraries(kiln_cpp PRIVATE kiln_api_settings)
set_target_properties(kiln_cpp PROPERTIES UNITY_BUILD ${KILN_UNITY} UNITY_BUILD_BATCH_SIZE 0)

include(api/old_runtime.cmake)
if(NOT WIN32)
  # So that the helper can leave out the interpreter, which only this file's other functions need.
  set_source_files_properties(backends/cpu/llvm/llvm.cpp PROPERTIES COMPILE_OPTIONS -ffunction-sections)
  add_subdirectory(trial)
endif()

function(kiln_add_library name)
  add_library(${name} SHARED ${ARGN} $<TARGET_OBJECTS:kiln_cpp>)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE kiln_api_settings kiln_engine kiln_old_runtime)
  set_target_properties(${name} PROPERTIES VERSION ${KILN_AF_VERSION} SOVERSION 3)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Worker threads and drivers outlive dlclose, so the library must too.
    target_link_options(${name} PRIVATE
                        LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
    target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
    set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
  elseif(WIN32)
    kiln_write_import_library(${name})
  endif()
endfunction()

# The bindings link these too, so that each is one file.
file(GLOB_RECURSE c_sources CONFIGURE_DEPENDS api/c/*.cpp)
add_library(kiln_c OBJECT ${c_sources})
target_link_libraries(kiln_c PRIVATE kiln_api_settings)
set_target_properties(kiln_c PROPERTIES UNITY_BUILD ${KILN_UNITY} UNITY_BUILD_BATCH_SIZE 13)
# It configures CUDA's header before reading it.
set_source_files_properties(api/c/interop.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(kiln_c PRIVATE -ffunction-sections)  # So that Java's library can drop most.
kiln_add_library(af $<TARGET_OBJECTS:kiln_c>)

file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
set(wrappers ${CMAKE_CURRENT_BINARY_DIR}/wrappers.cpp)
add_custom_command(
  OUTPUT ${wrappers}
  COMMAND ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include -DOUTPUT=${wrappers}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/api/thin/write_wrappers.cmake
  DEPENDS ${public_headers} api/thin/write_wrappers.cmake VERBATIM)
add_library(kiln_wrappers OBJECT ${wrappers})
target_link_libraries(kiln_wrappers PRIVATE kiln_api_settings)
foreach(flavour IN ITEMS CPU CUDA OPENCL)
  string(TOLOWER af${flavour} name)
  kiln_add_library(${name} api/thin/engine.cpp $<TARGET_OBJECTS:kiln_wrappers>)
  target_compile_definitions(${name} PRIVATE KILN_FLAVOUR=AF_BACKEND_${flavour})
  add_dependencies(${name} af)
endforeach()

file(GLOB workload_sources CONFIGURE_DEPENDS cli/workloads/*.cpp)
add_library(kiln_workloads STATIC ${workload_sources})
target_include_directories(kiln_workloads PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kiln_workloads PUBLIC af)

add_executable(kiln cli/main.cpp cli/bench.cpp)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise.
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln PRIVATE kiln_workloads kiln_headers kiln_old_runtime)
