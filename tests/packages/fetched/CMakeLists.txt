cmake_minimum_required(VERSION 3.22)
project(User CXX)
include(CTest)

include(FetchContent)
FetchContent_Declare(Kiln GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
FetchContent_MakeAvailable(Kiln)

add_executable(program ../main.cpp)
target_link_libraries(program Kiln::kiln)
add_executable(with_afcpu ../main.cpp)
target_link_libraries(with_afcpu ArrayFire::afcpu)
