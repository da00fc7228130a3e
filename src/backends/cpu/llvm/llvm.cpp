#include "backends/cpu/llvm/llvm.h"

#include <atomic>
#include <bit>
#include <memory>
#include <utility>

#include "backends/cpu/routines.h"
#include "backends/trials.h"
#include "base/error.h"
#include "loader/library.h"
#include "platform/exit.h"
#include "platform/machine_code.h"
#include "platform/native.h"
#include "platform/settings.h"

namespace kiln::cpu::llvm {
namespace {

#ifdef __aarch64__
constexpr const char* architecture = "AArch64";
constexpr const char* triple = "aarch64-unknown-linux-gnu";
#else
constexpr const char* architecture = "X86";
constexpr const char* triple = is_windows ? "x86_64-w64-windows-gnu" : "x86_64-unknown-linux-gnu";
#endif

constexpr int oldest_version = 14;
constexpr int newest_sought = 30;

// The values of LLVM's enumerations.
constexpr int default_optimization = 2;
constexpr int position_independent = 2;
constexpr int small_code_model = 3;
constexpr int object_file = 1;
constexpr int return_status = 2;

using Handle = void*;

#define KILN_FROM_LLVM(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.function<__VA_ARGS__>("LLVM" #name)

// As llvm-c declares them, without the prefix.
struct Api {
  Library library;
  KILN_FROM_LLVM(ContextCreate, Handle());
  KILN_FROM_LLVM(ContextDispose, void(Handle));
  KILN_FROM_LLVM(CreateMemoryBufferWithMemoryRangeCopy, Handle(const char*, size_t, const char*));
  KILN_FROM_LLVM(GetBufferStart, const char*(Handle));
  KILN_FROM_LLVM(GetBufferSize, size_t(Handle));
  KILN_FROM_LLVM(DisposeMemoryBuffer, void(Handle));
  KILN_FROM_LLVM(DisposeMessage, void(char*));
  KILN_FROM_LLVM(GetErrorMessage, char*(Handle));
  KILN_FROM_LLVM(DisposeErrorMessage, void(char*));
  KILN_FROM_LLVM(ParseIRInContext, int(Handle, Handle, Handle*, char**));
  KILN_FROM_LLVM(VerifyModule, int(Handle, int, char**));
  KILN_FROM_LLVM(GetHostCPUName, char*());
  KILN_FROM_LLVM(GetHostCPUFeatures, char*());
  KILN_FROM_LLVM(GetTargetFromTriple, int(const char*, Handle*, char**));
  KILN_FROM_LLVM(CreateTargetMachine,
                 Handle(Handle, const char*, const char*, const char*, int, int, int));
  KILN_FROM_LLVM(DisposeTargetMachine, void(Handle));
  KILN_FROM_LLVM(CreateTargetDataLayout, Handle(Handle));
  KILN_FROM_LLVM(CopyStringRepOfTargetData, char*(Handle));
  KILN_FROM_LLVM(DisposeTargetData, void(Handle));
  KILN_FROM_LLVM(CreatePassBuilderOptions, Handle());
  KILN_FROM_LLVM(PassBuilderOptionsSetLoopUnrolling, void(Handle, int));
  KILN_FROM_LLVM(RunPasses, Handle(Handle, const char*, Handle, Handle));
  KILN_FROM_LLVM(TargetMachineEmitToMemoryBuffer, int(Handle, Handle, int, char**, Handle*));
};

std::atomic<bool> has_opened = false;

class Opened final : public Llvm {
 public:
  Opened(const Library& library, bool avoids_avx512) : api_{library} {
    for (const char* part : {"TargetInfo", "Target", "TargetMC", "AsmPrinter"})
      library.function<void()>(text("LLVMInitialize{}{}", architecture, part).c_str())();
    char* message = nullptr;
    check(api_.GetTargetFromTriple(triple, &kind_, &message), message);
    processor_ = taken(api_.GetHostCPUName());
    features_ = taken(api_.GetHostCPUFeatures()) + (avoids_avx512 ? ",-avx512f" : "");
    Handle layout = api_.CreateTargetDataLayout(new_machine().get());
    header_ = text("target triple = \"{}\"\ntarget datalayout = \"{}\"\n", triple,
                   taken(api_.CopyStringRepOfTargetData(layout)));
    api_.DisposeTargetData(layout);
    options_ = api_.CreatePassBuilderOptions();
    api_.PassBuilderOptionsSetLoopUnrolling(options_, 0);
    target_ = text("{} {} {} {}", library.path(), triple, processor_, features_);
  }

  const std::string& target() const override { return target_; }

