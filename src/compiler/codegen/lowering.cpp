#include "compiler/codegen/lowering.h"

#include <bit>
#include <numeric>

#include "base/error.h"
#include "compiler/codegen/sweep.h"
#include "graph/node.h"
#include "graph/shift.h"

namespace kiln {
namespace {

using ir::none;
using ir::Value;

int parts_of(DType type) { return is_complex(type) ? 2 : 1; }

struct Written {
  AffineIndex address;
  Value value;
  Value guard;
};

bool are_neighbours(std::span<const Written> run) {
  const Written& first = run.front();
  if (first.address.constant % static_cast<Index>(run.size()) != 0) return false;
  Index expected = first.address.constant;
  return std::ranges::all_of(run, [&](const Written& next) {
    return next.guard.id == first.guard.id && next.address.has_same_parts(first.address) &&
           next.address.constant == expected++;
  });
}

// What is stretched has no slot.
Site site_of_operand(const PlanNode& map, const PlanNode& operand, const Site& site) {
  return operand.shape == map.shape ? site : Site{site.at, site.guard};
}

}  // namespace

Lowering::Lowering(const Expression& expression, const Fusion& fusion, int group,
                   const std::string& name, int threads, IndexOptions options)
    : expression_(expression),
      fusion_(fusion),
      group_(group),
      builder_(name, threads),
      indexer_(builder_, options, expression.sizes) {}

void Lowering::move_to(int group) {
  group_ = group;
  known_.clear();
}

bool Lowering::is_loaded(int id) const {
  const int storer = fusion_.stored_by[id];
  return expression_[id].kind() == Kind::leaf || (storer != none && storer != group_);
}

double Lowering::code_of(int id) const {
  std::vector<double> code(id + 1, 1);
  for (int at = 0; at <= id; ++at) {
    const PlanNode& node = expression_[at];
    if (is_loaded(at)) continue;
    code[at] = node.own_code;
    for (const int input : node.inputs) code[at] += input != none ? code[input] : 0;
    if (node.kind() == Kind::reduce && unrolls(node.space.row_length(), code[at]))
      code[at] *= static_cast<double>(node.space.row_length());
  }
  return std::min(code[id], expression_[id].code);
}

Index Lowering::bytes() const {
  Index total = 0;
  for (const int id : touched_) total += expression_[id].elements() * size_of(expression_[id].type);
  return total;
}

Site Lowering::fitted(int id, const Site& site) const {
  const Shape& shape = expression_[id].shape;
  Site result = site;
  result.at.resize(shape.size());
  if (std::ssize(site.slot) != shape.size()) result.slot.clear();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) result.at[axis] = 0;
  }
  return result;
}

Lowering::Key Lowering::key_of(int id, const Site& site) {
  Key key = {id};
  for (const Coordinates* coordinates : {&site.at, &site.slot}) {
    for (const AffineIndex& position : *coordinates) {
      key.insert(key.end(), {position.constant, static_cast<Index>(position.parts.size())});
      for (const AffineIndex::Part& part : position.parts)
        key.insert(key.end(), {part.value.id, part.factor});
    }
  }
  return key;
}

void Lowering::pin(int id, const Site& site, Number number) {
  pinned_[key_of(id, fitted(id, site))] = number;
}

const Number* Lowering::known(Key& key, const Site& site) const {
  const auto usable = [&](const std::map<Key, Number>& numbers) -> const Number* {
    const auto found = numbers.find(key);
    if (found == numbers.end()) return nullptr;
    const Number& number = found->second;
    const bool is_in_scope =
        builder_.in_scope(number.real) && (!number.is_complex() || builder_.in_scope(number.imag));
    return is_in_scope ? &number : nullptr;
  };
  if (const Number* number = usable(pinned_)) return number;
  key.push_back(site.guard.id);
  return usable(known_);
}

Number Lowering::value(int id, const Site& site) {
  if (const auto staged = staged_.find(id); staged != staged_.end() && !site.slot.empty())
    return read_staged(id, staged->second, site.slot);
  const Site own = fitted(id, site);
  Key key = key_of(id, own);
  if (const Number* number = known(key, own)) return *number;
  if (expression_.size() > usual_expression_nodes) compute_operands(id, own);
  return known_[key] = compute(id, own);
}

