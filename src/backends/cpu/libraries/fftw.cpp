#include "backends/cpu/libraries/fftw.h"

#include <cstring>

#include "backends/cpu/libraries/blas_library.h"
#include "backends/trials.h"
#include "platform/system.h"
#include "runtime/fft_plans.h"
#include "runtime/host_threads.h"
#include "runtime/vendor_library.h"

namespace kiln::cpu {
namespace {

// A plan that is estimated, and not timed, gives the same bits in every run.
constexpr unsigned estimate = 1U << 6;
// Lines are copied in blocks that stay in the cache. Those that lie across memory need to be
// several cache lines wide.
constexpr Index block_bytes = 128 << 10;
constexpr Index widest_block_bytes = 4 << 20;
constexpr Index lines_across = 16;
constexpr Index elements_per_task = 1 << 14;

struct Fftw {
  using Execute = void(void* plan, void* in, void* out);
  using PlanReal = void*(int rank, const int* lengths, int count, void* in, const int*, int in_step,
                         int in_distance, void* out, const int*, int out_step, int out_distance,
                         unsigned flags);
  using PlanComplex = void*(int rank, const int* lengths, int count, void* in, const int*,
                            int in_step, int in_distance, void* out, const int*, int out_step,
                            int out_distance, int sign, unsigned flags);

  template <class Function>
  Function* import(const char* name) const {
    return library.function<Function>(text("{}_{}", prefix, name).c_str());
  }

  // FFTW exports a text such as "fftw-3.3.10-sse2". MKL's is only that of the interface.
  std::string release() const {
    const char* name = library.optional_function<const char>(text("{}_version", prefix).c_str());
    const std::vector<std::string> parts = split(name != nullptr ? name : "", '-');
    return parts.size() > 1 && parts[0] == "fftw" ? parts[1] : "";
  }

  Library library;
  const char* prefix;
  PlanComplex* plan_complex = import <PlanComplex>("plan_many_dft");
  PlanReal* plan_from_real = import <PlanReal>("plan_many_dft_r2c");
  PlanReal* plan_to_real = import <PlanReal>("plan_many_dft_c2r");
  // By Fft::Kind.
  std::array<Execute*, 4> execute = {
      import <Execute>("execute_dft"), import <Execute>("execute_dft"),
      import <Execute>("execute_dft_r2c"), import <Execute>("execute_dft_c2r")};
  void (*destroy)(void*) = import <void(void*)>("destroy_plan");
};

// FFTW has one planner for all its users, with no lock, and fftw_cleanup ends every plan. So Kiln
// uses an instance of its own. MKL has no such state, and must stay beside its other files.
Library unshared(const Library& library) {
  if (library.optional_function<void()>("DftiCommitDescriptor") != nullptr) return library;
  return {load_private_copy(library.path()), library.path()};
}

// MKL ends the process at its first plan if it cannot load a part of itself.
void try_planning(const Library& library, std::string& prefix) {
  std::array<double, 8> room{};
  const int length = 2;
  Fftw{library, prefix.c_str()}.plan_complex(1, &length, 1, &room[0], nullptr, 1, 2, &room[4],
                                             nullptr, 1, 2, 1, estimate);
}

template <bool is_double>
const Fftw* fftw() {
  static constexpr const char* precision = is_double ? "fftw" : "fftwf";
  struct Imports : Fftw {
    Imports(const Library& from) : Fftw{unshared(from), precision} {}
  };
  static const Fftw* const instance = [] {
    LibraryRequest request = {
        .purpose = is_double ? "FFTW for f64" : "FFTW for f32",
        .files = {mkl_files.begin(), mkl_files.end()},
        .remedy = is_double ? "Install libfftw3-double3" : "Install libfftw3-single3"};
    const char* name = is_double ? "fftw3" : "fftw3f";
    request.files.push_back(text(is_windows ? "{}.dll" : "lib{}.so.3", name));
    if (is_windows) {
      request.files.push_back(text("lib{}-3.dll", name));
      request.remedy = "Put the folder of FFTW or MKL on PATH";
    }
    request.trial = &fftw_trial;
    request.trial_note = precision;
    return open_vendor_library<Imports>("FFTs on the CPU", request);
  }();
  return instance;
}

// Only running a plan is safe from several threads.
std::mutex& planner_mutex() {
  static auto* const mutex = new std::mutex;
  return *mutex;
}

struct Room {
  explicit Room(Index bytes)
      : memory(static_cast<std::byte*>(allocate_host_memory(bytes)), free_host_memory) {
    if (!memory) throw std::bad_alloc();
  }
  std::unique_ptr<std::byte, void (*)(void*)> memory;
};

template <size_t size>
void transpose(std::byte* to, Index to_step, const std::byte* from, Index from_step, Index rows,
               Index columns) {
  constexpr Index tile = 8;
  for (Index first_row = 0; first_row < rows; first_row += tile) {
    const Index last_row = std::min(first_row + tile, rows);
    for (Index column = 0; column < columns; ++column) {
      for (Index row = first_row; row < last_row; ++row)
        std::memcpy(to + (column * to_step + row) * size, from + (row * from_step + column) * size,
                    size);
    }
  }
}

const Fftw* fftw_for(DType type) { return is_double(type) ? fftw<true>() : fftw<false>(); }

class Pass {
 public:
  Pass(const Fftw& library, DType type, Fft::Kind kind, Index length, Index inner, Index outer)
      : library_(library), type_(type), kind_(kind), length_(length), inner_(inner), outer_(outer) {
    const Index fitting = std::max<Index>(block_bytes / (length * size_of(type)), 1);
    const Index across =
        std::clamp<Index>(widest_block_bytes / (length * size_of(type)), 1, lines_across);
    lines_ = inner == 1 ? std::min(fitting, outer) : std::min(std::max(fitting, across), inner);
  }

