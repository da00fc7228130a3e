/* Messages that say where in the program they come from. */
#pragma once

#include <af/device.h>
#include <stdio.h>

#ifndef AF_MSG
/* As printf, after the file and the line. It is a whole statement, with its own semicolon. */
#define AF_MSG(...)                        \
  do {                                     \
    printf("%s:%d: ", __FILE__, __LINE__); \
    printf(__VA_ARGS__);                   \
    printf("\n");                          \
  } while (0);
#endif

/* Prints the counts of af_device_mem_info. */
#define AF_MEM_INFO(msg)                                                                       \
  do {                                                                                         \
    size_t af_counts[4] = {0, 0, 0, 0};                                                        \
    af_device_mem_info(&af_counts[0], &af_counts[1], &af_counts[2], &af_counts[3]);            \
    printf("%s at %s:%d: %zu bytes in %zu buffers are allocated, and %zu in %zu are in use\n", \
           msg, __FILE__, __LINE__, af_counts[0], af_counts[1], af_counts[2], af_counts[3]);   \
  } while (0)
