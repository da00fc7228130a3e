// Seeded programs run on Kiln, where they fuse, and on the naive reference, where nothing does.
// KILN_TEST_PROGRAMS sets how many of each kind.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "support/naive.h"

namespace {

using naive::At;
using Line = std::vector<double>;

struct Value {
  af::array fused;
  naive::Array plain;
};

class Program {
 public:
  // Integers are compared exactly, so they also take the steps that rounding could tip either way.
  Program(unsigned seed, af::dtype type, dim_t limit) : random_(seed), type_(type), limit_(limit) {}

  // It gives a digest of every bit of the results.
  uint64_t run() {
    add(fresh(random_dims()));
    for (dim_t steps = 3 + below(14); steps > 0 && !testing::Test::HasFailure(); --steps) {
      step();
      if (below(12) == 0) check(pick());
      if (below(3) == 0 && values_.size() > 1)
        values_.erase(values_.begin() + below(std::ssize(values_) - 1));
    }
    if (below(2) == 0) af::eval(pick().fused, pick().fused, values_.back().fused);
    for (auto value = values_.rbegin(); value != values_.rend(); ++value) check(*value);
    return digest_;
  }

 private:
  dim_t below(dim_t bound) { return static_cast<dim_t>(random_() % bound); }
  int any_dim() { return static_cast<int>(below(3) == 0 ? below(4) : below(2)); }
  bool is_exact() const { return type_ == s32; }
  Value& pick() { return below(3) > 0 ? values_.back() : values_[below(std::ssize(values_))]; }

  // It may still be lazy, and then other kernels must see the bits that it is stored with.
  static void check_one_value(const af::array& x) {
    const double greatest = af::max<double>(x);
    Line backwards = naive::to_host(af::flip(af::flat(x), 0)).values;
    std::ranges::reverse(backwards);
    const Line stored = naive::to_host(x).values;
    EXPECT_EQ(greatest, std::ranges::max(stored));
    EXPECT_EQ(backwards, stored);
  }

  void check(const Value& value) {
    if (!is_exact() && below(3) == 0) check_one_value(value.fused);
    EXPECT_TRUE(naive::matches(value.fused, value.plain, is_exact() ? 0 : 1e-8));
    for (const double element : naive::to_host(value.fused).values)
      digest_ = digest_ * 1'000'003 + std::bit_cast<uint64_t>(element);
  }

  void add(Value value) {
    if (is_exact()) {
      for (double& x : value.plain.values) x = static_cast<int32_t>(static_cast<int64_t>(x));
    }
    values_.push_back(std::move(value));
  }

  af::dim4 random_dims() {
    constexpr std::array<dim_t, 17> extents = {1,  2,  3,   4,   5,    8,    12,   17,   32,
                                               50, 67, 128, 260, 1024, 1500, 9000, 40000};
    af::dim4 dims(1);
    for (int turn = 0; turn < 6; ++turn) {
      af::dim4 next = dims;
      const int dim = any_dim();
      next[dim] = std::max(dims[dim], extents[below(extents.size())]);
      if (next.elements() <= limit_) dims = next;
    }
    return dims;
  }

  Value fresh(const af::dim4& dims) {
    naive::Array plain =
        is_exact() ? naive::whole_numbers(dims, -9, 9, random_) : naive::reals(dims, random_);
    return {naive::to_device(plain, type_), plain};
  }

  // Something that stretches to these dims: an earlier value if there is one.
  Value partner(af::dim4 dims) {
    const auto fits = [&](const Value& other) {
      return std::ranges::equal(other.plain.dims.dims, dims.dims,
                                [](dim_t a, dim_t b) { return a == b || a == 1; });
    };
    std::vector<const Value*> candidates;
    for (const Value& value : values_) {
      if (fits(value)) candidates.push_back(&value);
    }
    if (!candidates.empty() && below(4) > 0) return *candidates[below(std::ssize(candidates))];
    if (below(2) == 0) dims[any_dim()] = 1;
    return fresh(dims);
  }

