// Saves an image under names that are not ASCII, and prints how far each comes back changed.
#include <arrayfire.h>
#include <kiln/files.h>

#include <cstdio>

int main() {
  // It has the bytes that text mode would change or stop at.
  const af::array image = af::range(af::dim4(32, 32));
  const auto report = [&](const char* kind, const af::array& back) {
    std::printf("%s %.0f\n", kind, af::max<double>(af::abs(back - image)));
  };
  // The last name is in the Western code page.
  for (const char* name : {"ж 1.png", "ж 2.jpg", "ж 3.pgm", "caf\xe9.bmp"}) {
    af::saveImage(name, image * 0);
    af::saveImage(name, image);
    report("image", af::loadImage(name));
  }
  af::saveArray("first", image * 0, "ж.af");
  af::saveArray("second", image, "ж.af", true);
  report("array", af::readArray("ж.af", "second"));
  kiln::save("ж.npy", image);
  report("npy", kiln::load("ж.npy"));
}
