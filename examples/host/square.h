#pragma once

#include <cstdint>

struct SquareTiling {
  uint32_t tile;  // elements for each block: a multiple of 8
  float bias;
};
