# ArrayFire's layout, and the files by which CMake and pkg-config find it. No file holds the prefix,
# so the tree can be moved.
include(CMakePackageConfigHelpers)

if(WIN32)
  set(arrayfire_package cmake)
  set(dll_folder lib)
else()
  set(arrayfire_package share/ArrayFire/cmake)
  set(dll_folder bin)
endif()
set(KILN_DLL_FOLDER ${dll_folder} CACHE STRING "Where DLLs and the kiln command are installed")

install(TARGETS af afcpu afcuda afopencl EXPORT libraries
        LIBRARY DESTINATION lib ARCHIVE DESTINATION lib RUNTIME DESTINATION ${KILN_DLL_FOLDER}
        INCLUDES DESTINATION include)
install(TARGETS kiln RUNTIME DESTINATION ${KILN_DLL_FOLDER})
# CMake would otherwise pad the build's run paths with empty entries, which mean the working directory.
foreach(target IN ITEMS af afcpu afcuda afopencl kiln kiln_cub kiln_python)
  if(TARGET ${target} AND NOT CMAKE_CONFIGURATION_TYPES)
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/kiln RENAME copyright)

set(staged ${PROJECT_BINARY_DIR}/package_files)
if(WIN32)
  kiln_finish_for_windows()
endif()

file(GLOB cpp_api CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/api/cpp/*)
install(CODE "set(files [[${cpp_api}]])\nset(output [[${staged}/arrayfire.cpp]])")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/join_cpp_api.cmake)
install(FILES ${staged}/arrayfire.cpp ${CMAKE_CURRENT_LIST_DIR}/cpp_from_source.cmake
        DESTINATION share/Kiln)

function(kiln_install_package name version compatibility folder)
  install(EXPORT libraries NAMESPACE ${name}:: FILE ${name}Targets.cmake DESTINATION ${folder})
  configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/${name}Config.cmake.in
                                ${staged}/${name}Config.cmake INSTALL_DESTINATION ${folder})
  write_basic_package_version_file(${staged}/${name}ConfigVersion.cmake
                                   VERSION ${version} COMPATIBILITY ${compatibility})
  install(FILES ${staged}/${name}Config.cmake ${staged}/${name}ConfigVersion.cmake
          DESTINATION ${folder})

  string(TOLOWER ${name} module)
  if(NOT WIN32)
    set(run_path " -Wl,-rpath,\${libdir}")
  endif()
  configure_file(${CMAKE_CURRENT_LIST_DIR}/module.pc.in ${staged}/${module}.pc @ONLY)
  install(FILES ${staged}/${module}.pc DESTINATION lib/pkgconfig)
endfunction()
kiln_install_package(ArrayFire ${KILN_AF_VERSION} SameMajorVersion ${arrayfire_package})
kiln_install_package(Kiln ${PROJECT_VERSION} SameMinorVersion share/Kiln/cmake)

# FetchContent and add_subdirectory give the same names.
foreach(library IN ITEMS af afcpu afcuda afopencl)
  add_library(ArrayFire::${library} ALIAS ${library})
  add_library(Kiln::${library} ALIAS ${library})
endforeach()
add_library(Kiln::kiln ALIAS af)

if(KILN_SHIPPED)
  include(${CMAKE_CURRENT_LIST_DIR}/release.cmake)
endif()
