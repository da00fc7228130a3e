// The kiln command.
#include <arrayfire.h>
#include <kiln/devices.h>

#include <CLI/CLI.hpp>
#include <iostream>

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

int main(int argc, char** argv) {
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
  CLI11_PARSE(app, argc, argv);
  return doctor(as_json, required);
}
