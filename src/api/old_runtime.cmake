# A library that links to kiln_old_runtime needs no newer libstdc++ than GCC 4.8's, which is as old
# as glibc 2.17. So it loads on old servers, and inside Julia and other hosts that bring their own.
#
# It is linked first to a stand-in for libstdc++.so.6 that has only the old symbols, and takes the
# newer ones from libstdc++.a. Taking everything from there would give a C++ program two
# runtimes, which disagree about exceptions in flight, terminate handlers and locales.
add_library(kiln_old_runtime INTERFACE)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT "stdc++" IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES
   OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()
foreach(kind IN ITEMS so a)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.${kind}
                  OUTPUT_VARIABLE runtime_${kind} OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
execute_process(COMMAND ${CMAKE_READELF} --dyn-syms --wide ${runtime_so}
                OUTPUT_VARIABLE table ERROR_QUIET)
set(old "GLIBCXX_3\\.4(\\.1?[0-9])?|CXXABI_1\\.3(\\.[0-7])?")
string(REGEX MATCHALL "[0-9]+ (FUNC|OBJECT|TLS) [^\n]* [A-Za-z0-9_]+@@(${old})\n" symbols "${table}")
if(NOT symbols OR NOT EXISTS ${runtime_a})
  message(STATUS "libstdc++.a or readelf is missing, so libaf needs this compiler's libstdc++")
  return()
endif()

set(source "")
set(versions "")
foreach(symbol IN LISTS symbols)
  string(REGEX MATCH "^([0-9]+) ([A-Z]+) .* (.+)@@(.+)\n" unused "${symbol}")
  if(CMAKE_MATCH_2 STREQUAL "FUNC")
    string(APPEND source "void ${CMAKE_MATCH_3}(void) {}\n")
  elseif(CMAKE_MATCH_2 STREQUAL "TLS")
    string(APPEND source "__thread char ${CMAKE_MATCH_3};\n")
  else()
    # A program has its own copy of the objects that it uses, of the size that it saw here.
    string(APPEND source "_Alignas(32) char ${CMAKE_MATCH_3}[${CMAKE_MATCH_1}];\n")
  endif()
  if(NOT DEFINED names_${CMAKE_MATCH_4})
    list(APPEND versions ${CMAKE_MATCH_4})
  endif()
  string(APPEND names_${CMAKE_MATCH_4} "  ${CMAKE_MATCH_3};\n")
endforeach()
set(script "")
foreach(version IN LISTS versions)
  string(APPEND script "${version} {\n${names_${version}}};\n")
endforeach()
set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/old_runtime/stand_in)
file(GENERATE OUTPUT ${stand_in}.c CONTENT "${source}")
file(GENERATE OUTPUT ${stand_in}.map CONTENT "${script}")

add_library(kiln_stand_in SHARED ${stand_in}.c)
set_target_properties(kiln_stand_in PROPERTIES NO_SONAME ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old_runtime)
target_compile_options(kiln_stand_in PRIVATE -O0 -fno-lto -fno-builtin -w)
target_link_options(kiln_stand_in PRIVATE
                    LINKER:-soname,libstdc++.so.6 "LINKER:--version-script=${stand_in}.map")

add_library(kiln_old_streams STATIC ${CMAKE_CURRENT_LIST_DIR}/old_streams.cpp)
target_link_libraries(kiln_old_runtime INTERFACE kiln_stand_in kiln_old_streams ${runtime_a})
