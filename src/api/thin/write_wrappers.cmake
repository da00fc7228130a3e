# Run with -DHEADERS=<the include folder> -DOUTPUT=<a source file>.
# Writes a function for each C function of the public headers, which forwards to libaf's.
file(GLOB_RECURSE headers RELATIVE ${HEADERS} ${HEADERS}/*.h)
list(FILTER headers EXCLUDE REGEX "^kiln/mpi")
set(includes "#define AF_DEFINE_CUDA_TYPES\n")
set(functions "")
foreach(header IN LISTS headers)
  string(APPEND includes "#include <${header}>\n")
  file(READ ${HEADERS}/${header} content)
  string(REGEX MATCHALL "AFAPI [a-z_ *]+ (af|afcl|afcu|kiln)_[A-Za-z0-9_]+\\([^)]*\\)" declarations "${content}")
  list(FILTER declarations EXCLUDE REGEX " (af_get_last_error|af_free_host)\\(")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "([A-Za-z0-9_]+)\\((.*)\\)" unused "${declaration}")
    set(name ${CMAKE_MATCH_1})
    string(REGEX MATCHALL "[A-Za-z0-9_]+," arguments "${CMAKE_MATCH_2},")
    list(REMOVE_ITEM arguments "void,")
    list(JOIN arguments " " arguments)
    string(REGEX REPLACE "^(.+),$" ", \\1" arguments "${arguments}")
    string(APPEND functions "\n${declaration} {\n"
      "  static const auto target = reinterpret_cast<decltype(&${name})>(engine_function(\"${name}\"));\n"
      "  return forward(target${arguments});\n}\n")
  endforeach()
endforeach()
file(WRITE ${OUTPUT} "${includes}\n#include \"api/thin/engine.h\"\n\nusing namespace kiln::thin;\n${functions}")
