// What the compiler and the operations know of a device. They never ask which back end it is.
#pragma once

#include <cstddef>

namespace kiln {

// The kind of processor that schedules are made for.
enum class TargetKind {
  cpu,  // A few cores, each running a wide work-group one instruction at a time.
  gpu,  // Thousands of independent threads that want coalesced, wide accesses.
};

struct Target {
  TargetKind kind = TargetKind::cpu;
  bool is_host = false;       // Its memory is the program's own.
  bool has_addresses = true;  // Its memory is named by addresses, and not by opaque handles.
  bool has_doubles = true;
  bool groups_may_wait = false;  // For the atomics of earlier groups, which start first.
  // A group's threads do, so barriers may stand in any branch. In return, its size is a power of
  // two and there is no private memory.
  bool runs_in_step = false;
  bool has_matrix_units = false;   // So a kernel may start from a matrix product.
  int max_threads = 4096;          // In a work-group; a power of two.
  int largest_group = 1024;        // For users' kernels.
  size_t shared_bytes = 48 << 10;  // Of work-group memory.
  int compute_units = 1;
  ptrdiff_t cache_bytes = 1 << 20;  // Of the largest that a CPU's core has to itself.
  size_t memory = 0;
  size_t largest_allocation = 0;
};

}  // namespace kiln
