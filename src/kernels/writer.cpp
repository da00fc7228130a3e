#include "kernels/writer.h"

#include <bit>

#include "compiler/codegen/lowering.h"
#include "kernels/translator.h"

namespace kiln::kernels {
namespace {

using ir::none;
using ir::Op;
using ir::Value;

using Values = std::array<Value, 3>;

struct Memory {
  ir::MemoryId id = none;
  Value offset;
  int stride = 1;
  std::array<Value, whole_length + 1> sizes;
};

class Writer final : public Translator {
 public:
  Writer(const Listing& listing, ir::Builder& builder, const Variant& variant, bool runs_in_step)
      : Translator(listing, builder),
        variant_(variant),
        runs_in_step_(runs_in_step),
        threads_(static_cast<int>(variant.group[0] * variant.group[1] * variant.group[2])),
        memories_(listing.size()) {}

  void write() {
    for (Values* list : {&items_, &user_group_, &groups_})
      std::ranges::generate(*list, [&] { return builder().argument(DType::s32); });
    faults_ = builder().output(DType::s32);
    record_ = builder().argument(DType::s32);
    std::vector<Value> scalars(listing().parameters);
    for (int position = 0; position < listing().parameters; ++position) {
      if (is_array(listing()[position].op)) {
        add_parameter(position);
      } else {
        scalars[position] = builder().argument(listing()[position].type);
      }
    }
    add_shared_arrays();
    builder().when(find_ids(), [&] { translate(scalars); });
  }

 private:
  Value number(Index value) const { return builder().integer(value, DType::s32); }

  void add_parameter(int position) {
    Memory& memory = memories_[position];
    if (variant_.same_as[position] != position) {
      memory = memories_[variant_.same_as[position]];
      return;
    }
    bool is_written = false;
    for (int other = position; other < listing().parameters; ++other)
      is_written |= variant_.same_as[other] == position && listing()[other].is_written;
    const DType type = memory_type(listing()[position].type);
    const DType index_type = variant_.has_huge_arrays ? DType::s64 : DType::s32;
    memory.id = is_written ? builder().output(type) : builder().input(type);
    memory.offset = builder().argument(index_type);
    std::ranges::generate(memory.sizes, [&] { return builder().argument(index_type); });
  }

  Memory& own_array(int position) {
    const Value length = number(static_cast<Index>(listing()[position].immediate));
    return memories_[position] = {
               none, number(0), 1, {length, number(1), number(1), number(1), length}};
  }

  void add_shared_arrays() {
    for (int position = 0; position < listing().size(); ++position) {
      if (listing()[position].op != KILN_OP_SHARED_ARRAY) continue;
      const auto length = static_cast<int>(listing()[position].immediate);
      const DType type = memory_type(listing()[position].type);
      const ir::MemoryId id = own_array(position).id = builder().shared(type, length);
      builder().repeat(number(ceil_div(length, builder().threads())), [&](Value iteration) {
        const Value at = iteration * builder().threads() + builder().thread();
        builder().store(id, at, builder().integer(0, type), at < length);
      });
    }
    if (listing().shared_bytes > 0) builder().barrier();
  }

  // Where threads run in step, they keep their own elements side by side in shared memory.
  void add_private_array(int position) {
    const auto length = static_cast<int>(listing()[position].immediate);
    const DType type = memory_type(listing()[position].type);
    Memory& memory = own_array(position);
    if (runs_in_step_) {
      memory.stride = builder().threads();
      memory.offset = builder().thread();
      memory.id = builder().shared(type, length * memory.stride);
    } else {
      memory.id = builder().private_array(type, length);
    }
    builder().repeat(number(length), [&](Value at) {
      builder().store(memory.id, at * memory.stride + memory.offset, builder().integer(0, type));
    });
  }

  // Gives whether the thread has a work item.
  Value find_ids() {
    Value exists = threads_ < builder().threads() ? builder().thread() < threads_ : Value();
    Value thread = builder().thread();
    Value group = builder().group();
    Index threads_left = threads_;
    for (int dim = 0; dim < 3; ++dim) {
      const Index width = variant_.group[dim];
      threads_left /= width;
      local_ids_[dim] = width == 1 ? number(0) : threads_left == 1 ? thread : thread % width;
      thread = thread / width;
      const bool is_last = variant_.is_flat || dim == 2;
      group_ids_[dim] = is_last ? group : group % groups_[dim];
      group = is_last ? number(0) : group / groups_[dim];
      const Value first = group_ids_[dim] * width;
      global_ids_[dim] = first + local_ids_[dim];
      if (!listing().cooperates && width > 1)
        exists = both(exists, local_ids_[dim] < items_[dim] - first);
    }
    return exists;
  }

