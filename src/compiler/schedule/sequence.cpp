#include "compiler/schedule/sequence.h"

#include "compiler/codegen/lowering.h"

namespace kiln {
namespace {

constexpr int sequence_threads = 512;

void lower_stage(Lowering& lowering) {
  ir::Builder& builder = lowering.builder();
  Indexer& indexer = lowering.indexer();
  const Shape& shape = lowering.group().space.shape;
  const Size count = indexer.sizes().count(shape);
  const Size iterations = indexer.sizes().ceil_quotient(count, builder.threads());
  builder.repeat(indexer.size(iterations), [&](ir::Value iteration) {
    const AffineIndex flat = indexer.atom(iteration, 0, iterations.most()) * builder.threads() +
                             indexer.atom(builder.thread(), 0, builder.threads() - 1);
    builder.when(indexer.below(flat, count), [&] {
      Site site = {Coordinates(shape.size()), {}};
      indexer.unflatten(within(flat, 0, count.most() - 1), shape, every_axis, site.at);
      lowering.write(lowering.group().outputs, {&site, 1});
    });
  });
}

}  // namespace

bool is_sequence(const Expression& expression) {
  return std::ranges::any_of(expression.nodes,
                             [](const PlanNode& node) { return node.operation.starts_stage; });
}

Scheduled schedule_sequence(const Expression& expression, const Fusion& fusion, int max_threads) {
  const int first = static_cast<int>(fusion.groups.size()) - 1;
  for (IndexOptions options = {expression.target.kind, false};; options.type = DType::s64) {
    Lowering lowering(expression, fusion, first, "sequence_assign",
                      std::min(sequence_threads, max_threads), options);
    for (int group = first; group >= 0; --group) {
      lowering.move_to(group);
      lower_stage(lowering);
      if (group > 0) lowering.builder().barrier();
    }
    if (!lowering.indexer().overflowed()) return finished(lowering, 1);
  }
}

}  // namespace kiln
