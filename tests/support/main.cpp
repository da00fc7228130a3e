// A back end that the machine lacks skips the tests. One that is there, and does not start, fails.
#include <arrayfire.h>
#include <gtest/gtest.h>

#include <regex>

namespace {

// There is no driver or no device, or the build has left the back end out.
bool tells_of_absence(const char* message) {
  const std::regex absence(
      R"((libcuda\.so\.1|nvcuda\.dll|libOpenCL\.so\.1|OpenCL\.dll) is not installed)"
      R"(|CUDA_ERROR_NO_DEVICE|CUDA_ERROR_STUB_LIBRARY|no platforms \(error -1001\))"
      R"(|no device is usable((: |\n)the platform .* CL_DEVICE_NOT_FOUND \(-1\))+$)"
      R"(|built with KILN_(CUDA|OPENCL)=OFF)");
  return std::regex_search(message, absence);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (af_init() == AF_SUCCESS) return RUN_ALL_TESTS();
  char* message = nullptr;
  af_get_last_error(&message, nullptr);
  std::puts(message);
  constexpr int skipped = 77;
  const int status = tells_of_absence(message) ? skipped : EXIT_FAILURE;
  af_free_host(message);
  return status;
}
