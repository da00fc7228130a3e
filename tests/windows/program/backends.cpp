// Lists the back ends, and then asks for each whether it was listed or not.
#include <arrayfire.h>

#include <iostream>

int main() {
  std::cout << "available: " << af::getAvailableBackends() << std::endl;
  for (const af::Backend backend : {AF_BACKEND_CPU, AF_BACKEND_CUDA, AF_BACKEND_OPENCL}) {
    try {
      af::setBackend(backend);
      af::info();
      std::cout << backend << " sums to " << af::sum<int>(af::range(100)) << std::endl;
    } catch (const af::exception& error) {
      std::cout << backend << " is refused: " << error.what() << std::endl;
    }
  }
}
