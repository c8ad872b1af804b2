// y[i] = x[i] + steps[i % 2]. The host side, or the caller, supplies the tiling struct.
#include "kernel_operator.h"

#ifndef HAVE_WORKSPACE
#error "this needs the role of an operator's kernel"
#endif

extern "C" __global__ __aicore__ void offset(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                             GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  for (uint32_t i = 0; i < data.count; ++i) {
    reinterpret_cast<__gm__ float*>(y)[i] =
        reinterpret_cast<__gm__ float*>(x)[i] + data.steps[i % 2];
  }
}
