# What the Linux release has besides Kiln, and how CPack wraps it. See scripts/package.

# In a folder of their own, so that putting lib on a search path hides none of the system's.
foreach(library IN ITEMS libpng16.so.16 libturbojpeg.so.0 libz.so.1)
  file(REAL_PATH ${KILN_SHIPPED}/lib/${library} file)
  install(FILES ${file} DESTINATION lib/kiln RENAME ${library})
endforeach()

# The small archive leaves out this component.
install(DIRECTORY ${KILN_BUNDLED}/lib/ DESTINATION lib/kiln COMPONENT bundled)
set(licences share/doc/kiln/third-party)
install(DIRECTORY ${KILN_BUNDLED}/licences/ DESTINATION ${licences} COMPONENT bundled)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
set(wheel_licences ${SKBUILD_METADATA_DIR}/licenses/third-party)
install(DIRECTORY ${KILN_BUNDLED}/lib/ DESTINATION kiln/kiln ${in_wheel})
install(DIRECTORY ${KILN_BUNDLED}/licences/ DESTINATION ${wheel_licences} ${in_wheel})

function(kiln_install_licence file name)
  install(FILES ${file} DESTINATION ${licences} RENAME ${name})
  install(FILES ${file} DESTINATION ${wheel_licences} RENAME ${name} ${in_wheel})
endfunction()
kiln_install_licence(${CMAKE_CURRENT_LIST_DIR}/third_party.md README.md)
foreach(package IN ITEMS libfmt-dev libxxhash-dev libeigen3-dev nlohmann-json3-dev libcli11-dev)
  kiln_install_licence(/usr/share/doc/${package}/copyright ${package}.txt)
endforeach()
kiln_install_licence(/usr/share/common-licenses/MPL-2.0 MPL-2.0.txt)
file(GLOB terms ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${terms} DESTINATION ${wheel_licences} RENAME nanobind.txt ${in_wheel})
foreach(package IN ITEMS libpng libjpeg-turbo libzlib)
  file(GLOB record ${KILN_SHIPPED}/conda-meta/${package}-[0-9]*.json)
  file(READ ${record} record)
  string(JSON unpacked GET "${record}" extracted_package_dir)
  install(DIRECTORY ${unpacked}/info/licenses/ DESTINATION ${licences}/${package})
endforeach()

if(TARGET kiln_cub)
  file(REAL_PATH ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT} toolkit)
  file(GLOB terms ${toolkit}/EULA.txt /usr/share/doc/cuda-cudart-[0-9]*/copyright
       ${toolkit}/*/nvidia_cuda_runtime*/licenses/License.txt)
  find_file(KILN_CUB_HEADER cub/device/device_radix_sort.cuh NO_DEFAULT_PATH
            PATHS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} PATH_SUFFIXES cccl)
  if(NOT terms OR NOT KILN_CUB_HEADER)
    message(FATAL_ERROR "The licences of CUB and the CUDA runtime were not found in ${toolkit}. "
                        "-DKILN_NVCC=OFF makes a release without them.")
  endif()
  list(GET terms 0 terms)
  kiln_install_licence(${terms} cuda-runtime.txt)
  # CUB has its licence at the head of each file.
  file(READ ${KILN_CUB_HEADER} header)
  string(FIND "${header}" "\n\n" end)
  string(SUBSTRING "${header}" 0 ${end} notice)
  file(WRITE ${PROJECT_BINARY_DIR}/package_files/cub.txt "${notice}\n")
  kiln_install_licence(${PROJECT_BINARY_DIR}/package_files/cub.txt cub.txt)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_PACKAGE_VENDOR Kiln)
set(CPACK_PACKAGE_CONTACT "The Kiln authors")
set(CPACK_PACKAGE_FILE_NAME kiln-${PROJECT_VERSION}-linux-${KILN_ARCHITECTURE})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION
    "Programs written for ArrayFire 3.10 run on it unchanged, on the CPU, CUDA and OpenCL.")
set(CPACK_STRIP_FILES ON)

# Under /usr, compilers, CMake, pkg-config and the loader all find it unaided.
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
if(KILN_ARCHITECTURE STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.17), libstdc++6 (>= 4.8)")
# FFTW is under the GPL, so it is not bundled. kiln.jar takes its LLVM from the system.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfftw3-single3, libfftw3-double3, libllvm15 | libllvm18 | libllvm19")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS ocl-icd-libopencl1 libclblast1 libtiff6 libwebpdemux2
       libgif7 libopenjp2-7 libfreeimage3 "libzip4 | libzip5" libcairo2 libsdl2-2.0-0)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS
    "libarrayfire-dev, libarrayfire-cpu3, libarrayfire-opencl3, libarrayfire-unified3")
include(CPack)
