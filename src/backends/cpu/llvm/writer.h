// Writes one function as LLVM's text. Pointers have types, which every version since 14 reads.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>

#include "base/text.h"
#include "ir/kernel.h"

namespace kiln::cpu::llvm {

// A scalar, or a vector of `width` lanes. A narrow float is held as its bits. A default Value is
// "no value"; as a mask it means "every lane".
struct Value {
  DType type = DType::b8;
  int width = 0;
  std::string name;
  bool is_constant = false;
  bool is_never_nan = false;

  bool exists() const { return !name.empty(); }
};

std::string type_name(DType type, int width = 0);
// As it ends the name of an intrinsic.
std::string type_suffix(DType type, int width = 0);
// With its type, as an argument is written.
std::string describe(const Value& value);

Value constant_bits(uint64_t bits, DType type);
Value integer(int64_t value, DType type = DType::s64);

// The name of an `i8*`.
using Pointer = std::string;
using Label = std::string;

// Room on the stack for one value, which starts as 0.
struct Slot {
  Pointer place;
  DType type = DType::b8;
  int width = 0;
};

// A thread has one at a time, to which arithmetic on values writes.
class Writer {
 public:
  Writer() { current_ = this; }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  static Writer& current() { return *current_; }

  template <class... Arguments>
  void line(std::string_view pattern, const Arguments&... arguments) {
    body_ += "  " + text(pattern, arguments...) + '\n';
  }

  // An instruction with a result, whose name it gives.
  template <class... Arguments>
  std::string named(std::string_view pattern, const Arguments&... arguments) {
    std::string name = text("%v{}", ++count_);
    line("{} = {}", name, text(pattern, arguments...));
    return name;
  }

  template <class... Arguments>
  Value make(DType type, int width, std::string_view pattern, const Arguments&... arguments) {
    return {type, width, named(pattern, arguments...)};
  }

  // Each argument has its type before its last word.
  std::string call(const std::string& result, const std::string& intrinsic,
                   const std::vector<std::string>& arguments);

  Value splat(const Value& value, int width);
  // Lane n of the result is lane `source(n)` of `first` and then `second`.
  Value shuffle(const Value& first, const Value& second, int width,
                const std::function<int(int)>& source);
  // Of vectors of one width, whose number is a power of two.
  Value concatenated(std::span<const Value> parts);
  // 0, step, 2 step…
  Value ramp(DType type, int width, int64_t step);
  // A u64 with a bit for each lane.
  Value bits(const Value& mask);
  Value any(const Value& mask);
  // Of a u64 that is not 0.
  Value first_bit(const Value& bits);
  Value last_bit(const Value& bits);

  Pointer element(const Pointer& first, DType type, const Value& index);
  Value address(const Pointer& place, DType type = DType::u64) {
    return make(type, 0, "ptrtoint i8* {} to i64", place);
  }
  std::string typed(const Pointer& place, DType type, int width = 0);
  Value read(const Pointer& place, DType type, int width = 0);
  void write(const Pointer& place, const Value& value);

  Slot slot(DType type, int width = 0);
  Value get(const Slot& slot);
  void set(const Slot& slot, const Value& value);

  Label label() { return text("b{}", ++count_); }
  // Control falls through to it.
  void place(const Label& label);
  // Goes there if the condition holds or is absent.
  void jump(const Label& label, const Value& condition = {});
  // Returns from the function.
  void end_early();
  void when(const Value& condition, const std::function<void()>& body);
  // For s64 values 0, `step`… below `end`. It runs at least once.
  void count(const Value& end, int step, const std::function<void(const Value&)>& body);
  // Calls `work` with the scalars of each lane in the mask, in order, and gathers what it gives.
  // Other lanes are 0.
  Value each_lane(const Value& mask, DType result, const std::vector<Value>& vectors,
                  const std::function<Value(const std::vector<Value>&)>& work);

  std::string finish(const std::string& signature) const;

 private:
  static inline thread_local Writer* current_ = nullptr;

  std::string slots_, body_;
  std::set<std::string> declarations_;
  int count_ = 0;
};

}  // namespace kiln::cpu::llvm