  void add_moved(const af::array& fused, const naive::Array& source, const af::dim4& dims,
                 const std::function<void(At&)>& to_source) {
    add({fused, naive::generate(dims, [&](At at) {
           to_source(at);
           return std::ranges::min(at) < 0 ? 0 : source[at];
         })});
  }

  struct Range {
    dim_t first, step, count;
    af::seq seq() const {
      return {static_cast<double>(first), static_cast<double>(first + step * (count - 1)),
              count == 1 ? 1.0 : static_cast<double>(step)};
    }
  };

  std::array<Range, 4> random_region(const af::dim4& dims) {
    std::array<Range, 4> region{};
    for (unsigned dim = 0; dim < 4; ++dim) {
      const dim_t first = below(2) == 0 ? 0 : below(std::min<dim_t>(dims[dim], 9));
      const dim_t step = below(4) == 0 ? 1 + below(3) : 1;
      const dim_t most = (dims[dim] - 1 - first) / step + 1;
      const dim_t count = below(2) == 0 ? most : 1 + below(most);
      region[dim] = below(8) == 0 ? Range{first + step * (count - 1), -step, count}
                                  : Range{first, step, count};
    }
    return region;
  }

  void arithmetic(const Value& x) {
    const Value y = partner(x.plain.dims);
    switch (below(6)) {
      case 0: return add({x.fused + y.fused, zip(x.plain, y.plain, std::plus())});
      case 1:
        return add({y.fused - x.fused * 3,
                    zip(y.plain, x.plain, [](double a, double b) { return a - 3 * b; })});
      case 2:
        return add({af::max(x.fused, y.fused),
                    zip(x.plain, y.plain, [](double a, double b) { return std::max(a, b); })});
      default: break;
    }
    if (!is_exact()) {
      // The sine of a large total would magnify the rounding in that total.
      return add({af::sin(af::atan(x.fused)) * af::tanh(y.fused * 0.1) + af::exp(-af::abs(x.fused)),
                  zip(x.plain, y.plain, [](double a, double b) {
                    return std::sin(std::atan(a)) * std::tanh(b * 0.1) + std::exp(-std::abs(a));
                  })});
    }
    add({af::select(x.fused < y.fused, x.fused * (y.fused % 7), y.fused / 3),
         zip(x.plain, y.plain,
             [](double a, double b) { return a < b ? a * std::fmod(b, 7) : std::trunc(b / 3); })});
  }

  void reduction(const Value& x) {
    const int dim = any_dim();
    const dim_t kind = below(5);
    if (kind == 0) {
      add({af::min(x.fused, dim),
           reduce(x.plain, dim, [](const Line& line) { return std::ranges::min(line); })});
    } else if (kind == 1 && is_exact()) {
      af::array best;
      af::array position;
      af::max(best, position, x.fused, dim);
      add({position.as(s32) + best, reduce(x.plain, dim, [](const Line& line) {
             const auto first = std::ranges::max_element(line);
             return *first + static_cast<double>(first - line.begin());
           })});
    } else if (kind == 2) {
      const Line& all = x.plain.values;
      add({af::sum<af::array>(x.fused),
           {af::dim4(1), {std::accumulate(all.begin(), all.end(), 0.0)}}});
    } else {
      add({af::sum(x.fused, dim), reduce(x.plain, dim, [](const Line& line) {
             return std::accumulate(line.begin(), line.end(), 0.0);
           })});
    }
    const Value total = values_.back();
    if (below(2) == 0) add({x.fused - total.fused, zip(x.plain, total.plain, std::minus())});
  }

  void running_sum(const Value& x) {
    const int dim = any_dim();
    naive::Array totals = x.plain;
    naive::for_each(totals.dims, [&](At at) {
      double& total = totals.values[totals.position(at)];
      if (at[dim]-- > 0) total += totals[at];
    });
    add({af::accum(x.fused, dim), totals});
  }

  void slice(const Value& x) {
    const auto r = random_region(x.plain.dims);
    add_moved(x.fused(r[0].seq(), r[1].seq(), r[2].seq(), r[3].seq()), x.plain,
              {r[0].count, r[1].count, r[2].count, r[3].count}, [&](At& at) {
                for (int dim = 0; dim < 4; ++dim) at[dim] = r[dim].first + r[dim].step * at[dim];
              });
  }

