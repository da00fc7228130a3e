// As much of Khronos's header as <af/opencl.h> uses, so that a build without OpenCL has the same
// functions, and they can say why they do not work.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
using cl_context = struct _cl_context*;
using cl_command_queue = struct _cl_command_queue*;
using cl_device_id = struct _cl_device_id*;
using cl_mem = struct _cl_mem*;

extern "C" int clRetainMemObject(cl_mem memory);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