  std::string compile(const std::string& source) override {
    const Compiling compiling;
    const Owned machine = new_machine();
    // The context owns the module, and the parser the buffer.
    const Owned context(api_.ContextCreate(), api_.ContextDispose);
    Handle module = nullptr;
    char* message = nullptr;
    check(api_.ParseIRInContext(context.get(), buffer_of(header_ + source), &module, &message),
          message);
    check(api_.VerifyModule(module, return_status, &message), message);
    check(api_.RunPasses(module, "default<O1>", machine.get(), options_));
    Handle buffer = nullptr;
    check(
        api_.TargetMachineEmitToMemoryBuffer(machine.get(), module, object_file, &message, &buffer),
        message);
    std::string object(api_.GetBufferStart(buffer), api_.GetBufferSize(buffer));
    api_.DisposeMemoryBuffer(buffer);
    return object;
  }

 private:
  using Owned = std::unique_ptr<void, void (*)(Handle)>;

  // Threads cannot share one.
  Owned new_machine() const {
    return {api_.CreateTargetMachine(kind_, triple, processor_.c_str(), features_.c_str(),
                                     default_optimization, position_independent, small_code_model),
            api_.DisposeTargetMachine};
  }

  Handle buffer_of(const std::string& content) const {
    return api_.CreateMemoryBufferWithMemoryRangeCopy(content.data(), content.size(), "kernel");
  }

  std::string taken(char* message) const {
    std::string copy = message != nullptr ? message : "";
    api_.DisposeMessage(message);
    return copy;
  }

  void check(int has_failed, char*& message) const {
    const std::string said = taken(std::exchange(message, nullptr));
    if (has_failed != 0) fail(Error::driver, "LLVM says: {}", said);
  }

  void check(Handle error) const {
    if (error == nullptr) return;
    const std::unique_ptr<char, void (*)(char*)> message(api_.GetErrorMessage(error),
                                                         api_.DisposeErrorMessage);
    fail(Error::driver, "LLVM says: {}", message.get());
  }

  Api api_;
  Handle kind_ = nullptr;
  Handle options_ = nullptr;
  std::string processor_, features_, header_, target_;
};

// A system may also forbid running code that was made at run time.
void try_compiling(const Library& library, std::string& /*note*/) {
  Opened& llvm = *new Opened(library, false);
  const MachineCode code = load_object(llvm.compile("define i32 @nine() { ret i32 9 }"), "nine");
  if (std::bit_cast<int (*)()>(code.entry)() != 9)
    fail(Error::driver, "its code gives a wrong answer");
}

Llvm* open_best() {
  LibraryRequest request = {
      .purpose = "LLVM",
      .files = {"libkiln_llvm.so"},  // scripts/release/bundled.sh links it for the releases.
      .remedy = text("Install libllvm, version {} or later, for faster kernels on the CPU",
                     oldest_version),
      .trial = &llvm_trial};
  for (int version = newest_sought; version >= oldest_version; --version) {
    // The file was renamed in version 18.
    request.files.push_back(text(version >= 18 ? "libLLVM.so.{}.1" : "libLLVM-{}.so", version));
  }
  if (is_windows) {
    request.files = {"kiln_llvm.dll", "LLVM-C.dll"};
    request.remedy =
        "For faster kernels on the CPU, copy it from the lib folder of Kiln's default zip";
  }
  Llvm* llvm = nullptr;
  open_library(request, [&](const Library& library) {
    const Compiling compiling;
    llvm = new Opened(library, routines().vector_bytes == 32);
    // From version 16.
    auto* tell = library.optional_function<void(unsigned*, unsigned*, unsigned*)>("LLVMGetVersion");
    std::array<unsigned, 3> parts{};
    if (tell != nullptr) tell(&parts[0], &parts[1], &parts[2]);
    return tell != nullptr ? joined(parts, ".") : "";
  });
  has_opened = true;
  return llvm;
}

}  // namespace

Llvm* Llvm::open() {
  const ExitDelayed exit;
  if (exit.is_too_late()) return nullptr;
  static Llvm* const instance = []() -> Llvm* {
    if (settings().cpu_compiler == When::never || routines().vector_bytes == 0) return nullptr;
    try {
      return open_best();
    } catch (const Failure& failure) {
      if (settings().cpu_compiler == When::always) throw;
      if (debugging(Debug::launches)) note("kernels stay with the interpreter. {}", failure.what());
      return nullptr;
    }
  }();
  return instance;
}

bool Llvm::is_open() { return has_opened; }

}  // namespace kiln::cpu::llvm

const kiln::Trial kiln::cpu::llvm_trial = {"LLVM", llvm::try_compiling};
