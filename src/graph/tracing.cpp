#include "graph/tracing.h"

#include "base/error.h"

namespace kiln {
namespace {

thread_local int pauses = 0;
std::atomic<Tracer*> installed = nullptr;

}  // namespace

Pause::Pause() { ++pauses; }
Pause::~Pause() { --pauses; }
bool Pause::is_on() { return pauses > 0; }

void refuse_gradient(const Array& array, std::string_view operation) {
  fail(Error::not_supported,
       "{} has no derivative, but its operand {} depends on an argument of the gradient being "
       "taken. stop_gradient makes it a constant",
       operation, array);
}

Tracer* tracer() { return installed.load(); }
void set_tracer(Tracer& tracer) { installed.store(&tracer); }

}  // namespace kiln
