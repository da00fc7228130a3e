cmake_minimum_required(VERSION 3.10)
project(User CXX)

find_package(Kiln 0.1 REQUIRED COMPONENTS CPU)
# A dependency may look for it again, under either name.
find_package(Kiln REQUIRED)
find_package(ArrayFire REQUIRED)

add_executable(program ../main.cpp)
target_link_libraries(program Kiln::kiln)
if(NOT Kiln_Graphics_FOUND)
  add_executable(refused ../refused.cpp)
  target_link_libraries(refused Kiln::kiln)
endif()
