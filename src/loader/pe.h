// Reads what a DLL imports and exports, without loading or running any of it. Only Windows
// needs it, but it is portable so that it can be tested anywhere.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// A procedure that goes by number is called "number 12".
struct PeFile {
  struct Import {
    std::string library;
    std::vector<std::string> procedures;
  };

  // Why it cannot be loaded into this process, to follow its name: "is truncated…". Else empty.
  std::string fault;
  bool is_foreign = false;  // It is for another kind of process.

  std::vector<Import> imports;
  std::set<std::string> exports;
};

PeFile parse_pe(std::string_view bytes);

}  // namespace kiln
