// Small kernels that show what the command line passed to them.
#include "kernel_operator.h"

struct Extent {
  int16_t low, high;
};

struct Tiling {
  uint32_t rows;
  float scale;
  int32_t shape[3];
  Extent extent;
};

__global__ __aicore__ void touch([[maybe_unused]] GM_ADDR x) {}

__global__ __aicore__ void pair([[maybe_unused]] GM_ADDR x, [[maybe_unused]] GM_ADDR y) {}

__global__ __aicore__ void bump(__gm__ int32_t* x, uint32_t n) {
  for (uint32_t i = 0; i < n; ++i) x[i] += 1;
}

template <class T>
__global__ __aicore__ void store(__gm__ T* out, T value) {
  *out = value;
}

__aicore__ inline void unpack(__gm__ float* out, const Tiling& tiling) {
  out[0] = tiling.rows;
  out[1] = tiling.scale;
  for (int i = 0; i < 3; ++i) out[2 + i] = tiling.shape[i];
  out[5] = tiling.extent.high;
}

__global__ __aicore__ void by_value(__gm__ float* out, Tiling tiling) { unpack(out, tiling); }

__global__ __aicore__ void by_pointer(__gm__ float* out, __gm__ Tiling* tiling) {
  unpack(out, *tiling);
}

__global__ __aicore__ void greet() {
  AscendC::printf("block %d\n", static_cast<int>(AscendC::GetBlockIdx()));
}

__global__ __aicore__ void overrun(__gm__ float* x) {
  using namespace AscendC;
  GlobalTensor<float> global;
  global.SetGlobalBuffer(x);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 1024);
  DataCopy(global, buffer.Get<float>(), 256);
}
