#include "cli/bench.h"

#include <kiln/statistics.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "cli/workloads/workloads.h"

namespace bench {
namespace {

constexpr int warm_up_runs = 3;
constexpr double warm_up_seconds = 0.5;
constexpr size_t least_runs = 7;
constexpr double seconds_to_spend = 0.5;

af::array read_input(const std::string& path, const af::dim4& dims) {
  std::vector<float> values(dims.elements());
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(values.data()),
                 static_cast<std::streamsize>(values.size() * sizeof(float)))) {
    throw std::runtime_error(path + " is missing or too short");
  }
  return af::array(dims, values.data());
}

void write_output(const std::string& path, const af::array& output) {
  std::vector<float> values(output.elements() * (output.iscomplex() ? 2 : 1));
  if (!output.isempty()) output.as(output.iscomplex() ? c32 : f32).host(values.data());
  std::ofstream file(path, std::ios::binary);
  if (!file.write(reinterpret_cast<const char*>(values.data()),
                  static_cast<std::streamsize>(values.size() * sizeof(float)))) {
    throw std::runtime_error(path + " could not be written");
  }
}

size_t total_bytes(const Arrays& arrays) {
  size_t bytes = 0;
  for (const af::array& array : arrays) {
    bytes += !array.issparse()
                 ? array.bytes()
                 : total_bytes({af::sparseGetValues(array), af::sparseGetRowIdx(array),
                                af::sparseGetColIdx(array)});
  }
  return bytes;
}

void write_all(const std::string& folder, const char* name, const Arrays& arrays) {
  for (size_t index = 0; index < arrays.size() && !folder.empty(); ++index) {
    if (!arrays[index].issparse())
      write_output(folder + "/" + name + std::to_string(index), arrays[index]);
  }
}

struct Figures {
  double seconds, first_seconds;
  unsigned long long kernels;
  size_t peak_bytes, data_bytes;
  double loop_seconds;  // 0 if there is no plain loop.
};

double seconds_for(const Loop& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// In ascending order.
std::vector<double> times_of(const std::function<double()>& timed_run) {
  std::vector<double> times;
  for (double spent = 0; times.size() < least_runs || spent < seconds_to_spend;
       spent += times.back())
    times.push_back(timed_run());
  std::sort(times.begin(), times.end());
  return times;
}

double median_seconds(const Loop& loop) {
  const std::vector<double> times = times_of([&] { return seconds_for(loop); });
  return times[times.size() / 2];
}

Figures measure(const Workload& workload, dim_t size, const std::string& folder) {
  Arrays inputs;
  for (const af::dim4& dims : workload.input_dims(size)) {
    inputs.push_back(folder.empty()
                         ? af::randu(dims) + 0.5
                         : read_input(folder + "/input" + std::to_string(inputs.size()), dims));
    inputs.back().eval();
  }
  if (workload.prepare != nullptr) inputs = workload.prepare(inputs, size);
  for (const af::array& input : inputs) input.eval();
  af::sync();
  Arrays outputs;
  const auto timed_run = [&] {
    outputs.clear();
    return seconds_for([&] {
      outputs = workload.run(inputs, size);
      af::sync();
    });
  };

  const double first = timed_run();
  double spent = 0;
  for (int run = 1; run < warm_up_runs || spent < warm_up_seconds; ++run) spent += timed_run();
  outputs.clear();
  kiln::reset_peak_bytes();
  const kiln_statistics before = kiln::statistics();
  const std::vector<double> times = times_of(timed_run);
  const kiln_statistics after = kiln::statistics();

  if (workload.prepare != nullptr) write_all(folder, "prepared", inputs);
  write_all(folder, "output", outputs);
  return {times[times.size() / 2],
          first,
          (after.launches - before.launches) / times.size(),
          after.peak_bytes,
          total_bytes(inputs) + total_bytes(outputs),
          workload.plain_loop != nullptr ? median_seconds(workload.plain_loop(inputs)) : 0};
}

template <class... Cells>
void print_row(const char* name, const Cells&... cells) {
  std::cout << std::left << std::setw(16) << name << std::right << std::fixed
            << std::setprecision(3);
  ((std::cout << std::setw(12) << cells), ...);
  std::cout << '\n' << std::flush;
}

}  // namespace

void run(const Options& options) {
  std::vector<const Workload*> chosen;
  for (const std::string& name : options.names)
    std::ranges::copy(workloads_named(name), std::back_inserter(chosen));
  if (!options.as_json) {
    af::info();
    std::cout << '\n';
    print_row("Workload", "Size", "ms", "First, ms", "Kernels", "Peak, MiB");
  }
  for (const Workload* workload : chosen) {
    const dim_t usual =
        af::getActiveBackend() == AF_BACKEND_CPU ? workload->sizes.cpu : workload->sizes.gpu;
    const dim_t size = options.size > 0 ? options.size : usual;
    const Figures figures = measure(*workload, size, options.folder);
    af::deviceGC();
    if (!options.as_json) {
      print_row(workload->name, size, 1000 * figures.seconds, 1000 * figures.first_seconds,
                figures.kernels, figures.peak_bytes >> 20);
      if (figures.loop_seconds > 0) print_row("  a plain loop", size, 1000 * figures.loop_seconds);
      continue;
    }
    std::cout << R"({"workload": ")" << workload->name << R"(", "size": )" << size
              << R"(, "seconds": )" << figures.seconds << R"(, "first_seconds": )"
              << figures.first_seconds << R"(, "kernels": )" << figures.kernels
              << R"(, "peak_bytes": )" << figures.peak_bytes << R"(, "data_bytes": )"
              << figures.data_bytes;
    if (figures.loop_seconds > 0) std::cout << R"(, "loop_seconds": )" << figures.loop_seconds;
    std::cout << "}\n" << std::flush;
  }
}

}  // namespace bench
