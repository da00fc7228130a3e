#include "api/cpp/locked_parts.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

namespace af::locked_parts {
namespace {

struct Entry {
  std::vector<index> indices;
  array copy;
  const void* memory;
};
using Entries = std::multimap<const array*, Entry>;

struct List {
  std::mutex mutex;
  Entries entries;
};

List& list() {
  static auto* const instance = new List;
  return *instance;
}

// Every array's destructor asks, and most programs never make a copy.
std::atomic<bool> has_entries = false;

// Whatever is done with the entries, even destroying them, may come back here, so it is not done
// under the lock. A null array stands for all.
template <class Predicate>
Entries take(const array* whole, const Predicate& is_wanted) {
  Entries taken;
  if (!has_entries) return taken;
  const std::lock_guard<std::mutex> lock(list().mutex);
  Entries& entries = list().entries;
  auto [at, last] =
      whole != nullptr ? entries.equal_range(whole) : std::pair(entries.begin(), entries.end());
  while (at != last) {
    const auto entry = at++;
    if (is_wanted(entry->second)) taken.insert(entries.extract(entry));
  }
  has_entries = !entries.empty();
  return taken;
}

bool is_any(const Entry& /*entry*/) { return true; }

bool is_same_index(const index& first, const index& second) {
  const af_index_t& a = first.get();
  const af_index_t& b = second.get();
  if (a.isSeq != b.isSeq) return false;
  if (a.isSeq) {
    return a.idx.seq.begin == b.idx.seq.begin && a.idx.seq.end == b.idx.seq.end &&
           a.idx.seq.step == b.idx.seq.step;
  }
  const array these = calls::make(af_flat, a.idx.arr);
  const array those = calls::make(af_flat, b.idx.arr);
  return these.elements() == those.elements() && allTrue<bool>(these == those);
}

// The memory of each copy of the part.
std::vector<const void*> copies_of(const Part& part) {
  std::vector<std::pair<std::vector<index>, const void*>> candidates;
  take(part.whole, [&](const Entry& entry) {
    candidates.emplace_back(entry.indices, entry.memory);
    return false;
  });
  std::vector<const void*> found;
  for (const auto& [indices, memory] : candidates) {
    if (std::equal(indices.begin(), indices.end(), part.indices.begin(), part.indices.end(),
                   is_same_index))
      found.push_back(memory);
  }
  return found;
}

void unlock_each(const Entries& entries) {
  for (const auto& [whole, entry] : entries) calls::call(af_unlock_array, entry.copy);
}

}  // namespace

void add(Part part, array copy, const void* memory) {
  Entries made;
  made.emplace(part.whole, Entry{std::move(part.indices), std::move(copy), memory});
  const std::lock_guard<std::mutex> lock(list().mutex);
  list().entries.merge(made);
  has_entries = true;
}

bool has(const Part& part) { return !copies_of(part).empty(); }

void unlock(const Part& part) {
  const std::vector<const void*> copies = copies_of(part);
  unlock_each(take(part.whole, [&](const Entry& entry) {
    return std::find(copies.begin(), copies.end(), entry.memory) != copies.end();
  }));
}

void unlock_all(const array* whole) { unlock_each(take(whole, is_any)); }

void forget_memory(const void* memory) {
  take(nullptr, [&](const Entry& entry) { return entry.memory == memory; });
}

void forget_all(const array* whole) noexcept {
  if (has_entries) take(whole, is_any);
}

}  // namespace af::locked_parts
