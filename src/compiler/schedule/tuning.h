// The choices in a GPU's schedule that change no bit of a result, and that only timing can settle
// (exec/tuner.h). 0 leaves one to the scheduler's rules.
#pragma once

#include <array>

namespace kiln {

struct Tuning {
  int threads = 0;
  int rows_per_thread = 0;
  // A thread also takes this many neighbours across memory, which may share loads and indices.
  int strip = 0;
  bool strips_last_axis = false;  // Rather than the second.
};

inline constexpr std::array<Tuning, 10> tunings = {
    {{},
     {.threads = 128},
     {.rows_per_thread = 1},
     {.rows_per_thread = 2},
     {.rows_per_thread = 4},
     {.rows_per_thread = 8},
     {.strip = 4},
     {.rows_per_thread = 1, .strip = 4},
     {.rows_per_thread = 1, .strip = 8},
     {.rows_per_thread = 1, .strip = 4, .strips_last_axis = true}}};

}  // namespace kiln
