// Looks for cliffs: prints the bandwidth of plain operations over shapes, types and sizes, in GB/s
// of input and output, on the back end that KILN_BACKEND names. An argument limits the sizes.
#include <arrayfire.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace {

using af::array;

struct Operand {
  array matrix, column, row;
};

struct Operation {
  const char* name;
  std::function<array(const Operand&)> apply;
  bool is_for_columns = false;
};

const std::vector<Operation> operations = {
    {"sum 0", [](const Operand& x) { return af::sum(x.matrix, 0); }, true},
    {"sum 1", [](const Operand& x) { return af::sum(x.matrix, 1); }},
    {"scan 0", [](const Operand& x) { return af::accum(x.matrix, 0); }, true},
    {"scan 1", [](const Operand& x) { return af::accum(x.matrix, 1); }},
    {"+ column", [](const Operand& x) { return x.matrix + x.column; }},
    {"+ row", [](const Operand& x) { return x.matrix + x.row; }, true},
    {"transpose", [](const Operand& x) { return af::transpose(x.matrix); }},
    {"sort 0", [](const Operand& x) { return af::sort(x.matrix, 0); }, true},
    {"sort 1", [](const Operand& x) { return af::sort(x.matrix, 1); }},
};

// The best of the runs that fit in the time.
double bandwidth(const Operation& operation, const Operand& x) {
  const double seconds_to_spend = af::getActiveBackend() == AF_BACKEND_CPU ? 0.3 : 0.02;
  double best = 0;
  double spent = 0;
  for (int run = 0; run < 2 || spent < seconds_to_spend; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const array result = operation.apply(x);
    result.eval();
    af::sync();
    const double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    const auto bytes = [](const array& a) {
      return static_cast<double>(a.elements() * af::getSizeOf(a.type()));
    };
    best = std::max(best, (bytes(x.matrix) + bytes(result)) / seconds / 1e9);
    spent += run > 0 ? seconds : 0;
  }
  return best;
}

array filled(const af::dim4& dims, af::dtype type = f32) {
  array x = (af::randu(dims) * 250).as(type);
  x.eval();
  return x;
}

void print_row(const std::string& name, const array& matrix) {
  const bool is_column = matrix.dims(1) == 1;
  const Operand x = {matrix, is_column ? array() : filled(matrix.dims(0), matrix.type()),
                     filled({1, matrix.dims(1)}, matrix.type())};
  std::printf("| %-18s |", name.c_str());
  for (const Operation& operation : operations) {
    if (is_column && !operation.is_for_columns) {
      std::printf(" %9s |", "");
    } else {
      std::printf(" %9.4g |", bandwidth(operation, x));
    }
  }
  std::puts("");
  std::fflush(stdout);
  af::deviceGC();
}

}  // namespace

int main(int argc, char** argv) {
  std::printf("| %-18s |", "GB/s");
  for (const Operation& operation : operations) std::printf(" %9s |", operation.name);
  std::puts("");
  const dim_t side = af::getActiveBackend() == AF_BACKEND_CPU ? 4096 : 8192;
  const auto print_shape = [](const af::dim4& dims) {
    const std::string layers = dims[2] > 1 ? " x " + std::to_string(dims[2]) : "";
    print_row(std::to_string(dims[0]) + " x " + std::to_string(dims[1]) + layers, filled(dims));
  };
  print_shape({side, side});
  print_shape({side - 3, side + 3});
  for (const dim_t thin : {3, 11, 16, 100}) {
    print_shape({thin, side * side / thin});
    print_shape({side * side / thin, thin});
  }
  print_shape({250, 250, side * side / 250 / 250});
  for (const auto& [name, type] : {std::pair("f16", f16), {"f64", f64}, {"u8", u8}})
    print_row(name, filled({side, side}, type));
  const af::seq inner(1, static_cast<double>(side));
  print_row("a view", filled({side + 2, side + 2})(inner, inner));
  const double most = argc > 1 ? std::stod(argv[1]) : 1e9;
  for (int power = 2; std::pow(10, power) <= most; ++power)
    print_row("10^" + std::to_string(power), filled(static_cast<dim_t>(std::pow(10, power))));
}
