#include "runtime/origin.h"

#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <utility>

namespace kiln {
namespace {

std::atomic<const Origin* (*)()> finder = nullptr;
thread_local const Origin* scoped_origin = nullptr;

}  // namespace

const Origin* origin_at(std::string_view place, int line) {
  static std::mutex mutex;
  static auto* const all = new std::map<std::pair<std::string, int>, Origin>;
  const std::lock_guard lock(mutex);
  const std::string name(place);
  return &all->try_emplace({name, line}, Origin{name, line}).first->second;
}

const Origin* origin_of_function(const char* name) {
  thread_local std::array<std::pair<const char*, const Origin*>, 61> recent{};
  auto& [known, origin] = recent[std::bit_cast<uintptr_t>(name) % recent.size()];
  if (known != name) {
    origin = origin_at(name);
    known = name;
  }
  return origin;
}

void set_origin_finder(const Origin* (*find)()) { finder = find; }

const Origin* find_origin() {
  if (scoped_origin != nullptr) return scoped_origin;
  const auto find = finder.load(std::memory_order_relaxed);
  return find != nullptr ? find() : nullptr;
}

OriginScope::OriginScope(const Origin* origin) : outer_(std::exchange(scoped_origin, origin)) {}
OriginScope::~OriginScope() { scoped_origin = outer_; }

}  // namespace kiln
