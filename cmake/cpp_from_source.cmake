# The libraries' C++ API serves only compilers with the ABI of the one that built them. With
# KILN_CPP_FROM_SOURCE, the default under MSVC, it is compiled into the program instead.
function(kiln_compile_cpp_api namespace prefix)
  if(NOT DEFINED KILN_CPP_FROM_SOURCE)
    set(KILN_CPP_FROM_SOURCE ${MSVC})
  endif()
  if(NOT KILN_CPP_FROM_SOURCE OR NOT CMAKE_CXX_COMPILER_LOADED)
    return()
  endif()
  if(NOT TARGET kiln_cpp_api)
    add_library(kiln_cpp_api OBJECT EXCLUDE_FROM_ALL "${prefix}/share/Kiln/arrayfire.cpp")
    target_include_directories(kiln_cpp_api PRIVATE "${prefix}/include")
    target_compile_features(kiln_cpp_api PRIVATE cxx_std_17)
    set_target_properties(kiln_cpp_api PROPERTIES POSITION_INDEPENDENT_CODE ON)
    if(MSVC)
      target_compile_options(kiln_cpp_api PRIVATE /bigobj /permissive-)
    endif()
  endif()
  foreach(library IN ITEMS af afcpu afcuda afopencl)
    set_target_properties(${namespace}::${library} PROPERTIES
                          INTERFACE_SOURCES $<TARGET_OBJECTS:kiln_cpp_api>
                          INTERFACE_COMPILE_DEFINITIONS KILN_CPP_FROM_SOURCE)
  endforeach()
endfunction()
