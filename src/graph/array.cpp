#include "graph/array.h"

#include "base/text.h"

namespace kiln {

std::string describe(const Array& array) { return text("{}{}", array.type(), array.shape()); }

void Held::attach() {
  const auto lock = lock_graph();
  add_handle(*array_.node());
}

void Held::detach() {
  const auto lock = lock_graph();
  remove_handle(*array_.node());
}

}  // namespace kiln
