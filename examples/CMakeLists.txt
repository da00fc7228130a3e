find_package(ZLIB REQUIRED)

foreach(name IN ITEMS fashion kmeans wave)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE af)
endforeach()
target_link_libraries(fashion PRIVATE ZLIB::ZLIB)
