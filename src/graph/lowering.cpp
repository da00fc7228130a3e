#include "graph/lowering.h"

#include <bit>

#include "base/error.h"
#include "graph/sweep.h"

namespace kiln {
namespace {

using ir::none;
using ir::Value;

int parts_of(DType type) { return is_complex(type) ? 2 : 1; }

struct Written {
  Position address;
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

}  // namespace

Lowering::Lowering(const Expression& expression, const Fusion& fusion, int group,
                   const std::string& name, int lanes, IndexOptions options)
    : expression_(expression),
      fusion_(fusion),
      group_(group),
      builder_(name, lanes),
      indexer_(builder_, options) {}

bool Lowering::is_loaded(int term) const {
  const int storer = fusion_.stored_by[term];
  return expression_[term].kind() == Kind::leaf || (storer != none && storer != group_);
}

double Lowering::code_of(int term) const {
  std::vector<double> code(term + 1, 1);
  for (int at = 0; at <= term; ++at) {
    const Item& item = expression_[at];
    if (is_loaded(at)) continue;
    code[at] = item.own_code;
    for (const int input : item.inputs) code[at] += input != none ? code[input] : 0;
    if (item.kind() == Kind::reduce && unrolls(item.frame.row_length(), code[at]))
      code[at] *= static_cast<double>(item.frame.row_length());
  }
  return std::min(code[term], expression_[term].code);
}

Index Lowering::bytes() const {
  Index total = 0;
  for (const int term : touched_)
    total += expression_[term].elements() * size_of(expression_[term].type);
  return total;
}

Site Lowering::fitted(int term, const Site& site) const {
  const Shape& shape = expression_[term].shape;
  Site result = site;
  result.at.resize(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) result.at[axis] = 0;
  }
  return result;
}

Lowering::Key Lowering::key_of(int term, const Site& site) {
  Key key = {term};
  for (const Position& position : site.at) {
    key.insert(key.end(), {position.constant, static_cast<Index>(position.parts.size())});
    for (const Position::Part& part : position.parts)
      key.insert(key.end(), {part.value.id, part.factor});
  }
  return key;
}

void Lowering::pin(int term, const Site& site, Number number) {
  pinned_[key_of(term, fitted(term, site))] = number;
}

Number Lowering::value(int term, const Site& site) {
  const Site own = fitted(term, site);
  const auto is_usable = [&](const Number& number) {
    return builder_.in_scope(number.real) &&
           (!number.is_complex() || builder_.in_scope(number.imag));
  };
  Key key = key_of(term, own);
  if (const auto found = pinned_.find(key); found != pinned_.end() && is_usable(found->second)) {
    return found->second;
  }
  key.push_back(own.guard.id);
  if (const auto found = known_.find(key); found != known_.end() && is_usable(found->second)) {
    return found->second;
  }
  return known_[key] = compute(term, own);
}

Number Lowering::compute(int term, const Site& site) {
  if (is_loaded(term)) return read(term, site);
  const Item& item = expression_[term];
  switch (item.kind()) {
    case Kind::constant: {
      const auto part = [&](int which) {
        return indexer_.tape_value(item.first_value + which, memory_type(item.type));
      };
      const Value real = part(0);
      return {real, is_complex(item.type) ? part(1) : Value()};
    }
    case Kind::generator: {
      const std::array settings = {indexer_.tape_value(item.first_value, DType::u64),
                                   indexer_.tape_value(item.first_value + 1, DType::u64)};
      const Position flat = within(dot(site.at, dense_strides(item.shape)), 0, item.elements() - 1);
      return converted(item.operation.generator->trace(indexer_, flat, settings, item.type),
                       item.type);
    }
    case Kind::map: {
      const Formula& formula = *item.operation.formula;
      std::vector<Number> operands;
      for (const int input : item.inputs) {
        if (input == none) continue;
        const bool is_truth = expression_[input].type == DType::b8 && !formula.keeps_bytes;
        operands.push_back(is_truth ? truth(input, site) : value(input, site));
      }
      if (formula.closure == nullptr || !item.loops || !site.guard.exists())
        return trace(formula, operands, item.type);
      // A user's loop might never end on the zeros of a lane that has no element.
      const ir::Variable result = builder_.variable(builder_.integer(0, item.type));
      builder_.when(site.guard, [&] { result.set(trace(formula, operands, item.type).real); });
      return result.get();
    }
    case Kind::view: return read_view(item, site);
    case Kind::reshape: return read_reshaped(item, site);
    case Kind::gather: return read_gathered(item, site);
    case Kind::reduce: return reduce_in_one_lane(*this, term, site);
    case Kind::store: return value(item.inputs[0], site);
    default: bug("{} cannot be computed in another's kernel", name_of(item));
  }
}

Position Lowering::offset(int value_position, Index offset, Index low, Index high) {
  const Index unit = offset_unit(offset);
  const Value value = indexer_.tape_value(value_position, indexer_.options().type);
  if (!indexer_.options().is_specialized) {
    // Passing the unit too spares a second kernel for the other alignment.
    return indexer_.atom(value * indexer_.argument(unit), low, high);
  }
  return indexer_.atom(value, ceil_div(low, unit), high / unit) * unit;
}

Position Lowering::address(const Item& item, const Site& site) {
  const int parts = parts_of(item.type);
  if (item.kind() != Kind::leaf && item.kind() != Kind::store) {
    return within(dot(site.at, dense_strides(item.shape)), 0, item.elements() - 1) * parts;
  }
  const Index last = (item.has_huge_storage ? Index{1} << 56 : small_storage / parts) - 1;
  const Position start = offset(item.first_value, item.operation.offset, 0, last);
  return within(start + dot(site.at, item.operation.strides), 0, last) * parts;
}

// The most elements that one aligned access around this position may cover.
int Lowering::access_width(const Position& position, DType type) const {
  const IndexOptions& options = indexer_.options();
  if (options.style != Style::threads) return 1;
  const bool is_aligned = options.is_specialized && position.alignment() % ir::max_width == 0;
  return is_aligned ? ir::max_width : parts_of(type);
}

// A wide load may reach past an array's end, but not past its buffer's, which is rounded up.
Number Lowering::read(int term, const Site& site) {
  const Item& item = expression_[term];
  touched_.insert(term);
  const ir::MemoryId memory = indexer_.buffer(item.slot, memory_type(item.type), false);
  const Position first = address(item, site);
  const int width = access_width(first, item.type);
  const auto load = [&](const Position& position) {
    if (width == 1) return builder_.load(memory, indexer_.emit(position), site.guard);
    const Index part = position.constant - floor_div(position.constant, width) * width;
    return builder_.load_part(memory, indexer_.emit(position - part), site.guard, width,
                              static_cast<int>(part));
  };
  const Value real = load(first);
  return {real, is_complex(item.type) ? load(first + 1) : Value()};
}

Number Lowering::read_view(const Item& item, const Site& site) {
  const Shape& extents = expression_[item.inputs[0]].shape;
  Site source = {Coordinates(extents.size()), site.guard};
  bool has_border = false;
  for (int axis = 0; axis < extents.size(); ++axis) {
    const AxisMap& map = item.operation.view[axis];
    Position position = map.offset;
    if (map.is_movable()) {
      const Index reach = (extent_of(item.shape, map.steps[0].axis) - 1) * map.steps[0].factor;
      position = offset(item.first_value + axis, map.offset, std::max<Index>(-reach, 0),
                        extents[axis] - 1 - std::max<Index>(reach, 0));
    }
    for (const AxisMap::Step& step : map.steps) {
      if (step.factor != 0) position = position + site.at[step.axis] * step.factor;
    }
    if (map.border == Border::zero) {
      if (position.high < 0 || position.low >= extents[axis]) {
        return converted(builder_.integer(0, real_type(item.type)), item.type);
      }
      const Value after_start = indexer_.at_least(position, 0);
      const Value inside = both(after_start, indexer_.below(position, extents[axis]));
      has_border |= inside.exists();
      source.guard = both(source.guard, inside);
    }
    source.at[axis] = indexer_.read_across(map.border, position, extents[axis]);
  }
  const Number number = value(item.inputs[0], source);
  if (!has_border) return number;
  const Value real = select(source.guard, number.real, 0);
  return {real, number.is_complex() ? select(source.guard, number.imag, 0) : Value()};
}

// Runs of axes that hold the same number of elements on both sides are converted separately.
Number Lowering::read_reshaped(const Item& item, const Site& site) {
  const Shape& extents = expression_[item.inputs[0]].shape;
  Site source = {Coordinates(extents.size()), site.guard};
  int own_axis = 0;
  for (int axis = 0; axis < extents.size();) {
    Position flat;
    Index own_count = 1;
    Index count = extents[axis];
    AxisSet axes = axis_bit(axis++);
    while (own_count != count) {
      if (own_count < count) {
        flat = flat + site.at[own_axis] * own_count;
        own_count *= item.shape[own_axis++];
      } else {
        count *= extents[axis];
        axes |= axis_bit(axis++);
      }
    }
    indexer_.unflatten(within(flat, 0, count - 1), extents, axes, source.at);
  }
  return value(item.inputs[0], source);
}

Number Lowering::read_gathered(const Item& item, const Site& site) {
  const int axis = std::countr_zero(item.operation.axes);
  const Index last = expression_[item.inputs[0]].shape[axis] - 1;
  const Value wanted = cast(value(item.inputs[1], site).real, indexer_.options().type);
  Site source = site;
  source.at[axis] = indexer_.atom(min(max(wanted, 0), indexer_.size(last)), 0, last);
  return value(item.inputs[0], source);
}

void Lowering::write(int term, std::span<const Site> sites) {
  const Item& item = expression_[term];
  touched_.insert(term);
  std::vector<Written> written;
  for (const Site& site : sites) {
    const Number number = value(term, site);
    Position first = address(item, fitted(term, site));
    Value guard = site.guard;
    if (item.kind() == Kind::store && item.inputs[1] != none) {
      const Value extra = value(item.inputs[1], site).real;
      guard = both(guard, extra >= 0);
      const Index most = first.high;
      first = within(first + indexer_.atom(extra, 0, most) * parts_of(item.type), 0,
                     most + parts_of(item.type));
    }
    written.push_back({first, cast(number.real, memory_type(item.type)), guard});
    if (number.is_complex()) written.push_back({first + 1, number.imag, guard});
  }
  const ir::MemoryId memory = indexer_.buffer(item.slot, memory_type(item.type), true);
  for (std::span<const Written> rest = written; !rest.empty();) {
    size_t width = access_width(rest.front().address, item.type);
    while (width > 1 && (width > rest.size() || !are_neighbours(rest.first(width)))) width /= 2;
    std::vector<Value> values(width);
    std::ranges::transform(rest.first(width), values.begin(), &Written::value);
    builder_.store_wide(memory, indexer_.emit(rest.front().address), values, rest.front().guard);
    rest = rest.subspan(width);
  }
}

}  // namespace kiln