  void reorder(const Value& x) {
    std::array<unsigned, 4> order = {0, 1, 2, 3};
    std::swap(order[0], order[1 + below(2)]);
    std::swap(order[any_dim()], order[any_dim()]);
    const af::dim4& d = x.plain.dims;
    add_moved(af::reorder(x.fused, order[0], order[1], order[2], order[3]), x.plain,
              {d[order[0]], d[order[1]], d[order[2]], d[order[3]]}, [&](At& at) {
                const At own = at;
                for (int dim = 0; dim < 4; ++dim) at[order[dim]] = own[dim];
              });
  }

  void reshape(const Value& x) {
    af::dim4 dims = x.plain.dims;
    dim_t& from = dims[any_dim()];
    const dim_t factor = below(2) == 0 ? from : std::gcd(from, 2 + below(11));
    from /= factor;
    dims[any_dim()] *= factor;
    add({af::moddims(x.fused, dims), {dims, x.plain.values}});
  }

  void shift(const Value& x) {
    const std::array<int, 2> by = {static_cast<int>(below(9)) - 4,
                                   static_cast<int>(below(3) * (below(41) - 20))};
    add_moved(af::shift(x.fused, by[0], by[1]), x.plain, x.plain.dims, [&](At& at) {
      for (int dim = 0; dim < 2; ++dim)
        at[dim] = (at[dim] - by[dim] + 40 * x.plain.dims[dim]) % x.plain.dims[dim];
    });
  }

  void pad(const Value& x) {
    const int dim = any_dim();
    af::dim4 before(0, 0, 0, 0);
    af::dim4 after(0, 0, 0, 0);
    before[dim] = below(6);
    after[dim] = below(6);
    const af::dim4 dims = x.plain.dims + before + after;
    if (dims.elements() > 2 * limit_) return;
    const auto border = static_cast<af::borderType>(below(4));
    add_moved(af::pad(x.fused, before, after, border), x.plain, dims, [&](At& at) {
      const dim_t n = x.plain.dims[dim];
      const dim_t i = at[dim] - before[dim];
      const dim_t doubled = (i + 8 * n) % (2 * n);
      if (border == AF_PAD_ZERO) at[dim] = i < n ? i : -1;
      if (border == AF_PAD_SYM) at[dim] = doubled < n ? doubled : 2 * n - 1 - doubled;
      if (border == AF_PAD_CLAMP_TO_EDGE) at[dim] = std::clamp<dim_t>(i, 0, n - 1);
      if (border == AF_PAD_PERIODIC) at[dim] = doubled % n;
    });
  }

  void tile(const Value& x) {
    af::dim4 repeats(1);
    repeats[any_dim()] = 2 + below(3);
    if ((x.plain.dims * repeats).elements() > 2 * limit_) return;
    add_moved(af::tile(x.fused, repeats), x.plain, x.plain.dims * repeats, [&](At& at) {
      for (int dim = 0; dim < 4; ++dim) at[dim] %= x.plain.dims[dim];
    });
  }

  void join(const Value& x) {
    const int dim = any_dim();
    af::dim4 dims = x.plain.dims;
    const dim_t length = std::exchange(dims[dim], 1 + below(4));
    const Value y = fresh(dims);
    dims[dim] += length;
    if (dims.elements() > 2 * limit_) return;
    add({af::join(dim, x.fused, y.fused), naive::generate(dims, [&](At at) {
           const bool is_first = at[dim] < length;
           at[dim] -= is_first ? 0 : length;
           return is_first ? x.plain[at] : y.plain[at];
         })});
  }

  void lookup(const Value& x) {
    const int dim = any_dim();
    af::dim4 dims = x.plain.dims;
    const auto last = static_cast<int>(dims[dim] - 1);
    dims[dim] = 1 + below(dims[dim] + 1);
    const naive::Array list = naive::whole_numbers(dims[dim], 0, last, random_);
    add_moved(af::lookup(x.fused, naive::to_device(list, u32), dim), x.plain, dims,
              [&](At& at) { at[dim] = static_cast<dim_t>(list.values[at[dim]]); });
  }

