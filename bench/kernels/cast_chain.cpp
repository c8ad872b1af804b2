// z = half(float(x) * scale + 1).
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelCastChain {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR z, uint32_t totalLength, uint32_t blockLength,
                              uint32_t tileLength, float scale) {
    const uint32_t start = GetBlockIdx() * blockLength;
    const uint32_t left = start < totalLength ? totalLength - start : 0;
    length_ = left < blockLength ? left : blockLength;
    tileLength_ = tileLength;
    scale_ = scale;
    xGm_.SetGlobalBuffer((__gm__ half*)x + start, length_);
    zGm_.SetGlobalBuffer((__gm__ half*)z + start, length_);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, tileLength * sizeof(half));
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, tileLength * sizeof(half));
    pipe_.InitBuffer(wideBuf_, tileLength * sizeof(float));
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
    LocalTensor<half> x = xQueue_.AllocTensor<half>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(half)), 0, 0, 0};
    const DataCopyPadExtParams<half> pad{false, 0, 0, 0};
    DataCopyPad(x, xGm_[offset], copy, pad);
    xQueue_.EnQue(x);
  }

  __aicore__ inline void Compute(uint32_t count) {
    LocalTensor<half> x = xQueue_.DeQue<half>();
    LocalTensor<half> z = zQueue_.AllocTensor<half>();
    LocalTensor<float> wide = wideBuf_.Get<float>();
    Cast(wide, x, RoundMode::CAST_NONE, count);
    Muls(wide, wide, scale_, count);
    Adds(wide, wide, 1.0f, count);
    Cast(z, wide, RoundMode::CAST_RINT, count);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
  }

  __aicore__ inline void CopyOut(uint32_t offset, uint32_t count) {
    LocalTensor<half> z = zQueue_.DeQue<half>();
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(half)), 0, 0, 0};
    DataCopyPad(zGm_[offset], z, copy);
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  TBuf<TPosition::VECCALC> wideBuf_;
  GlobalTensor<half> xGm_, zGm_;
  uint32_t length_;
  uint32_t tileLength_;
  float scale_;
};

extern "C" __global__ __aicore__ void cast_chain(GM_ADDR x, GM_ADDR z, uint32_t totalLength,
                                                 uint32_t blockLength, uint32_t tileLength,
                                                 float scale) {
  KernelCastChain op;
  op.Init(x, z, totalLength, blockLength, tileLength, scale);
  op.Process();
}
