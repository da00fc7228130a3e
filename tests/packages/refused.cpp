// Prints why it cannot have a window, or OpenCL.
#include <arrayfire.h>

#include <cstdio>

int main() {
  for (const auto attempt :
       {+[] { af::Window().show(); }, +[] { af::setBackend(AF_BACKEND_OPENCL); }}) {
    try {
      attempt();
    } catch (const af::exception& error) {
      std::puts(error.what());
    }
  }
}