// In the order that recursion would, which a long formula is too deep for.
void Lowering::compute_operands(int id, const Site& site) {
  struct Visit {
    int id;
    Site site;
    int next_input = 0;
  };
  const auto is_computed_map = [&](int node) {
    return expression_[node].kind() == Kind::map && !is_loaded(node);
  };
  if (!is_computed_map(id)) return;
  for (std::vector<Visit> path = {{id, site}};;) {
    Visit& last = path.back();
    const InputList<int>& inputs = expression_[last.id].inputs;
    if (last.next_input < inputs.size() && inputs[last.next_input] != none) {
      const int input = inputs[last.next_input++];
      Site own =
          fitted(input, site_of_operand(expression_[last.id], expression_[input], last.site));
      Key key = key_of(input, own);
      if (known(key, own) != nullptr) continue;
      if (is_computed_map(input)) {
        path.push_back({input, std::move(own)});
      } else {
        value(input, own);
      }
      continue;
    }
    if (path.size() == 1) return;
    Key key = key_of(last.id, last.site);
    key.push_back(last.site.guard.id);
    known_[key] = compute(last.id, last.site);
    path.pop_back();
  }
}

Number Lowering::compute(int id, const Site& site) {
  if (is_loaded(id)) return read(id, site);
  const PlanNode& node = expression_[id];
  switch (node.kind()) {
    case Kind::constant: {
      const auto part = [&](int which) {
        return indexer_.runtime_value(node.first_value + which, memory_type(node.type));
      };
      const Value real = part(0);
      return {real, is_complex(node.type) ? part(1) : Value()};
    }
    case Kind::generator: {
      const std::array settings = {indexer_.runtime_value(node.first_value, DType::u64),
                                   indexer_.runtime_value(node.first_value + 1, DType::u64)};
      const AffineIndex flat = indexer_.flatten(site.at, node.shape, every_axis);
      return converted(node.operation.generator->trace(indexer_, flat, settings, node.type),
                       node.type);
    }
    case Kind::map: {
      const Formula& formula = *node.operation.formula;
      std::vector<Number> operands;
      for (const int input : node.inputs) {
        if (input == none) continue;
        const bool is_truth = expression_[input].type == DType::b8 && !formula.keeps_bytes;
        const Site own = site_of_operand(node, expression_[input], site);
        operands.push_back(is_truth ? truth(input, own) : value(input, own));
      }
      if (formula.closure == nullptr || !node.loops || !site.guard.exists())
        return trace(formula, operands, node.type);
      // A user's loop might never end on the zeros of a thread that has no element.
      const ir::Variable result = builder_.variable(builder_.integer(0, node.type));
      builder_.when(site.guard, [&] { result.set(trace(formula, operands, node.type).real); });
      return result.get();
    }
    case Kind::view: return read_view(node, site);
    case Kind::reshape: return read_reshaped(node, site);
    case Kind::gather: return read_gathered(node, {site.at, site.guard});
    case Kind::reduce: return reduce_in_one_thread(*this, id, {site.at, site.guard});
    case Kind::store: return value(node.inputs[0], site);
    case Kind::product: return product_;
    default: bug("{} cannot be computed in another's kernel", name_of(node));
  }
}

AffineIndex Lowering::offset(int value_position, Index offset, Index low, Index high,
                             Index widest) {
  const Index unit = expression_.knows_alignment && indexer_.options().is_specialized
                         ? known_alignment(offset, widest)
                         : 1;
  Value value =
      indexer_.runtime_value(value_position + (unit > 1 ? 1 : 0), indexer_.options().type);
  if (unit > ir::max_width)
    value = value >> std::countr_zero(static_cast<uint64_t>(unit / ir::max_width));
  return indexer_.atom(value, ceil_div(low, unit), high / unit) * unit;
}

AffineIndex Lowering::address(const PlanNode& node, const Site& site) {
  const int parts = parts_of(node.type);
  if (node.kind() != Kind::leaf && node.kind() != Kind::store)
    return indexer_.flatten(site.at, node.shape, every_axis) * parts;
  AffineIndex distance;
  int next_value = node.first_value + values_per_offset;
  for (int axis = 0; axis < node.shape.size(); ++axis) {
    if (node.shape[axis] == 1) continue;
    const Index stride = node.operation.strides[axis];
    const bool varies = expression_.sizes.are_general() && std::abs(stride) != 1;
    distance = distance + indexer_.scaled(site.at[axis], {stride, varies ? next_value : none});
    ++next_value;
  }
  const Index last = (node.has_huge_storage ? Index{1} << 56 : small_storage / parts) - 1;
  const AffineIndex start =
      offset(node.first_value, node.operation.offset, 0, last, ir::max_load_width(node.type));
  return within(start + distance, 0, last) * parts;
}

