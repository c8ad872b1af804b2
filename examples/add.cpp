// z = x + y over 8 x 2048 halves. Each of 8 blocks takes one row, in 16 tiles of 128 elements;
// every queue has two buffers, so that on the device one tile is copied while another is added.
//
//   ascjit run examples/add.cpp --blocks 8 --random x=f16:8x2048 --random y=f16:8x2048
//       --out z=z.npy:f16:8x2048
#include "kernel_operator.h"

namespace {

using namespace AscendC;

constexpr uint32_t row_length = 2048;
constexpr uint32_t tile_length = 128;
constexpr int32_t buffers = 2;

class RowAdder {
 public:
  __aicore__ RowAdder(GM_ADDR x, GM_ADDR y, GM_ADDR z) {
    const int64_t start = GetBlockIdx() * row_length;
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x) + start, row_length);
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y) + start, row_length);
    z_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(z) + start, row_length);
    pipe_.InitBuffer(x_tiles_, buffers, tile_length * sizeof(half));
    pipe_.InitBuffer(y_tiles_, buffers, tile_length * sizeof(half));
    pipe_.InitBuffer(z_tiles_, buffers, tile_length * sizeof(half));
  }

  __aicore__ void run() {
    for (uint32_t offset = 0; offset < row_length; offset += tile_length) {
      copy_in(x_tiles_, x_[offset]);
      copy_in(y_tiles_, y_[offset]);
      add();
      copy_out(z_[offset]);
    }
  }

 private:
  using InQueue = TQue<TPosition::VECIN, buffers>;

  __aicore__ static void copy_in(InQueue& queue, const GlobalTensor<half>& from) {
    LocalTensor<half> tile = queue.AllocTensor<half>();
    DataCopy(tile, from, tile_length);
    queue.EnQue(tile);
  }

  __aicore__ void add() {
    LocalTensor<half> x = x_tiles_.DeQue<half>();
    LocalTensor<half> y = y_tiles_.DeQue<half>();
    LocalTensor<half> z = z_tiles_.AllocTensor<half>();
    Add(z, x, y, tile_length);
    z_tiles_.EnQue(z);
    x_tiles_.FreeTensor(x);
    y_tiles_.FreeTensor(y);
  }

  __aicore__ void copy_out(const GlobalTensor<half>& to) {
    LocalTensor<half> tile = z_tiles_.DeQue<half>();
    DataCopy(to, tile, tile_length);
    z_tiles_.FreeTensor(tile);
  }

  TPipe pipe_;
  InQueue x_tiles_, y_tiles_;
  TQue<TPosition::VECOUT, buffers> z_tiles_;
  GlobalTensor<half> x_, y_, z_;
};

}  // namespace

extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z) {
  RowAdder(x, y, z).run();
}
