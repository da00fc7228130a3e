// A seeded program of a few steps. It gives each step its operands, and notes what comes of it.
#pragma once

#include <span>
#include <string>

#include "support/naive.h"

namespace agreement {

class Program;

// A tame number is a multiple of 1/4 and at most 8 in size, so that sums of products are exact.
enum Kind {
  exact,    // It gives the same bits everywhere, whatever its operands.
  tame,     // The same, for tame operands.
  rounded,  // It takes tame operands, and back ends round differently. No later step sees it.
};

struct Step {
  const char* name;
  Kind kind;
  void (*take)(Program&);
};

struct Family {
  const char* name;
  std::vector<Step> steps;
};

const std::vector<Family>& families();

struct Outcome {
  std::string heading;   // The step, and its result's type and dims or else its error.
  double tolerance = 0;  // A fraction of the largest magnitude, or of 1 if that is larger.
  double slack = 0;      // Beyond that.
  std::vector<double> values;
};

using Types = std::vector<af::dtype>;
inline const Types singles = {f32, f64};
inline const Types complexes = {c32, c64};
inline const Types fields = {f32, f64, c32, c64};
inline const Types floats = {f16, kiln::bf16, f32, f64};
inline const Types integers = {s8, u8, s16, u16, s32, u32, s64, u64};
inline const Types reals = {f16, kiln::bf16, f32, f32, f64, s8,  u8,
                            s16, u16,        s32, u32, s64, u64, b8};
inline const Types all_types = {f16, kiln::bf16, f32, f64, c32, c64, s8, u8,
                                s16, u16,        s32, u32, s64, u64, b8};

class Program {
 public:
  // Plain operands are copied into memory of their own. Others stay views and lazy expressions.
  Program(unsigned seed, bool has_plain_operands);

  // It takes up to two steps of any family first, whose results the last may get.
  std::vector<Outcome> run(const Step& last) &&;

  int below(dim_t bound) { return static_cast<int>(random_() % bound); }
  int from(dim_t least, dim_t most) { return static_cast<int>(least + below(most - least + 1)); }
  bool flag() { return below(2) == 0; }
  // Seldom the last two, and more seldom one that does not exist.
  int dim() { return below(40) == 0 ? 4 : below(3) == 0 ? below(4) : below(2); }
  template <class Enum>
  Enum choice(int least, int most) {
    return static_cast<Enum>(from(least, most));
  }
  af::dtype type(const Types& types) { return types[below(std::ssize(types))]; }
  // Of any size along the first `rank` dims, and at least `least` along the first two.
  af::dim4 dims(int rank = 4, dim_t least = 1);
  af::dim4 small(int rank, dim_t most);
  af::dim4 stretching_to(af::dim4 dims);
  af::seq range(dim_t extent);

  // Now and then it has other dims or another type. Then only the results' headings are noted.
  af::array operand(af::dtype type, const af::dim4& dims);
  af::array operand(const Types& types, const af::dim4& dims) { return operand(type(types), dims); }
  af::array operand(const Types& types) { return operand(types, dims()); }
  af::array like(const af::array& x) { return operand(x.type(), x.dims()); }
  af::array whole_numbers(af::dtype type, const af::dim4& dims, int least, int most);

  template <class... Results>
  void give(const Results&... results) {
    (note(results), ...);
  }

 private:
  struct Kept {
    af::array array;
    size_t outcome;
  };

  void take(const Step& step);
  void note(const af::array& result);
  void note(double result) { note(af::constant(result, 1, f64)); }
  af::array fresh(af::dtype type, const af::dim4& dims);
  af::array disguised(af::dtype type, const af::dim4& dims);
  af::array reused(af::dtype type, const af::dim4& dims);

  std::mt19937 random_;
  bool has_plain_operands_;
  dim_t most_elements_;
  const Step* step_ = nullptr;
  double tolerance_ = 0;
  bool has_mistake_ = false;
  std::vector<Outcome> outcomes_;
  std::vector<Kept> unread_;
  std::vector<af::array> reusable_;
};

}  // namespace agreement
