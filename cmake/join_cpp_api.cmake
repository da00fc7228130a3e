# Joins `files`, the sources of the C++ API, into `output`, which a program can compile by itself.
string(CONCAT source
  "// Kiln's C++ API, on top of its C functions. Compile it into your program as C++17 or later.\n"
  "#ifndef KILN_CPP_FROM_SOURCE\n#define KILN_CPP_FROM_SOURCE\n#endif\n"
  "#define KILN_BUILDS_CPP_API\n")
set(headers ${files})
list(FILTER headers INCLUDE REGEX "\\.h$")
list(FILTER files INCLUDE REGEX "\\.cpp$")
foreach(file IN LISTS headers files)
  file(READ ${file} content)
  string(REGEX REPLACE "#(pragma once|include \"api/cpp/[a-z_]+\\.h\")\n" "" content "${content}")
  string(APPEND source "\n${content}")
endforeach()
file(WRITE ${output} "${source}")
