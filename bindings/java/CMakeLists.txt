# kiln.jar: Aparapi's API, with ASM and the whole engine inside.
find_package(Java 11 QUIET COMPONENTS Development Runtime)
set(asm_jars)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE NEVER)  # This machine's jars and jni.h serve any target.
if(Java_FOUND)
  file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
  cmake_path(GET javac PARENT_PATH java_programs)
  find_path(KILN_JNI_HEADERS jni.h HINTS ${java_programs}/../include)
  find_path(KILN_JNI_SYSTEM_HEADERS jni_md.h HINTS ${KILN_JNI_HEADERS} PATH_SUFFIXES linux win32 darwin)
  include(UseJava)
  foreach(part IN ITEMS asm asm-tree asm-analysis asm-commons)
    find_jar(KILN_JAR_${part} ${part})
    list(APPEND asm_jars ${KILN_JAR_${part}})
  endforeach()
endif()
if(NOT KILN_JNI_SYSTEM_HEADERS OR asm_jars MATCHES NOTFOUND OR NOT KILN_OPENCL)
  message(STATUS "kiln.jar is left out. It needs default-jdk-headless, libasm-java and KILN_OPENCL.")
  return()
endif()

file(GLOB glue CONFIGURE_DEPENDS src/main/cpp/*.cpp)
add_library(kiln_java MODULE ${glue} $<TARGET_OBJECTS:kiln_c>)
target_include_directories(kiln_java SYSTEM PRIVATE ${KILN_JNI_HEADERS} ${KILN_JNI_SYSTEM_HEADERS})
target_link_libraries(kiln_java PRIVATE kiln_api_settings kiln_engine kiln_old_runtime)
# It is loaded from a temporary folder, so it must look for no library near itself.
set_target_properties(kiln_java PROPERTIES SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # What no Java kernel reaches is dropped, since the library is unpacked at each start.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/src/main/cpp/exports.map)
  target_link_options(kiln_java PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                      "LINKER:--version-script=${exports}" $<$<CONFIG:Release>:LINKER:--strip-all>)
  set_target_properties(kiln_java PROPERTIES LINK_DEPENDS ${exports})
endif()
set(native_files $<TARGET_FILE:kiln_java>)
if(WIN32)
  target_compile_definitions(kiln_java PRIVATE "JNIEXPORT=__declspec(dllexport)")
  target_link_options(kiln_java PRIVATE $<$<CONFIG:Release>:LINKER:--strip-all>)
  set(native_files $<SHELL_PATH:$<TARGET_FILE:kiln_java>$<SEMICOLON>$<TARGET_FILE:kiln-trial>>)
  add_dependencies(kiln_java kiln-trial)
endif()

set(warnings -encoding UTF-8 -Xlint:all,-options,-path)
if(BUILD_TESTING)
  list(APPEND warnings -Werror)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/main/java/*.java)
set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -g ${warnings})
add_jar(kiln_classes SOURCES ${sources} INCLUDE_JARS ${asm_jars} MANIFEST src/main/manifest.txt
        RESOURCES NAMESPACE META-INF ${PROJECT_SOURCE_DIR}/LICENSE src/main/resources/META-INF/LICENSE-ASM
                  NAMESPACE META-INF/maven/org.kiln/kiln pom.xml)
get_target_property(classes kiln_classes JAR_FILE)

set(jar ${PROJECT_BINARY_DIR}/share/java/kiln.jar)
cmake_path(CONVERT "${classes};${asm_jars}" TO_NATIVE_PATH_LIST class_path)
list(REMOVE_ITEM asm_jars ${KILN_JAR_asm-commons})
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/java
  COMMAND ${Java_JAVA_EXECUTABLE} -cp "${class_path}" ${CMAKE_CURRENT_SOURCE_DIR}/tools/Pack.java
          ${jar} ${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR} ${native_files} resources ${classes}
          ${asm_jars}
  DEPENDS tools/Pack.java kiln_java kiln_classes ${classes} VERBATIM)
add_custom_target(kiln_jar ALL DEPENDS ${jar})
install(FILES ${jar} DESTINATION share/java)

if(BUILD_TESTING)
  add_subdirectory(src/test)
endif()
