#include "plot/frame_files.h"

#include <atomic>
#include <charconv>
#include <chrono>
#include <utility>

#include "backends/registry.h"
#include "io/image/codec.h"
#include "platform/file.h"
#include "platform/settings.h"

namespace kiln::plot {
namespace {

using Clock = std::chrono::steady_clock;

// A program that asks so often and so long whether the window is closed, and meanwhile neither
// draws nor computes, is waiting for a person.
constexpr int64_t idle_polls = 20;
constexpr std::chrono::seconds idle_time(2);

int frame_count() {
  const std::string digits = environment("KILN_FRAME_COUNT").value_or("100");
  int count = 0;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, count).ptr != end || count < 1)
    fail(Error::argument, "KILN_FRAME_COUNT is \"{}\", but must be a whole number from 1 to {}",
         digits, INT32_MAX);
  return count;
}

class FrameFiles : public Screen {
 public:
  FrameFiles(Size size, const std::filesystem::path& folder) : Screen(size) {
    io::open_png_library();
    std::error_code error;
    folder_ = absolute(folder, error);
    create_directories(folder_, error);
    if (error)
      fail(Error::runtime, "KILN_FRAMES is \"{}\", which cannot be made a folder: {}",
           folder.string(), error.message());
    static std::atomic<int> windows = 0;
    number_ = ++windows;
  }

  bool wants_frames() const override { return written_ < count_; }

  void present(const Bitmap& frame) override {
    io::Picture picture(frame.size.width, frame.size.height, 3);
    unsigned char* next = picture.row(0);
    for (const uint32_t pixel : frame.pixels) {
      for (const int shift : {16, 8, 0}) *next++ = pixel >> shift;
    }
    replace_file(folder_ / text("window{}-{:05}.png", number_, written_ + 1),
                 io::encode_png(picture));
    ++written_;
    polls_ = 0;
  }

  Events poll() override {
    const uint64_t launches = active_device().launches();
    if (std::exchange(launches_, launches) != launches) polls_ = 0;
    if (polls_++ == 0) idle_since_ = Clock::now();
    return {!wants_frames() || (polls_ > idle_polls && Clock::now() - idle_since_ > idle_time)};
  }

 private:
  int count_ = frame_count();
  std::filesystem::path folder_;
  int number_ = 0;
  int written_ = 0;
  int64_t polls_ = 0;
  uint64_t launches_ = 0;
  Clock::time_point idle_since_;
};

}  // namespace

std::unique_ptr<Screen> open_frame_files(Size size, const std::filesystem::path& folder) {
  return std::make_unique<FrameFiles>(size, folder);
}

}  // namespace kiln::plot
