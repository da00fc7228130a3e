#include "runtime/free_lists.h"

#include <thread>

#include "base/error.h"
#include "platform/fork.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "platform/system.h"
#include "runtime/device.h"
#include "runtime/stream.h"

namespace kiln {
namespace {

constexpr size_t usual_step = 1024;
constexpr size_t small_cache = size_t{64} << 20;
constexpr std::chrono::seconds idle_time{1};
// A pipeline needs a few blocks of each size in flight. With this many, it waits for the oldest.
constexpr size_t most_busy_blocks = 4;

bool is_host(const Pool& pool) { return pool.device().target().is_host; }

}  // namespace

FreeLists::FreeLists() : step_(settings().keeps_buffers ? usual_step : 1) {}

MemoryUse FreeLists::use() const {
  const std::lock_guard lock(mutex_);
  return use_;
}

void FreeLists::count_taken(size_t bytes) {
  use_.bytes_in_use += bytes;
  ++use_.buffers_in_use;
  most_ever_used_ = std::max(most_ever_used_, use_.bytes_in_use);
}

// Moves to the end of its list a block that would hold up the thread's stream least. False if a new
// one is better.
bool FreeLists::offer_idle(Pool& pool, size_t bytes) {
  std::unique_lock lock(mutex_);
  const auto found = cached_.find(bytes);
  if (found == cached_.end()) return false;
  const std::vector<void*> blocks = found->second;
  lock.unlock();
  NativeQueue queue = current_queue(pool.device());
  const auto idle = std::find_if(blocks.rbegin(), blocks.rend(), [&](void* block) {
    return pool.device().order().is_idle(queue, block);
  });
  if (idle == blocks.rend() && blocks.size() < most_busy_blocks) return false;
  lock.lock();
  std::vector<void*>& list = cached_[bytes];
  const auto chosen = std::ranges::find(list, idle != blocks.rend() ? *idle : blocks.front());
  if (chosen != list.end()) std::rotate(chosen, chosen + 1, list.end());
  return true;
}

Block FreeLists::take(Pool& pool, int64_t count, int element_size) {
  const size_t step = step_;
  const size_t bytes = ((std::max<size_t>(count * element_size, 1) - 1) / step + 1) * step;
  const bool may_reuse = !pool.device().order().is_needed() || pool.space() != Space::device ||
                         offer_idle(pool, bytes);
  std::unique_lock lock(mutex_);
  if (const auto list = cached_.find(bytes);
      may_reuse && list != cached_.end() && !list->second.empty()) {
    void* memory = list->second.back();
    list->second.pop_back();
    use_.bytes_cached -= bytes;
    --use_.buffers_cached;
    least_cached_ = std::min(least_cached_, use_.bytes_cached);
    count_taken(bytes);
    return {memory, bytes};
  }
  // A program whose sizes keep changing would otherwise fill the device with buffers it never
  // asks for again.
  const bool is_hoarding = use_.bytes_cached > std::max(2 * most_ever_used_, small_cache) ||
                           use_.buffers_cached >= settings().most_cached_buffers;
  note_miss(pool, bytes);
  lock.unlock();
  if (is_hoarding) release_cached(pool);
  void* memory = pool.allocate_natively(bytes);
  if (memory == nullptr) {
    trim(pool);
    memory = pool.allocate_natively(bytes);
  }
  lock.lock();
  if (memory == nullptr) {
    full_at_ = use_.bytes_in_use + bytes;
    fail(Error::no_memory, "{} has no room for {} bytes: arrays use {} of its {}", pool, bytes,
         use_.bytes_in_use, pool.device().target().memory);
  }
  // The user may have freed a locked block of their own at this address.
  loans_.erase(memory);
  count_taken(bytes);
  return {memory, bytes};
}

void FreeLists::keep(Pool& pool, Block block) {
  use_.bytes_in_use -= block.bytes;
  --use_.buffers_in_use;
  if (!settings().keeps_buffers) return pool.release_natively(block.memory);
  try {
    cached_[block.bytes].push_back(block.memory);
  } catch (const std::bad_alloc&) {
    return pool.release_natively(block.memory);
  }
  use_.bytes_cached += block.bytes;
  ++use_.buffers_cached;
  if (is_host(pool)) return_excess(pool);
}

void FreeLists::return_excess(Pool& pool) {
  const size_t most = std::max(2 * use_.bytes_in_use, small_cache) + allowance_;
  if (use_.bytes_cached <= most) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - std::exchange(returned_at_, now) > idle_time) lately_returned_ = 0;
  std::erase_if(cached_, [](const auto& list) { return list.second.empty(); });
  while (use_.bytes_cached > most && !cached_.empty()) {
    const auto largest =
        std::ranges::max_element(cached_, {}, [](const auto& list) { return list.first; });
    auto& [bytes, list] = *largest;
    pool.release_natively(list.back());
    list.pop_back();
    use_.bytes_cached -= bytes;
    --use_.buffers_cached;
    lately_returned_ += bytes;
    left_in_heap_ += bytes;
    if (list.empty()) cached_.erase(largest);
  }
  if (left_in_heap_ < small_cache) return;
  left_in_heap_ = 0;
  return_free_pages();
}

void FreeLists::note_miss(Pool& pool, size_t bytes) {
  if (lately_returned_ == 0 || std::chrono::steady_clock::now() - returned_at_ > idle_time) return;
  try {
    if (watched_in_ != fork_count())
      std::thread([this, &pool] { expire_allowance(pool); }).detach();
  } catch (const std::system_error&) {
    return;
  }
  watched_in_ = fork_count();
  const size_t earned = std::min(bytes, lately_returned_);
  lately_returned_ -= earned;
  allowance_ += earned;
  least_cached_ = 0;
}

