// Runs a kernel that an operation writes itself, for work that no kind of node expresses.
//
//   void write_double(ir::Builder& builder, Elements in, Elements out, ir::Value count) {…}
//   launch<write_double>("double", device, {groups, threads}, x, Out{result}, x.elements());
//
// The function runs once for each device, size of group, set of types and set of Fixed values.
#pragma once

#include "exec/primitives.h"

namespace kiln {

// An array inside a kernel, by flat position. An empty array does not exist there, and one of b8 is
// u8.
class Elements {
 public:
  Elements() = default;
  Elements(ir::MemoryId memory, DType type, ir::Value offset)
      : memory_(memory), type_(type), offset_(offset) {}

  bool exists() const { return offset_.exists(); }
  DType type() const { return type_; }
  // Positions and sizes have this type: s32 if every array of the launch allows it, else s64.
  DType index_type() const { return offset_.type(); }

  Number load(ir::Value position, ir::Value guard = {}) const;
  void store(ir::Value position, const Number& number, ir::Value guard = {}) const;
  // On 32-bit integers. It gives the old value.
  ir::Value update_atomically(ir::Op combine, ir::Value position, ir::Value operand,
                              ir::Value guard = {}) const;
  void add_atomically(ir::Value position, ir::Value amount, ir::Value guard = {}) const {
    update_atomically(ir::Op::add, position, amount, guard);
  }

 private:
  ir::Value place_of(ir::Value position) const;

  ir::MemoryId memory_ = ir::none;
  DType type_ = DType::b8;
  ir::Value offset_;
};

// A variable that holds a real or a complex number. It starts as 0.
class Cell {
 public:
  Cell(ir::Builder& builder, DType type);

  Number get() const;
  void set(const Number& number) const;

 private:
  ir::Variable real_, imag_;
};

// Runs the body for each of `first` to `end` - 1, which may be none.
void for_range(ir::Value first, ir::Value end, const std::function<void(ir::Value)>& body);

// An array that the kernel may write. It is dense, and nothing else sees its memory.
struct Out {
  const Array& array;
};

// A number that the kernel's code depends on.
struct Fixed {
  Index value;
};

struct Grid {
  Index groups;
  int threads;
};

namespace detail {

struct KernelArgument {
  enum Kind : uint8_t { input, output, size, scalar, fixed };

  KernelArgument(const Array& in) : kind(input), array(&in) {}
  KernelArgument(Out out) : kind(output), array(&out.array) {}
  KernelArgument(Index number) : kind(size), value(number) {}
  KernelArgument(const Scalar& number)
      : kind(scalar), type(number.type), value(static_cast<Index>(number.real)) {}
  KernelArgument(Fixed number) : kind(fixed), value(number.value) {}

  Kind kind;
  DType type = DType::b8;
  const Array* array = nullptr;
  Index value = 0;
};

struct KernelParameter {
  Elements elements;
  ir::Value number;
  Index fixed = 0;

  operator Elements() const { return elements; }
  operator ir::Value() const { return number; }
  operator Index() const { return fixed; }
};

using KernelWriter = void (*)(ir::Builder&, std::span<const KernelParameter>);

void launch(const char* name, Device& device, Grid grid, KernelWriter write,
            std::span<const KernelArgument> arguments);

}  // namespace detail

// An Array or Out arrives as Elements, an Index or a real Scalar as an ir::Value, and a Fixed as an
// Index.
template <auto write, class... Arguments>
void launch(const char* name, Device& device, Grid grid, const Arguments&... arguments) {
  const auto unpack = [](ir::Builder& builder, std::span<const detail::KernelParameter> list) {
    [&]<size_t... position>(std::index_sequence<position...>) { write(builder, list[position]...); }
    (std::index_sequence_for<Arguments...>());
  };
  const std::array<detail::KernelArgument, sizeof...(Arguments)> list = {arguments...};
  detail::launch(name, device, grid, unpack, list);
}

// Calls `work(threads)` with a size of group that suits the device, and again with a smaller one if
// the device refuses a kernel. So `work` must change nothing that it did not make.
template <class Work>
auto with_threads(const Device& device, const Work& work) {
  const Target& target = device.target();
  for (int threads = std::min(target.kind == TargetKind::gpu ? 256 : 1024, target.max_threads);;) {
    try {
      return work(threads);
    } catch (const TooManyThreads& limit) {
      threads = limit.most;
    }
  }
}

// The thread's place among all those of the launch.
inline ir::Value global_thread(ir::Builder& builder, DType type) {
  return cast(builder.group(), type) * builder.threads() + cast(builder.thread(), type);
}

}  // namespace kiln