  // The values may come from the target itself, and other values may still be reading it.
  void assign(Value& x) {
    const auto r = random_region(x.plain.dims);
    const af::dim4 dims(r[0].count, r[1].count, r[2].count, r[3].count);
    Value source = partner(dims);
    if (below(2) == 0) {
      const auto front = [&](unsigned dim) { return af::seq(static_cast<double>(dims[dim])); };
      source = {x.fused(front(0), front(1), front(2), front(3)),
                naive::generate(dims, [&](const At& at) { return x.plain[at]; })};
    }
    af::dim4 repeats;
    for (unsigned dim = 0; dim < 4; ++dim) repeats[dim] = dims[dim] / source.plain.dims[dim];
    const af::index columns =
        below(3) == 0 ? af::index(af::array(r[1].seq())) : af::index(r[1].seq());
    x.fused(r[0].seq(), columns, r[2].seq(), r[3].seq()) = af::tile(source.fused, repeats);
    naive::for_each(dims, [&](const At& at) {
      At target{};
      for (int dim = 0; dim < 4; ++dim) target[dim] = r[dim].first + r[dim].step * at[dim];
      x.plain.values[x.plain.position(target)] = source.plain[at];
    });
  }

  // Every turn makes the same choices, so its work is queued, fused across `eval` and replayed.
  void loop(Value x) {
    const auto seed = random_();
    const std::mt19937 outside = random_;
    const dim_t turns = x.plain.dims.elements() > 5000 ? 3 : 10 + below(70);
    const auto half = [&](double a) { return is_exact() ? std::trunc(a / 2) : a / 2; };
    for (dim_t turn = 0; turn < turns; ++turn) {
      random_.seed(seed);
      for (dim_t updates = below(3); updates > 0; --updates) assign(x);
      const Value y = partner(x.plain.dims);
      x = {x.fused / 2 - y.fused / 2,
           zip(x.plain, y.plain, [&](double a, double b) { return half(a) - half(b); })};
      if (below(3) > 0) x.fused.eval();
      if (turn == turns / 2 && below(2) == 0) add(x);
    }
    random_ = outside;
    add(std::move(x));
  }

  void step() {
    if (below(20) == 0) return loop(pick());
    if (below(7) == 0) return assign(pick());
    using Step = void (Program::*)(const Value&);
    constexpr Step steps[] = {&Program::arithmetic,  &Program::arithmetic, &Program::arithmetic,
                              &Program::arithmetic,  &Program::reduction,  &Program::reduction,
                              &Program::running_sum, &Program::slice,      &Program::reorder,
                              &Program::reshape,     &Program::shift,      &Program::pad,
                              &Program::tile,        &Program::join,       &Program::lookup};
    const Value x = pick();
    (this->*steps[below(std::ssize(steps))])(x);
  }

  std::mt19937 random_;
  af::dtype type_;
  dim_t limit_;
  uint64_t digest_ = 0;
  std::vector<Value> values_;
};

void run_programs(af::dtype type, dim_t limit) {
  const char* wanted = std::getenv("KILN_TEST_PROGRAMS");
  // A GPU spends its time compiling.
  const int count = wanted != nullptr                          ? std::stoi(wanted)
                    : af::getActiveBackend() == AF_BACKEND_CPU ? 150
                                                               : 25;
  uint64_t digest = 0;
  for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    digest += Program(seed, type, limit).run();
  }
  testing::Test::RecordProperty("digest", std::to_string(digest));
}

TEST(RandomPrograms, SmallIntegers) { run_programs(s32, 600); }
TEST(RandomPrograms, LargeIntegers) { run_programs(s32, 130'000); }
TEST(RandomPrograms, SmallDoubles) { run_programs(f64, 2000); }
TEST(RandomPrograms, LargeDoubles) { run_programs(f64, 90'000); }

}  // namespace
