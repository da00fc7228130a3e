#include "backends/cpu/libraries/blas_library.h"

#include "backends/cpu/libraries/blas.h"
#include "backends/trials.h"
#include "platform/exit.h"
#include "platform/fork.h"
#include "runtime/host_threads.h"
#include "runtime/vendor_library.h"

namespace kiln::cpu {
namespace {

// The bundled OpenBLAS is that of scipy-openblas32, which puts a prefix on every name.
std::string name_in(const Library& library, const std::string& name) {
  const bool has_prefix = library.optional_function<void()>("scipy_openblas_get_config") != nullptr;
  return has_prefix ? "scipy_" + name : name;
}

bool is_mkl(const Library& library) {
  return library.optional_function<void()>("MKL_Get_Max_Threads") != nullptr;
}

// Some builds end the process at their first product, if they cannot load a part of themselves.
void try_product(const Library& library, std::string& /*note*/) {
  float factor = 3;
  float product = 0;
  multiply_with(BlasLibrary(library),
                {DType::f32, 1, 1, 1, 1, {{&factor}, 1}, {{&factor}, 1}, {{&product}, 1}});
  if (product != 9) fail(Error::driver, "it makes 3 times 3 {}", product);
}

void limit_threads(const Library& library, const char* getter, const char* setter) {
  auto* get = library.optional_function<int()>(name_in(library, getter).c_str());
  auto* set = library.optional_function<void(int)>(name_in(library, setter).c_str());
  if (get != nullptr && set != nullptr && get() > thread_count()) set(thread_count());
}

const BlasLibrary* open_blas() {
  // The bundled one is first, since a system's may be too old to know the processor. Fedora's
  // libopenblas is the serial build, and the threaded ones have a letter more.
  LibraryRequest request = {.purpose = "BLAS and LAPACK",
                            .files = {"libscipy_openblas.so", "libopenblasp.so.0",
                                      "libopenblaso.so.0", "libopenblas.so.0"},
                            .remedy = is_windows ? "Put the folder of OpenBLAS or MKL on PATH"
                                                 : "Install libopenblas0-pthread",
                            .trial = &blas_trial};
  if (is_windows) request.files = {"libscipy_openblas.dll", "openblas.dll", "libopenblas.dll"};
  request.files.insert(request.files.end(), mkl_files.begin(), mkl_files.end());
  const auto* blas =
      open_vendor_library<BlasLibrary>("products and factorisations on the CPU", request);
  if (blas == nullptr) return nullptr;
  precede_fork_handlers();
  precede_exit_handlers();
  const ForksDelayed delayed;
  limit_threads(blas->library, "openblas_get_num_threads", "openblas_set_num_threads");
  limit_threads(blas->library, "MKL_Get_Max_Threads", "MKL_Set_Num_Threads");
  return blas;
}

// Builds with 64-bit integers have the same names. Both kinds read these arguments alike, since the
// low half comes first, but only they write the high half of an answer.
bool has_wide_integers(const ByType& getrf) {
  int64_t one = 1;
  float matrix = 1;
  int64_t pivot = -1;
  int64_t status = -1;
  getrf.as<void(void*, void*, void*, void*, void*, void*)>(DType::f32)(&one, &one, &matrix, &one,
                                                                       &pivot, &status);
  return pivot >= 0 || status >= 0;
}

// The instructions that OpenBLAS's kernels of this name need and the processor lacks, or null.
const char* missing_instructions([[maybe_unused]] const char* core) {
#ifdef __x86_64__
  // Builds for one processor write the name in capitals.
  const std::string lower = in_lower_case(core);
  const auto is = [&](auto... names) { return ((lower == names) || ...); };
  __builtin_cpu_init();
  if (is("nehalem") && !__builtin_cpu_supports("sse4.2")) return "SSE4.2";
  if (is("sandybridge") && !__builtin_cpu_supports("avx")) return "AVX";
  if (is("haswell", "zen") && !__builtin_cpu_supports("avx2")) return "AVX2";
  if (is("skylakex", "cooperlake", "sapphirerapids") && !__builtin_cpu_supports("avx512vl"))
    return "AVX-512";
  if (is("bulldozer", "piledriver", "steamroller", "excavator") && !__builtin_cpu_supports("fma4"))
    return "FMA4";
#endif
  return nullptr;
}

// OpenBLAS obeys OPENBLAS_CORETYPE on any processor. A trial is no guard, since its verdict may be
// from before the variable was set, and a library that the program has loaded gets none.
void require_runnable_kernels(const Library& library) {
  auto* core =
      library.optional_function<const char*()>(name_in(library, "openblas_get_corename").c_str());
  const char* missing = core != nullptr ? missing_instructions(core()) : nullptr;
  if (missing == nullptr) return;
  const auto forced = environment("OPENBLAS_CORETYPE");
  fail(Error::load_library, "its {} kernels need {}, which this processor lacks{}", core(), missing,
       forced ? text(". OPENBLAS_CORETYPE is {}", *forced) : "");
}

// OpenBLAS calls its own routines by name, and so gets any that are global in the process, as MKL
// makes its own. If those take 64-bit integers, only a private copy is safe from them.
Library apart_from_wide_routines(const Library& library) {
  auto* global = reinterpret_cast<int (*)(const int64_t*, const float*, const int64_t*)>(
      is_windows ? nullptr : find_symbol(/*global*/ nullptr, "isamax_"));
  const int64_t one_unless_wide = INT64_MIN + 1;
  const int64_t step = 1;
  const float element = 1;
  if (global == nullptr || is_mkl(library) || global(&one_unless_wide, &element, &step) == 1)
    return library;
  return {load_private_copy(library.path()), library.path()};
}

}  // namespace

const Trial blas_trial = {"BLAS", try_product};

ByType::ByType(const Library& library, const char* pattern) {
  for (size_t type = 0; type < functions_.size(); ++type)
    functions_[type] = library.function<void()>(
        name_in(library, lapack_name(pattern, static_cast<DType>(type), "scdz")).c_str());
}

BlasLibrary::BlasLibrary(const Library& opened) : library(apart_from_wide_routines(opened)) {
  require_runnable_kernels(library);
  auto* parallel =
      library.optional_function<int()>(name_in(library, "openblas_get_parallel").c_str());
  is_serial_ = parallel != nullptr && parallel() == 0;
  if (!has_wide_integers(getrf)) return;
  const auto layer = environment("MKL_INTERFACE_LAYER");
  fail(Error::load_library, "it takes 64-bit integers (ILP64), and Kiln passes 32-bit ones{}",
       is_mkl(library) && layer ? text(". MKL_INTERFACE_LAYER is {}", *layer) : "");
}

void BlasLibrary::run_batches(Index count, Index grain,
                              const std::function<void(Index)>& body) const {
  const ForksDelayed delayed;
  std::unique_lock lock(turn_, std::defer_lock);
  if (is_serial_) lock.lock();
  run_in_ranges(count, is_serial_ ? count : grain, [&](Index first, Index last) {
    for (Index batch = first; batch < last; ++batch) body(batch);
  });
}

std::string BlasLibrary::release() const {
  auto* configuration =
      library.optional_function<const char*()>(name_in(library, "openblas_get_config").c_str());
  const std::vector<std::string> words =
      split(configuration != nullptr ? configuration() : "", ' ');
  return words.size() > 1 ? words[1] : "";
}

const BlasLibrary* blas_library() {
  static const BlasLibrary* const instance = open_blas();
  return instance;
}

}  // namespace kiln::cpu
