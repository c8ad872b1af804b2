#pragma once

#include "lib/matmul_intf.h"
#include "tests/matmul/job.h"

using namespace AscendC;

template <class T>
__aicore__ GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

/// In the batch layouts, B is 2 and a call covers the heads of the first.
__aicore__ inline TCubeTiling tiling_of(const Job& job) {
  TCubeTiling t;
  t.M = job.m + job.margin;
  t.N = job.n + job.margin;
  t.Ka = t.Kb = job.k + job.margin;
  t.singleCoreM = t.singleCoreN = 4096;
  t.singleCoreK = job.k;
  t.baseM = job.base_m;
  t.baseN = job.base_n;
  t.baseK = 64;
  t.iterateOrder = job.order;
  t.isBias = job.bias;
  t.ALayoutInfoB = t.BLayoutInfoB = t.CLayoutInfoB = 2;
  t.ALayoutInfoG = t.BLayoutInfoG = t.CLayoutInfoG = 1;
  t.ALayoutInfoN = job.batch_a;
  t.BLayoutInfoN = job.batch_b;
  t.CLayoutInfoN = max(job.batch_a, job.batch_b);
  t.ALayoutInfoD = job.transpose_a ? job.m : job.k;
  t.BLayoutInfoD = job.transpose_b ? job.k : job.n;
  t.CLayoutInfoS2 = job.n;
  return t;
}

/// Both vector cores of the block would write the same result; the second one leaves early.
template <class In, class Out, class Bias, CubeFormat in, CubeFormat out,
          LayoutMode layout = LayoutMode::NONE>
__global__ __aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR factors, GM_ADDR c,
                                   Job job) {
  using Operand = MatmulType<TPosition::GM, in, In, true, layout>;
  Matmul<Operand, Operand, MatmulType<TPosition::GM, out, Out, false, layout>,
         MatmulType<TPosition::GM, CubeFormat::ND, Bias>, CFG_MDL>
      mm;
  TPipe pipe;
  const TCubeTiling tiling = tiling_of(job);
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
  if (GetBlockIdx() != 0) return;
  mm.SetTail(job.m, job.n);
  mm.SetHF32(job.hf32);
  mm.SetTensorA(global<In>(a), job.transpose_a);
  mm.SetTensorB(global<In>(b), job.transpose_b);
  if (job.bias) mm.SetBias(global<Bias>(bias));
  mm.SetQuantScalar(global<uint64_t>(factors).GetValue(0));
  if (job.per_column) mm.SetQuantVector(global<uint64_t>(factors));

  const GlobalTensor<Out> result = global<Out>(c);
  if constexpr (layout != LayoutMode::NONE) {
    mm.IterateBatch(result, job.batch_a, job.batch_b, false);
  } else if (job.mode == Job::all) {
    mm.IterateAll(result, job.atomic);
  } else if (job.mode == Job::async_tiles) {
    mm.template Iterate<false>();
    for (int i = DivCeil(job.m, job.base_m) * DivCeil(job.n, job.base_n); i > 0; --i) {
      mm.template GetTensorC<false>(result, job.atomic);
    }
  } else {
    const bool sequential = job.mode == Job::sequential_tiles;
    for (int i = 0; mm.Iterate(); ++i) {
      if (job.mode == Job::twice) {
        mm.SetTensorA(global<In>(a), job.transpose_a);
        mm.Iterate(true);
      }
      mm.GetTensorC(result[sequential ? i * job.base_m * job.base_n : 0], job.atomic, sequential);
    }
  }
  mm.End();
}