ir::MemoryId Lowering::memory_of(const PlanNode& node, bool is_written) {
  const bool is_aliased = node.aliased_slot != none;
  return indexer_.buffer(is_aliased ? node.aliased_slot : node.slot, memory_type(node.type),
                         is_written || is_aliased);
}

// The most elements that one aligned access around this position may cover.
int Lowering::access_width(const AffineIndex& position, DType type, int widest) const {
  const IndexOptions& options = indexer_.options();
  if (options.target_kind != TargetKind::gpu) return 1;
  const auto width = static_cast<int>(std::gcd(position.alignment(), widest));
  return options.is_specialized && width >= ir::max_width ? width : parts_of(type);
}

// A wide load may reach past an array's end, but not past its buffer's, which is rounded up.
Number Lowering::read(int id, const Site& site) {
  const PlanNode& node = expression_[id];
  touched_.insert(id);
  const ir::MemoryId memory = memory_of(node, false);
  const AffineIndex first = address(node, site);
  if (touches_ != nullptr) touches_->push_back({node.slot, node.type, first, false});
  const int width = access_width(first, node.type, ir::max_load_width(node.type));
  const auto load = [&](const AffineIndex& position) {
    if (width == 1) return builder_.load(memory, indexer_.emit(position), site.guard);
    const Index part = position.constant - floor_div(position.constant, width) * width;
    return builder_.load_part(memory, indexer_.emit(position - part), site.guard, width,
                              static_cast<int>(part));
  };
  const Value real = load(first);
  return {real, is_complex(node.type) ? load(first + 1) : Value()};
}

// Its constants go into the code, where they cost a load nothing.
Value Lowering::position_in(const Staged& place, const Coordinates& slot) {
  AffineIndex position;
  for (int axis = 0; axis < place.strides.size(); ++axis)
    position = position + slot[axis] * place.strides[axis];
  Value sum = builder_.integer(0, DType::s32);
  for (const AffineIndex::Part& part : position.parts)
    sum = sum + cast(part.value, DType::s32) * part.factor;
  return sum + position.constant;
}

Number Lowering::read_staged(int id, const Staged& place, const Coordinates& slot) {
  Key key = key_of(-1 - id, {slot});
  if (const Number* number = known(key, {})) return *number;
  const Value position = position_in(place, slot);
  const Value real = builder_.load(place.real, position);
  return known_[key] = {real, place.imag != none ? builder_.load(place.imag, position) : Value()};
}

void Lowering::write_staged(const Staged& place, const Coordinates& slot, const Number& number) {
  const Value position = position_in(place, slot);
  builder_.store(place.real, position, cast(number.real, memory_type(number.real.type())));
  if (number.is_complex()) builder_.store(place.imag, position, number.imag);
}

AffineIndex Lowering::slot_across(const PlanNode& view, int axis, const Site& site,
                                  const Site& source) {
  const auto [low, high] = reach_of(view.operation.view[axis], view.shape[axis],
                                    expression_[view.inputs[0]].shape[axis]);
  if (low == high) return site.slot[axis] + low;
  // Where the guard is false, the coordinates may be anything.
  const Value distance = indexer_.emit(source.at[axis]) - indexer_.emit(site.at[axis]);
  return site.slot[axis] + indexer_.atom(min(max(distance, low), high), low, high);
}

