// z = alpha * x + y.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelAxpy {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                              uint32_t blockLength, uint32_t tileLength, float alpha) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    alpha_ = alpha;
    xGm_.SetGlobalBuffer((__gm__ float*)x + start, length_);
    yGm_.SetGlobalBuffer((__gm__ float*)y + start, length_);
    zGm_.SetGlobalBuffer((__gm__ float*)z + start, length_);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(yQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, tileLength * sizeof(float));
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
    LocalTensor<float> y = yQueue_.AllocTensor<float>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    const DataCopyPadExtParams<float> pad{false, 0, 0, 0};
    DataCopyPad(x, xGm_[offset], copy, pad);
    DataCopyPad(y, yGm_[offset], copy, pad);
    xQueue_.EnQue(x);
    yQueue_.EnQue(y);
  }

  __aicore__ inline void Compute(uint32_t count) {
    LocalTensor<float> x = xQueue_.DeQue<float>();
    LocalTensor<float> y = yQueue_.DeQue<float>();
    LocalTensor<float> z = zQueue_.AllocTensor<float>();
    Muls(z, x, alpha_, count);
    Add(z, z, y, count);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
    yQueue_.FreeTensor(y);
  }

  __aicore__ inline void CopyOut(uint32_t offset, uint32_t count) {
    LocalTensor<float> z = zQueue_.DeQue<float>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    DataCopyPad(zGm_[offset], z, copy);
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_, yQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  GlobalTensor<float> xGm_, yGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
  float alpha_;
};

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t totalLength,
                                           uint32_t blockLength, uint32_t tileLength, float alpha) {
  KernelAxpy op;
  op.Init(x, y, z, totalLength, blockLength, tileLength, alpha);
  op.Process();
}
