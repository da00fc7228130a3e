add_library(kiln_workloads STATIC workloads.cpp)
target_include_directories(kiln_workloads PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_workloads PUBLIC af)

add_executable(measure measure.cpp)
target_link_libraries(measure PRIVATE kiln_workloads)
