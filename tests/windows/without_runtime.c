/* A C program for Microsoft's ABI. It has no C library, since Visual Studio's is not here. */
#include <arrayfire.h>

__declspec(dllimport) void ExitProcess(unsigned status);
int _fltused;

void start(void) {
  const dim_t count = 10;
  af_array numbers = 0;
  double total = 0;
  af_range(&numbers, 1, &count, 0, f32);
  af_sum_all(&total, 0, numbers);
  af_print_array(numbers);
  ExitProcess((unsigned)total);
}
