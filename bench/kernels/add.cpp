// z = x + y, for elements of DTYPE. Lengths are multiples of 32 bytes.
#include "kernel_operator.h"

#ifndef DTYPE
#define DTYPE half
#endif

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelAdd {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                              uint32_t blockLength, uint32_t tileLength) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    xGm_.SetGlobalBuffer((__gm__ DTYPE*)x + start, length_);
    yGm_.SetGlobalBuffer((__gm__ DTYPE*)y + start, length_);
    zGm_.SetGlobalBuffer((__gm__ DTYPE*)z + start, length_);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(DTYPE));
    pipe_.InitBuffer(yQueue_, BUFFER_NUM, tileLength * sizeof(DTYPE));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, tileLength * sizeof(DTYPE));
  }

  __aicore__ inline void Process() {
    const uint32_t tiles = length_ / tileLength_;
    const uint32_t tail = length_ % tileLength_;
    for (uint32_t i = 0; i < tiles; i++) {
      CopyIn(i * tileLength_, tileLength_);
      Compute(tileLength_);
      CopyOut(i * tileLength_, tileLength_);
    }
    if (tail > 0) {
      CopyIn(tiles * tileLength_, tail);
      Compute(tail);
      CopyOut(tiles * tileLength_, tail);
    }
  }

 private:
  __aicore__ inline void CopyIn(uint32_t offset, uint32_t count) {
    LocalTensor<DTYPE> x = xQueue_.AllocTensor<DTYPE>();
    LocalTensor<DTYPE> y = yQueue_.AllocTensor<DTYPE>();
    DataCopy(x, xGm_[offset], count);
    DataCopy(y, yGm_[offset], count);
    xQueue_.EnQue(x);
    yQueue_.EnQue(y);
  }

  __aicore__ inline void Compute(uint32_t count) {
    LocalTensor<DTYPE> x = xQueue_.DeQue<DTYPE>();
    LocalTensor<DTYPE> y = yQueue_.DeQue<DTYPE>();
    LocalTensor<DTYPE> z = zQueue_.AllocTensor<DTYPE>();
    Add(z, x, y, count);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
    yQueue_.FreeTensor(y);
  }

  __aicore__ inline void CopyOut(uint32_t offset, uint32_t count) {
    LocalTensor<DTYPE> z = zQueue_.DeQue<DTYPE>();
    DataCopy(zGm_[offset], z, count);
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_, yQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  GlobalTensor<DTYPE> xGm_, yGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                                          uint32_t blockLength, uint32_t tileLength) {
  KernelAdd op;
  op.Init(x, y, z, totalLength, blockLength, tileLength);
  op.Process();
}
