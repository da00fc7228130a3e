#include "agreement/program.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "support/matrix.h"

namespace agreement {
namespace {

using af::array;
using af::dim4;

bool is_among(af::dtype type, const Types& types) { return std::ranges::count(types, type) > 0; }

double tolerance_of(af::dtype type) {
  if (type == kiln::bf16) return 3e-2;
  return type == f16 ? 4e-3 : type == f64 || type == c64 ? 1e-11 : 1e-4;
}

// Complex numbers and 64-bit integers give two each.
std::vector<double> values_of(const array& x) {
  x.eval();
  std::vector<double> values;
  if (x.iscomplex()) {
    for (const naive::Complex z : naive::numbers_of(x))
      values.insert(values.end(), {z.real(), z.imag()});
  } else if (x.type() == s64 || x.type() == u64) {
    std::vector<int32_t> halves(2 * x.elements());
    x.host(halves.data());
    values.assign(halves.begin(), halves.end());
  } else {
    values = naive::to_host(x).values;
  }
  return values;
}

array tamed(const array& x) {
  if (x.iscomplex()) return af::complex(tamed(af::real(x)), tamed(af::imag(x)));
  if (x.isfloating()) return af::round(af::clamp(x, -4, 4) * 4) / af::constant(4, 1, x.type());
  return x.isbool() ? x : x % af::constant(9, 1, x.type());
}

}  // namespace

Program::Program(unsigned seed, bool has_plain_operands)
    : random_(seed),
      has_plain_operands_(has_plain_operands),
      most_elements_(below(6) == 0 ? 70'000 : 1500) {}

dim4 Program::dims(int rank, dim_t least) {
  constexpr std::array<dim_t, 16> extents = {1,  2,  3,   4,   5,    8,    12,   17,
                                             32, 67, 128, 260, 1024, 1500, 9000, 66000};
  dim4 dims(least, rank > 1 ? least : 1);
  for (int turn = 0; turn < 6; ++turn) {
    dim4 next = dims;
    const int dim = (below(3) == 0 ? below(4) : below(2)) % rank;
    next[dim] = std::max(dims[dim], extents[below(extents.size())]);
    if (next.elements() <= most_elements_) dims = next;
  }
  return dims;
}

dim4 Program::small(int rank, dim_t most) {
  dim4 dims(1);
  for (int dim = 0; dim < rank; ++dim) dims[dim] = from(1, most);
  return dims;
}

dim4 Program::stretching_to(dim4 dims) {
  if (below(3) == 0) dims[below(4)] = 1;
  return dims;
}

af::seq Program::range(dim_t extent) {
  if (extent == 0 || below(3) == 0) return af::span;
  const double first = below(extent);
  const double last = below(extent);
  return {first, last, from(1, 3) * (last < first ? -1.0 : 1.0)};
}

array Program::whole_numbers(af::dtype type, const dim4& dims, int least, int most) {
  return naive::to_device(naive::whole_numbers(dims, least, most, random_), type);
}

array Program::fresh(af::dtype type, const dim4& dims) {
  if (is_among(type, complexes)) {
    const array real = fresh(type == c32 ? f32 : f64, dims);
    return af::eval(af::complex(real, fresh(real.type(), dims)));
  }
  const bool is_float = is_among(type, floats);
  const bool is_signed = is_float || is_among(type, {s8, s16, s32, s64});
  naive::Array numbers =
      naive::whole_numbers(dims, is_signed ? -8 : 0, type == b8 ? 1 : 8, random_);
  for (double& number : numbers.values) number /= is_float ? 4 : 1;
  if (step_->kind == exact && flag()) {
    constexpr double wild[] = {NAN, INFINITY, -INFINITY, 1e30, -3e9, 65504, 1e-40, 1.0 / 3};
    for (dim_t turn = 0; turn <= dims.elements() / 8; ++turn)
      numbers.values[below(dims.elements())] = wild[below(std::ssize(wild))];
  }
  return naive::to_device(numbers, type);
}

array Program::disguised(af::dtype type, const dim4& dims) {
  const int dim = below(2);
  switch (below(9)) {
    case 0:
    case 1: {
      dim4 whole = dims;
      std::array<af::seq, 4> part;
      for (int axis = 0; axis < 4; ++axis) {
        const int first = axis == dim || below(4) == 0 ? below(4) : 0;
        const int step = axis == dim ? from(1, 2) : 1;
        whole[axis] = first + step * dims[axis];
        part[axis] = af::seq(first, static_cast<double>(whole[axis] - step), step);
      }
      return fresh(type, whole)(part[0], part[1], part[2], part[3]);
    }
    case 2: return fresh(type, {dims[1], dims[0], dims[2], dims[3]}).T();
    case 3: return af::flip(fresh(type, dims), dim);
    case 4: return af::shift(af::moddims(fresh(type, dims.elements()), dims), 1, -2);
    case 5: {
      dim4 line = dims;
      dim4 repeats(1);
      std::swap(line[dim], repeats[dim]);
      return af::tile(fresh(type, line), repeats);
    }
    case 6: {
      const array chosen = fresh(type, dims);
      return af::select(fresh(b8, stretching_to(dims)), chosen, 1.0);
    }
    default: return fresh(type, dims);
  }
}

array Program::reused(af::dtype type, const dim4& dims) {
  array x = reusable_[below(std::ssize(reusable_))];
  if (x.dims() != dims) {
    const array repeated = af::tile(af::flat(x), dims.elements() / x.elements() + 1);
    x = af::moddims(repeated(af::seq(static_cast<double>(dims.elements()))), dims);
  }
  // Back ends may give either zero from min, max and sums, and division would show which.
  if (x.isfloating()) x = x + af::constant(0, 1, x.type());
  x = (is_among(type, complexes) ? x : af::real(x)).as(type);
  return step_->kind == exact ? x : tamed(x);
}

array Program::operand(af::dtype type, const dim4& dims) {
  dim4 own = dims;
  if (below(25) == 0) {
    has_mistake_ = true;
    if (flag()) {
      type = this->type(all_types);
    } else {
      const int dim = below(4);
      own[dim] = flag() ? 0 : own[dim] + 1;
    }
  }
  if (own.elements() == 0) return array(own, type);
  tolerance_ = std::max(tolerance_, tolerance_of(type));
  const array x = !reusable_.empty() && flag() ? reused(type, own) : disguised(type, own);
  return has_plain_operands_ ? af::eval(x.copy()) : x;
}

void Program::note(const array& result) {
  if (result.issparse())
    return give(af::sparseGetValues(result), af::sparseGetRowIdx(result),
                af::sparseGetColIdx(result));
  std::ostringstream heading;
  heading << step_->name << " gave type " << result.type() << " and dims " << result.dims();
  Outcome& outcome = outcomes_.emplace_back(Outcome{heading.str()});
  if (has_mistake_ || result.isempty()) return result.eval();
  unread_.push_back({result, outcomes_.size() - 1});
  if (step_->kind != rounded) return reusable_.push_back(result);
  if (result.isfloating()) {
    outcome.tolerance = std::max(tolerance_, tolerance_of(result.type()));
  } else {
    outcome.slack = result.isbool() ? 0 : 1;
  }
}

void Program::take(const Step& step) {
  step_ = &step;
  tolerance_ = 0;
  has_mistake_ = false;
  try {
    step.take(*this);
  } catch (const af::exception& error) {
    outcomes_.push_back(
        {step.name + std::string(" threw ") + std::to_string(error.err()) + ": " + error.what()});
    if (error.err() == AF_ERR_INTERNAL) ADD_FAILURE() << outcomes_.back().heading;
  }
}

std::vector<Outcome> Program::run(const Step& last) && {
  for (int before = below(3); before > 0;) {
    const Family& family = families()[below(std::ssize(families()))];
    const Step& step = family.steps[below(std::ssize(family.steps))];
    if (step.kind == rounded) continue;
    take(step);
    --before;
  }
  take(last);
  // The last first, while the earlier ones are still lazy.
  for (auto kept = unread_.rbegin(); kept != unread_.rend(); ++kept)
    outcomes_[kept->outcome].values = values_of(kept->array);
  return std::move(outcomes_);
}

}  // namespace agreement
