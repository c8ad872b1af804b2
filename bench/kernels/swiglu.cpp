// z = x * sigmoid(x) * y. Lengths are multiples of 32 bytes.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelSwiGlu {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                              uint32_t blockLength, uint32_t tileLength) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    xGm_.SetGlobalBuffer((__gm__ float*)x + start, length_);
    yGm_.SetGlobalBuffer((__gm__ float*)y + start, length_);
    zGm_.SetGlobalBuffer((__gm__ float*)z + start, length_);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(yQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(tmpBuf_, tileLength * sizeof(float));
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
    LocalTensor<float> x = xQueue_.AllocTensor<float>();
    LocalTensor<float> y = yQueue_.AllocTensor<float>();
    DataCopy(x, xGm_[offset], count);
    DataCopy(y, yGm_[offset], count);
    xQueue_.EnQue(x);
    yQueue_.EnQue(y);
  }

  __aicore__ inline void Compute(uint32_t count) {
    LocalTensor<float> x = xQueue_.DeQue<float>();
    LocalTensor<float> y = yQueue_.DeQue<float>();
    LocalTensor<float> z = zQueue_.AllocTensor<float>();
    LocalTensor<float> tmp = tmpBuf_.Get<float>();
    Muls(tmp, x, -1.0f, count);
    PipeBarrier<PIPE_V>();
    Exp(tmp, tmp, count);
    PipeBarrier<PIPE_V>();
    Adds(tmp, tmp, 1.0f, count);
    PipeBarrier<PIPE_V>();
    Div(tmp, x, tmp, count);
    PipeBarrier<PIPE_V>();
    Mul(z, tmp, y, count);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
    yQueue_.FreeTensor(y);
  }

  __aicore__ inline void CopyOut(uint32_t offset, uint32_t count) {
    LocalTensor<float> z = zQueue_.DeQue<float>();
    DataCopy(zGm_[offset], z, count);
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_, yQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  TBuf<TPosition::VECCALC> tmpBuf_;
  GlobalTensor<float> xGm_, yGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
};

extern "C" __global__ __aicore__ void swiglu(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                                             uint32_t blockLength, uint32_t tileLength) {
  KernelSwiGlu op;
  op.Init(x, y, z, totalLength, blockLength, tileLength);
  op.Process();
}
