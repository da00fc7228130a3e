#include "exec/launch.h"

#include "base/lru_cache.h"
#include "compiler/codegen/lowering.h"
#include "exec/evaluate.h"
#include "exec/tracing.h"

namespace kiln {

ir::Value Elements::place_of(ir::Value position) const {
  return (offset_ + cast(position, index_type())) * (is_complex(type_) ? 2 : 1);
}

Number Elements::load(ir::Value position, ir::Value guard) const {
  ir::Builder& builder = *offset_.builder;
  const ir::Value place = place_of(position);
  if (!is_complex(type_)) return builder.load(memory_, place, guard);
  const ir::Value real = builder.load_part(memory_, place, guard, 2, 0);
  return {real, builder.load_part(memory_, place, guard, 2, 1)};
}

void Elements::store(ir::Value position, const Number& number, ir::Value guard) const {
  ir::Builder& builder = *offset_.builder;
  const ir::Value place = place_of(position);
  if (is_complex(type_))
    return builder.store_wide(memory_, place, std::array{number.real, number.imag}, guard);
  builder.store(memory_, place, cast(number.real, type_), guard);
}

ir::Value Elements::update_atomically(ir::Op combine, ir::Value position, ir::Value operand,
                                      ir::Value guard) const {
  return offset_.builder->atomic(combine, memory_, place_of(position), operand, guard);
}

Cell::Cell(ir::Builder& builder, DType type)
    : real_(builder.variable(builder.integer(0, real_type(type)))) {
  if (is_complex(type)) imag_ = builder.variable(builder.integer(0, real_type(type)));
}

Number Cell::get() const {
  const ir::Value real = real_.get();
  return {real, imag_.slot.exists() ? imag_.get() : ir::Value()};
}

void Cell::set(const Number& number) const {
  real_.set(number.real);
  if (number.is_complex()) imag_.set(number.imag);
}

void for_range(ir::Value first, ir::Value end, const std::function<void(ir::Value)>& body) {
  const ir::Variable counter = first.builder->variable(first);
  first.builder->repeat_while([&] { return counter.get() < end; },
                              [&] {
                                const ir::Value at = counter.get();
                                body(at);
                                counter.set(at + 1);
                              });
}

namespace detail {
namespace {

using Key = std::vector<int64_t>;

// A program, or else the most threads that the device allows it.
struct Outcome {
  ProgramRef program;
  int most_threads;
};

class Programs {
 public:
  std::optional<Outcome> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const Known* known = outcomes_.find(key);
    if (known == nullptr) return std::nullopt;
    ProgramRef program = known->program.lock();
    if (known->has_compiled && program == nullptr) return std::nullopt;
    return Outcome{std::move(program), known->most_threads};
  }
  void keep(const Key& key, const Outcome& outcome) {
    const std::lock_guard lock(mutex_);
    outcomes_.keep(key, {outcome.program, outcome.most_threads, outcome.program != nullptr});
  }

 private:
  struct Known {
    std::weak_ptr<const Program> program;
    int most_threads;
    bool has_compiled;
  };

  std::mutex mutex_;
  LruCache<Key, Known> outcomes_{4096};
};

Outcome compile(const char* name, Device& device, int threads, KernelWriter write,
                std::span<const KernelArgument> arguments, DType index_type) {
  ir::Builder builder(name, threads);
  std::vector<KernelParameter> parameters;
  for (const KernelArgument& argument : arguments) {
    KernelParameter& parameter = parameters.emplace_back();
    parameter.fixed = argument.value;
    if (argument.kind == KernelArgument::size) parameter.number = builder.argument(index_type);
    if (argument.kind == KernelArgument::scalar) parameter.number = builder.argument(argument.type);
    if (argument.array == nullptr || argument.array->is_empty()) continue;
    const DType type = argument.array->type();
    const ir::MemoryId memory = argument.kind == KernelArgument::input
                                    ? builder.input(memory_type(type))
                                    : builder.output(memory_type(type));
    parameter.elements = {memory, is_complex(type) ? type : memory_type(type),
                          builder.argument(index_type)};
  }
  write(builder, parameters);
  try {
    return {device.program_soon(builder.finish()), threads};
  } catch (const TooManyThreads& limit) {
    return {nullptr, limit.most};
  }
}

}  // namespace

void launch(const char* name, Device& device, Grid grid, KernelWriter write,
            std::span<const KernelArgument> arguments) {
  Key key = {std::bit_cast<int64_t>(&device), std::bit_cast<int64_t>(write), grid.threads};
  std::vector<Layout> layouts;
  std::vector<uint64_t> words;
  Index bytes = 0;
  Index largest = grid.groups * grid.threads;
  for (const KernelArgument& argument : arguments) {
    if (argument.kind == KernelArgument::fixed) {
      key.push_back(argument.value);
    } else if (argument.kind == KernelArgument::scalar) {
      key.push_back(static_cast<int64_t>(argument.type));
      words.push_back(argument.value);
    } else if (argument.kind == KernelArgument::size) {
      words.push_back(argument.value);
      largest = std::max(largest, std::abs(argument.value));
    } else if (const Array& array = *argument.array; array.is_empty()) {
      key.push_back(ir::none);
    } else {
      require_untraced(array, name);
      const Layout& layout = layouts.emplace_back(dense_layout_of(array));
      key.push_back(static_cast<int64_t>(array.type()));
      words.push_back(std::bit_cast<uint64_t>(layout.storage->buffer.memory()));
      words.push_back(layout.offset);
      bytes += array.node()->bytes();
      largest = std::max(largest,
                         (layout.offset + array.elements()) * (is_complex(array.type()) ? 2 : 1));
    }
  }
  const DType index_type = largest <= small_storage ? DType::s32 : DType::s64;
  key.push_back(static_cast<int64_t>(index_type));

  static auto* const programs = new Programs;
  std::optional<Outcome> outcome = programs->find(key);
  if (!outcome) {
    outcome = compile(name, device, grid.threads, write, arguments, index_type);
    programs->keep(key, *outcome);
  }
  if (outcome->program == nullptr) throw TooManyThreads(outcome->most_threads);
  device.launch({*outcome->program, grid.groups, words, bytes});
}

}  // namespace detail
}  // namespace kiln