  // Unless work items cooperate, the user's groups are only arithmetic.
  Value id(kiln_op op, size_t dim) const {
    const bool is_real = listing().cooperates;
    switch (op) {
      case KILN_OP_GLOBAL_ID: return global_ids_[dim];
      case KILN_OP_GLOBAL_SIZE: return items_[dim];
      case KILN_OP_LOCAL_ID: return is_real ? local_ids_[dim] : global_ids_[dim] % user_group_[dim];
      case KILN_OP_LOCAL_SIZE: return is_real ? number(variant_.group[dim]) : user_group_[dim];
      case KILN_OP_GROUP_ID: return is_real ? group_ids_[dim] : global_ids_[dim] / user_group_[dim];
      default: return is_real ? groups_[dim] : items_[dim] / user_group_[dim];
    }
  }

  // The first thread to claim the record fills it in.
  void check(int position, Value holds, Value reported) {
    const kiln_op op = listing()[position].op;
    const bool writes = op != KILN_OP_CHECK && op != KILN_OP_LOAD;
    if (!(variant_.is_checked || writes) || !is_first_test_of(holds)) return;
    builder().when(!holds, [&] {
      const Value whole = cast(reported.exists() ? reported : number(0), DType::s64);
      const Value claims =
          builder().atomic(Op::exchange, faults_, record_ + int{fault_claims}, number(1));
      const std::array record = {builder().thread() + (position << fault_thread_bits),
                                 builder().group(), cast(whole, DType::s32),
                                 cast(whole >> 32, DType::s32)};
      builder().store_wide(faults_, record_ + int{fault_place}, record, equal(claims, 0));
      if (variant_.is_checked) builder().stop();
    });
  }

  // A GPU is quicker with one comparison. A CPU sees where a signed one changes its answer.
  Value is_inside(Value index, Value length) const {
    if (runs_in_step_) return (index >= 0) & (index < length);
    const DType word = size_of(index.type()) == 8 ? DType::u64 : DType::u32;
    return cast(index, word) < cast(length, word);
  }

  Value access(int position) {
    const Statement& own = listing()[position];
    const Memory& memory = memories_[own.operands[0]];
    const Value index = value(own.operands[1]);
    const Value length = memory.sizes[whole_length];
    const DType type = size_of(index.type()) == 8 ? DType::s64 : length.type();
    const Value inside = is_inside(cast(index, type), cast(length, type));
    check(position, inside, index);
    const Value place = cast(index, length.type()) * memory.stride + memory.offset;
    if (own.op == KILN_OP_LOAD) return cast(builder().load(memory.id, place, inside), own.type);
    const Value operand = value(own.operands[2]);
    if (own.op == KILN_OP_STORE) {
      builder().store(memory.id, place, cast(operand, memory_type(own.type)), inside);
      return {};
    }
    return update(own, memory.id, place, inside);
  }

  Value update(const Statement& own, ir::MemoryId memory, Value place, Value inside) {
    constexpr std::array combines = {Op::add,    Op::min,     Op::max,      Op::bit_and,
                                     Op::bit_or, Op::bit_xor, Op::exchange, Op::compare_exchange};
    const Op combine = combines.at(own.op - KILN_OP_ATOMIC_ADD);
    const Value operand = value(own.operands[2]);
    const Value replacement = value(own.operands[3]);
    if (listing()[own.operands[0]].op != KILN_OP_PRIVATE_ARRAY) {
      return replacement.exists()
                 ? builder().compare_exchange(memory, place, operand, replacement, inside)
                 : builder().atomic(combine, memory, place, operand, inside);
    }
    // GPUs have no atomics on private memory, and none is needed.
    const Value old = builder().load(memory, place, inside);
    const Value next = replacement.exists()      ? select(equal(old, operand), replacement, old)
                       : combine == Op::exchange ? operand
                                                 : apply(combine, old, operand);
    builder().store(memory, place, next, inside);
    return old;
  }

  Value translate_other(int position) override {
    const Statement& own = listing()[position];
    switch (own.op) {
      case KILN_OP_SHARED_ARRAY: break;
      case KILN_OP_PRIVATE_ARRAY: add_private_array(position); break;
      case KILN_OP_BARRIER: builder().barrier(); break;
      case KILN_OP_CHECK: {
        const Value holds = value(own.operands[0]);
        check(position, holds, value(own.operands[1]));
        break;
      }
      case KILN_OP_LENGTH:
      case KILN_OP_EXTENT:
        return cast(memories_[own.operands[0]].sizes.at(own.immediate), own.type);
      default: return own.op >= KILN_OP_LOAD ? access(position) : id(own.op, own.immediate);
    }
    return {};
  }

  const Variant& variant_;
  bool runs_in_step_;
  int threads_;
  std::vector<Memory> memories_;
  ir::MemoryId faults_ = none;
  Value record_;
  Values items_, user_group_, groups_;
  Values global_ids_, local_ids_, group_ids_;
};

}  // namespace

ir::Kernel write_kernel(const Listing& listing, const Variant& variant, const Target& target) {
  const auto threads =
      static_cast<unsigned>(variant.group[0] * variant.group[1] * variant.group[2]);
  ir::Builder builder(listing.identifier,
                      static_cast<int>(target.runs_in_step ? std::bit_ceil(threads) : threads));
  Writer(listing, builder, variant, target.runs_in_step).write();
  return builder.finish();
}

}  // namespace kiln::kernels
