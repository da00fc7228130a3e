#include <arrayfire.h>
#include <gtest/gtest.h>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (af_init() == AF_ERR_LOAD_LIB) {
    char* message = nullptr;
    af_get_last_error(&message, nullptr);
    std::puts(message);
    af_free_host(message);
    constexpr int skipped = 77;
    return skipped;
  }
  return RUN_ALL_TESTS();
}
