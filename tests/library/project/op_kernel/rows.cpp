// Each row of z is one call's result, with the shape that the host's tiling gave it.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void rows(GM_ADDR x, GM_ADDR z, GM_ADDR workspace,
                                           GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  TBuf<TPosition::VECCALC> spare;
  pipe.InitBuffer(buffer, 512 * sizeof(float));
  pipe.InitBuffer(spare, data.work);
  const LocalTensor<float> out = buffer.Get<float>();
  const LocalTensor<float> in = out[320];
  const LocalTensor<float> ones = out[384];
  const LocalTensor<uint8_t> work = spare.Get<uint8_t>();
  GlobalTensor<float> global;
  global.SetGlobalBuffer((__gm__ float*)x);
  DataCopy(in, global, 64);
  Duplicate(out, 0.0F, 320);
  Duplicate(ones, 1.0F, 32);
  PipeBarrier<PIPE_ALL>();

  SoftMax(out, in, work, data.softmax);
  LayerNorm(out[64], out[448], out[456], in, ones, ones, work, 0.0F, data.layer);
  RmsNorm(out[128], in, ones, work, 0.0F, data.rms);
  Pad(out[192], in, {0, 29, 7}, work, data.pad);
  UnPad(out[256], in, {0, 29}, work, data.unpad);

  PipeBarrier<PIPE_ALL>();
  global.SetGlobalBuffer((__gm__ float*)z);
  DataCopy(global, out, 320);
}
