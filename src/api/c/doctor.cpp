// The report of `kiln doctor`. It is gathered as JSON, and the text is made from that.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "af/util.h"
#include "api/c/entry.h"
#include "api/c/release_trial.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "io/image/files.h"
#include "io/npz.h"
#include "kiln/devices.h"
#include "loader/dependencies.h"
#include "loader/library.h"
#include "loader/trial.h"
#include "ops/data/create.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "platform/disk_cache.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "plot/screen.h"

namespace kiln::api {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// Empty if the work succeeds.
template <class Work>
std::string problem_of(const Work& work) {
  try {
    work();
    return "";
  } catch (const Failure& failure) {
    return failure.what();
  }
}

void prove(Device& device) {
  // It is large enough to go to a vendor's library.
  const Array numbers = ops::iota(device, DType::f32, {32, 32, 1, 1});
  const Array product =
      ops::matmul(numbers, MatrixForm::plain, ops::identity(device, DType::f32, numbers.shape()),
                  MatrixForm::plain);
  const double total = first_element(ops::sum(product, every_axis)).value().real();
  constexpr double expected = 1023.0 * 1024 / 2;
  if (total != expected) fail(Error::driver, "a test kernel gave {}, not {}", total, expected);
  device.open_vendor_libraries();
}

Json backend_report(Backend backend) {
  const BackendState& state = state_of(backend);
  Json devices = Json::array();
  bool works = false;
  for (const auto& device : state.devices) {
    const DeviceInfo& info = device->info();
    const std::string problem = problem_of([&] { prove(*device); });
    works |= problem.empty();
    devices.push_back({{"index", info.index},
                       {"name", info.name},
                       {"memory_bytes", info.target.memory},
                       {"architecture", info.architecture},
                       {"toolkit", info.toolkit},
                       {"gpu", info.is_gpu},
                       {"doubles", info.target.has_doubles},
                       {"remark", info.remark},
                       {"works", problem.empty()},
                       {"problem", problem}});
  }
  return {{"name", describe(backend)},
          {"works", works},
          {"problem", state.problem ? state.problem->what() : ""},
          {"devices", devices},
          {"skipped", state.skipped}};
}

// It is asked in another process, since it may be anything.
std::string release_of(const std::string& path) {
  const Dependencies dependencies = follow_dependencies(path);
  const std::string& fault = dependencies.fault;
  if (dependencies.is_dangerous) return text("not safe to load ({})", fault);
  const Verdict verdict = run_trial(dependencies, &release_trial, "", settings().trial_seconds);
  if (verdict.outcome == Verdict::passed) return verdict.detail;
  return fault.empty() ? "a library that does not tell its version" : text("broken ({})", fault);
}

// Programs and wrappers that load by name would get these in place of ours.
Json rival_installations() {
  Json warnings = Json::array();
  const fs::path own = own_path();
  // A binding has its own engine, so no other can take its place.
  if (!own.filename().string().starts_with(is_windows ? "af" : "libaf")) return warnings;
  for (const char* name : {"af", "afcpu", "afcuda", "afopencl"}) {
    const std::string file = text(is_windows ? "{}.dll" : "lib{}.so.3", name);
    Paths copies;
    if (const auto root = environment("AF_PATH"))
      copies = copies_in({*root + "/lib64", *root + "/lib"}, file);
    if (copies.empty())
      copies = is_windows ? copies_in(folders_in("PATH"), file) : system_copies(file);
    std::error_code ignored;
    if (copies.empty() || real_path(copies.front(), ignored).parent_path() == own.parent_path())
      continue;
    warnings.push_back(text(
        "{} is {}, but {} is ArrayFire {} ({}). Remove it, or put {} first in {} "
        "and its parent in AF_PATH",
        copies.front(), release_of(copies.front()), own.string(), AF_VERSION, af_get_revision(),
        own.parent_path().string(), is_windows ? "PATH" : "LD_LIBRARY_PATH"));
  }
  return warnings;
}

Json gather() {
  forget_trials();
  Json report = {{"kiln", KILN_VERSION},
                 {"arrayfire", AF_VERSION},
                 {"path", own_path()},
                 {"cache", DiskCache::user_folder().string()},
                 {"cache_problem", DiskCache(DiskCache::user_folder()).problem()}};
  report["warnings"] = rival_installations();
  for (const Backend backend : backends_by_preference)
    report["backends"].push_back(backend_report(backend));
  report["default"] = describe(preferred_backend());
  io::try_image_libraries();
  io::try_archive_libraries();
  plot::try_window_libraries();
  for (const LibraryRecord& record : library_records()) {
    report["libraries"].push_back({{"name", record.purpose},
                                   {"path", record.path},
                                   {"version", record.version},
                                   {"problem", record.problem},
                                   {"rejected", record.rejections}});
  }
  return report;
}

std::string indented(int indent, const std::string& content) {
  std::string lines;
  for (const std::string& line : split(content, '\n'))
    lines.append(indent, ' ').append(line).append("\n");
  return lines;
}

std::string as_text(const Json& report) {
  std::string lines;
  const auto words = [](const Json& value) { return value.get<std::string>(); };
  const auto line = [&](int indent, const std::string& content) {
    lines += indented(indent, content);
  };
  line(0, text("Kiln {}, with the interface of ArrayFire {}, at {}", words(report["kiln"]),
               words(report["arrayfire"]), words(report["path"])));
  const std::string cache_problem = words(report["cache_problem"]);
  line(0, text("The default back end is {}. {}", words(report["default"]),
               cache_problem.empty()
                   ? text("Compiled kernels are kept in \"{}\".", words(report["cache"]))
                   : cache_problem));
  for (const Json& warning : report["warnings"]) line(0, "Warning: " + words(warning));
  for (const Json& backend : report["backends"]) {
    lines +=
        text("\n{}: {}\n", words(backend["name"]), backend["works"] ? "works" : "does not work");
    line(2, words(backend["problem"]));
    const std::string architecture_label = backend["name"] == "CUDA"     ? "compute capability "
                                           : backend["name"] == "OpenCL" ? "OpenCL "
                                                                         : "";
    for (const Json& device : backend["devices"]) {
      line(2, text("[{}] {}, {} MB, {}, {}: {}", device["index"].get<int>(), words(device["name"]),
                   device["memory_bytes"].get<size_t>() >> 20,
                   architecture_label + words(device["architecture"]), words(device["toolkit"]),
                   device["works"] ? "ran a kernel" : words(device["problem"])));
      line(6, words(device["remark"]));
    }
    for (const Json& reason : backend["skipped"]) line(2, words(reason));
  }
  lines += "\nLibraries\n";
  for (const Json& library : report["libraries"]) {
    const std::string problem = words(library["problem"]);
    const std::string name = words(library["name"]);
    const std::string version = words(library["version"]);
    if (!problem.empty()) {
      const std::string cause = problem.substr(0, problem.find('\n'));
      // A back end's own section may have given it.
      const bool is_known = lines.find(cause) != std::string::npos;
      line(2, is_known ? name + ": see above" : cause);
      if (!is_known) line(4, problem.substr(cause.size()));
      continue;
    }
    line(2, text("{}: {}{}", name, words(library["path"]),
                 version.empty() ? "" : ", version " + version));
    for (const Json& rejection : library["rejected"]) line(4, "passed over " + words(rejection));
  }
  return lines;
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_diagnose(char** report, kiln_report_format format, int* working) {
  return entry(report, [&] {
    if (format != KILN_REPORT_TEXT && format != KILN_REPORT_JSON) {
      fail(Error::argument, "format is {}, which is not a kiln_report_format",
           static_cast<int>(format));
    }
    const Json facts = gather();
    int mask = 0;
    for (size_t number = 0; number < backends_by_preference.size(); ++number) {
      if (facts["backends"][number]["works"])
        mask |= static_cast<int>(backends_by_preference[number]);
    }
    // A path need not be UTF-8.
    char* result =
        allocated_text(format == KILN_REPORT_TEXT
                           ? as_text(facts)
                           : facts.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
    if (working != nullptr) *working = mask;
    return result;
  });
}
