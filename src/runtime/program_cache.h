// A device's compiled kernels. It is their only lasting owner, so it bounds their number.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace kiln {

// A compiled kernel. Whoever wants it again keeps a weak reference.
struct Program : std::enable_shared_from_this<Program> {
  virtual ~Program() = default;

  // A back end may compile in the background. If it is neither of these, that has failed.
  virtual bool is_ready() const { return true; }
  virtual bool is_compiling() const { return false; }
  // Waits until it is ready, compiling it again if need be, or fails.
  virtual void complete() const {}

  std::string name;
  std::vector<std::pair<int, bool>> buffers;   // Their parameters, and whether each is written.
  mutable std::atomic<uint64_t> last_use = 0;  // The device's count of launches then.
};

using ProgramRef = std::shared_ptr<const Program>;

class ProgramCache {
 public:
  // Null unless a kernel with that listing is there.
  ProgramRef find(const std::string& listing) const;
  // Gives the one that is kept, which is another thread's if that was quicker. Once the cache is
  // full, the half that was used least recently goes.
  ProgramRef keep(std::string listing, const ProgramRef& program);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, ProgramRef> programs_;
  size_t listing_bytes_ = 0;
};

}  // namespace kiln
