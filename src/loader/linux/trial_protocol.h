// What the engine and its helper, src/trial/main.cpp, agree on.
#pragma once

#include <string>
#include <string_view>

namespace kiln::trial_protocol {

// The libraries to load first follow these.
enum Argument { library = 1, trial, note, first_dependency };

constexpr int answer_descriptor = 3;
constexpr int program_descriptor = 4;

// The helper writes `started`, and then one other mark with a detail and a final zero.
enum Mark : char { started = 'S', passed = 'P', failed = 'F', died = 'D', not_loaded = 'N' };

// The helper's executable file, which the build puts inside the engine.
std::string_view program();

std::string describe_crash(int signal);

}  // namespace kiln::trial_protocol
