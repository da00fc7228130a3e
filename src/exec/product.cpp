#include "exec/product.h"

#include "base/error.h"
#include "base/own_of_thread.h"
#include "exec/evaluate.h"
#include "exec/queue.h"
#include "exec/tracing.h"
#include "graph/formula.h"

namespace kiln {
namespace {

// Those of queries, keys and values, and their scores.
constexpr size_t most_lazy_products = 4;
constexpr Index aligned_bytes = 16;

struct LazyProducts {
  std::array<WeakNodeRef, most_lazy_products> nodes;
  size_t next = 0;
};

Array remembered(Array product) {
  if (is_inside_call()) return product;
  LazyProducts& lazy = own_of_thread<LazyProducts>();
  auto lock = lock_graph();
  WeakNodeRef& place = lazy.nodes[lazy.next++ % most_lazy_products];
  const NodeRef oldest = place.lock();
  place = product.node();
  lock.unlock();
  try {
    if (oldest && oldest->owes_work) evaluate(Array(oldest), "later products are waiting");
  } catch (const Failure& failure) {
    // Whatever needs it will try again.
    if (failure.code() != Error::no_memory) throw;
  }
  return product;
}

// From `x` down. It needs the graph's lock.
std::vector<NodeRef> chain_of_views(const Array& x) {
  constexpr Index most_excess = 8;
  for (std::vector<NodeRef> chain = {x.node()};;) {
    const Node& last = *chain.back();
    if ((!moves_elements(last.operation.kind) && last.operation.formula != &identity_formula) ||
        element_count(last.inputs[0]->shape) > most_excess * x.elements())
      return chain;
    chain.push_back(last.inputs[0]);
  }
}

}  // namespace

Array under_views(const Array& x) {
  const auto lock = lock_graph();
  return Array(chain_of_views(x).back());
}

void evaluate_under_views(const Array& x) {
  auto lock = lock_graph();
  std::vector<NodeRef> chain = chain_of_views(x);
  if (!chain.back()->is_leaf()) {
    lock.unlock();
    evaluate(Array(chain.back()), "a product reads it");
    lock.lock();
  }
  for (; !chain.empty(); chain.pop_back()) become_window(*chain.back());
}

bool suits_matrix_units(const Node& factor) {
  if (!factor.is_leaf() || factor.shape.size() < 2 || !factor.storage->allows_wide_access)
    return false;
  const Strides& strides = factor.operation.strides;
  const Index unit = aligned_bytes / size_of(factor.type);
  const int fast = strides[0] == 1 || size_of(factor.type) == 1 ? 0 : 1;
  for (int axis = 0; axis < strides.size(); ++axis) {
    const bool is_aligned = strides[axis] > 0 && strides[axis] % unit == 0;
    if (axis == fast ? strides[axis] != 1 : factor.shape[axis] > 1 && !is_aligned) return false;
  }
  return factor.operation.offset % unit == 0;
}

Array laid_for_matrix_units(const Array& factor) {
  const Index unit = aligned_bytes / size_of(factor.type());
  const bool needs_padding = factor.size(0) % unit != 0;
  if (!needs_padding) {
    evaluate_under_views(factor);
    strided_layout_of(factor);
  }
  auto lock = lock_graph();
  Node& node = *factor.node();
  become_window(node);
  if (suits_matrix_units(node)) return factor;
  // In its source's shape, it can share a kernel with the reductions that lead to it.
  const bool is_reshaped = node.operation.kind == Kind::reshape && !node.inputs[0]->is_leaf() &&
                           node.inputs[0]->shape[0] == node.shape[0];
  const Array source = is_reshaped ? Array(node.inputs[0]) : factor;
  lock.unlock();
  if (!needs_padding) {
    Array dense = copy(factor);
    evaluate(dense, "a product needs it aligned");
    return dense;
  }
  const Index pitch = ceil_div(factor.size(0), unit) * unit;
  Array padded = allocate(factor.device(), factor.type(), with_extent(source.shape(), 0, pitch));
  std::vector<Slice> region;
  for (const Index extent : source.shape()) region.push_back({0, extent});
  overwrite(padded, region, source);
  Layout layout = layout_of(padded);
  lock.lock();
  if (!source.node()->is_leaf()) {
    become_leaf(*source.node(), layout.storage, layout.offset, layout.strides, true);
    become_window(node);
    if (suits_matrix_units(node)) return factor;
  }
  lock.unlock();
  layout.strides = dense_strides(with_extent(factor.shape(), 0, pitch));
  return array_over(factor.device(), factor.type(), factor.shape(), layout);
}

bool is_unready(const Node& node) {
  return node.operation.kind == Kind::call ||
         (node.operation.kind == Kind::product &&
          !(suits_matrix_units(*node.inputs[0]) && suits_matrix_units(*node.inputs[1])));
}

void lay_factors_again(const NodeRef& product) {
  const NoGradScope no_grad;
  for (int slot = 0; slot < 2; ++slot) {
    auto lock = lock_graph();
    if (product->is_leaf()) return;
    const Array factor(product->inputs[slot]);
    lock.unlock();
    const Array laid = laid_for_matrix_units(factor);
    lock.lock();
    if (!product->is_leaf()) product->inputs[slot] = laid.node();
  }
}

Array fused_product(const Array& lhs, const Array& rhs, Transposes transposes, DType type,
                    const Shape& shape) {
  return remembered(node_like(lhs.device(), type, shape,
                              {.kind = Kind::product, .transposes = transposes},
                              std::array{&lhs, &rhs}));
}

Array product_on_demand(const Array& lhs, const Array& rhs, Transposes transposes,
                        const CallResult& result, detail::Routine routine) {
  return remembered(
      detail::make_call({&result, 1}, std::array{&lhs, &rhs}, std::move(routine), transposes)
          .front());
}

Array sum_of_products(const Array& terms, int axis, int run) {
  if (terms.size(axis) == 1) return terms;
  auto lock = lock_graph();
  const auto fast_axis = static_cast<uint8_t>(fast_axis_of(*terms.node()));
  lock.unlock();
  return node_like(terms.device(), terms.type(), with_extent(terms.shape(), axis, 1),
                   {.kind = Kind::reduce,
                    .fast_axis = fast_axis,
                    .axes = axis_bit(axis),
                    .run = static_cast<uint8_t>(run)},
                   std::array{&terms});
}

std::optional<double> bytes_read_for(const Array& x) {
  if (x.node()->weight == 1) return size_of(x.type());
  const auto lock = lock_graph();
  const Walk walk(x.node());
  Index most = 0;
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    if (node.operation.kind > Kind::gather) return std::nullopt;
    if (node.is_leaf()) most = std::max(most, node.bytes());
  }
  return static_cast<double>(most) / static_cast<double>(x.elements());
}

}  // namespace kiln
