#include "kernel_operator.h"

using namespace AscendC;

struct Line {
  uint32_t count;
  float terms[2];
};

// y = terms[0] * x + terms[1]. No barrier separates the two ops, so it needs auto-sync.
extern "C" __global__ __aicore__ void affine(__gm__ float* x, __gm__ float* y, Line line) {
  GlobalTensor<float> from, to;
  from.SetGlobalBuffer(x);
  to.SetGlobalBuffer(y);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 1, line.count * sizeof(float));
  pipe.InitBuffer(out, 1, line.count * sizeof(float));

  LocalTensor<float> a = in.AllocTensor<float>();
  DataCopy(a, from, line.count);
  in.EnQue(a);
  a = in.DeQue<float>();
  LocalTensor<float> b = out.AllocTensor<float>();
  Muls(b, a, line.terms[0], line.count);
  Adds(b, b, line.terms[1], line.count);
  in.FreeTensor(a);
  out.EnQue(b);
  b = out.DeQue<float>();
  DataCopy(to, b, line.count);
  out.FreeTensor(b);
}

// It overflows for the largest value.
extern "C" __global__ __aicore__ void successor(__gm__ int32_t* out, int32_t value) {
  if (value > 0) {
    *out = value + 1;
  } else {
    *out = 0;
  }
}
