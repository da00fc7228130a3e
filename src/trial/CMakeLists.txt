# Linux's helper for trying libraries. It takes the trials from the engine, and whatever links the
# engine then gets the helper as data. So there is no file to install or to lose.
add_executable(kiln_trial main.cpp ../api/c/release_trial.cpp)
set_target_properties(kiln_trial PROPERTIES SKIP_BUILD_RPATH ON
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS KILN_OPENCL=$<BOOL:${KILN_OPENCL}>)
# By its file, since the target would bring the helper itself.
add_dependencies(kiln_trial kiln_engine)
target_link_libraries(kiln_trial PRIVATE $<TARGET_FILE:kiln_engine> kiln_headers Threads::Threads
                      ${CMAKE_DL_LIBS} kiln_old_runtime)
target_link_options(kiln_trial PRIVATE LINKER:--gc-sections LINKER:--strip-all)

# The compiler does not tell the build that the source depends on the helper, so it is written anew.
set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_$<CONFIG>)
file(GENERATE OUTPUT ${source}.txt INPUT embedded.cpp.in)
add_custom_command(OUTPUT ${source}.cpp COMMAND ${CMAKE_COMMAND} -E copy ${source}.txt ${source}.cpp
                   COMMAND ${CMAKE_COMMAND} -E touch ${source}.cpp
                   DEPENDS kiln_trial ${source}.txt VERBATIM)
add_library(kiln_embedded_trial STATIC ${source}.cpp)
set_target_properties(kiln_embedded_trial PROPERTIES CXX_COMPILER_LAUNCHER "")
target_compile_options(kiln_embedded_trial PRIVATE -fno-lto)
target_link_libraries(kiln_embedded_trial PRIVATE kiln_headers)
target_link_libraries(kiln_engine INTERFACE kiln_embedded_trial)
