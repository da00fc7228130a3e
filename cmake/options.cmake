# The parts that a build can do without. vcpkg.json has a feature for each.
option(KILN_CUDA "Use NVIDIA's driver and NVRTC, if they are there at run time" ON)
option(KILN_CUDNN "Use cuDNN, if it is there at run time" ON)
option(KILN_MKL "Use MKL, if it is there at run time" ON)
option(KILN_OPENCL "Build the OpenCL back end, with the headers of OpenCL and CLBlast" ON)
option(KILN_GRAPHICS "Build af::Window, with the headers of Cairo and SDL 2" ON)

if(NOT (KILN_CUDA AND KILN_CUDNN AND KILN_MKL AND KILN_OPENCL AND KILN_GRAPHICS))
  if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
    message(WARNING "The tests are left out, since they need every one of Kiln's parts")
  endif()
  set(BUILD_TESTING OFF)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # A project that fetches Kiln wants its own tests, and a fast library even if it names no build type.
  set(BUILD_TESTING OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
  endif()
endif()

# Takes the sources that the options rule out from a list, or else the `left_out` ones that stand in
# for them. Only single files get a definition, so that changing an option recompiles little.
function(kiln_leave_out_sources list)
  set(sources ${${list}})
  foreach(option IN ITEMS KILN_CUDA KILN_CUDNN KILN_MKL)
    set_property(SOURCE base/left_out.cpp APPEND PROPERTY
                 COMPILE_DEFINITIONS ${option}=$<IF:$<BOOL:${${option}}>,true,false>)
  endforeach()
  if(KILN_OPENCL)
    list(FILTER sources EXCLUDE REGEX "/opencl/left_out/[^/]+$")
  else()
    list(FILTER sources EXCLUDE REGEX "/backends/opencl/[^/]+$")
    set_property(SOURCE api/c/interop.cpp ${CMAKE_CURRENT_BINARY_DIR}/wrappers.cpp APPEND PROPERTY
                 INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/backends/opencl/left_out)
  endif()
  if(KILN_GRAPHICS)
    list(FILTER sources EXCLUDE REGEX "/plot/left_out/[^/]+$")
  else()
    list(FILTER sources EXCLUDE REGEX "/plot/(canvas|desktop)\\.cpp$")
  endif()
  set(${list} ${sources} PARENT_SCOPE)
endfunction()
