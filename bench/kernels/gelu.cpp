// The tanh approximation of GELU, written with a sigmoid:
// z = x / (1 + exp(-sqrt(8 / pi) * (x + 0.044715 * x^3))).
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;
constexpr float CUBIC = 0.044715f;
constexpr float SLOPE = 1.5957691f;

class KernelGelu {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR z, uint32_t totalLength, uint32_t blockLength,
                              uint32_t tileLength) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    xGm_.SetGlobalBuffer((__gm__ float*)x + start, length_);
    zGm_.SetGlobalBuffer((__gm__ float*)z + start, length_);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, tileLength * sizeof(float));
    pipe_.InitBuffer(tmpBuf_, tileLength * sizeof(float));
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
    LocalTensor<float> tmp = tmpBuf_.Get<float>();
    Mul(tmp, x, x, count);
    Mul(tmp, tmp, x, count);
    Muls(tmp, tmp, CUBIC, count);
    Add(tmp, tmp, x, count);
    Muls(tmp, tmp, -SLOPE, count);
    Exp(tmp, tmp, count);
    Adds(tmp, tmp, 1.0f, count);
    Div(z, x, tmp, count);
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
  TBuf<TPosition::VECCALC> tmpBuf_;
  GlobalTensor<float> xGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
};

extern "C" __global__ __aicore__ void gelu(GM_ADDR x, GM_ADDR z, uint32_t totalLength,
                                           uint32_t blockLength, uint32_t tileLength) {
  KernelGelu op;
  op.Init(x, z, totalLength, blockLength, tileLength);
  op.Process();
}
