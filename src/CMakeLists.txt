find_package(Threads REQUIRED)

# Only these libraries' headers are used: their code is compiled in or opened at run time.
add_library(kiln_headers INTERFACE)
target_include_directories(kiln_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
function(kiln_need_header header package)
  string(MAKE_C_IDENTIFIER "KILN_FOLDER_OF_${header}" folder)
  find_path(${folder} ${header})
  if(NOT ${folder})
    message(FATAL_ERROR "${header} was not found. On Debian and Ubuntu, install ${package}.")
  endif()
  target_include_directories(kiln_headers SYSTEM INTERFACE ${${folder}})
endfunction()
kiln_need_header(fmt/core.h libfmt-dev)
kiln_need_header(xxhash.h libxxhash-dev)
kiln_need_header(png.h libpng-dev)
kiln_need_header(turbojpeg.h libturbojpeg0-dev)
kiln_need_header(CLI/CLI.hpp libcli11-dev)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
     base/*.cpp ir/*.cpp device/*.cpp graph/*.cpp ops/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/routines\\.cpp$")
add_library(kiln_engine STATIC ${engine_sources})
target_link_libraries(kiln_engine PUBLIC kiln_headers Threads::Threads ${CMAKE_DL_LIBS})

# The interpreter's loops, once for each instruction set. No flag here may change a result.
function(kiln_add_routines name)
  add_library(kiln_${name} OBJECT device/cpu/routines.cpp)
  target_link_libraries(kiln_${name} PRIVATE kiln_headers)
  target_compile_definitions(kiln_${name} PRIVATE KILN_ROUTINES=${name}_routines)
  target_compile_options(kiln_${name} PRIVATE
                         -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off ${ARGN})
  target_sources(kiln_engine PRIVATE $<TARGET_OBJECTS:kiln_${name}>)
endfunction()
kiln_add_routines(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kiln_add_routines(avx2 -mavx2)
  kiln_add_routines(avx512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512)
endif()

file(GLOB_RECURSE api_sources CONFIGURE_DEPENDS api/*.cpp)
add_library(af SHARED ${api_sources})
target_include_directories(af PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(af PRIVATE AFDLL KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(af PRIVATE kiln_engine)
set_target_properties(af PROPERTIES VERSION ${KILN_AF_VERSION} SOVERSION 3)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Worker threads and drivers outlive dlclose, so the library must too.
  target_link_options(af PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
endif()

add_executable(kiln cli/main.cpp)
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln PRIVATE af kiln_headers)
