#include "api/c/release_trial.h"

#include <array>

#include "base/text.h"
#include "loader/library.h"

namespace kiln::api {
namespace {

void ask_release(const Library& library, std::string& answer) {
  std::array<int, 3> version{};
  library.function<int(int*, int*, int*)>("af_get_version")(&version[0], &version[1], &version[2]);
  auto* revision = library.optional_function<const char*()>("af_get_revision");
  answer = text("ArrayFire {}{}", joined(version, "."),
                revision != nullptr ? text(" ({})", revision()) : "");
}

}  // namespace

const Trial release_trial = {"ArrayFire", ask_release};

}  // namespace kiln::api
