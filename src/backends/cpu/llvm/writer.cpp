#include "backends/cpu/llvm/writer.h"

#include <cmath>

#include "backends/cpu/llvm/arithmetic.h"
#include "base/scalar.h"

namespace kiln::cpu::llvm {
namespace {

bool is_held_as_float(DType type) { return type == DType::f32 || type == DType::f64; }
int bit_count(DType type) { return type == DType::b8 ? 1 : 8 * size_of(type); }

std::string listed(int width, const std::function<Value(int)>& lane) {
  std::string list;
  for (int at = 0; at < width; ++at) list += (at == 0 ? "<" : ", ") + describe(lane(at));
  return list + '>';
}

}  // namespace

std::string type_name(DType type, int width) {
  if (width > 0) return text("<{} x {}>", width, type_name(type));
  if (is_held_as_float(type)) return type == DType::f32 ? "float" : "double";
  return type_suffix(type);
}

std::string type_suffix(DType type, int width) {
  return text("{}{}{}", width > 0 ? text("v{}", width) : "", is_held_as_float(type) ? 'f' : 'i',
              bit_count(type));
}

std::string describe(const Value& value) {
  return type_name(value.type, value.width) + ' ' + value.name;
}

Value constant_bits(uint64_t bits, DType type) {
  const int spare = 64 - bit_count(type);
  std::string name = std::to_string(static_cast<int64_t>(bits << spare) >> spare);
  if (is_held_as_float(type))
    name = text("bitcast (i{} {} to {})", bit_count(type), name, type_name(type));
  return {type, 0, name, true, is_held_as_float(type) && !std::isnan(decode(bits, type))};
}

Value integer(int64_t value, DType type) {
  return constant_bits(encode_integer(value, type), type);
}

std::string Writer::call(const std::string& result, const std::string& intrinsic,
                         const std::vector<std::string>& arguments) {
  std::vector<std::string> types;
  types.reserve(arguments.size());
  for (const std::string& argument : arguments) {
    const size_t constant = argument.find(" bitcast");
    types.push_back(argument.substr(0, std::min(constant, argument.rfind(' '))));
  }
  declarations_.insert(text("declare {} @llvm.{}({})\n", result, intrinsic, joined(types, ", ")));
  const std::string code = text("call {} @llvm.{}({})", result, intrinsic, joined(arguments, ", "));
  if (result != "void") return named("{}", code);
  line("{}", code);
  return "";
}

Value Writer::splat(const Value& value, int width) {
  if (value.width == width) return value;
  const std::string type = type_name(value.type, width);
  const std::string first = named("insertelement {} undef, {}, i32 0", type, value);
  Value result =
      make(value.type, width, "shufflevector {0} {1}, {0} undef, <{2} x i32> zeroinitializer", type,
           first, width);
  result.is_constant = value.is_constant;
  result.is_never_nan = value.is_never_nan;
  return result;
}

Value Writer::shuffle(const Value& first, const Value& second, int width,
                      const std::function<int(int)>& source) {
  return make(first.type, width, "shufflevector {}, {}, <{} x i32> {}", first, second, width,
              listed(width, [&](int lane) { return integer(source(lane), DType::s32); }));
}

Value Writer::concatenated(std::span<const Value> parts) {
  if (parts.size() == 1) return parts.front();
  const Value lower = concatenated(parts.first(parts.size() / 2));
  return shuffle(lower, concatenated(parts.last(parts.size() / 2)), 2 * lower.width,
                 std::identity());
}

Value Writer::ramp(DType type, int width, int64_t step) {
  return {type, width, listed(width, [&](int lane) { return integer(lane * step, type); })};
}

Value Writer::bits(const Value& mask) {
  const std::string packed = named("bitcast {} to i{}", mask, mask.width);
  if (mask.width == 64) return {DType::u64, 0, packed};
  return make(DType::u64, 0, "zext i{} {} to i64", mask.width, packed);
}

Value Writer::any(const Value& mask) {
  return mask.width == 0 ? mask : apply(ir::Op::not_equal, bits(mask), integer(0, DType::u64));
}

Value Writer::first_bit(const Value& bits) {
  return {DType::s64, 0, call("i64", "cttz.i64", {describe(bits), "i1 true"})};
}

Value Writer::last_bit(const Value& bits) {
  return integer(63) - Value{DType::s64, 0, call("i64", "ctlz.i64", {describe(bits), "i1 true"})};
}

Pointer Writer::element(const Pointer& first, DType type, const Value& index) {
  return named("getelementptr i8, i8* {}, {}", first, cast(index, DType::s64) * size_of(type));
}

std::string Writer::typed(const Pointer& place, DType type, int width) {
  const std::string pointer = type_name(type, width) + '*';
  return pointer + ' ' + named("bitcast i8* {} to {}", place, pointer);
}

Value Writer::read(const Pointer& place, DType type, int width) {
  if (type == DType::b8) return cast(read(place, DType::u8, width), type);
  return make(type, width, "load {}, {}, align {}", type_name(type, width),
              typed(place, type, width), size_of(type));
}

void Writer::write(const Pointer& place, const Value& value) {
  if (value.type == DType::b8) return write(place, cast(value, DType::u8));
  line("store {}, {}, align {}", value, typed(place, value.type, value.width), size_of(value.type));
}

Slot Writer::slot(DType type, int width) {
  const std::string name = text("%s{}", ++count_);
  slots_ += text("  {0} = alloca {1}\n  store {1} zeroinitializer, {1}* {0}\n", name,
                 type_name(type, width));
  return {name, type, width};
}

Value Writer::get(const Slot& slot) {
  return make(slot.type, slot.width, "load {0}, {0}* {1}", type_name(slot.type, slot.width),
              slot.place);
}

void Writer::set(const Slot& slot, const Value& value) {
  line("store {}, {}* {}", splat(value, slot.width), type_name(slot.type, slot.width), slot.place);
}

void Writer::place(const Label& label) { body_ += text("  br label %{0}\n{0}:\n", label); }

void Writer::jump(const Label& label, const Value& condition) {
  const Label next = this->label();
  body_ += condition.exists()
               ? text("  br {0}, label %{1}, label %{2}\n{2}:\n", condition, label, next)
               : text("  br label %{}\n{}:\n", label, next);
}

void Writer::end_early() {
  line("ret void");
  body_ += label() + ":\n";
}

void Writer::when(const Value& condition, const std::function<void()>& body) {
  if (!condition.exists()) return body();
  const Label after = label();
  jump(after, !condition);
  body();
  place(after);
}

void Writer::count(const Value& end, int step, const std::function<void(const Value&)>& body) {
  const Slot counter = slot(DType::s64);
  set(counter, integer(0));
  const Label again = label();
  place(again);
  const Value at = get(counter);
  body(at);
  const Value next = at + step;
  set(counter, next);
  jump(again, next < end);
}

Value Writer::each_lane(const Value& mask, DType result, const std::vector<Value>& vectors,
                        const std::function<Value(const std::vector<Value>&)>& work) {
  const int width = vectors.front().width;
  const auto spelled = [&](const Value& vector) {
    const Slot room = slot(vector.type, width);
    set(room, vector);
    return named("bitcast {}* {} to i8*", type_name(vector.type, width), room.place);
  };
  std::vector<Pointer> places;
  places.reserve(vectors.size());
  for (const Value& vector : vectors) places.push_back(spelled(vector));
  const Pointer results = spelled(integer(0, result));
  const Slot left = slot(DType::u64);
  set(left, bits(mask.exists() ? mask : splat(integer(1, DType::b8), width)));
  const Label again = label();
  place(again);
  const Value waiting = get(left);
  when(apply(ir::Op::not_equal, waiting, integer(0, DType::u64)), [&] {
    const Value lane = first_bit(waiting);
    std::vector<Value> scalars;
    for (size_t at = 0; at < vectors.size(); ++at)
      scalars.push_back(read(element(places[at], vectors[at].type, lane), vectors[at].type));
    write(element(results, result, lane), work(scalars));
    set(left, waiting & (waiting - 1));
    jump(again);
  });
  return read(results, result, width);
}

std::string Writer::finish(const std::string& signature) const {
  return text("define void {} {{\n{}{}  ret void\n}}\n{}", signature, slots_, body_,
              joined(declarations_, ""));
}

}  // namespace kiln::cpu::llvm
