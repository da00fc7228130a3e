#include "plot/desktop.h"

#include <SDL2/SDL.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.h"
#include "loader/library.h"
#include "platform/native.h"
#include "platform/settings.h"

namespace kiln::plot {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* way_out =
    "To write each frame to a file instead, set KILN_FRAMES to a folder";

struct Sdl {
  Library library;
  KILN_IMPORT(SDL_GetVersion);
  KILN_IMPORT(SDL_GetError);
  KILN_IMPORT(SDL_SetHint);
  KILN_IMPORT(SDL_WasInit);
  KILN_IMPORT(SDL_InitSubSystem);
  KILN_IMPORT(SDL_QuitSubSystem);
  KILN_IMPORT(SDL_GetCurrentVideoDriver);
  KILN_IMPORT(SDL_StopTextInput);
  KILN_IMPORT(SDL_CreateWindow);
  KILN_IMPORT(SDL_DestroyWindow);
  KILN_IMPORT(SDL_GetWindowID);
  KILN_IMPORT(SDL_GetWindowSize);
  KILN_IMPORT(SDL_SetWindowSize);
  KILN_IMPORT(SDL_SetWindowPosition);
  KILN_IMPORT(SDL_SetWindowTitle);
  KILN_IMPORT(SDL_ShowWindow);
  KILN_IMPORT(SDL_HideWindow);
  KILN_IMPORT(SDL_GetWindowSurface);
  KILN_IMPORT(SDL_ConvertPixels);
  KILN_IMPORT(SDL_UpdateWindowSurface);
  KILN_IMPORT(SDL_PumpEvents);
  KILN_IMPORT(SDL_FilterEvents);

  std::string release() const {
    SDL_version version;
    SDL_GetVersion(&version);
    return text("{}.{}.{}", version.major, version.minor, version.patch);
  }
};

const Sdl& sdl() {
  static const auto* const instance = open_imports<Sdl>(
      {"SDL 2",
       {is_windows ? "SDL2.dll" : "libSDL2-2.0.so.0"},
       text("{}. {}", is_windows ? "Put its folder on PATH" : "Install libsdl2-2.0-0", way_out)});
  return *instance;
}

// SDL has one queue of events for all windows, and serves one thread at a time.
struct Desktop {
  std::mutex mutex;
  bool is_started = false;
  bool is_shared = false;  // The program uses SDL itself, and reads the events that are not ours.
  std::map<Uint32, Events> events;
};

Desktop& desktop() {
  static auto* const instance = new Desktop;
  return *instance;
}

void check(bool succeeded) {
  if (!succeeded) fail(Error::runtime, "SDL reports: {}", sdl().SDL_GetError());
}

void start_video() {
  const Sdl& api = sdl();
  desktop().is_shared = api.SDL_WasInit(SDL_INIT_VIDEO) != 0;
  if (desktop().is_shared) return check(api.SDL_InitSubSystem(SDL_INIT_VIDEO) == 0);
  // Left to itself, SDL would take over the console or draw where no one can see.
  const bool is_chosen = environment("SDL_VIDEODRIVER").has_value();
  if (!is_chosen && !environment("DISPLAY") && !environment("WAYLAND_DISPLAY"))
    fail(Error::runtime, "there is no display: DISPLAY and WAYLAND_DISPLAY are not set. {}",
         way_out);
  api.SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
  api.SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
  api.SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
  if (api.SDL_InitSubSystem(SDL_INIT_VIDEO) != 0)
    fail(Error::runtime, "there is no display: SDL reports: {}. {}", api.SDL_GetError(), way_out);
  const std::string driver = api.SDL_GetCurrentVideoDriver();
  if (!is_chosen && driver != "x11" && driver != "wayland") {
    api.SDL_QuitSubSystem(SDL_INIT_VIDEO);
    fail(Error::runtime,
         R"(there is no display: neither DISPLAY "{}" nor WAYLAND_DISPLAY "{}" answers. {})",
         environment("DISPLAY").value_or(""), environment("WAYLAND_DISPLAY").value_or(""), way_out);
  }
  // X takes plain pixels, so no OpenGL driver needs to be loaded.
  if (driver == "x11") api.SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  api.SDL_StopTextInput();
}

// Gives 0 to take the event off the queue.
int note_event(void* /*data*/, SDL_Event* event) {
  const Uint32 number = event->type == SDL_WINDOWEVENT   ? event->window.windowID
                        : event->type == SDL_KEYDOWN     ? event->key.windowID
                        : event->type == SDL_MOUSEMOTION ? event->motion.windowID
                                                         : 0;
  const auto found = desktop().events.find(number);
  if (found == desktop().events.end()) return desktop().is_shared ? 1 : 0;
  Events& events = found->second;
  if (event->type == SDL_WINDOWEVENT) {
    const int change = event->window.event;
    events.is_closed |= change == SDL_WINDOWEVENT_CLOSE;
    events.needs_frame |=
        change == SDL_WINDOWEVENT_EXPOSED || change == SDL_WINDOWEVENT_SIZE_CHANGED;
  } else if (event->type == SDL_KEYDOWN) {
    events.is_closed |= event->key.keysym.sym == SDLK_ESCAPE;
  } else if ((event->motion.state & SDL_BUTTON_LMASK) != 0) {
    events.drag = events.drag + Spot{1.0 * event->motion.xrel, 1.0 * event->motion.yrel};
  }
  return 0;
}

class DesktopWindow : public Screen {
 public:
  DesktopWindow(Size size, const std::string& title) : Screen(size) {
    const std::lock_guard lock(desktop().mutex);
    if (!desktop().is_started) start_video();
    desktop().is_started = true;
    window_ =
        sdl().SDL_CreateWindow(title.c_str(), SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                               size.width, size.height, SDL_WINDOW_RESIZABLE);
    check(window_ != nullptr);
    events_ = &desktop().events[sdl().SDL_GetWindowID(window_)];
  }

