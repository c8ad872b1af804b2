// Iterates the logistic map, z = rate * (z - z * z), from z = x: much arithmetic on little data.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;
constexpr int32_t STEPS = 64;

class KernelLogistic {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR z, uint32_t totalLength, uint32_t blockLength,
                              uint32_t tileLength, float rate) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    rate_ = rate;
    xGm_.SetGlobalBuffer((__gm__ float*)x + start, length_);
    zGm_.SetGlobalBuffer((__gm__ float*)z + start, length_);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(squareBuf_, tileLength * sizeof(float));
  }

  __aicore__ inline void Process() {
    for (uint32_t offset = 0; offset < length_; offset += tileLength_) {
      const uint32_t count = length_ - offset < tileLength_ ? length_ - offset : tileLength_;
      CopyIn(offset, count);
      Compute(count);
      CopyOut(offset, count);
    }
  }

 private:
  __aicore__ inline void CopyIn(uint32_t offset, uint32_t count) {
    LocalTensor<float> x = xQueue_.AllocTensor<float>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    const DataCopyPadExtParams<float> pad{false, 0, 0, 0};
    DataCopyPad(x, xGm_[offset], copy, pad);
    xQueue_.EnQue(x);
  }

  __aicore__ inline void Compute(uint32_t count) {
    LocalTensor<float> x = xQueue_.DeQue<float>();
    LocalTensor<float> z = zQueue_.AllocTensor<float>();
    LocalTensor<float> square = squareBuf_.Get<float>();
    Adds(z, x, 0.0f, count);
    for (int32_t step = 0; step < STEPS; step++) {
      Mul(square, z, z, count);
      Sub(z, z, square, count);
      Muls(z, z, rate_, count);
    }
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
  }

  __aicore__ inline void CopyOut(uint32_t offset, uint32_t count) {
    LocalTensor<float> z = zQueue_.DeQue<float>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    DataCopyPad(zGm_[offset], z, copy);
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  TBuf<TPosition::VECCALC> squareBuf_;
  GlobalTensor<float> xGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
  float rate_;
};

extern "C" __global__ __aicore__ void logistic(GM_ADDR x, GM_ADDR z, uint32_t totalLength,
                                               uint32_t blockLength, uint32_t tileLength,
                                               float rate) {
  KernelLogistic op;
  op.Init(x, z, totalLength, blockLength, tileLength, rate);
  op.Process();
}
