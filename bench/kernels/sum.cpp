// Adds the sum of x to z[0].
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelSum {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR z, uint32_t totalLength, uint32_t blockLength,
                              uint32_t tileLength) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    xGm_.SetGlobalBuffer((__gm__ float*)x + start, length_);
    zGm_.SetGlobalBuffer((__gm__ float*)z, 1);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(zQueue_, 1, 32);
    pipe_.InitBuffer(workBuf_, tileLength * sizeof(float));
    pipe_.InitBuffer(partBuf_, 32);
  }

  __aicore__ inline void Process() {
    LocalTensor<float> total = zQueue_.AllocTensor<float>();
    Duplicate(total, 0.0f, 8);
    for (uint32_t offset = 0; offset < length_; offset += tileLength_) {
      const uint32_t count = length_ - offset < tileLength_ ? length_ - offset : tileLength_;
      CopyIn(offset, count);
      Compute(total, count);
    }
    zQueue_.EnQue(total);
    CopyOut();
  }

 private:
  __aicore__ inline void CopyIn(uint32_t offset, uint32_t count) {
    LocalTensor<float> x = xQueue_.AllocTensor<float>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    DataCopyPad(x, xGm_[offset], copy, DataCopyPadExtParams<float>{false, 0, 0, 0});
    xQueue_.EnQue(x);
  }

  __aicore__ inline void Compute(const LocalTensor<float>& total, uint32_t count) {
    LocalTensor<float> x = xQueue_.DeQue<float>();
    LocalTensor<float> part = partBuf_.Get<float>();
    LocalTensor<float> work = workBuf_.Get<float>();
    ReduceSum(part, x, work, count);
    Add(total, total, part, 1);
    xQueue_.FreeTensor(x);
  }

  __aicore__ inline void CopyOut() {
    LocalTensor<float> total = zQueue_.DeQue<float>();
    SetAtomicAdd<float>();
    DataCopyPad(zGm_, total, DataCopyExtParams{1, sizeof(float), 0, 0, 0});
    SetAtomicNone();
    zQueue_.FreeTensor(total);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_;
  TQue<TPosition::VECOUT, 1> zQueue_;
  TBuf<TPosition::VECCALC> workBuf_, partBuf_;
  GlobalTensor<float> xGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
};

extern "C" __global__ __aicore__ void sum(GM_ADDR x, GM_ADDR z, uint32_t totalLength,
                                          uint32_t blockLength, uint32_t tileLength) {
  KernelSum op;
  op.Init(x, z, totalLength, blockLength, tileLength);
  op.Process();
}
