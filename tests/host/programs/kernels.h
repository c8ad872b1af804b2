#pragma once

#include <cstdint>

struct Tiling {
  uint32_t tile;
};

struct Pointers {
  uint8_t *x, *y, *z;
};

/// Passed in two kinds of register.
struct Pair {
  double x;
  int n;
};

/// Passed in memory.
struct Wide {
  int last[16];
};
