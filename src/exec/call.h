// Nodes for work that fuses with nothing: a library's routine, or kernels of an operation's own.
//
//   return call({x.type(), x.shape(), "sort"}, [](const Array& own) { return sorted(own); }, x);
//
// A call waits while its thread only builds nodes, and runs before that thread's next launch, wait
// or allocation. So calls keep their order and the memory that they need, and one whose results
// have all been dropped never runs.
//
// A routine captures no array and changes no operand. After a failure it may be run again.
#pragma once

#include <functional>

#include "exec/primitives.h"

namespace kiln {

struct CallResult {
  DType type;
  Shape shape;
  const char* name = "routine";  // Of the call, for those who ask what is pending.
};

namespace detail {

using Routine = std::function<std::vector<Array>(std::span<const Array> operands)>;

bool runs_at_once(std::span<const CallResult> results, std::span<const Array* const> operands);
// With `transposes` it is a product that runs only on demand (exec/product.h).
std::vector<Array> make_call(std::span<const CallResult> results,
                             std::span<const Array* const> operands, Routine routine,
                             std::optional<std::array<bool, 2>> transposes = {});

template <class Routine, class... Operands>
std::vector<Array> defer(std::span<const CallResult> results, const Routine& routine,
                         const Operands&... operands) {
  const auto unpack = [routine](std::span<const Array> list) {
    return [&]<size_t... position>(std::index_sequence<position...>) {
      return std::vector<Array>{routine(list[position]...)};
    }
    (std::index_sequence_for<Operands...>());
  };
  return make_call(results, std::array{&operands...}, detail::Routine(unpack));
}

}  // namespace detail

template <class Routine, std::same_as<Array>... Operands>
Array call(const CallResult& result, const Routine& routine, const Operands&... operands) {
  if (detail::runs_at_once({&result, 1}, std::array{&operands...})) return routine(operands...);
  return detail::defer({&result, 1}, routine, operands...).front();
}

// For a routine that gives a vector of arrays.
template <class Routine, std::same_as<Array>... Operands>
std::vector<Array> call(const std::vector<CallResult>& results, const Routine& routine,
                        const Operands&... operands) {
  if (detail::runs_at_once(results, std::array{&operands...})) return routine(operands...);
  return detail::defer(results, routine, operands...);
}

// Whether it is the result of a call or a product that has not run, in any shape.
bool awaits_call(const Array& x);

// Of the call whose result this is. It needs the graph's lock.
const char* name_of_call(const Node& result);

// Whether this thread has calls waiting, and is not inside one.
bool has_waiting_calls();
void run_waiting_calls();
// Those of any thread, and those that have failed before, that these arrays need.
void run_calls_under(std::span<const Array> arrays);
// Then it must not start another that is waiting, which might need this one's results.
bool is_inside_call();

}  // namespace kiln