  void run(const std::byte* in, std::byte* out) const {
    const std::shared_ptr<const void> plan = find_plan();
    const Index per_slab = inner_ == 1 ? ceil_div(outer_, lines_) : ceil_div(inner_, lines_);
    const Index blocks = inner_ == 1 ? per_slab : per_slab * outer_;
    const Index grain =
        std::max(elements_per_task / (lines_ * length_), blocks / (Index{4} * thread_count()));
    run_in_ranges(blocks, grain, [&](Index first, Index last) {
      const Room before(room_bytes());
      const Room after(room_bytes());
      for (Index block = first; block < last; ++block) {
        const Index line = block % per_slab * lines_;
        const Index count = std::min(lines_, (inner_ == 1 ? outer_ : inner_) - line);
        if (count < lines_) std::memset(before.memory.get(), 0, room_bytes());
        const Index start = (block / per_slab * inner_ * length_ + line) * size_of(type_);
        const auto move = is_double(type_) ? transpose<16> : transpose<8>;
        if (inner_ == 1) {
          std::memcpy(before.memory.get(), in + line * in_bytes(), count * in_bytes());
        } else {
          move(before.memory.get(), distance(), in + start, inner_, length_, count);
        }
        library_.execute[kind_](const_cast<void*>(plan.get()), before.memory.get(),
                                after.memory.get());
        if (inner_ == 1) {
          std::memcpy(out + line * out_bytes(), after.memory.get(), count * out_bytes());
        } else {
          move(out + start, inner_, after.memory.get(), distance(), count, length_);
        }
      }
    });
  }

 private:
  // Between lines that are gathered. A power of two would put them all in one set of the cache.
  Index distance() const { return inner_ == 1 ? length_ : length_ + 8; }
  Index room_bytes() const { return lines_ * distance() * size_of(type_); }
  Index half() const { return length_ / 2 + 1; }
  Index line_bytes(bool is_real, bool is_half) const {
    return is_real ? length_ * size_of(type_) / 2 : (is_half ? half() : length_) * size_of(type_);
  }
  Index in_bytes() const { return line_bytes(kind_ == Fft::from_real, kind_ == Fft::to_real); }
  Index out_bytes() const { return line_bytes(kind_ == Fft::to_real, kind_ == Fft::from_real); }

  void* make_plan() const {
    const Room before(room_bytes());
    const Room after(room_bytes());
    const auto plan = [&](auto* function, Index in_distance, Index out_distance, auto... sign) {
      const auto length = static_cast<int>(length_);
      const std::lock_guard lock(planner_mutex());
      return function(1, &length, lines_, before.memory.get(), nullptr, 1, in_distance,
                      after.memory.get(), nullptr, 1, out_distance, sign..., estimate);
    };
    if (kind_ == Fft::from_real) return plan(library_.plan_from_real, length_, half());
    if (kind_ == Fft::to_real) return plan(library_.plan_to_real, half(), length_);
    return plan(library_.plan_complex, distance(), distance(), kind_ == Fft::forward ? -1 : 1);
  }

  std::shared_ptr<const void> find_plan() const {
    static auto* const plans = new FftPlans<void>;
    return plans->find_or_make({size_of(type_), kind_, length_, lines_, distance()}, [&] {
      void* plan = make_plan();
      if (plan == nullptr)
        fail(Error::runtime, "{} made no plan for a length of {}", library_.library.path(),
             length_);
      return std::shared_ptr<void>(plan, [destroy = library_.destroy](void* unused) {
        const std::lock_guard lock(planner_mutex());
        destroy(unused);
      });
    });
  }

  const Fftw& library_;
  DType type_;
  Fft::Kind kind_;
  Index length_, inner_, outer_;
  Index lines_;  // In a block.
};

}  // namespace

const Trial fftw_trial = {"FFTW", try_planning};

void open_fftw() {
  fftw<false>();
  fftw<true>();
}

bool suits_fftw(const FftPass& pass) {
  return fftw_for(pass.type) != nullptr && pass.length <= INT32_MAX / 2;
}

void transform_with_fftw(const FftPass& pass) {
  Pass(*fftw_for(pass.type), pass.type, pass.kind, pass.length, pass.inner, pass.outer)
      .run(pass.in, pass.out);
}

}  // namespace kiln::cpu
