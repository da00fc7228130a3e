// Where in the user's program some work comes from. It is known only while a profile is recorded.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

namespace kiln {

// Each is made once, and lasts for ever.
struct Origin {
  std::string place;  // A source file or, without a line, a function of the API.
  int line;
};

const Origin* origin_at(std::string_view place, int line = 0);
// The same, quickly, for a name that lasts for ever.
const Origin* origin_of_function(const char* name);

inline std::atomic<int> open_profiles = 0;
inline bool is_profiling() { return open_profiles.load(std::memory_order_relaxed) > 0; }

// How a front end finds the calling thread's origin, outside any OriginScope. Any lock may be held.
void set_origin_finder(const Origin* (*find)());
// Null if it is not known.
const Origin* find_origin();
inline const Origin* current_origin() { return is_profiling() ? find_origin() : nullptr; }

// The thread's origin for its lifetime. With null, the front end is asked again.
class OriginScope {
 public:
  explicit OriginScope(const Origin* origin);
  OriginScope(const OriginScope&) = delete;
  OriginScope& operator=(const OriginScope&) = delete;
  ~OriginScope();

 private:
  const Origin* outer_;
};

}  // namespace kiln
