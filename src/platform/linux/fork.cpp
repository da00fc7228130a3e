#include "platform/fork.h"

#include <pthread.h>

#include <chrono>
#include <thread>

#include "base/error.h"

namespace kiln {
namespace {

using namespace std::chrono_literals;

// A call may itself be waiting for the thread that forks, as for Python's lock.
constexpr auto longest_wait = 2s;
constexpr auto pause = 50us;

// One for each thread that has called. A thread that ends leaves its seat to the next.
struct alignas(64) Seat {
  std::atomic<int> depth = 0;
  std::atomic<bool> is_taken = true;
  Seat* next = nullptr;
};

std::atomic<Seat*> seats = nullptr;
thread_local Seat* own_seat = nullptr;

std::atomic<int> forks = 0;
// The forks that are waiting, or `interrupted` in the child of one that gave up.
std::atomic<int> gate = 0;
constexpr int interrupted = -1;

std::atomic<int> delays = 0;
std::atomic<int> forks_under_way = 0;
// The handlers are registered more than once, and only the outermost act.
thread_local int handler_depth = 0;

bool is_in_call() { return own_seat != nullptr && own_seat->depth > 0; }

bool others_are_in_calls() {
  for (const Seat* seat = seats; seat != nullptr; seat = seat->next) {
    if (seat != own_seat && seat->depth > 0) return true;
  }
  return false;
}

// A driver may fork inside a call. That does not wait, since others may be waiting for the call.
void wait_for_calls() {
  if (is_in_call() || gate == interrupted) return;
  ++gate;
  if (seats == own_seat && (own_seat == nullptr || own_seat->next == nullptr)) return;
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  // Calls pass the gate without a fence, so the first pause lets their depths show.
  do {
    std::this_thread::sleep_for(pause);
  } while (others_are_in_calls() && std::chrono::steady_clock::now() < deadline);
}

void before_fork() {
  if (handler_depth++ > 0) return;
  wait_for_calls();
  ++forks_under_way;
  while (delays > 0) std::this_thread::sleep_for(pause);
}

void in_parent() {
  if (--handler_depth > 0) return;
  --forks_under_way;
  if (!is_in_call() && gate != interrupted) --gate;
}

void in_child() {
  if (--handler_depth > 0) return;
  ++forks;
  forks_under_way = delays = 0;
  if (gate != interrupted) gate = others_are_in_calls() ? interrupted : 0;
}

void leave_seat(void* seat) {
  own_seat = nullptr;
  static_cast<Seat*>(seat)->is_taken = false;
}

// Unlike a thread_local's destructor, a key's runs again if a later destructor calls Kiln.
pthread_key_t seat_key;

void watch_forks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_key_create(&seat_key, leave_seat);
    precede_fork_handlers();
  });
}

[[gnu::noinline]] Seat* take_seat() {
  watch_forks();
  Seat* seat = seats;
  while (seat != nullptr && seat->is_taken.exchange(true)) seat = seat->next;
  if (seat == nullptr) {
    seat = new Seat{.next = seats};
    while (!seats.compare_exchange_weak(seat->next, seat)) {
    }
  }
  pthread_setspecific(seat_key, seat);
  return own_seat = seat;
}

[[gnu::noinline]] void wait_at_gate() {
  while (gate > 0) std::this_thread::sleep_for(pause);
  if (gate == interrupted)
    fail(Error::runtime,
         "this process was forked while another thread was in a long call to Kiln, whose work is "
         "half done here. Fork when no call is running, or run a new program with exec");
}

std::atomic<int>& enter() {
  Seat* const known = own_seat;
  std::atomic<int>& depth = (known != nullptr ? known : take_seat())->depth;
  const int before = depth.load(std::memory_order_relaxed);
  if (before == 0 && gate.load(std::memory_order_relaxed) != 0) wait_at_gate();
  depth.store(before + 1, std::memory_order_relaxed);
  return depth;
}

}  // namespace

CallInProgress::CallInProgress() : depth_(enter()) {}

ForksDelayed::ForksDelayed() {
  for (++delays; forks_under_way > 0; ++delays) {
    --delays;
    std::this_thread::sleep_for(pause);
  }
}

ForksDelayed::~ForksDelayed() { --delays; }

void precede_fork_handlers() { pthread_atfork(before_fork, in_parent, in_child); }

int fork_count() {
  watch_forks();
  return forks.load(std::memory_order_relaxed);
}

}  // namespace kiln
