#include "kernels/listing.h"

#include "base/error.h"
#include "base/type_numbers.h"

namespace kiln::kernels {
namespace {

using ir::none;

constexpr size_t most_instructions = 100'000;
constexpr int most_parameters = 300;
constexpr int most_arrays = 100;
constexpr size_t deepest_nesting = 300;
constexpr size_t most_private_bytes = 32 << 10;
constexpr uint64_t longest_own_array = 1 << 20;

bool is_between(kiln_op op, kiln_op first, kiln_op last) { return op >= first && op <= last; }

bool gives_value(kiln_op op) {
  return op < KILN_OP_BARRIER && !is_array(op) && op != KILN_OP_SET && op != KILN_OP_STORE;
}

std::string identifier_for(std::string name) {
  name.resize(std::min<size_t>(name.size(), 40));
  std::ranges::replace_if(
      name,
      [](char c) { return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9'); },
      '_');
  return "user_" + name;
}

class Checker {
 public:
  explicit Checker(Listing& listing) : listing_(listing), all_(listing.statements) {}

  void add(const kiln_instruction& given) {
    given_ = &given;
    Statement& own =
        all_.emplace_back(Statement{.op = given.op, .operands = {none, none, none, none}});
    if (!open_.empty()) own.scope = open_.back();
    if (own.op < KILN_OP_ADD) {
      check_source(own);
    } else if (own.op < KILN_OP_LOAD) {
      own.type = own.op < KILN_OP_FABS ? check_arithmetic(own.op) : check_maths(own.op);
    } else if (own.op < KILN_OP_BLOCK) {
      check_access(own);
    } else {
      check_control(own);
    }
    listing_.has_doubles |= own.type == DType::f64;
    listing_.names_groups |= is_between(own.op, KILN_OP_LOCAL_ID, KILN_OP_GROUP_COUNT);
    listing_.cooperates |= own.op == KILN_OP_SHARED_ARRAY || own.op == KILN_OP_BARRIER;
    if (is_array(own.op) || is_between(own.op, KILN_OP_GLOBAL_ID, KILN_OP_EXTENT) ||
        is_between(own.op, KILN_OP_LOAD, KILN_OP_CHECK))
      listing_.is_function = false;
  }

  void finish() const {
    if (!open_.empty())
      fail(Error::argument, "in kernel '{}', instruction {} has no END", listing_.name,
           open_.back());
  }

 private:
  int here() const { return static_cast<int>(all_.size()) - 1; }

  template <class... Arguments>
  void require(bool holds, std::string_view pattern, const Arguments&... arguments) const {
    if (holds) return;
    fail(Error::argument, "in kernel '{}', instruction {} (op {}) {}", listing_.name, here(),
         static_cast<int>(given_->op), text(pattern, arguments...));
  }

  bool has(int slot) const { return given_->operands[slot] != none; }

  Statement& operand(int slot) {
    const int position = all_.back().operands[slot] = given_->operands[slot];
    require(position >= 0 && position < here(), "has {} as operand {}, which is not before it",
            position, slot);
    Statement& found = all_[position];
    require(found.scope == none || all_[found.scope].end == none,
            "uses instruction {}, whose loop or branch has ended. Declare that value before it",
            position);
    found.last_use = here();
    return found;
  }

  DType value(int slot) {
    const Statement& found = operand(slot);
    require(gives_value(found.op), "has {} as operand {}, which gives no value",
            given_->operands[slot], slot);
    return found.type;
  }

  DType value(int slot, DType wanted) {
    const DType type = value(slot);
    require(type == wanted, "has {} as operand {}, but needs {}", type, slot, wanted);
    return type;
  }

  void integer(int slot) {
    const DType type = value(slot);
    require(is_integer(type), "has {} as operand {}, but needs an integer", type, slot);
  }

  Statement& array(int slot = 0) {
    Statement& found = operand(slot);
    require(is_array(found.op), "has {} as operand {}, which is not an array",
            given_->operands[slot], slot);
    return found;
  }

  DType named_type() const {
    const DType type = type_numbered(given_->type);
    require(!is_complex(type), "has the type {}, but types must be real", type);
    return type;
  }

  uint64_t dim(uint64_t count) const {
    require(given_->immediate < count, "names dim {}, but there are {}",
            static_cast<int64_t>(given_->immediate), count);
    return given_->immediate;
  }

  void check_own_array(Statement& own) {
    own.type = named_type();
    own.immediate = given_->immediate;
    require(own.immediate >= 1 && own.immediate <= longest_own_array,
            "has an array of length {}, which must be from 1 to {}",
            static_cast<int64_t>(own.immediate), longest_own_array);
    (own.op == KILN_OP_SHARED_ARRAY ? listing_.shared_bytes : listing_.private_bytes) +=
        own.immediate * size_of(own.type);
    require(listing_.private_bytes <= most_private_bytes,
            "brings private arrays to {} bytes, and the limit is {}", listing_.private_bytes,
            most_private_bytes);
  }

  void check_source(Statement& own) {
    switch (own.op) {
      case KILN_OP_CONSTANT:
        own.type = named_type();
        own.immediate = trimmed(given_->immediate, own.type);
        return;
      case KILN_OP_SCALAR:
      case KILN_OP_ARRAY:
        own.type = named_type();
        require(listing_.parameters++ == here(), "is a parameter, and those must come first");
        arrays_ += own.op == KILN_OP_ARRAY ? 1 : 0;
        return require(listing_.parameters <= most_parameters && arrays_ <= most_arrays,
                       "is past the limit of {} parameters, of which {} may be arrays",
                       most_parameters, most_arrays);
      case KILN_OP_SHARED_ARRAY:
      case KILN_OP_PRIVATE_ARRAY: return check_own_array(own);
      case KILN_OP_COPY: own.type = value(0); return;
      case KILN_OP_SET: value(1, value(0)); return;
      case KILN_OP_LENGTH:
      case KILN_OP_EXTENT:
        own.type = named_type();
        require(own.type == DType::s32 || own.type == DType::s64,
                "gives {}, but must give s32 or s64", own.type);
        own.immediate = own.op == KILN_OP_LENGTH ? whole_length : dim(AF_MAX_DIMS);
        array().narrow_sizes |= own.type == DType::s32 ? 1U << own.immediate : 0;
        return;
      default:
        require(is_between(own.op, KILN_OP_GLOBAL_ID, KILN_OP_GROUP_COUNT), "is unknown");
        own.type = DType::s32;
        own.immediate = dim(3);
    }
  }

  DType check_arithmetic(kiln_op op) {
    require(op <= KILN_OP_LEADING_ZEROS, "is unknown");
    if (op == KILN_OP_SELECT) {
      value(0, DType::b8);
      return value(2, value(1));
    }
    const DType type = value(0);
    if (op == KILN_OP_CAST) return named_type();
    if (op == KILN_OP_BIT_CAST) {
      const DType to = named_type();
      require(size_of(to) == size_of(type) && to != DType::b8 && type != DType::b8,
              "cannot read the bits of {} as {}", type, to);
      return to;
    }
    if (op >= KILN_OP_POPCOUNT) {
      require(is_integer(type) && size_of(type) >= 4, "does not take {}", type);
      return DType::s32;
    }
    value(1, type);
    if (op >= KILN_OP_LESS) return DType::b8;
    const bool is_logic = is_between(op, KILN_OP_AND, KILN_OP_XOR);
    require(is_integer(type) || (type == DType::b8 ? is_logic : op < KILN_OP_AND),
            "does not take {}", type);
    return type;
  }

  DType check_maths(kiln_op op) {
    require(op <= KILN_OP_RINT, "is unknown");
    const DType type = value(0);
    require(type == DType::f32 || type == DType::f64, "does not take {}", type);
    if (is_between(op, KILN_OP_POW, KILN_OP_FMA)) value(1, type);
    if (op == KILN_OP_FMA) value(2, type);
    return type;
  }

  void check_access(Statement& own) {
    require(own.op <= KILN_OP_CHECK, "is unknown");
    if (own.op == KILN_OP_BARRIER) return;
    if (own.op == KILN_OP_CHECK) {
      value(0, DType::b8);
      if (has(1)) integer(1);
      if (has(2)) array(2);
      own.immediate = has(2) ? dim(AF_MAX_DIMS) : 0;
      return;
    }
    Statement& target = array();
    own.type = target.type;
    integer(1);
    if (own.op == KILN_OP_LOAD) return;
    target.is_written = true;
    value(2, own.type);
    if (own.op == KILN_OP_ATOMIC_COMPARE_EXCHANGE) value(3, own.type);
    const bool adds_floats = own.op == KILN_OP_ATOMIC_ADD && own.type == DType::f32;
    require(
        own.op == KILN_OP_STORE || own.type == DType::s32 || own.type == DType::u32 || adds_floats,
        "is atomic, and does not take {}", own.type);
  }

  void check_jump(const Statement& own) {
    if (has(1)) value(1, DType::b8);
    int target = none;
    if (own.op == KILN_OP_CONTINUE || has(0)) {
      const Statement& found = operand(0);
      target = own.operands[0];
      const bool suits =
          found.op == KILN_OP_LOOP || (found.op == KILN_OP_BLOCK && own.op == KILN_OP_BREAK);
      require(suits && found.end == none, "jumps to {}, which is not an open loop or block",
              target);
    }
    listing_.is_function &= target != none;
    outermost_exit_.back() =
        std::min(outermost_exit_.back(), 2 * target + (own.op == KILN_OP_CONTINUE ? 1 : 0));
  }

  void close() {
    require(!open_.empty(), "has nothing to end");
    const int opener = open_.back();
    const int exit = outermost_exit_.back();
    require(all_[opener].op != KILN_OP_LOOP || exit <= 2 * opener,
            "ends a loop that nothing leaves");
    all_[opener].end = here();
    open_.pop_back();
    outermost_exit_.pop_back();
    outermost_exit_.back() = std::min(outermost_exit_.back(), exit);
  }

  void check_control(const Statement& own) {
    require(own.op <= KILN_OP_RESULT, "is unknown");
    if (is_jump(own.op)) return check_jump(own);
    if (own.op == KILN_OP_END) return close();
    if (own.op == KILN_OP_RESULT) {
      require(open_.empty(), "gives a result inside a loop or branch");
      all_.back().type = value(0);
      return listing_.results.push_back(here());
    }
    if (own.op == KILN_OP_IF) value(0, DType::b8);
    if (own.op == KILN_OP_ELSE) {
      require(!open_.empty() && all_[open_.back()].op == KILN_OP_IF, "is an ELSE without an IF");
      close();
    }
    require(open_.size() < deepest_nesting, "is nested deeper than the limit of {}",
            deepest_nesting);
    listing_.has_loops |= own.op == KILN_OP_LOOP;
    open_.push_back(here());
    outermost_exit_.push_back(INT32_MAX);
  }

  Listing& listing_;
  std::vector<Statement>& all_;
  const kiln_instruction* given_ = nullptr;
  std::vector<int> open_;
  // For the kernel and each open scope: twice the target of its farthest jump, plus 1 to continue.
  std::vector<int> outermost_exit_ = {INT32_MAX};
  int arrays_ = 0;
};

// An inlined function is a block that is mostly left at its end. Then its values need no variables.
void find_idle_blocks(std::vector<Statement>& all) {
  for (Statement& own : all) own.is_idle = own.op == KILN_OP_BLOCK;
  for (int at = 0; at < std::ssize(all); ++at) {
    const int target = all[at].operands[0];
    if (all[at].op != KILN_OP_BREAK || target == none || all[target].op != KILN_OP_BLOCK) continue;
    all[at].is_idle = all[target].end == at + 1;
    all[target].is_idle &= all[at].is_idle;
  }
  for (Statement& own : all) {
    if (own.is_idle && own.end != none) all[own.end].is_idle = true;
    if (own.scope != none && all[own.scope].is_idle) own.scope = all[own.scope].scope;
  }
}

}  // namespace

uint64_t trimmed(uint64_t bits, DType type) {
  if (type == DType::b8) return (bits & 0xff) != 0 ? 1 : 0;
  return bits & ~uint64_t{0} >> (64 - 8 * size_of(type));
}

Listing::Listing(std::string name, std::span<const kiln_instruction> instructions)
    : name(std::move(name)), identifier(identifier_for(this->name)) {
  if (instructions.size() > most_instructions) {
    fail(Error::argument, "kernel '{}' has {} instructions, and the limit is {}", this->name,
         instructions.size(), most_instructions);
  }
  Checker checker(*this);
  for (const kiln_instruction& instruction : instructions) checker.add(instruction);
  checker.finish();
  find_idle_blocks(statements);
  for (const Statement& own : statements) {
    if (own.op != KILN_OP_SET) continue;
    Statement& target = statements[own.operands[0]];
    target.is_variable |= target.scope != own.scope;
  }
}

}  // namespace kiln::kernels
