// Writes the loop over a group's lanes for one segment (uniformity.h).
#pragma once

#include "backends/cpu/llvm/accesses.h"
#include "backends/cpu/llvm/functions.h"

namespace kiln::cpu::llvm {

// What a kernel's segments share.
class Frame {
 public:
  Frame(const Analysis& analysis, int width);

  // A place in scratch memory with an element for each lane, for operand `part` of an instruction.
  Pointer lanes_of(int id, int part = 0);
  Value argument(uint64_t position);  // As a u64.
  // Whether it is a reduction whose order does not matter. Its segment leaves one vector to fold.
  bool is_totalled_by_segment(int id) const;
  size_t scratch_bytes() const { return scratch_bytes_; }

  const ir::Kernel& kernel;
  const std::vector<Uniformity>& uniformities;
  int width;
  Writer writer;
  Functions functions{writer, "%routines"};
  Accesses accesses{writer, width, "%zeros", "%scratch"};
  std::vector<Pointer> memories;
  std::vector<Value> values;    // Of what runs once for the group.
  std::vector<Slot> variables;  // Those that are not kept in scratch memory.
  // The conditions of the outer branches at which lanes have parted ways.
  std::vector<int> gates;

  // Where the next group will probably load from, as a u64. Memory would idle through a kernel's
  // busiest segment, so that one asks for it.
  struct Guess {
    Slot address;
    DType type;
  };
  std::vector<Guess> guesses;
  int busiest_segment;

 private:
  size_t reserve(size_t bytes);
  Pointer scratch_at(size_t offset);

  std::vector<std::array<size_t, 2>> offsets_;
  size_t scratch_bytes_;
};

// Instructions `begin` to `end` - 1. Of a reduction or scan, it only lays out the operands.
void write_segment(Frame& frame, int begin, int end);

// Goes to `otherwise` unless some lane passes the gates.
void write_probe(Frame& frame, const Label& otherwise);

}  // namespace kiln::cpu::llvm
