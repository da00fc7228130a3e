// Finds the devices, and remembers which one each thread uses.
#pragma once

#include <optional>
#include <string>

#include "device/device.h"

namespace kiln {

inline constexpr std::array backends_by_preference = {Backend::cuda, Backend::opencl, Backend::cpu};

// Why the back end does not work on this machine; nothing if it does.
std::optional<std::string> backend_problem(Backend backend);

// The one KILN_BACKEND names, or else the best that works.
Backend default_backend();

// These fail with the cause if the back end does not work. They never fall back to another.
int device_count(Backend backend);
Device& device_at(Backend backend, int index);
void activate(Backend backend);

void activate_device(int index);
Device& active_device();

}  // namespace kiln
