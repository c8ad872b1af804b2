#pragma once

#include <stdint.h>

/// What the test kernels are to do.
struct Job {
  enum Mode : int32_t { all, tiles, sequential_tiles, async_tiles, twice, batch };

  int32_t m = 1, n = 1, k = 1;
  int32_t margin = 0;  ///< By which each side of the original matrices is longer.
  int32_t base_m = 16, base_n = 16, order = 0;
  bool transpose_a = false, transpose_b = false, bias = false, per_column = false;
  bool hf32 = false;  ///< Such a job runs as the device.
  Mode mode = all;
  uint8_t atomic = 0;
  uint32_t batch_a = 1, batch_b = 1;
};
