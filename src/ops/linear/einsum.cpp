#include "ops/linear/einsum.h"

#include <map>

#include "base/error.h"
#include "ops/data/arrange.h"
#include "ops/linear/contraction.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using Labels = std::string;

bool has_label(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

// Those of `labels` that are among the others, or else those that are not.
Labels labels_among(Labels labels, const Labels& others, bool are_among = true) {
  std::erase_if(labels, [&](char label) { return has_label(others, label) != are_among; });
  return labels;
}
Labels labels_without(const Labels& labels, const Labels& others) {
  return labels_among(labels, others, false);
}
Labels united(const Labels& first, const Labels& second) {
  return first + labels_without(second, first);
}

// No label is there twice, and no axis has an extent of 1.
struct Tensor {
  Array array;
  Labels labels;
};

class Contraction {
 public:
  Contraction(const Subscripts& subscripts, std::span<const Array> operands)
      : result_(subscripts.result), type_(operands.front().type()) {
    for (size_t number = 0; number < operands.size(); ++number)
      add(operands[number], subscripts.operands[number], number);
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape = Shape::filled(static_cast<int>(labels.size()), 1);
    std::ranges::transform(labels, shape.begin(), [&](char label) { return extents_.at(label); });
    return shape;
  }
  bool has_no_terms() const {
    return std::ranges::any_of(extents_, [](const auto& entry) { return entry.second == 0; });
  }

  void follow(std::vector<int> places) {
    std::ranges::sort(places);
    if (places.empty() || places.front() < 0 ||
        std::cmp_greater_equal(places.back(), tensors_.size()) ||
        std::ranges::adjacent_find(places) != places.end())
      fail(Error::argument,
           "a step of the path does not name some of the {} operands that are left",
           tensors_.size());
    // The later places come first, so the earlier ones stay where they are.
    Tensor total = taken(places.back());
    for (places.pop_back(); !places.empty(); places.pop_back())
      total = product_of(taken(places.back()), total);
    tensors_.push_back(total);
  }

  Array finish() {
    while (tensors_.size() > 1) follow(best_pair());
    const Tensor total = summed(tensors_.front(), result_);
    return reshape(in_order(total, labels_among(result_, total.labels)), shape_of(result_));
  }

 private:
  void add(const Array& x, const Labels& labels, size_t number) {
    Labels own;
    std::vector<AxisMap> axes(x.rank());
    for (int axis = 0; axis < x.rank(); ++axis) {
      const char label = labels[axis];
      const Index extent = x.size(axis);
      Index& known = extents_.try_emplace(label, extent).first->second;
      if (known == 1) known = extent;
      const Index other =
          extent != 1 && extent != known ? known : x.size(static_cast<int>(labels.find(label)));
      if (other != extent)
        fail(Error::size, "operand {} has an extent of {} for '{}', which elsewhere has {}", number,
             extent, std::isalpha(label) != 0 ? Labels(1, label) : "...", other);
      if (extent == 1) continue;
      own = united(own, {label});
      axes[axis] = AxisMap::from(static_cast<int>(own.find(label)));
    }
    const Shape shape = shape_of(own);
    const bool has_diagonal = element_count(shape) != x.elements();
    tensors_.push_back({has_diagonal ? view(x, shape, std::move(axes)) : reshape(x, shape), own});
  }

  Tensor taken(int place) {
    Tensor tensor = std::move(tensors_[place]);
    tensors_.erase(tensors_.begin() + place);
    return tensor;
  }

  // By the result, or by a tensor that is not at one of these places.
  Labels needed(int first = -1, int second = -1) const {
    Labels labels = result_;
    for (int place = 0; std::cmp_less(place, tensors_.size()); ++place) {
      if (place != first && place != second) labels += tensors_[place].labels;
    }
    return labels;
  }

  // It does not overflow.
  double size_of(const Labels& labels) const {
    double size = 1;
    for (const char label : labels) size *= static_cast<double>(extents_.at(label));
    return size;
  }

  // The pair whose product leaves the fewest elements in all, for the least work.
  std::vector<int> best_pair() const {
    std::vector<int> best = {0, 1};
    std::optional<std::pair<double, double>> least;
    for (int second = 1; std::cmp_less(second, tensors_.size()); ++second) {
      for (int first = 0; first < second; ++first) {
        const Labels& a = tensors_[first].labels;
        const Labels& b = tensors_[second].labels;
        const double kept = size_of(labels_among(united(a, b), needed(first, second)));
        const std::pair cost(kept - size_of(a) - size_of(b), size_of(united(a, b)));
        if (least && *least <= cost) continue;
        least = cost;
        best = {first, second};
      }
    }
    return best;
  }

  // `order` has the tensor's labels.
  static Array in_order(const Tensor& x, const Labels& order) {
    Indices axes = x.array.shape();
    std::ranges::transform(order, axes.begin(), [&](char label) { return x.labels.find(label); });
    return permute(x.array, axes);
  }

  // With an axis for each of `space`, ready to stretch.
  Array spread(const Tensor& x, const Labels& space) const {
    Shape shape = shape_of(space);
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (!has_label(x.labels, space[axis])) shape[axis] = 1;
    }
    return cast(reshape(in_order(x, labels_among(space, x.labels)), shape), widened(type_));
  }

  Tensor summed(const Tensor& x, const Labels& kept) const {
    AxisSet axes = 0;
    for (int axis = 0; axis < x.array.rank(); ++axis) {
      if (!has_label(kept, x.labels[axis])) axes |= axis_bit(axis);
    }
    const Labels left = labels_among(x.labels, kept);
    return {reshape(cast(axes != 0 ? sum(x.array, axes) : x.array, type_), shape_of(left)), left};
  }

  // If its memory has the columns first, it is a lazy transpose, which a product reads as it lies.
  Array as_stack(const Tensor& x, const Labels& rows, const Labels& columns,
                 const Labels& batches) const {
    if (!rows.empty() && has_label(columns, x.labels.front()))
      return transpose(as_stack(x, columns, rows, batches));
    const auto count = [&](const Labels& labels) { return element_count(shape_of(labels)); };
    return reshape(in_order(x, rows + columns + batches),
                   batches.empty() ? Shape{count(rows), count(columns)}
                                   : Shape{count(rows), count(columns), count(batches)});
  }

  // A library gains nothing on products with a vector for each of a batch, nor on tiny matrices.
  bool suits_library(const Labels& rows, const Labels& inner, const Labels& columns,
                     const Labels& batches) const {
    if (!is_floating(type_) || inner.empty()) return false;
    if (batches.empty()) return !rows.empty() || !columns.empty();
    return !rows.empty() && !columns.empty() && size_of(rows + inner + columns) > 64;
  }

  // Neither is in the list any longer.
  Tensor product_of(const Tensor& first, const Tensor& second) const {
    const Labels kept = needed();
    Tensor a = summed(first, kept + second.labels);
    Tensor b = summed(second, kept + first.labels);
    if (a.labels.size() == 1 && a.labels == b.labels && !has_label(kept, a.labels.front()))
      return {stacked_product(a.array, b.array), {}};

    const Tensor& larger = a.array.elements() >= b.array.elements() ? a : b;
    const Labels space = united(larger.labels, united(a.labels, b.labels));
    const Labels shared = labels_among(labels_among(space, a.labels), b.labels);
    const Labels inner = labels_without(shared, kept);
    const Labels batches = labels_among(shared, kept);
    // The rows are the product's fastest axis, and had best be the result's.
    const Labels free = labels_without(labels_among(result_, space), shared);
    if (!free.empty() && has_label(b.labels, free.front())) std::swap(a, b);
    const Labels rows = labels_without(a.labels, shared);
    const Labels columns = labels_without(b.labels, shared);
    if (!suits_library(rows, inner, columns, batches)) {
      const Labels order = inner.empty() ? united(labels_among(result_, space), space) : space;
      return summed({spread(a, order) * spread(b, order), order}, kept);
    }
    const Array product =
        stacked_product(as_stack(a, rows, inner, batches), as_stack(b, inner, columns, batches));
    const Labels labels = rows + columns + batches;
    return {reshape(product, shape_of(labels)), labels};
  }

  Labels result_;
  DType type_;
  std::map<char, Index> extents_;
  std::vector<Tensor> tensors_;
};

}  // namespace

Array einsum(const Subscripts& subscripts, std::span<const Array> operands,
             const ContractionPath& path) {
  Contraction contraction(subscripts, operands);
  const Shape shape = contraction.shape_of(subscripts.result);
  check_shape(shape);
  if (contraction.has_no_terms())
    return constant(operands.front().device(), {operands.front().type()}, shape);
  for (const std::vector<int>& places : path) contraction.follow(places);
  return contraction.finish();
}

}  // namespace kiln::ops