Number Lowering::read_view(const PlanNode& node, const Site& site) {
  const Shape& extents = expression_[node.inputs[0]].shape;
  Site source = {Coordinates(extents.size()), site.guard};
  bool has_border = false;
  for (int axis = 0; axis < extents.size(); ++axis) {
    const AxisMap& map = node.operation.view[axis];
    const Size extent = expression_.sizes.extent(extents[axis]);
    const int first_value = node.first_value + values_per_offset * axis;
    AffineIndex position = map.offset;
    if (expression_.sizes.are_general()) {
      position = offset(first_value, map.offset, -general_limit, general_limit);
    } else if (map.is_movable()) {
      const Index reach = (extent_of(node.shape, map.steps[0].axis) - 1) * map.steps[0].factor;
      position = offset(first_value, map.offset, std::max<Index>(-reach, 0),
                        extents[axis] - 1 - std::max<Index>(reach, 0));
    }
    for (const AxisMap::Multiple& step : map.steps) {
      if (step.factor != 0) position = position + site.at[step.axis] * step.factor;
    }
    if (map.border == Border::zero) {
      if (position.high < 0 || position.low >= extent.most()) {
        return converted(builder_.integer(0, real_type(node.type)), node.type);
      }
      const Value after_start = indexer_.at_least(position, 0);
      const Value inside = both(after_start, indexer_.below(position, extent));
      has_border |= inside.exists();
      source.guard = both(source.guard, inside);
    }
    source.at[axis] = indexer_.read_across(map.border, position, extent.most());
  }
  if (!site.slot.empty() && is_shift(node.operation, node.shape, extents)) {
    for (int axis = 0; axis < extents.size(); ++axis)
      source.slot.push_back(slot_across(node, axis, site, source));
  }
  const Number number = value(node.inputs[0], source);
  if (!has_border) return number;
  const Value real = select(source.guard, number.real, 0);
  return {real, number.is_complex() ? select(source.guard, number.imag, 0) : Value()};
}

// Runs of axes that hold the same number of elements on both sides are converted separately.
Number Lowering::read_reshaped(const PlanNode& node, const Site& site) {
  const Shape& extents = expression_[node.inputs[0]].shape;
  Site source = {Coordinates(extents.size()), site.guard};
  int own_axis = 0;
  for (int axis = 0; axis < extents.size();) {
    Index own_count = 1;
    Index count = extents[axis];
    AxisSet own_axes = 0;
    AxisSet axes = axis_bit(axis++);
    while (own_count != count) {
      if (own_count < count) {
        own_axes |= axis_bit(own_axis);
        own_count *= node.shape[own_axis++];
      } else {
        count *= extents[axis];
        axes |= axis_bit(axis++);
      }
    }
    indexer_.unflatten(indexer_.flatten(site.at, node.shape, own_axes), extents, axes, source.at);
  }
  return value(node.inputs[0], source);
}

Number Lowering::read_gathered(const PlanNode& node, const Site& site) {
  const int axis = std::countr_zero(node.operation.axes);
  const Size extent = expression_.sizes.extent(expression_[node.inputs[0]].shape[axis]);
  const Value last = extent.varies() ? indexer_.size(extent) - 1 : indexer_.size(extent.value - 1);
  const Value wanted = cast(value(node.inputs[1], site).real, indexer_.options().type);
  Site source = site;
  source.at[axis] = indexer_.atom(min(max(wanted, 0), last), 0, extent.most() - 1);
  return value(node.inputs[0], source);
}

void Lowering::write(std::span<const int> ids, std::span<const Site> sites) {
  for (const int id : ids) {
    if (expression_[id].kind() != Kind::store) continue;
    for (const Site& site : sites) value(id, site);
  }
  for (const int id : ids) write(id, sites);
}

void Lowering::write(int id, std::span<const Site> sites) {
  const PlanNode& node = expression_[id];
  touched_.insert(id);
  std::vector<Written> written;
  for (const Site& site : sites) {
    const Number number = value(id, site);
    AffineIndex first = address(node, fitted(id, site));
    Value guard = site.guard;
    if (node.kind() == Kind::store && node.inputs[1] != none) {
      const Value extra = value(node.inputs[1], site).real;
      guard = both(guard, extra >= 0);
      const Index most = first.high;
      first = within(first + indexer_.atom(extra, 0, most) * parts_of(node.type), 0,
                     most + parts_of(node.type));
    }
    if (touches_ != nullptr) touches_->push_back({node.slot, node.type, first, true});
    written.push_back({first, cast(number.real, memory_type(node.type)), guard});
    if (number.is_complex()) written.push_back({first + 1, number.imag, guard});
  }
  const ir::MemoryId memory = memory_of(node, true);
  for (std::span<const Written> rest = written; !rest.empty();) {
    size_t width = access_width(rest.front().address, node.type, ir::max_width);
    while (width > 1 && (width > rest.size() || !are_neighbours(rest.first(width)))) width /= 2;
    std::vector<Value> values(width);
    std::ranges::transform(rest.first(width), values.begin(), &Written::value);
    builder_.store_wide(memory, indexer_.emit(rest.front().address), values, rest.front().guard);
    rest = rest.subspan(width);
  }
}

}  // namespace kiln
