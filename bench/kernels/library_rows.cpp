// Kernels that call the library's SoftMax and LayerNorm on tiles of whole rows.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;
constexpr uint32_t TILE_LENGTH = 2048;

/// Moves this block's rows through local memory. `cols` is a multiple of 8.
class RowTiles {
 public:
  __aicore__ inline RowTiles(TPipe& pipe, GM_ADDR x, GM_ADDR z, uint32_t totalRows,
                             uint32_t blockRows, uint32_t cols)
      : cols_(cols), tileRows_(cols < TILE_LENGTH ? TILE_LENGTH / cols : 1) {
    const uint32_t first = GetBlockIdx() * blockRows;
    const uint32_t left = first < totalRows ? totalRows - first : 0;
    rows_ = left < blockRows ? left : blockRows;
    xGm_.SetGlobalBuffer((__gm__ float*)x + first * cols, rows_ * cols);
    zGm_.SetGlobalBuffer((__gm__ float*)z + first * cols, rows_ * cols);
    pipe.InitBuffer(xQueue_, BUFFER_NUM, tileRows_ * cols * sizeof(float));
    pipe.InitBuffer(zQueue_, BUFFER_NUM, tileRows_ * cols * sizeof(float));
  }

  __aicore__ inline uint32_t TileRows() const { return tileRows_; }

  template <class Compute>
  __aicore__ inline void Process(Compute compute) {
    for (uint32_t row = 0; row < rows_; row += tileRows_) {
      const uint32_t rows = rows_ - row < tileRows_ ? rows_ - row : tileRows_;
      LocalTensor<float> x = xQueue_.AllocTensor<float>();
      DataCopy(x, xGm_[row * cols_], rows * cols_);
      xQueue_.EnQue(x);

      x = xQueue_.DeQue<float>();
      LocalTensor<float> z = zQueue_.AllocTensor<float>();
      compute(z, x, rows);
      zQueue_.EnQue(z);
      xQueue_.FreeTensor(x);

      z = zQueue_.DeQue<float>();
      DataCopy(zGm_[row * cols_], z, rows * cols_);
      zQueue_.FreeTensor(z);
    }
  }

 private:
  TQue<TPosition::VECIN, BUFFER_NUM> xQueue_;
  TQue<TPosition::VECOUT, BUFFER_NUM> zQueue_;
  GlobalTensor<float> xGm_, zGm_;
  uint32_t cols_;
  uint32_t tileRows_;
  uint32_t rows_;
};

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR z, uint32_t totalRows,
                                              uint32_t blockRows, uint32_t cols) {
  TPipe pipe;
  RowTiles tiles(pipe, x, z, totalRows, blockRows, cols);
  tiles.Process([&](const LocalTensor<float>& dst, const LocalTensor<float>& src, uint32_t rows) {
    SoftMax(dst, src, SoftMaxTiling{}, {rows, cols, rows, cols});
  });
}

/// The row y serves as both gamma and beta.
extern "C" __global__ __aicore__ void layer_norm(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                                 uint32_t totalRows, uint32_t blockRows,
                                                 uint32_t cols, float epsilon) {
  TPipe pipe;
  RowTiles tiles(pipe, x, z, totalRows, blockRows, cols);
  TQue<TPosition::VECIN, 1> weightQueue;
  TBuf<TPosition::VECCALC> meanBuf;
  TBuf<TPosition::VECCALC> varianceBuf;
  pipe.InitBuffer(weightQueue, 1, cols * sizeof(float));
  pipe.InitBuffer(meanBuf, tiles.TileRows() * sizeof(float));
  pipe.InitBuffer(varianceBuf, tiles.TileRows() * sizeof(float));
  GlobalTensor<float> yGm;
  yGm.SetGlobalBuffer((__gm__ float*)y, cols);
  LocalTensor<float> weights = weightQueue.AllocTensor<float>();
  DataCopy(weights, yGm, cols);
  weightQueue.EnQue(weights);
  weights = weightQueue.DeQue<float>();
  tiles.Process([&](const LocalTensor<float>& dst, const LocalTensor<float>& src, uint32_t rows) {
    LayerNorm(dst, meanBuf.Get<float>(), varianceBuf.Get<float>(), src, weights, weights, epsilon,
              LayerNormTiling{1, rows, cols, cols});
  });
  weightQueue.FreeTensor(weights);
}
