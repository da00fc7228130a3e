find_jar(KILN_JAR_junit junit4)
find_jar(KILN_JAR_hamcrest hamcrest)
if(NOT KILN_JAR_junit OR NOT KILN_JAR_hamcrest)
  message(STATUS "The Java tests are left out. They need junit4.")
  return()
endif()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS java/*.java ${PROJECT_SOURCE_DIR}/examples/java/*.java
     ${PROJECT_SOURCE_DIR}/bench/*.java)
set(CMAKE_JAVA_COMPILE_FLAGS -g ${warnings} -Xlint:-serial,-fallthrough)
add_jar(java_tests SOURCES ${tests} INCLUDE_JARS ${jar} ${KILN_JAR_junit})
add_dependencies(java_tests kiln_jar)
get_target_property(test_classes java_tests JAR_FILE)
cmake_path(CONVERT "${jar};${test_classes};${KILN_JAR_junit};${KILN_JAR_hamcrest}"
           TO_NATIVE_PATH_LIST class_path)

function(kiln_java_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "ONLY_IN" "RUN;WITH")
  add_test(NAME ${name} COMMAND ${Java_JAVA_EXECUTABLE} -XX:TieredStopAtLevel=1 -cp "${class_path}"
           -Dkiln.source=${PROJECT_SOURCE_DIR} kiln.Suite ${test_RUN} CONFIGURATIONS ${test_ONLY_IN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_WITH}" SKIP_RETURN_CODE 77)
endfunction()

set(on_devices Language Data Maths Groups Exception Transfer Examples)
kiln_java_test(java_cpu RUN ${on_devices} Generated Fallback Pool Range Device Profile Startup
               WITH KILN_BACKEND=cpu)
kiln_java_test(java_cuda RUN ${on_devices} Generated WITH KILN_BACKEND=cuda)
# LLVM and PoCL compile slowly, so they get samples. `./test --all` runs the rest.
kiln_java_test(java_cpu_compiled RUN Groups Generated
               WITH KILN_BACKEND=cpu KILN_CPU_COMPILER=always KILN_TEST_PROGRAMS=5)
kiln_java_test(java_opencl RUN Groups Generated Bind WITH KILN_BACKEND=opencl KILN_TEST_PROGRAMS=5)
kiln_java_test(java_slow_cpu ONLY_IN Slow RUN Generated WITH KILN_BACKEND=cpu KILN_TEST_PROGRAMS=3000)
kiln_java_test(java_slow_cpu_compiled ONLY_IN Slow RUN ${on_devices} Generated
               WITH KILN_BACKEND=cpu KILN_CPU_COMPILER=always)
kiln_java_test(java_slow_opencl ONLY_IN Slow RUN ${on_devices} Generated WITH KILN_BACKEND=opencl)
