// The softmax of each row of x.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelSoftmax {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR z, uint32_t totalRows, uint32_t blockRows,
                              uint32_t cols) {
    const uint32_t first = GetBlockIdx() * blockRows;
    const uint32_t left = first < totalRows ? totalRows - first : 0;
    rows_ = left < blockRows ? left : blockRows;
    cols_ = cols;
    xGm_.SetGlobalBuffer((__gm__ float*)x + first * cols, rows_ * cols);
    zGm_.SetGlobalBuffer((__gm__ float*)z + first * cols, rows_ * cols);
    const uint32_t rowBytes = (cols * sizeof(float) + 31) / 32 * 32;
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, rowBytes);
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, rowBytes);
    pipe_.InitBuffer(tmpBuf_, rowBytes);
    pipe_.InitBuffer(workBuf_, rowBytes);
    pipe_.InitBuffer(statBuf_, 32);
  }

  __aicore__ inline void Process() {
    for (uint32_t row = 0; row < rows_; row++) {
      CopyIn(row);
      Compute();
      CopyOut(row);
    }
  }

 private:
  __aicore__ inline DataCopyExtParams OneRow() const {
    return {1, static_cast<uint32_t>(cols_ * sizeof(float)), 0, 0, 0};
  }

  __aicore__ inline void CopyIn(uint32_t row) {
    LocalTensor<float> x = xQueue_.AllocTensor<float>();
    DataCopyPad(x, xGm_[row * cols_], OneRow(), DataCopyPadExtParams<float>{false, 0, 0, 0});
    xQueue_.EnQue(x);
  }

  __aicore__ inline void Compute() {
    LocalTensor<float> x = xQueue_.DeQue<float>();
    LocalTensor<float> z = zQueue_.AllocTensor<float>();
    LocalTensor<float> tmp = tmpBuf_.Get<float>();
    LocalTensor<float> work = workBuf_.Get<float>();
    LocalTensor<float> stat = statBuf_.Get<float>();
    ReduceMax(stat, x, work, cols_);
    Adds(tmp, x, -stat.GetValue(0), cols_);
    Exp(tmp, tmp, cols_);
    ReduceSum(stat, tmp, work, cols_);
    Muls(z, tmp, 1.0f / stat.GetValue(0), cols_);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
  }

  __aicore__ inline void CopyOut(uint32_t row) {
    LocalTensor<float> z = zQueue_.DeQue<float>();
    DataCopyPad(zGm_[row * cols_], z, OneRow());
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  TBuf<TPosition::VECCALC> tmpBuf_, workBuf_, statBuf_;
  GlobalTensor<float> xGm_, zGm_;
  uint32_t rows_;
  uint32_t cols_;
};

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR z, uint32_t totalRows,
                                              uint32_t blockRows, uint32_t cols) {
  KernelSoftmax op;
  op.Init(x, z, totalRows, blockRows, cols);
  op.Process();
}