void FreeLists::expire_allowance(Pool& pool) {
  for (;;) {
    std::this_thread::sleep_for(idle_time);
    const CallInProgress call;
    const std::lock_guard lock(mutex_);
    allowance_ -= std::min(allowance_, least_cached_);
    return_excess(pool);
    least_cached_ = use_.bytes_cached;
    if (allowance_ > 0) continue;
    watched_in_ = -1;
    return;
  }
}

// An array may start in the middle of a block that Kiln has lent.
FreeLists::Loans::iterator FreeLists::loan_around(const Pool& pool, void* memory) {
  auto loan = loans_.upper_bound(memory);
  if (loan == loans_.begin()) return loans_.end();
  --loan;
  const bool is_inside = pool.has_addresses() && !loan->second.is_foreign &&
                         memory < static_cast<char*>(loan->first) + loan->second.bytes;
  return loan->first == memory || is_inside ? loan : loans_.end();
}

FreeLists::Loan& FreeLists::loan_of(const Pool& pool, Block block) {
  const auto loan = loan_around(pool, block.memory);
  if (loan != loans_.end()) return loan->second;
  return loans_[block.memory] = {block.bytes, 1};
}

void FreeLists::end_if_unused(Pool& pool, Loans::iterator loan) {
  const auto& [memory, state] = *loan;
  if (state.arrays > 0 || state.is_locked) return;
  state.is_foreign ? pool.release_natively(memory) : keep(pool, {memory, state.bytes});
  loans_.erase(loan);
}

void FreeLists::adopt(Pool& pool, Block block) {
  const std::lock_guard lock(mutex_);
  const auto loan = loan_around(pool, block.memory);
  if (loan == loans_.end()) {
    loans_[block.memory] = {.bytes = block.bytes, .arrays = 1, .is_foreign = true};
    return;
  }
  const size_t room =
      static_cast<char*>(loan->first) + loan->second.bytes - static_cast<char*>(block.memory);
  if (!loan->second.is_foreign && block.bytes > room) {
    fail(Error::size, "the array needs {} bytes, but data {} has {}", block.bytes, block.memory,
         room);
  }
  ++loan->second.arrays;
}

void FreeLists::give_back(Pool& pool, Block block) noexcept {
  const std::lock_guard lock(mutex_);
  const auto loan = loan_around(pool, block.memory);
  if (loan == loans_.end()) return keep(pool, block);
  --loan->second.arrays;
  end_if_unused(pool, loan);
}

void* FreeLists::lend(Pool& pool, size_t bytes) {
  pool.device().submit_all();  // It may still be using the block.
  const Block block = take(pool, static_cast<int64_t>(bytes), 1);
  try {
    pool.device().order().join();
  } catch (...) {
    give_back(pool, block);
    throw;
  }
  const std::lock_guard lock(mutex_);
  loans_[block.memory] = {.bytes = block.bytes, .arrays = 0, .is_locked = true};
  return block.memory;
}

bool FreeLists::has_lent(void* memory) const {
  const std::lock_guard lock(mutex_);
  return loans_.contains(memory);
}

void FreeLists::take_back(Pool& pool, void* memory) {
  const std::lock_guard lock(mutex_);
  const auto loan = loans_.find(memory);
  if (loan == loans_.end())
    fail(Error::argument, "ptr is {}, which has been freed or did not come from {}", memory, pool);
  loan->second.is_locked = false;
  if (pool.space() == Space::device) pool.device().order().join_soon();
  end_if_unused(pool, loan);
}

void FreeLists::reveal(Pool& pool, Block block) {
  const std::lock_guard lock(mutex_);
  loan_of(pool, block);
}

void FreeLists::set_locked(Pool& pool, Block block, bool is_locked) {
  const std::lock_guard lock(mutex_);
  loan_of(pool, block).is_locked = is_locked;
}

bool FreeLists::is_locked(Pool& pool, Block block) {
  const std::lock_guard lock(mutex_);
  const auto loan = loan_around(pool, block.memory);
  return loan != loans_.end() && loan->second.is_locked;
}

void FreeLists::trim(Pool& pool) {
  release_cached(pool);
  if (is_host(pool)) return_free_pages();
}

void FreeLists::release_cached(Pool& pool) {
  decltype(cached_) unwanted;
  {
    const std::lock_guard lock(mutex_);
    unwanted.swap(cached_);
    use_.bytes_cached = use_.buffers_cached = least_cached_ = allowance_ = 0;
  }
  for (const auto& [bytes, list] : unwanted) {
    for (void* memory : list) pool.release_natively(memory);
  }
}

void FreeLists::print(Pool& pool, const char* title) {
  const std::lock_guard lock(mutex_);
  std::string lines =
      text("{}\n{}: {} bytes in {} buffers are in use, and {} in {} are cached\n", title, pool,
           use_.bytes_in_use, use_.buffers_in_use, use_.bytes_cached, use_.buffers_cached);
  for (const auto& [memory, loan] : loans_) {
    if (loan.is_locked) lines += text("  {} bytes at {} are locked\n", loan.bytes, memory);
  }
  print_text(lines);
}

bool FreeLists::is_pressed(Pool& pool) {
  return pool.bytes_in_use() > std::min(pool.device().target().memory / 16, full_at_ / 2);
}

bool FreeLists::is_too_much(Pool& /*pool*/, size_t pinned_bytes, size_t result_bytes) {
  return pinned_bytes > 2 * result_bytes;
}

}  // namespace kiln
