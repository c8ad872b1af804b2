// C = A * B with the cube unit's basic API, for square matrices whose size is a multiple of 256.
// A and B are half, and C is float.

#include "kernel_operator.h"

using namespace AscendC;

// A tile of C fills L0C, and one of B fills L0B.
constexpr uint32_t tile_m = 128;
constexpr uint32_t tile_n = 256;
constexpr uint32_t tile_k = 128;
constexpr uint32_t fractal = 16 * 16;

class MmadKernel {
 public:
  __aicore__ inline MmadKernel(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t size) : size_(size) {
    a_.SetGlobalBuffer((__gm__ half*)a);
    b_.SetGlobalBuffer((__gm__ half*)b);
    c_.SetGlobalBuffer((__gm__ float*)c);
    pipe_.InitBuffer(a1_, 2, tile_m * tile_k * sizeof(half));
    pipe_.InitBuffer(b1_, 2, tile_k * tile_n * sizeof(half));
    pipe_.InitBuffer(a2_, 1, tile_m * tile_k * sizeof(half));
    pipe_.InitBuffer(b2_, 1, tile_k * tile_n * sizeof(half));
    pipe_.InitBuffer(co1_, 1, tile_m * tile_n * sizeof(float));
  }

  __aicore__ inline void Process() {
    const uint32_t down = size_ / tile_m;
    for (uint32_t tile = GetBlockIdx(); tile < down * (size_ / tile_n); tile += GetBlockNum()) {
      const uint32_t row = tile % down * tile_m;
      const uint32_t column = tile / down * tile_n;
      LocalTensor<float> sums = co1_.AllocTensor<float>();
      for (uint32_t k = 0; k < size_; k += tile_k) {
        CopyIn(row, column, k);
        Split();
        Compute(sums, k == 0);
      }
      co1_.EnQue(sums);
      CopyOut(row, column);
    }
  }

 private:
  __aicore__ inline void CopyIn(uint32_t row, uint32_t column, uint32_t k) {
    LocalTensor<half> a = a1_.AllocTensor<half>();
    LocalTensor<half> b = b1_.AllocTensor<half>();
    DataCopy(a, a_[row * size_ + k], Nd2NzParams(1, tile_m, tile_k, 0, size_, tile_m, 1, 0));
    DataCopy(b, b_[k * size_ + column], Nd2NzParams(1, tile_k, tile_n, 0, size_, tile_k, 1, 0));
    a1_.EnQue(a);
    b1_.EnQue(b);
  }

  __aicore__ inline void Split() {
    LocalTensor<half> a1 = a1_.DeQue<half>();
    LocalTensor<half> b1 = b1_.DeQue<half>();
    LocalTensor<half> a2 = a2_.AllocTensor<half>();
    LocalTensor<half> b2 = b2_.AllocTensor<half>();
    for (uint32_t i = 0; i < tile_m / 16; ++i) {
      LoadData(a2[i * tile_k / 16 * fractal], a1,
               LoadData2DParams(i, tile_k / 16, tile_m / 16, 0, 0, false, 0));
    }
    for (uint32_t i = 0; i < tile_k / 16; ++i) {
      LoadData(b2[i * tile_n / 16 * fractal], b1,
               LoadData2DParams(i, tile_n / 16, tile_k / 16, 0, 0, true, 0));
    }
    a2_.EnQue(a2);
    b2_.EnQue(b2);
    a1_.FreeTensor(a1);
    b1_.FreeTensor(b1);
  }

  __aicore__ inline void Compute(const LocalTensor<float>& sums, bool first) {
    LocalTensor<half> a = a2_.DeQue<half>();
    LocalTensor<half> b = b2_.DeQue<half>();
    Mmad(sums, a, b, MmadParams(tile_m, tile_n, tile_k, 0, false, first));
    a2_.FreeTensor(a);
    b2_.FreeTensor(b);
  }

  __aicore__ inline void CopyOut(uint32_t row, uint32_t column) {
    LocalTensor<float> sums = co1_.DeQue<float>();
    Fixpipe(c_[row * size_ + column], sums,
            FixpipeParamsV220(tile_n, tile_m, tile_m, size_, false));
    co1_.FreeTensor(sums);
  }

  uint32_t size_;
  TPipe pipe_;
  GlobalTensor<half> a_, b_;
  GlobalTensor<float> c_;
  TQue<TPosition::A1, 1> a1_;
  TQue<TPosition::B1, 1> b1_;
  TQue<TPosition::A2, 1> a2_;
  TQue<TPosition::B2, 1> b2_;
  TQue<TPosition::CO1, 1> co1_;
};

extern "C" __global__ __aicore__ void mmad(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t size) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  MmadKernel(a, b, c, size).Process();
}
