// kiln-trial.exe, in which the engine tries a DLL. Its argument is the handle of a TrialExchange.
#include <cstdio>
#include <cstdlib>

#include "loader/windows/trial_exchange.h"

int main(int argc, char** argv) {
  HANDLE mapping = reinterpret_cast<HANDLE>(argc == 2 ? std::strtoull(argv[1], nullptr, 10) : 0);
  auto* exchange = static_cast<kiln::TrialExchange*>(
      MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, sizeof(kiln::TrialExchange)));
  if (exchange == nullptr) {
    std::fputs("Kiln runs this program to try drivers. To see what it finds, run kiln doctor.\n",
               stderr);
    return 2;
  }
  // A crash must bring up no dialogue box and no debugger.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
    return TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
  });
  if (auto* engine = reinterpret_cast<char*>(LoadLibraryW(exchange->engine)))
    reinterpret_cast<void (*)(kiln::TrialExchange&)>(engine + exchange->entry)(*exchange);
  // A driver may also hang as it is unloaded.
  TerminateProcess(GetCurrentProcess(), 0);
}
