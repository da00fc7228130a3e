// A map of bounded size that drops what was used least recently. It has no lock of its own.
#pragma once

#include <list>
#include <string_view>
#include <unordered_map>

namespace kiln {

// Hashes a string or a vector of integers by its bytes.
struct BytesHash {
  template <class Key>
  size_t operator()(const Key& key) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(key.data()), key.size() * sizeof(key[0])});
  }
};

template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // Null if it is not there. The pointer lasts until the next `keep`.
  Value* find(const Key& key) {
    const auto known = entries_.find(key);
    if (known == entries_.end()) return nullptr;
    order_.splice(order_.begin(), order_, known->second.place);
    return &known->second.value;
  }

  void keep(const Key& key, Value value) {
    if (Value* known = find(key)) {
      *known = std::move(value);
      return;
    }
    // Whichever allocation fails, the two containers still agree.
    std::list<const Key*> newest(1);
    newest.front() = &entries_.emplace(key, Entry{std::move(value), newest.begin()}).first->first;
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
  std::unordered_map<Key, Entry, BytesHash> entries_;
  std::list<const Key*> order_;  // The most recent first.
};

}  // namespace kiln
