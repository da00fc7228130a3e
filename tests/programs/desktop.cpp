// For test_windows.py: a window that obeys lines of input. It answers each with "open" or "closed".
#include <arrayfire.h>

#include <iostream>
#include <optional>

int main() {
  af::Window window(300, 200, "first title");
  window.setPos(0, 0);
  std::optional<af::Window> other;
  for (std::string order; std::getline(std::cin, order);) {
    // Red at the top left, green at the top right, and blue at the bottom left.
    if (order == "image")
      window.image(af::array(af::dim4(2, 3, 3), {1.F, 0.F, 0.F, 0.F, 0.F, 0.F, 0.F, 0.F, 0.F, 0.F,
                                                 1.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 0.F}));
    if (order == "surface") window.surface(af::range(af::dim4(4, 4)));
    if (order == "rename") window.setTitle("second title");
    if (order == "garble") window.setTitle("\xff\xfe");
    if (order == "move") window.setPos(40, 30);
    if (order == "grow") window.setSize(600, 400);
    if (order == "hide" || order == "reveal") window.setVisibility(order == "reveal");
    if (order == "another") other.emplace(50, 50, "another").setPos(700, 500);
    const bool is_closed = order == "ask the other" ? other->close() : window.close();
    std::cout << (is_closed ? "closed" : "open") << '\n' << std::flush;
  }
}