  ~DesktopWindow() override {
    const std::lock_guard lock(desktop().mutex);
    desktop().events.erase(sdl().SDL_GetWindowID(window_));
    sdl().SDL_DestroyWindow(window_);
  }

  bool wants_frames() const override { return is_visible_; }

  void present(const Bitmap& frame) override {
    // Programs count on the display to set the pace of their animations.
    constexpr std::chrono::microseconds frame_time(1'000'000 / 60);
    std::this_thread::sleep_until(next_frame_);
    next_frame_ = std::max(next_frame_ + frame_time, Clock::now());

    const std::lock_guard lock(desktop().mutex);
    SDL_Surface* surface = sdl().SDL_GetWindowSurface(window_);
    check(surface != nullptr);
    // Another thread's poll may have resized it since the frame was drawn.
    events_->needs_frame = Size{surface->w, surface->h} != frame.size;
    check(sdl().SDL_ConvertPixels(std::min(surface->w, frame.size.width),
                                  std::min(surface->h, frame.size.height), SDL_PIXELFORMAT_RGB888,
                                  frame.pixels.data(), 4 * frame.size.width,
                                  surface->format->format, surface->pixels, surface->pitch) == 0);
    check(sdl().SDL_UpdateWindowSurface(window_) == 0);
  }

  Events poll() override {
    const std::lock_guard lock(desktop().mutex);
    sdl().SDL_PumpEvents();
    sdl().SDL_FilterEvents(note_event, nullptr);
    if (events_->is_closed && std::exchange(is_visible_, false)) sdl().SDL_HideWindow(window_);
    Size size;
    sdl().SDL_GetWindowSize(window_, &size.width, &size.height);
    Screen::resize(size);
    return {events_->is_closed, events_->needs_frame, std::exchange(events_->drag, {})};
  }

  void resize(Size size) override {
    const std::lock_guard lock(desktop().mutex);
    sdl().SDL_SetWindowSize(window_, size.width, size.height);
    Screen::resize(size);
  }

  void move(int x, int y) override {
    const std::lock_guard lock(desktop().mutex);
    sdl().SDL_SetWindowPosition(window_, x, y);
  }

  void rename(const std::string& title) override {
    const std::lock_guard lock(desktop().mutex);
    sdl().SDL_SetWindowTitle(window_, title.c_str());
  }

  void set_visible(bool is_visible) override {
    const std::lock_guard lock(desktop().mutex);
    (is_visible ? sdl().SDL_ShowWindow : sdl().SDL_HideWindow)(window_);
    is_visible_ = is_visible;
    if (is_visible) *events_ = {false, true};
  }

 private:
  SDL_Window* window_ = nullptr;
  Events* events_ = nullptr;
  bool is_visible_ = true;
  Clock::time_point next_frame_;
};

}  // namespace

void open_sdl() { sdl(); }

std::unique_ptr<Screen> open_desktop_window(Size size, const std::string& title) {
  return std::make_unique<DesktopWindow>(size, title);
}

}  // namespace kiln::plot
