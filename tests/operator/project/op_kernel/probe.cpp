#include "kernel_operator.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR extra, GM_ADDR seen,
                                            GM_ADDR workspace, GM_ADDR tiling) {
  AscendC::GlobalTensor<DTYPE_SEEN> out, scratch;
  out.SetGlobalBuffer(reinterpret_cast<DTYPE_SEEN*>(seen));
  scratch.SetGlobalBuffer(reinterpret_cast<DTYPE_SEEN*>(AscendC::GetUserWorkspace(workspace)));
  if (AscendC::GetSysWorkSpacePtr() == nullptr) return;
  ASSERT(GetBlockNum() == 2);
  GET_TILING_DATA(data, tiling);
#if TILING_KEY_VAR == 7
  out.SetValue(0, data.other);
#else
  GET_TILING_DATA_MEMBER(ProbeTiling, sizes, sizes, tiling);
  scratch.SetValue(TILING_KEY_IS(2) ? 64 : 31, data.inner.large);
  const int64_t values[] = {static_cast<int64_t>(scratch.GetValue(31)),
                            data.inner.small,
                            data.mode,
                            sizes[0],
                            sizes[1],
                            data.sizes[2],
                            static_cast<int64_t>(data.scale * 10),
                            static_cast<int64_t>(data.cores),
                            sizeof(DTYPE_X),
                            ORIG_DTYPE_X == DT_INT32,
                            FORMAT_X == FORMAT_ND,
                            extra != nullptr};
  for (int i = 0; i < 12; ++i) out.SetValue(i, values[i]);
#endif
}
