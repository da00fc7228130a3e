#include "runtime/program_cache.h"

#include <algorithm>
#include <vector>

namespace kiln {
namespace {

constexpr size_t most_programs = 1024;
// A program takes about ten times the room of its listing.
constexpr size_t most_listing_bytes = size_t{16} << 20;

}  // namespace

ProgramRef ProgramCache::find(const std::string& listing) const {
  const std::lock_guard lock(mutex_);
  const auto known = programs_.find(listing);
  return known == programs_.end() ? nullptr : known->second;
}

ProgramRef ProgramCache::keep(std::string listing, const ProgramRef& program) {
  std::vector<ProgramRef> evicted;  // Unloading may wait for the device, so the lock goes first.
  const std::lock_guard lock(mutex_);
  if (programs_.size() >= most_programs || listing_bytes_ > most_listing_bytes) {
    std::vector<std::pair<uint64_t, decltype(programs_)::iterator>> by_use;
    for (auto entry = programs_.begin(); entry != programs_.end(); ++entry)
      by_use.emplace_back(entry->second->last_use, entry);
    std::ranges::sort(by_use, {}, [](const auto& entry) { return entry.first; });
    by_use.resize((by_use.size() + 1) / 2);
    for (const auto& [use, entry] : by_use) {
      evicted.push_back(entry->second);
      listing_bytes_ -= entry->first.size();
      programs_.erase(entry);
    }
  }
  const auto [entry, is_new] = programs_.try_emplace(std::move(listing), program);
  if (is_new) listing_bytes_ += entry->first.size();
  return entry->second;
}

}  // namespace kiln
