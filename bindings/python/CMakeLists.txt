# The package kiln. pip installs it, and any other build assembles it in its folder `python`.
# ./test puts nanobind there.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/build/tools/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/tools/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT nanobind_ROOT)
  if(SKBUILD)
    message(FATAL_ERROR "Python's headers or nanobind were not found. On Debian, install python3-dev.")
  endif()
  message(STATUS "Python's headers or nanobind are missing, so the Python package is not built")
  return()
endif()
find_package(nanobind 3 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/kiln)

# The module keeps to the stable ABI, and nanobind's back end holds all that differs between Pythons.
# A wheel for every Python takes that from PyPI's nanobind-backend. Other builds compile their own.
if(SKBUILD_SABI_VERSION)
  set(backend nanobind_backend)
else()
  set(backend kiln._nanobind)
  nanobind_add_backend(_nanobind NOMINSIZE NB_SUPPRESS_WARNINGS)
  target_link_libraries(_nanobind PRIVATE kiln_old_runtime)
  set_target_properties(_nanobind PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH ""
                        BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(_nanobind PRIVATE LINKER:--exclude-libs,ALL)
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(kiln_python NB_DOMAIN kiln BACKEND_MODULE ${backend} STABLE_ABI_VERSION 3.11
                    NOMINSIZE NB_SUPPRESS_WARNINGS ${sources} $<TARGET_OBJECTS:kiln_c>)
target_link_libraries(kiln_python PRIVATE kiln_api_settings kiln_engine kiln_old_runtime)
target_precompile_headers(kiln_python PRIVATE ${kiln_standard_headers} <nanobind/nanobind.h> <exec/evaluate.h>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      LINK_DEPENDS ${exports} INSTALL_RPATH "")
target_compile_options(kiln_python PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_options(kiln_python PRIVATE "LINKER:--version-script=${exports}")
set(companions)
foreach(target IN ITEMS _nanobind kiln_cub)
  if(TARGET ${target})
    add_dependencies(kiln_python ${target})
    list(APPEND companions ${target})
  endif()
endforeach()

if(SKBUILD)
  include(wheel.cmake)
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS kiln/*)
list(FILTER modules EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${package})
# Python would prefer a module for its own version, if another build had left one.
file(REMOVE ${package}/_core.${Python_SOABI}.so)
foreach(file IN LISTS modules)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
if(TARGET kiln_cub)
  file(CREATE_LINK ../../lib/libkiln_cub.so ${package}/libkiln_cub.so SYMBOLIC)
endif()

if(NOT BUILD_TESTING)
  return()
endif()
function(kiln_python_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "ONLY_IN" "RUN;SETTINGS")
  add_test(NAME python_${name} COMMAND Python::Interpreter ${TEST_RUN} CONFIGURATIONS ${TEST_ONLY_IN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/python)
  set_tests_properties(python_${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;HYPOTHESIS_STORAGE_DIRECTORY=${CMAKE_CURRENT_BINARY_DIR};${TEST_SETTINGS}")
endfunction()
file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/python/test_*.py)
foreach(file IN LISTS tests)
  cmake_path(GET file STEM module)
  string(REPLACE test_ "" name ${module})
  kiln_python_test(${name} RUN -m unittest ${module})
endforeach()
# These compare each function with NumPy's or SciPy's.
set(comparisons test_attention test_calculus test_creation test_linalg test_manipulation test_ndarray test_ndimage test_products
                test_reductions test_scipy test_sorting test_special test_statistics test_transforms test_ufuncs)
kiln_python_test(as_gpu RUN -m unittest test_elementwise test_functions test_indexing test_algebra test_programs
                 test_loops.RandomLoops test_loops.Updates test_loops.Masks
                 SETTINGS KILN_BACKEND=cpu KILN_CPU_SCHEDULES=gpu KILN_SPECIALIZE=always KILN_TEST_EXAMPLES=20)
kiln_python_test(products_as_gpu RUN -m unittest test_fused_products
                 SETTINGS KILN_BACKEND=cpu KILN_CPU_SCHEDULES=gpu)
kiln_python_test(workloads RUN ${PROJECT_SOURCE_DIR}/bench/python.py --check --kiln $<TARGET_FILE:kiln>)
kiln_python_test(everyday RUN -m everyday --compilers --seconds 0 --scale 0.2
                 SETTINGS PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/bench)
kiln_python_test(language_models RUN -m language_models --libraries kiln --seconds 0 --scale 0.05
                 --only decoding vector product _64_grouped
                 SETTINGS PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/bench)
kiln_python_test(sweep RUN -m functions --check
                 SETTINGS KILN_STRICT=1 PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/bench)
kiln_python_test(functions_as_gpu RUN -m unittest ${comparisons}
                 SETTINGS KILN_BACKEND=cpu KILN_CPU_SCHEDULES=gpu KILN_SPECIALIZE=always)
# These run with `ctest -C Slow`.
kiln_python_test(cluster ONLY_IN Slow RUN -m unittest cluster)
kiln_python_test(opencl ONLY_IN Slow RUN -m unittest test_elementwise test_functions test_indexing test_programs test_loops
                 test_creation test_manipulation
                 SETTINGS KILN_BACKEND=opencl KILN_TEST_EXAMPLES=2)
