// A map of bounded size that drops what was used least recently. It has no lock of its own.
#pragma once

#include <cstdint>
#include <cstring>
#include <list>
#include <span>
#include <string_view>
#include <unordered_map>

namespace kiln {

// Keys are strings or vectors of words, and any contiguous range of the same finds one.
struct KeyHash {
  using is_transparent = void;

  size_t operator()(std::span<const char> key) const {
    return std::hash<std::string_view>()({key.data(), key.size()});
  }
  size_t operator()(std::span<const int64_t> key) const {
    // The products do not wait for each other.
    uint64_t hash = key.size();
    uint64_t factor = 0x9e3779b97f4a7c15U;
    for (const uint64_t word : key) {
      hash += (word ^ word >> 32) * factor;
      factor = (factor + 0xda942042e4dd58b6U) ^ (factor >> 7 << 1);
    }
    return hash ^ hash >> 29;
  }
};

struct KeysEqual {
  using is_transparent = void;

  bool operator()(const auto& a, const auto& b) const {
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(a[0])) == 0;
  }
};

template <class Key, class Value>
class LruCache {
 public:
  using View = std::span<const typename Key::value_type>;

  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // Null if it is not there. The pointer lasts until the next `keep`.
  Value* find(View key) {
    const auto known = entries_.find(key);
    if (known == entries_.end()) return nullptr;
    order_.splice(order_.begin(), order_, known->second.place);
    return &known->second.value;
  }

  void keep(View key, Value value) {
    if (Value* known = find(key)) {
      *known = std::move(value);
      return;
    }
    // Whichever allocation fails, the two containers still agree.
    std::list<const Key*> newest(1);
    newest.front() =
        &entries_.emplace(Key(key.begin(), key.end()), Entry{std::move(value), newest.begin()})
             .first->first;
    order_.splice(order_.begin(), newest);
    if (entries_.size() <= capacity_) return;
    entries_.erase(entries_.find(*order_.back()));
    order_.pop_back();
  }

 private:
  struct Entry {
    Value value;
    typename std::list<const Key*>::iterator place;
  };

  size_t capacity_;
  std::unordered_map<Key, Entry, KeyHash, KeysEqual> entries_;
  std::list<const Key*> order_;  // The most recent first.
};

}  // namespace kiln
