// z = x + y, for elements of DTYPE, in tiles of a constant 128. Lengths are multiples of a tile.
#include "kernel_operator.h"

#ifndef DTYPE
#define DTYPE half
#endif

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;
constexpr uint32_t TILE_LENGTH = 128;

class KernelAdd {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                              uint32_t blockLength) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    const uint32_t length = left < blockLength ? left : blockLength;
    tiles_ = length / TILE_LENGTH;
    xGm_.SetGlobalBuffer((__gm__ DTYPE*)x + start, length);
    yGm_.SetGlobalBuffer((__gm__ DTYPE*)y + start, length);
    zGm_.SetGlobalBuffer((__gm__ DTYPE*)z + start, length);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, TILE_LENGTH * sizeof(DTYPE));
    pipe_.InitBuffer(yQueue_, BUFFER_NUM, TILE_LENGTH * sizeof(DTYPE));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, TILE_LENGTH * sizeof(DTYPE));
  }

  __aicore__ inline void Process() {
    for (uint32_t tile = 0; tile < tiles_; tile++) {
      CopyIn(tile);
      Compute();
      CopyOut(tile);
    }
  }

 private:
  __aicore__ inline void CopyIn(uint32_t tile) {
    LocalTensor<DTYPE> x = xQueue_.AllocTensor<DTYPE>();
    LocalTensor<DTYPE> y = yQueue_.AllocTensor<DTYPE>();
    DataCopy(x, xGm_[tile * TILE_LENGTH], TILE_LENGTH);
    DataCopy(y, yGm_[tile * TILE_LENGTH], TILE_LENGTH);
    xQueue_.EnQue(x);
    yQueue_.EnQue(y);
  }

  __aicore__ inline void Compute() {
    LocalTensor<DTYPE> x = xQueue_.DeQue<DTYPE>();
    LocalTensor<DTYPE> y = yQueue_.DeQue<DTYPE>();
    LocalTensor<DTYPE> z = zQueue_.AllocTensor<DTYPE>();
    Add(z, x, y, TILE_LENGTH);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
    yQueue_.FreeTensor(y);
  }

  __aicore__ inline void CopyOut(uint32_t tile) {
    LocalTensor<DTYPE> z = zQueue_.DeQue<DTYPE>();
    DataCopy(zGm_[tile * TILE_LENGTH], z, TILE_LENGTH);
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_, yQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  GlobalTensor<DTYPE> xGm_, yGm_, zGm_;
  uint32_t tiles_;
};

extern "C" __global__ __aicore__ void add_fixed_tile(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                                     uint32_t totalLength, uint32_t blockLength) {
  KernelAdd op;
  op.Init(x, y, z, totalLength, blockLength);
  op.Process();
}
