// Large transfers to and from pageable memory. A driver copies that through a pinned buffer with
// one thread, which is several times slower than the bus. Here several threads each fill one
// pinned buffer while the device drains another.
#pragma once

#include <functional>
#include <mutex>

#include "runtime/device.h"

namespace kiln {

class StagingBuffer {
 public:
  static constexpr size_t piece_bytes = size_t{2} << 20;
  // Threads that fetch mostly wait in the driver, where more of them get in each other's way.
  static constexpr size_t most_senders = 16;
  static constexpr size_t most_fetchers = 8;
  static constexpr size_t pinned_bytes = 2 * most_senders * piece_bytes;
  static constexpr size_t least_bytes = 32 << 20;

  // Starts moving `bytes` between pinned memory and that offset of the device's array. Several
  // threads call it at once.
  using Move = std::function<EventRef(std::byte* pinned, size_t offset, size_t bytes)>;

  // That has `pinned_bytes`.
  explicit StagingBuffer(void* pinned) : pinned_(static_cast<std::byte*>(pinned)) {}

  // These return when the transfer is over.
  void upload(const void* from, size_t bytes, const Move& move);
  void download(void* to, size_t bytes, const Move& move);

 private:
  struct Piece {
    std::byte* pinned;
    size_t offset, bytes;
  };

  // Each thread gets a list of pieces, which take turns in its two buffers.
  void share_out(size_t bytes, size_t most_hands,
                 const std::function<void(std::span<const Piece>)>& work);

  std::byte* pinned_;
  std::mutex mutex_;
};

}  // namespace kiln
