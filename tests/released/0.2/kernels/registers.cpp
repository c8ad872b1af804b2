// For the Ascend 950: y = 3 * x + 1, over 16 floats.
#include "kernel_operator.h"

using namespace AscendC;

__simd_vf__ void Affine(__ubuf__ float* data, uint32_t count) {
  Reg::RegTensor<float> a;
  Reg::MaskReg mask = Reg::UpdateMask<float>(count);
  Reg::LoadAlign(a, data);
  Reg::Muls(a, a, 3.0F, mask);
  Reg::Adds(a, a, 1.0F, mask);
  Reg::StoreAlign(data, a, mask);
}

extern "C" __global__ __aicore__ void registers(__gm__ float* x, __gm__ float* y) {
  GlobalTensor<float> from, to;
  from.SetGlobalBuffer(x);
  to.SetGlobalBuffer(y);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 256);
  const LocalTensor<float> data = buffer.Get<float>();
  DataCopy(data, from, 16);
  PipeBarrier<PIPE_ALL>();
  asc_vf_call<Affine>((__ubuf__ float*)data.GetPhyAddr(), 16U);
  PipeBarrier<PIPE_ALL>();
  DataCopy(to, data, 16);
}
