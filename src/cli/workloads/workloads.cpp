#include "cli/workloads/workloads.h"

#include <stdexcept>

namespace bench {

std::vector<const Workload*> workloads_named(const std::string& name) {
  std::vector<const Workload*> found;
  std::string known;
  for (const auto& [suite, members] : {std::pair("kernels", kernels()),
                                       {"programs", programs()},
                                       {"images", images()},
                                       {"loops", loops()}}) {
    known += std::string("\n  ") + suite + ":";
    for (const Workload& workload : members) {
      if (name == suite || name == workload.name) found.push_back(&workload);
      known += std::string(" ") + workload.name;
    }
  }
  if (found.empty())
    throw std::invalid_argument("there is no workload named " + name + ". There are" + known);
  return found;
}

}  // namespace bench
