// Sequences, indices and gfor.
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <sstream>
#include <utility>

#include "api/cpp/calls.h"

namespace af {
namespace {

thread_local bool is_in_gfor = false;
// While Kiln's gfor runs, what that flag was before it.
thread_local std::optional<bool> flag_outside_gfor;
// ArrayFire's macro only toggles the flag, so in a program compiled with it the end of the loop's
// variable is the one sign of an early exit.
thread_local const seq* loop_variable = nullptr;

// f32 holds every whole number up to 2^24, every second one up to 2^25, and so on.
bool is_rounded_by_f32(const af_seq& positions, dim_t count) {
  const double step = count > 1 ? positions.step : 0;
  const double distance = static_cast<double>(count - 1) * step;
  const double reach = (std::max)(
      {std::abs(positions.begin), std::abs(distance), std::abs(positions.begin + distance)});
  if (!(reach > 0x1p24 && reach <= 0x1p53)) return false;
  const auto has_multiples_of = [&](double unit) {
    return std::fmod(positions.begin, unit) == 0 && std::fmod(step, unit) == 0;
  };
  return has_multiples_of(1) && !has_multiples_of(std::ldexp(1.0, std::ilogb(reach) - 23));
}

af_index_t from_seq(const af_seq& positions, bool is_batch = false) {
  af_index_t result = {{}, true, is_batch};
  result.idx.seq = positions;
  return result;
}

}  // namespace

using namespace calls;

int end = -1;
// Before any static constructor of a program that links the library's source in.
#ifdef _MSC_VER
#pragma warning(suppress : 4073)
#pragma init_seg(lib)
seq span = af_span;
#else
seq span __attribute__((init_priority(101))) = af_span;
#endif

void seq::init(double begin, double end, double step) {
  s = {begin, end, step};
  size = seqElements(s);
}

seq::seq(double length) : s(), size(), m_gfor(false) {
  init(0, length < 0 ? length : length - 1, 1);
}

seq::seq(double begin, double end, double step) : s(), size(), m_gfor(false) {
  const bool is_one_sided = (begin < 0) == (end < 0);
  if (step == 0 ? begin != end : is_one_sided && (end < begin) != (step < 0)) {
    std::ostringstream message;
    message << "seq: a step of " << step << " does not lead from " << begin << " to " << end;
    refuse(AF_ERR_ARG, message.str());
  }
  init(begin, end, step);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is part of the ABI.
seq::seq(seq other, bool is_gfor) : s(other.s), size(other.size), m_gfor(is_gfor) {
  if (is_gfor && !is_in_gfor) loop_variable = this;
}

seq::seq(const af_seq& s_) : s(s_), size(seqElements(s_)), m_gfor(false) {}

seq::~seq() {
  if (m_gfor && this == loop_variable) gforSet(false);
}

seq& seq::operator=(const af_seq& s) {
  init(s.begin, s.end, s.step);
  return *this;
}

seq::operator array() const {
  const bool is_reachable = (s.end - s.begin) * s.step >= 0;
  const auto count = static_cast<dim_t>(is_reachable ? size : 0);
  const auto counts = [&](dtype type) {
    return m_gfor ? range(dim4(1, 1, 1, count), 3, type) : range(dim4(count), 0, type);
  };
  if (count == 0 || !is_rounded_by_f32(s, count)) return counts(f32) * s.step + s.begin;
  if (isDoubleAvailable(getDevice())) return counts(f64) * s.step + s.begin;
  return counts(s64) * from_parts<long long>(s.step, 0) + static_cast<long long>(s.begin);
}

index::index() : impl(from_seq(af_span)) {}
index::index(int idx) : impl(from_seq({static_cast<double>(idx), static_cast<double>(idx), 1})) {}
index::index(const seq& s0) : impl(from_seq(s0.s, s0.m_gfor)) {}
index::index(const af_seq& s0) : impl(from_seq(s0)) {}

index::index(const array& idx0)
    : impl{{fetch(idx0.isbool() ? af_where : af_retain_array, idx0)}, false, false} {}

index::index(const index& idx0) : impl(idx0.impl) {
  if (!impl.isSeq) impl.idx.arr = fetch(af_retain_array, impl.idx.arr);
}

index::index(index&& idx0) noexcept : impl(std::exchange(idx0.impl, from_seq(af_span))) {}

index::~index() {
  if (!impl.isSeq) af_release_array(impl.idx.arr);
}

index& index::operator=(const index& idx0) { return *this = index(idx0); }

index& index::operator=(index&& idx0) noexcept {
  std::swap(impl, idx0.impl);
  return *this;
}

bool index::isspan() const { return impl.isSeq && isSpan(impl.idx.seq); }
const af_index_t& index::get() const { return impl; }

array lookup(const array& in, const array& idx, int dim) {
  return make(af_lookup, in, idx, resolved(in, dim));
}

void copy(array& dst, const array& src, const index& idx0, const index& idx1, const index& idx2,
          const index& idx3) {
  const af_index_t indices[] = {idx0.get(), idx1.get(), idx2.get(), idx3.get()};
  af_array target = dst.get();
  call(af_assign_gen, &target, target, AF_MAX_DIMS, +indices, src);
}

bool gforToggle() { return is_in_gfor = !is_in_gfor; }
bool gforGet() { return is_in_gfor; }

void gforSet(bool val) {
  is_in_gfor = val;
  loop_variable = nullptr;
}

array batchFunc(const array& lhs, const array& rhs, batchFunc_t func) {
  if (is_in_gfor) refuse(AF_ERR_ARG, "batchFunc: it cannot be used inside gfor");
  const auto clear = [](bool* flag) { *flag = false; };
  const std::unique_ptr<bool, decltype(clear)> guard(&(is_in_gfor = true), clear);
  return not_null(func, "batchFunc: func")(lhs, rhs);
}

}  // namespace af

void kiln::begin_gfor() {
  if (af::flag_outside_gfor) af::refuse(AF_ERR_ARG, "gfor: it cannot be used inside another gfor");
  af::flag_outside_gfor = af::gforGet();
  af::gforSet(true);
}

void kiln::end_gfor() {
  af::gforSet(std::exchange(af::flag_outside_gfor, std::nullopt).value_or(false));
}
