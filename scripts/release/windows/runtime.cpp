// What LLVM's static libraries take from Visual Studio's runtime, whose licence does not let Kiln
// ship it. With this, kiln_llvm.dll needs only Windows. aliases.txt gives the decorated names.
#include <windows.h>

#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

// The fields of std::mutex and std::recursive_mutex.
struct Mutex {
  int kind;
  void* unused;
  SRWLOCK lock;
  char padding[48];
  volatile DWORD owner;
  int depth;
};
static_assert(sizeof(Mutex) == 80);

// A local static's guard starts as 0. Its code calls _Init_thread_header while the guard is above
// the thread's epoch, and then initialises the static if the guard is `under_way`.
constexpr int under_way = -1;
constexpr int done = INT_MIN;
SRWLOCK guards_lock = SRWLOCK_INIT;
CONDITION_VARIABLE guard_changed = CONDITION_VARIABLE_INIT;

[[noreturn]] void stop(const char* cause) {
  std::fputs("kiln_llvm.dll: ", stderr);
  std::fputs(cause, stderr);
  std::fputs("\n", stderr);
  std::abort();
}

}  // namespace

extern "C" {

// LLVM is built without exceptions.
void on_exception() { stop("LLVM's standard library found an error"); }
// For streams, threads and file errors. Only passes that Kiln does not run use them.
void on_left_out() { stop("LLVM called a part of the standard library that is left out"); }
void (*address_of_on_left_out)() = on_left_out;
void* null_pointer = nullptr;
void* address_of_null_pointer = &null_pointer;

void* allocate(size_t size) {
  void* memory = std::malloc(size);
  if (memory == nullptr) stop("there is no memory left");
  return memory;
}

int _Mtx_lock(Mutex* mutex) {
  if (mutex->owner != GetCurrentThreadId()) AcquireSRWLockExclusive(&mutex->lock);
  mutex->owner = GetCurrentThreadId();
  ++mutex->depth;
  return 0;
}

int _Mtx_unlock(Mutex* mutex) {
  if (--mutex->depth > 0) return 0;
  mutex->owner = 0;
  ReleaseSRWLockExclusive(&mutex->lock);
  return 0;
}

// It never changes, since x86 needs no fence to see what was written before a guard.
[[gnu::section(".tls$")]] int _Init_thread_epoch = done;

void _Init_thread_header(int* guard) {
  AcquireSRWLockExclusive(&guards_lock);
  while (*guard == under_way) SleepConditionVariableSRW(&guard_changed, &guards_lock, INFINITE, 0);
  if (*guard == 0) *guard = under_way;
  ReleaseSRWLockExclusive(&guards_lock);
}

void _Init_thread_footer(int* guard) {
  AcquireSRWLockExclusive(&guards_lock);
  *guard = done;
  ReleaseSRWLockExclusive(&guards_lock);
  WakeAllConditionVariable(&guard_changed);
}

// In units of 100 ns since 1970.
int64_t _Xtime_get_ticks() {
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  return (int64_t{now.dwHighDateTime} << 32 | now.dwLowDateTime) - 116'444'736'000'000'000;
}

// The check must keep every register, since it comes after a function's result is set.
uint64_t __security_cookie;
[[gnu::naked]] void __security_check_cookie() {
  asm("cmp __security_cookie(%rip), %rcx; jne 1f; ret; 1: mov $2, %ecx; int $0x29");
}

// No destructor runs: Windows ends the other threads first, wherever in LLVM they are.
int atexit(void (*)()) { return 0; }

using Constructor = void (*)();
extern Constructor __xc_a[], __xc_z[];
void _initterm(Constructor* first, Constructor* last);
BOOLEAN SystemFunction036(void* bytes, ULONG count);  // RtlGenRandom

BOOL start(HINSTANCE /*module*/, DWORD reason, void* /*reserved*/) {
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  SystemFunction036(&__security_cookie, 6);
  _initterm(__xc_a, __xc_z);
  return TRUE;
}

}  // extern "C"
