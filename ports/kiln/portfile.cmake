# Builds the checkout that this folder is in.
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

vcpkg_check_linkage(ONLY_DYNAMIC_LIBRARY)
vcpkg_check_features(OUT_FEATURE_OPTIONS options FEATURES
    cuda KILN_CUDA
    cudnn KILN_CUDNN
    graphics KILN_GRAPHICS
    mkl KILN_MKL
    opencl KILN_OPENCL
    tests BUILD_TESTING)

# The parts that have no feature are off, since they depend on what the machine happens to have.
# A parallel configure would lose $ORIGIN.
vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}" DISABLE_PARALLEL_CONFIGURE
    OPTIONS ${options} -DKILN_NVCC=OFF -DKILN_JAVA=OFF -DKILN_PYTHON=OFF -DKILN_EXAMPLES=OFF
            -DKILN_DLL_FOLDER=bin "-DCMAKE_INSTALL_RPATH=\$ORIGIN/../../lib")
vcpkg_cmake_install()

if(VCPKG_TARGET_IS_WINDOWS)
    set(arrayfire_package cmake)
    set(VCPKG_POLICY_ALLOW_EXES_IN_BIN enabled)  # kiln-trial.exe must lie beside af.dll.
else()
    set(arrayfire_package share/ArrayFire/cmake)
endif()
vcpkg_cmake_config_fixup(PACKAGE_NAME ArrayFire CONFIG_PATH ${arrayfire_package})
vcpkg_cmake_config_fixup(PACKAGE_NAME Kiln CONFIG_PATH share/Kiln/cmake)
vcpkg_fixup_pkgconfig()
vcpkg_copy_tools(TOOL_NAMES kiln AUTO_CLEAN)

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/debug/include" "${CURRENT_PACKAGES_DIR}/debug/share"
     "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
