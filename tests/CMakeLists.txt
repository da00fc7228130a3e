find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenCL REQUIRED)

# Before GCC 13, a program's af_dtype has no room for Kiln's own types (af/defines.h).
if(CMAKE_CXX_FLAGS MATCHES sanitize)
  add_compile_options(-fno-sanitize=enum)
endif()

# Tests of the inside of the engine.
file(GLOB engine_tests CONFIGURE_DEPENDS */*_internal_test.cpp)
find_path(KILN_CUDA_HEADERS cuda.h HINTS ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES include)
if(NOT EXISTS ${KILN_CUDA_HEADERS}/nvrtc.h OR NOT EXISTS ${KILN_CUDA_HEADERS}/cusolverDn.h OR
   NOT EXISTS ${KILN_CUDA_HEADERS}/cufftXt.h)
  message(STATUS "No CUDA toolkit, so Kiln's declarations are not compared with its headers")
  list(FILTER engine_tests EXCLUDE REGEX "cuda_imports")
endif()
if(NOT EXISTS ${KILN_CUDA_HEADERS}/cudnn.h)
  list(FILTER engine_tests EXCLUDE REGEX "cudnn_imports")
endif()
if(WIN32)
  list(FILTER engine_tests EXCLUDE REGEX "system_internal|elf_internal")  # Linux's own.
endif()
add_executable(engine_tests ${engine_tests})
target_include_directories(engine_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
if(KILN_CUDA_HEADERS)
  target_include_directories(engine_tests SYSTEM PRIVATE ${KILN_CUDA_HEADERS})
endif()
target_link_libraries(engine_tests PRIVATE kiln_engine GTest::gtest_main)
target_precompile_headers(engine_tests PRIVATE <gtest/gtest.h> <random> ${kiln_standard_headers})
add_test(NAME engine COMMAND engine_tests)

# Tests through the public interface. Each is written once and runs in every configuration below.
file(GLOB library_tests CONFIGURE_DEPENDS */*_test.cpp support/*.cpp agreement/*.cpp)
list(FILTER library_tests EXCLUDE REGEX "_internal_test\\.cpp$")
add_executable(library_tests ${library_tests})
target_include_directories(library_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(library_tests PRIVATE kiln_workloads GTest::gtest ZLIB::ZLIB OpenCL::OpenCL)
target_precompile_headers(library_tests PRIVATE <gtest/gtest.h> <arrayfire.h> <random> ${kiln_standard_headers})
if(WIN32)
  target_link_libraries(library_tests PRIVATE $<LINK_ONLY:kiln_engine>)  # For UTF-8 paths alone.
endif()
if(NOT MSVC AND CMAKE_BUILD_TYPE STREQUAL "Release")
  target_compile_options(engine_tests PRIVATE -O1)
  target_compile_options(library_tests PRIVATE -O1)
endif()

# With no tests of its own, it tells other suites whether to skip KILN_BACKEND.
add_executable(starts support/main.cpp)
target_link_libraries(starts PRIVATE af GTest::gtest)

function(kiln_test_configuration name)
  add_test(NAME ${name} COMMAND library_tests)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" SKIP_RETURN_CODE 77)
endfunction()

# In parts, which run side by side.
function(kiln_test_shards name count)
  foreach(part RANGE 1 ${count})
    math(EXPR index "${part} - 1")
    kiln_test_configuration(${name}/${part} GTEST_TOTAL_SHARDS=${count} GTEST_SHARD_INDEX=${index} ${ARGN})
  endforeach()
endfunction()

# A variant runs the suites that its settings are there for. `./test variants` runs it whole.
function(kiln_test_variant name filter)
  kiln_test_configuration(${name} KILN_BACKEND=cpu GTEST_FILTER=${filter} ${ARGN})
  add_test(NAME whole/${name} COMMAND library_tests CONFIGURATIONS Slow)
  set_tests_properties(whole/${name} PROPERTIES ENVIRONMENT "KILN_BACKEND=cpu;${ARGN}")
endfunction()
# These test the host's work. `agreement/agreement` gives Agreement variants of its own.
set(host_suites Windows.*:Errors.*:Timer.*:ArrayFile.*:MatrixMarket.*:Agreement.*)

kiln_test_shards(cpu 4 KILN_BACKEND=cpu)
kiln_test_variant(cpu_general -${host_suites} KILN_SPECIALIZE=never KILN_CPU_ISA=baseline KILN_TUNED_LIBRARIES=0)
kiln_test_variant(cpu_as_gpu -${host_suites} KILN_CPU_SCHEDULES=gpu)
kiln_test_variant(cpu_specialized -${host_suites} KILN_SPECIALIZE=always KILN_THREADS=3 KILN_CPU_CACHE_BYTES=512)
kiln_test_variant(cpu_as_gpu_specialized -${host_suites} KILN_CPU_SCHEDULES=gpu KILN_SPECIALIZE=always)
kiln_test_variant(cpu_as_gpu_tuned Tuning.*:Schedules.* KILN_CPU_SCHEDULES=gpu KILN_SPECIALIZE=always KILN_TUNE=always)
# Compiling every kernel is slow, so only a sample is.
kiln_test_variant(cpu_compiled Schedules.*:Maths.*:Arithmetic.*:Stray*Mirrored*:Morphology.*:Regions.*:Fusion*:NarrowCasts.*
                  KILN_CPU_COMPILER=always KILN_CPU_CACHE_BYTES=4096)
kiln_test_variant(cpu_as_gpu_compiled Schedules.* KILN_CPU_COMPILER=always KILN_CPU_SCHEDULES=gpu KILN_SPECIALIZE=always)
kiln_test_configuration(cpu_checked KILN_BACKEND=cpu KILN_CHECK=1 GTEST_FILTER=CheckedIndices.*)
if(UNIX)
  set(stack 256)
  if(CMAKE_CXX_FLAGS MATCHES sanitize)  # It pads every frame.
    set(stack 2048)
  endif()
  add_test(NAME cpu_large_graphs COMMAND sh -c "ulimit -s ${stack} && exec \"$0\"" $<TARGET_FILE:library_tests>)
  set_tests_properties(cpu_large_graphs PROPERTIES TIMEOUT 1200 ENVIRONMENT
                       "KILN_BACKEND=cpu;KILN_TEST_STEPS=1000000;GTEST_FILTER=LargeGraphs.*:ManyPending*")
endif()
kiln_test_shards(cuda 4 KILN_BACKEND=cuda)
kiln_test_configuration(cuda_specialized KILN_BACKEND=cuda KILN_SPECIALIZE=always KILN_TUNED_LIBRARIES=0)

# OpenCL on a CPU compiles slowly, so only a sample runs: on two devices, in groups of one thread,
# and under Oclgrind, which reports races and stray accesses. `opencl/*` is the whole suite on a GPU.
set(memory_tests DevicePointer.*:Memory.*:Events.*:Streams.*:Profile.*:Managed.*:OwnContext.*)
set(sample KILN_BACKEND=opencl KILN_SPECIALIZE=always KILN_TEST_PROGRAMS=2)
kiln_test_shards(opencl 4 KILN_BACKEND=opencl AF_OPENCL_DEVICE_TYPE=GPU)
kiln_test_configuration(opencl_sample ${sample} "POCL_DEVICES=pthread basic"
                        GTEST_FILTER=Schedules.*:RandomPrograms.Small*:Arithmetic.EdgesOfArrays:Arithmetic.CastsOfFloats*:NarrowCasts.Floats*:${memory_tests}-Streams.LibraryCalls*)
kiln_test_configuration(opencl_one_thread ${sample} POCL_MAX_WORK_GROUP_SIZE=1 GTEST_FILTER=Schedules.*:Mersenne.*)
find_file(KILN_OCLGRIND liboclgrind-rt-icd.so PATHS /usr/lib/oclgrind /usr/local/lib)
if(KILN_OCLGRIND)
  kiln_test_configuration(opencl_oclgrind ${sample} KILN_TEST_PROGRAMS=10 OCL_ICD_VENDORS=${KILN_OCLGRIND}
                          OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1
                          GTEST_FILTER=Schedules.*:RandomPrograms.SmallIntegers:Mersenne.*)
  set_tests_properties(opencl_oclgrind PROPERTIES SKIP_RETURN_CODE 255 FAIL_REGULAR_EXPRESSION
                       "data race|Invalid (read|write)|divergence|[Uu]naligned|runtime error")
endif()

# Tests of the project as a user meets it: headers, examples, settings, and broken surroundings.
add_executable(user programs/user.cpp)
target_link_libraries(user PRIVATE af)
add_executable(user_opencl programs/user.cpp)
target_link_libraries(user_opencl PRIVATE afopencl)
add_executable(files programs/files.cpp)
target_link_libraries(files PRIVATE af)
add_executable(desktop programs/desktop.cpp)
target_link_libraries(desktop PRIVATE af)
if(UNIX)
  add_executable(faults api/faults/main.cpp api/faults/injection.cpp)
  target_link_libraries(faults PRIVATE af ${CMAKE_DL_LIBS})
  add_executable(process programs/process.cpp)
  target_link_libraries(process PRIVATE af)
  add_executable(host programs/host.cpp)
  target_link_libraries(host PRIVATE af ${CMAKE_DL_LIBS})
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  find_package(Threads REQUIRED)
  add_executable(mpi_collectives mpi/collectives.cpp)
  target_link_libraries(mpi_collectives PRIVATE af MPI::MPI_CXX Threads::Threads)
endif()
# ./test puts NumPy there.
if(EXISTS ${PROJECT_SOURCE_DIR}/build/tools/bin/python)
  set(Python3_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/tools/bin/python)
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB project_tests CONFIGURE_DEPENDS */test_*.py)
list(FILTER project_tests EXCLUDE REGEX "/(python|windows)/[^/]+$")
foreach(file IN LISTS project_tests)
  cmake_path(GET file STEM module)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET folder FILENAME subject)
  string(REPLACE test_ ${subject}/ name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${module} WORKING_DIRECTORY ${folder})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "KILN_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support;CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CFLAGS=${CMAKE_C_FLAGS}")
endforeach()
