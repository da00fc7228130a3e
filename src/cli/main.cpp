// The kiln command.
#include <arrayfire.h>

#include <CLI/CLI.hpp>
#include <iostream>

namespace {

// Lists the devices of each back end, or why it has none.
void show_backends() {
  const af::Backend chosen = af::getActiveBackend();
  for (const af::Backend backend : {AF_BACKEND_CUDA, AF_BACKEND_OPENCL, AF_BACKEND_CPU}) {
    if (af_set_backend(backend) == AF_SUCCESS) {
      af::info();
      if (backend == chosen) std::puts("This is the default.");
    } else {
      char* message = nullptr;
      af_get_last_error(&message, nullptr);
      std::puts(message);
      af_free_host(message);
    }
    std::puts("");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Kiln, an array library for CPUs and GPUs", "kiln");
  app.set_version_flag("--version",
                       "Kiln " KILN_VERSION ", with the interface of ArrayFire " AF_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("info", "List the devices of each back end, or why it has none")
      ->callback(show_backends);
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
