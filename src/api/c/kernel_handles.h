// What stands behind a kiln_kernel.
#pragma once

#include "kernels/user_kernel.h"

namespace kiln::api {

using kernels::Listing;
using kernels::UserKernel;

// Fails unless the handle is a kernel, and that takes `count` arguments and runs on the device.
std::shared_ptr<UserKernel> kernel_taking(kiln_kernel handle, const kiln_argument* arguments,
                                          int count, const Device& device);

// The array that is the argument for that parameter. Fails unless it has the parameter's type.
Array array_argument(const Listing& listing, int position, af_array handle);

}  // namespace kiln::api
