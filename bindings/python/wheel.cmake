# What a wheel holds besides the Python files. cmake/release.cmake adds to the release's.
option(KILN_BUNDLE_OPENBLAS "Copy the OpenBLAS of scipy-openblas32 into the wheel" ON)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS kiln_python ${companions} LIBRARY DESTINATION kiln ${in_wheel})
if(KILN_SHIPPED OR NOT KILN_BUNDLE_OPENBLAS)
  return()
endif()

execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "from importlib.metadata import files; print(*(f.locate() for f in files('scipy-openblas32')), sep=';', end='')"
  OUTPUT_VARIABLE library COMMAND_ERROR_IS_FATAL ANY)
set(licence ${library})
list(FILTER library INCLUDE REGEX "/libscipy_openblas\\.so$")
list(FILTER licence INCLUDE REGEX "/LICENSE\\.txt$")
# The loader looks in the folder `kiln` beside the module.
install(FILES ${library} DESTINATION kiln/kiln ${in_wheel})
install(FILES ${licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party RENAME openblas.txt
        ${in_wheel})
