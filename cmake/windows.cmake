# What a build for Windows adds.
if(NOT MINGW)
  message(FATAL_ERROR "Kiln's engine is built with MinGW-w64. Visual Studio's programs use it from "
                      "the zip, by find_package. See docs/install.md.")
endif()

set(CMAKE_SHARED_LIBRARY_PREFIX "")
set(CMAKE_SHARED_MODULE_PREFIX "")
set(CMAKE_IMPORT_LIBRARY_PREFIX "")
set(CMAKE_IMPORT_LIBRARY_SUFFIX .lib)
add_compile_definitions(_FILE_OFFSET_BITS=64 _WIN32_WINNT=0x0A00 SDL_MAIN_HANDLED)
# GCC cannot align the stack beyond 16 bytes here, and yet spills AVX registers as if it had.
add_compile_options(-Wa,-muse-unaligned-vector-move)
# Each file has its own C++ runtime, so no other program's DLLs on PATH can break it. Programs get
# the stack that Visual Studio gives.
add_link_options(-static LINKER:--stack,0x100000)

# MinGW's own maths functions use the x87, which is slow, and wrong for sin(1e22). These names are
# taken from Windows' instead.
set(functions sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1 log
    log2 log10 log1p pow cbrt erf erfc lgamma tgamma fmod remainder floor ceil trunc round fma)
list(TRANSFORM functions APPEND f OUTPUT_VARIABLE for_floats)
list(JOIN functions "\n" functions)
list(JOIN for_floats "\n" for_floats)
set(maths ${PROJECT_BINARY_DIR}/windows_maths)
file(CONFIGURE OUTPUT ${maths}.def CONTENT "EXPORTS\n${functions}\n${for_floats}\n")
if(${maths}.def IS_NEWER_THAN ${maths}.a)
  execute_process(COMMAND ${CMAKE_DLLTOOL} -d ${maths}.def -D api-ms-win-crt-math-l1-1-0.dll
                          -l ${maths}.a COMMAND_ERROR_IS_FATAL ANY)
endif()
string(PREPEND CMAKE_CXX_STANDARD_LIBRARIES "\"${maths}.a\" ")

# Visual Studio's linker misreads GNU's import libraries. Both read those that LLVM writes.
find_program(KILN_LLVM_DLLTOOL llvm-dlltool REQUIRED)
function(kiln_write_import_library name)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.def)
  target_link_options(${name} PRIVATE "LINKER:--output-def,${exports}")
  add_custom_command(TARGET ${name} POST_BUILD VERBATIM
                     COMMAND ${KILN_LLVM_DLLTOOL} -m i386:x86-64 -d ${exports} -D ${name}.dll
                             -l $<TARGET_LINKER_FILE:${name}>)
endfunction()

function(kiln_ship_dlls folder)
  file(GLOB dlls ${folder}/*.dll)
  file(COPY ${dlls} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  install(FILES ${dlls} DESTINATION ${KILN_DLL_FOLDER} ${ARGN})
  install(DIRECTORY ${folder}/licences DESTINATION share/doc/kiln ${ARGN})
endfunction()

function(kiln_finish_for_windows)
  # See src/platform/windows/utf8_paths.cpp and thread_keys.cpp.
  set(widen _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)
  foreach(name IN ITEMS ${widen} pthread_key_delete)
    target_link_options(kiln_engine INTERFACE LINKER:--wrap=${name},--undefined=__wrap_${name})
  endforeach()
  # va_list has an attribute here, which a template's argument loses harmlessly.
  set_property(SOURCE src/io/image/tiff_file.cpp DIRECTORY src
               APPEND PROPERTY COMPILE_OPTIONS -Wno-ignored-attributes)
  add_executable(kiln-trial ${PROJECT_SOURCE_DIR}/src/loader/windows/trial_main.cpp)
  target_include_directories(kiln-trial PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_options(kiln-trial PRIVATE $<$<CONFIG:Release>:LINKER:--strip-all>)
  add_dependencies(af kiln-trial)
  install(TARGETS kiln-trial RUNTIME DESTINATION ${KILN_DLL_FOLDER})
  if(KILN_SHIPPED_DLLS)
    kiln_ship_dlls(${KILN_SHIPPED_DLLS})
    kiln_ship_dlls(${KILN_BUNDLED_DLLS} COMPONENT bundled)  # The small zip leaves these out.
  endif()
endfunction()
