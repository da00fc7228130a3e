// The helper is kiln-trial.exe, which loads the engine again.
#include "loader/trial.h"

#include <cstring>
#include <vector>

#include "base/error.h"
#include "loader/dependencies.h"
#include "loader/library.h"
#include "loader/windows/trial_exchange.h"
#include "platform/native.h"

namespace kiln {
namespace {

using namespace win32;

uintptr_t engine_start() { return reinterpret_cast<uintptr_t>(own_module()); }

template <class Letter, size_t size>
void put(const std::basic_string<Letter>& content, Letter (&place)[size]) {
  place[content.copy(place, size - 1)] = 0;
}

void run_child(TrialExchange& exchange) {
  const std::string path = narrow(exchange.library);
  std::string note = exchange.note;
  void* handle = nullptr;
  exchange.state = TrialExchange::started;
  try {
    handle = load_library(path);
    if (exchange.trial != 0)
      reinterpret_cast<decltype(Trial::run)>(engine_start() + exchange.trial)({handle, path}, note);
    exchange.state = TrialExchange::passed;
  } catch (const std::exception& error) {
    note = error.what();
    // The parent may have DLLs and folders that this process lacks, so it must try for itself.
    exchange.state = handle != nullptr ? TrialExchange::failed : TrialExchange::not_started;
  }
  put(note, exchange.note);
}

// It inherits that handle alone, and has no console. Null on failure.
Handle start_child(const std::filesystem::path& program, HANDLE mapping) {
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::byte> room(size);
  STARTUPINFOEXW start = {{sizeof start},
                          reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
  if (InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size) == 0) return nullptr;
  UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &mapping,
                            sizeof mapping, nullptr, nullptr);
  std::wstring command = wide(text("kiln-trial {}", reinterpret_cast<uintptr_t>(mapping)));
  PROCESS_INFORMATION child = {};
  if (CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE,
                     DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr,
                     &start.StartupInfo, &child) != 0)
    CloseHandle(child.hThread);
  DeleteProcThreadAttributeList(start.lpAttributeList);
  return Handle(child.hProcess);
}

std::string cause_of_death(DWORD status) {
  constexpr DWORD lowest_exception = 0x80000000;
  constexpr DWORD missing_module = 0xC06D007E;
  constexpr DWORD missing_procedure = 0xC06D007F;
  if (status < lowest_exception) return text("it ended the process with status {}", status);
  const char* name = status == EXCEPTION_ACCESS_VIOLATION      ? " (an access violation)"
                     : status == EXCEPTION_ILLEGAL_INSTRUCTION ? " (an illegal instruction)"
                     : status == missing_module    ? " (a DLL that it loads late is missing)"
                     : status == missing_procedure ? " (a DLL that it loads late is too old)"
                                                   : "";
  return text("it crashed with exception 0x{:X}{}", status, name);
}

}  // namespace

Verdict run_trial(const Dependencies& library, const Trial* trial, const std::string& note,
                  int seconds) {
  // A program that has the engine inside it cannot be loaded as a DLL.
  if (own_module() == GetModuleHandleW(nullptr)) return {Verdict::not_run};
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
  const Handle mapping(CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0,
                                          sizeof(TrialExchange), nullptr));
  const std::unique_ptr<TrialExchange, BOOL (*)(const void*)> exchange(
      static_cast<TrialExchange*>(MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, 0)),
      UnmapViewOfFile);
  if (!exchange) return {Verdict::not_run};
  const std::filesystem::path engine = own_path();
  put(engine.native(), exchange->engine);
  put(wide(library.files.front()), exchange->library);
  put(note, exchange->note);
  exchange->entry = reinterpret_cast<uintptr_t>(&run_child) - engine_start();
  exchange->trial = trial != nullptr ? reinterpret_cast<uintptr_t>(trial->run) - engine_start() : 0;

  const Handle child = start_child(engine.parent_path() / "kiln-trial.exe", mapping.get());
  if (!child) return {Verdict::not_run};
  const bool has_ended = WaitForSingleObject(child.get(), 1000 * seconds) == WAIT_OBJECT_0;
  if (!has_ended) TerminateProcess(child.get(), 1);
  const std::string answer(exchange->note, strnlen(exchange->note, sizeof exchange->note));
  switch (exchange->state) {
    case TrialExchange::not_started: return {Verdict::not_run};
    case TrialExchange::passed: return {Verdict::passed, answer};
    case TrialExchange::failed: return {Verdict::failed, answer};
    default: break;
  }
  DWORD status = 0;
  GetExitCodeProcess(child.get(), &status);
  return {Verdict::died, has_ended ? cause_of_death(status) : text("it hung for {} s", seconds)};
}

}  // namespace kiln
