// For each row, z = x / sqrt(mean(x * x) + epsilon) * gamma.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelRmsNorm {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR gamma, GM_ADDR z, uint32_t totalRows,
                              uint32_t blockRows, uint32_t cols, float epsilon) {
    const uint32_t first = GetBlockIdx() * blockRows;
    const uint32_t left = first < totalRows ? totalRows - first : 0;
    rows_ = left < blockRows ? left : blockRows;
    cols_ = cols;
    epsilon_ = epsilon;
    gammaGm_.SetGlobalBuffer((__gm__ float*)gamma, cols);
    xGm_.SetGlobalBuffer((__gm__ float*)x + first * cols, rows_ * cols);
    zGm_.SetGlobalBuffer((__gm__ float*)z + first * cols, rows_ * cols);
    const uint32_t rowBytes = (cols * sizeof(float) + 31) / 32 * 32;
    pipe_.InitBuffer(gammaQueue_, 1, rowBytes);
    pipe_.InitBuffer(xQueue_, BUFFER_NUM, rowBytes);
    pipe_.InitBuffer(zQueue_, BUFFER_NUM, rowBytes);
    pipe_.InitBuffer(tmpBuf_, rowBytes);
    pipe_.InitBuffer(workBuf_, rowBytes);
    pipe_.InitBuffer(statBuf_, 32);
  }

  __aicore__ inline void Process() {
    CopyInGamma();
    LocalTensor<float> gamma = gammaQueue_.DeQue<float>();
    for (uint32_t row = 0; row < rows_; row++) {
      CopyIn(row);
      Compute(gamma);
      CopyOut(row);
    }
    gammaQueue_.FreeTensor(gamma);
  }

 private:
  __aicore__ inline DataCopyExtParams OneRow() const {
    return {1, static_cast<uint32_t>(cols_ * sizeof(float)), 0, 0, 0};
  }

  __aicore__ inline void CopyInGamma() {
    LocalTensor<float> gamma = gammaQueue_.AllocTensor<float>();
    DataCopyPad(gamma, gammaGm_, OneRow(), DataCopyPadExtParams<float>{false, 0, 0, 0});
    gammaQueue_.EnQue(gamma);
  }

  __aicore__ inline void CopyIn(uint32_t row) {
    LocalTensor<float> x = xQueue_.AllocTensor<float>();
    DataCopyPad(x, xGm_[row * cols_], OneRow(), DataCopyPadExtParams<float>{false, 0, 0, 0});
    xQueue_.EnQue(x);
  }

  __aicore__ inline void Compute(const LocalTensor<float>& gamma) {
    LocalTensor<float> x = xQueue_.DeQue<float>();
    LocalTensor<float> z = zQueue_.AllocTensor<float>();
    LocalTensor<float> tmp = tmpBuf_.Get<float>();
    LocalTensor<float> work = workBuf_.Get<float>();
    LocalTensor<float> stat = statBuf_.Get<float>();
    Mul(tmp, x, x, cols_);
    ReduceSum(stat, tmp, work, cols_);
    Muls(stat, stat, 1.0f / static_cast<int32_t>(cols_), 1);
    Adds(stat, stat, epsilon_, 1);
    Sqrt(stat, stat, 1);
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID0);
    Muls(tmp, x, 1.0f / stat.GetValue(0), cols_);
    Mul(z, tmp, gamma, cols_);
    zQueue_.EnQue(z);
    xQueue_.FreeTensor(x);
  }

  __aicore__ inline void CopyOut(uint32_t row) {
    LocalTensor<float> z = zQueue_.DeQue<float>();
    DataCopyPad(zGm_[row * cols_], z, OneRow());
    zQueue_.FreeTensor(z);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, 1> gammaQueue_;
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  TBuf<TPosition::VECCALC> tmpBuf_, workBuf_, statBuf_;
  GlobalTensor<float> xGm_, gammaGm_, zGm_;
  uint32_t rows_;
  uint32_t cols_;
  float epsilon_;
};

extern "C" __global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR z,
                                               uint32_t totalRows, uint32_t blockRows,
                                               uint32_t cols, float epsilon) {
  KernelRmsNorm op;
  op.Init(x, gamma, z, totalRows, blockRows, cols, epsilon);
  op.Process();
}
