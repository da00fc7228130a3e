# A project written for ArrayFire.
cmake_minimum_required(VERSION 3.10)
project(User CXX)

find_package(ArrayFire ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
foreach(name IN ITEMS FOUND VERSION INCLUDE_DIRS LIBRARIES)
  message(STATUS "${name}=${ArrayFire_${name}}")
endforeach()
foreach(component IN ITEMS CPU CUDA OpenCL oneAPI Unified)
  if(ArrayFire_${component}_FOUND)
    message(STATUS "${component}=${ArrayFire_${component}_LIBRARIES}")
  endif()
endforeach()

foreach(library IN ITEMS af afcpu afcuda afopencl)
  add_executable(with_${library} ../main.cpp)
  target_link_libraries(with_${library} ArrayFire::${library})
endforeach()
