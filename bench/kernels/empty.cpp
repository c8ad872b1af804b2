// Does nothing, so that a launch costs only itself.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void empty() {}
