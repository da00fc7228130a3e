#include "exec/tracing.h"

#include "base/error.h"
#include "exec/tape.h"

namespace kiln {
namespace {

thread_local int open_scopes = 0;

}  // namespace

NoGradScope::NoGradScope() { ++open_scopes; }
NoGradScope::~NoGradScope() { --open_scopes; }
bool NoGradScope::is_on() { return open_scopes > 0; }

void refuse_gradient(const Array& array, std::string_view operation) {
  fail(Error::not_supported,
       "{} has no derivative, but its operand {} depends on an argument of the gradient being "
       "taken. stop_gradient makes it a constant",
       operation, array);
}

Tracer* tracer_of(std::span<const Array* const> arrays) {
  const std::lock_guard lock(marks().mutex);
  for (const Array* array : arrays) {
    if (array == nullptr) continue;
    if (const auto& places = marks().places_of(*array); !places.empty())
      return &places.back().tape->tracer;
  }
  return nullptr;
}

}  // namespace kiln
