// The kernel of z = alpha * x + y. It is compiled once for each type of x and each tiling key:
// 1 if y is given, else 0.
#include "kernel_operator.h"

using namespace AscendC;

template <class T, bool HasAddend>
__aicore__ inline void Process(GM_ADDR x, GM_ADDR y, GM_ADDR z, const ScaleAddTiling& tiling) {
  constexpr int32_t buffers = 2;
  GlobalTensor<T> x_all, y_all, z_all;
  x_all.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x), tiling.length);
  y_all.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y), tiling.length);
  z_all.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z), tiling.length);

  TPipe pipe;
  TQue<TPosition::VECIN, buffers> x_tiles, y_tiles;
  TQue<TPosition::VECOUT, buffers> z_tiles;
  pipe.InitBuffer(x_tiles, buffers, tiling.tile * sizeof(T));
  pipe.InitBuffer(y_tiles, buffers, tiling.tile * sizeof(T));
  pipe.InitBuffer(z_tiles, buffers, tiling.tile * sizeof(T));

  const uint64_t stride = GetBlockNum() * tiling.tile;
  for (uint64_t start = GetBlockIdx() * tiling.tile; start < tiling.length; start += stride) {
    const uint64_t left = tiling.length - start;
    const uint32_t count = left < tiling.tile ? left : tiling.tile;
    const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    const auto load = [&](auto& queue, const GlobalTensor<T>& all) {
      const LocalTensor<T> tile = queue.template AllocTensor<T>();
      DataCopyPad(tile, all[start], extent, DataCopyPadExtParams<T>{false, 0, 0, 0});
      queue.EnQue(tile);
      return queue.template DeQue<T>();
    };

    LocalTensor<T> x_tile = load(x_tiles, x_all);
    LocalTensor<T> z_tile = z_tiles.AllocTensor<T>();
    Muls(z_tile, x_tile, static_cast<T>(tiling.alpha), count);
    x_tiles.FreeTensor(x_tile);
    if constexpr (HasAddend) {
      LocalTensor<T> y_tile = load(y_tiles, y_all);
      PipeBarrier<PIPE_V>();
      Add(z_tile, z_tile, y_tile, count);
      y_tiles.FreeTensor(y_tile);
    }
    z_tiles.EnQue(z_tile);

    z_tile = z_tiles.DeQue<T>();
    DataCopyPad(z_all[start], z_tile, extent);
    z_tiles.FreeTensor(z_tile);
  }
}

extern "C" __global__ __aicore__ void scale_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                                GM_ADDR tiling) {
  GET_TILING_DATA(tiling_data, tiling);
  if (TILING_KEY_IS(0)) {
    Process<DTYPE_X, false>(x, y, z, tiling_data);
  } else if (TILING_KEY_IS(1)) {
    Process<DTYPE_X, true>(x, y, z, tiling_data);
  }
}
