// z = alpha * x + y over any number of floats, on any number of blocks. The blocks take tiles in
// turn; the last tile may be short and need not fill 32 bytes, so the copies are DataCopyPad.
//
//   ascjit run examples/axpy.cpp --blocks 4 --random x=f32:10001 --random y=f32:10001
//       --out z=z.npy:f32:10001 --set alpha=0.5 --set tiling.length=10001 --set tiling.tile=4096
#include "kernel_operator.h"

struct AxpyTiling {
  uint32_t length;  // elements in all
  uint32_t tile;    // elements in a tile: a multiple of 8, and at most 8192
};

extern "C" __global__ __aicore__ void axpy(__gm__ float* x, __gm__ float* y, __gm__ float* z,
                                           float alpha, AxpyTiling tiling) {
  using namespace AscendC;
  constexpr int32_t buffers = 2;

  GlobalTensor<float> x_all, y_all, z_all;
  x_all.SetGlobalBuffer(x, tiling.length);
  y_all.SetGlobalBuffer(y, tiling.length);
  z_all.SetGlobalBuffer(z, tiling.length);

  TPipe pipe;
  TQue<TPosition::VECIN, buffers> x_tiles, y_tiles;
  TQue<TPosition::VECOUT, buffers> z_tiles;
  pipe.InitBuffer(x_tiles, buffers, tiling.tile * sizeof(float));
  pipe.InitBuffer(y_tiles, buffers, tiling.tile * sizeof(float));
  pipe.InitBuffer(z_tiles, buffers, tiling.tile * sizeof(float));

  const int64_t stride = GetBlockNum() * tiling.tile;
  for (int64_t start = GetBlockIdx() * tiling.tile; start < tiling.length; start += stride) {
    const uint32_t left = tiling.length - start;
    const uint32_t count = left < tiling.tile ? left : tiling.tile;
    const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    const DataCopyPadExtParams<float> no_padding{false, 0, 0, 0};

    LocalTensor<float> x_tile = x_tiles.AllocTensor<float>();
    LocalTensor<float> y_tile = y_tiles.AllocTensor<float>();
    DataCopyPad(x_tile, x_all[start], extent, no_padding);
    DataCopyPad(y_tile, y_all[start], extent, no_padding);
    x_tiles.EnQue(x_tile);
    y_tiles.EnQue(y_tile);

    x_tile = x_tiles.DeQue<float>();
    y_tile = y_tiles.DeQue<float>();
    LocalTensor<float> z_tile = z_tiles.AllocTensor<float>();
    Muls(z_tile, x_tile, alpha, count);
    PipeBarrier<PIPE_V>();
    Add(z_tile, z_tile, y_tile, count);
    z_tiles.EnQue(z_tile);
    x_tiles.FreeTensor(x_tile);
    y_tiles.FreeTensor(y_tile);

    z_tile = z_tiles.DeQue<float>();
    DataCopyPad(z_all[start], z_tile, extent);
    z_tiles.FreeTensor(z_tile);
  }
}
