// The kiln command.
#include <arrayfire.h>
#include <kiln/devices.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/bench.h"

namespace {

const std::map<std::string, af_backend> backends = {
    {"cpu", AF_BACKEND_CPU}, {"cuda", AF_BACKEND_CUDA}, {"opencl", AF_BACKEND_OPENCL}};

int doctor(bool as_json, const std::vector<std::string>& required) {
  char* text = nullptr;
  int working = 0;
  const bool has_report =
      kiln_diagnose(&text, as_json ? KILN_REPORT_JSON : KILN_REPORT_TEXT, &working) == AF_SUCCESS;
  if (!has_report) af_get_last_error(&text, nullptr);
  (has_report ? std::cout : std::cerr) << text << (has_report ? "" : "\n");
  af_free_host(text);
  int status = has_report ? 0 : 1;
  for (const std::string& name : required) {
    if ((working & backends.at(name)) != 0) continue;
    std::cerr << "kiln: " << name << " is required, and does not work\n";
    status = 1;
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Kiln, an array library for CPUs and GPUs", "kiln");
  app.set_version_flag("--version",
                       "Kiln " KILN_VERSION ", with the interface of ArrayFire " AF_VERSION);
  app.require_subcommand(1);
  bool as_json = false;
  std::vector<std::string> required;
  CLI::App* command = app.add_subcommand(
      "doctor", "Try every back end, device and library, and say why any does not work");
  command->add_flag("--json", as_json, "Print JSON, for a bug report");
  command->add_option("--require", required, "Exit with status 1 unless these back ends work")
      ->transform(CLI::IsMember(backends, CLI::ignore_case));

  bench::Options options;
  std::string backend;
  int device = 0;
  CLI::App* timing = app.add_subcommand("bench", "Time the benchmark's workloads on a device");
  timing
      ->add_option("workloads", options.names,
                   "Names of workloads, or kernels, programs, images or loops")
      ->capture_default_str();
  timing->add_option("--backend", backend, "By default, the best that works")
      ->transform(CLI::IsMember(backends, CLI::ignore_case));
  const CLI::Option* chosen = timing->add_option("--device", device, "Its number in kiln doctor");
  timing->add_option("--size", options.size, "In place of each workload's own")
      ->check(CLI::Range(1LL, 1LL << 40));
  timing->add_flag("--json", options.as_json, "Print a line of JSON for each workload");
  timing
      ->add_option("--folder", options.folder,
                   "Read the inputs from here and write the results, as raw f32")
      ->check(CLI::ExistingDirectory);

  CLI11_PARSE(app, argc, argv);
  if (command->parsed()) return doctor(as_json, required);
  if (!backend.empty()) af::setBackend(backends.at(backend));
  if (!chosen->empty()) af::setDevice(device);
  bench::run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "kiln: " << error.what() << '\n';
  return 1;
}
