// Kernels for the tests of the cube unit. Each takes its call's parameters as a list of numbers.
#pragma once

using Numbers = const __gm__ int64_t*;

template <class T>
GlobalTensor<T> global(const __gm__ void* address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address);
  return tensor;
}

template <class T>
LocalTensor<T> local(TPosition position, uint32_t address = 0) {
  return LocalTensor<T>(position, address, 4096);
}

/// Raw pointers reach every memory here, so a test can set and see what the API cannot.
template <class To, class From>
void move(To* to, From* from, uint32_t bytes = 8192) {
  for (uint32_t i = 0; i < bytes; ++i) to[i] = from[i];
}
#define RAW(space, tensor) ((space uint8_t*)(tensor).GetPhyAddr())

#define TEST_KERNEL(name) KERNEL name(GM_ADDR out, const GM_ADDR in, const GM_ADDR extra, Numbers p)

/// Loads rows of A or columns of B, from a matrix in which they are rows unless `transposed`.
template <class T>
void load_operand(LocalTensor<T> dst, GlobalTensor<T> src, int lines, int depth, bool transposed,
                  bool is_b) {
  constexpr int c0 = 32 / sizeof(T);
  constexpr int fractal = 16 * c0;
  const int down = Ceil(lines, 16), across = Ceil(depth, c0);
  const int line_step = is_b ? 1 : across, depth_step = is_b ? down : 1;
  const LocalTensor<T> l1 = local<T>(is_b ? TPosition::B1 : TPosition::A1);
  if (!transposed) {
    DataCopy(l1, src, Nd2NzParams(1, lines, depth, 0, depth, 16 * down, 1, 0));
    for (int i = 0; i < down; ++i) {
      LoadData(dst[i * line_step * fractal], l1,
               LoadData2DParams(i, across, down, 0, depth_step - 1, false, 0));
    }
    return;
  }
  constexpr int side = c0 > 16 ? c0 : 16;
  const int bands = Ceil(depth, side);
  for (int step = 0; step < bands; ++step) {
    // In this order, the half of a square that lies past an edge is overwritten.
    const int band = sizeof(T) == 4 ? bands - 1 - step : step;
    DataCopy(l1, src[band * side * lines],
             Nd2NzParams(1, min(side, depth - band * side), lines, 0, lines, side, 1, 0));
    const LocalTensor<T> to = dst[band * side / c0 * depth_step * fractal];
    if constexpr (sizeof(T) == 2) {
      LoadData(to, l1, LoadData2DParams(0, down, 1, 0, line_step - 1, true, 0));
    } else {
      LoadDataWithTranspose(
          to, l1,
          LoadData2dTransposeParams(0, Ceil(lines, side), 1, side / 16 * line_step - 1,
                                    (sizeof(T) == 1 ? line_step : depth_step) - 1));
    }
  }
}

/// p: m, n, k, whether A and B are transposed, and what the sums start from.
template <class T, class Sum>
void product(GM_ADDR c, const GM_ADDR a, const GM_ADDR b, const GM_ADDR bias, Numbers p) {
  constexpr bool nibbles = IsSameType<T, int4b_t>::value;
  using Stored = typename Conditional<nibbles, int8_t, T>::type;
  const int m = p[0], n = p[1], depth = nibbles ? p[2] / 2 : p[2];
  const LocalTensor<Stored> a2 = local<Stored>(TPosition::A2), b2 = local<Stored>(TPosition::B2);
  if (m == 1) {
    LoadData(a2, global<Stored>(a),
             LoadData2DParams(0, Ceil(depth * sizeof(T), 512), 1, 0, 0, false, 0));
  } else {
    load_operand(a2, global<Stored>(a), m, depth, p[3], false);
  }
  load_operand(b2, global<Stored>(b), n, depth, !p[4], true);

  const LocalTensor<Sum> sums = local<Sum>(TPosition::CO1), row = local<Sum>(TPosition::C2);
  const LocalTensor<T> left = local<T>(TPosition::A2), right = local<T>(TPosition::B2);
  MmadParams params(m, n, p[2], 0, false, p[5] != 1);
  if (p[5] == 1) {
    DataCopy(local<Sum>(TPosition::C1), global<Sum>(bias), 256);
    DataCopy(row, local<Sum>(TPosition::C1), DataCopyParams(1, Ceil(n, 16), 0, 0));
    Mmad(sums, left, right, row, params);
  } else {
    Mmad(sums, left, right, params);
  }
  params.cmatrixInitVal = false;
  if (p[5] == 2) Mmad(sums, left, right, params);
  Fixpipe(global<Sum>(c), sums, FixpipeParamsV220(n, m, AlignUp(m, 16), n, false));
}
#define PRODUCT(name, T, Sum)                                                            \
  KERNEL product_##name(GM_ADDR c, const GM_ADDR a, const GM_ADDR b, const GM_ADDR bias, \
                        Numbers p) {                                                     \
    product<T, Sum>(c, a, b, bias, p);                                                   \
  }

/// p: the test's Form, then FixpipeParamsV220's members, then the gap that both strides include.
template <class Sum, class T>
void drain(GM_ADDR out, const GM_ADDR in, const GM_ADDR extra, Numbers p) {
  const LocalTensor<Sum> sums = local<Sum>(TPosition::CO1);
  const LocalTensor<uint64_t> factors = local<uint64_t>(TPosition::C1);
  const GlobalTensor<T> gm = global<T>(out);
  move(RAW(__cc__, sums), in, 65536);
  DataCopy(factors, global<uint64_t>(extra), 128);
  const int form = p[0];
  FixpipeParamsV220 v(p[2], p[1], p[3], p[4], p[5], QuantMode_t(p[6]),
                      *(const __gm__ uint64_t*)extra, p[7], p[8], p[9]);
  v.isChannelSplit = form == 2;
  if (form == 6) SetAtomicAdd<float>();
  if (form == 0 || form == 6) Fixpipe(gm, sums, factors, v);
  if (form == 1 || form == 2) Fixpipe<T, Sum, CFG_NZ>(gm, sums, factors, v);
  if (form == 3 || form == 4) {
    FixpipeParams<Sum> earlier(Ceil(v.nSize, 16), 2 * v.mSize, p[10],
                               form == 3 ? v.dstStride : p[10]);
    earlier.quantParams = {v.quantPre, v.deqScalar};
    earlier.reluEn = v.reluEn;
    earlier.nz2ndParams = {form == 3, v.ndNum, v.srcNdStride, v.dstNdStride, v.nSize};
    Fixpipe(gm, sums, factors, earlier);
  }
  if (form == 5) {
    const LocalTensor<uint64_t> table = local<uint64_t>(TPosition::C2PIPE2GM);
    DataCopy(table, factors, DataCopyParams(1, 8, 0, 0));
    SetFixPipeConfig(table);
    SetFixpipePreQuantFlag(v.deqScalar);
    SetFixpipeNz2ndFlag(v.ndNum, v.srcNdStride, v.dstNdStride);
    DataCopy(gm, sums,
             DataCopyCO12DstParams(v.nSize, v.mSize, v.dstStride, v.srcStride, v.quantPre, v.reluEn,
                                   false, true));
  }
}
#define DRAIN(name, Sum, T) \
  TEST_KERNEL(drain_##name) { drain<Sum, T>(out, in, extra, p); }

TEST_KERNEL(to_nz) {
  const LocalTensor<half> l1 = local<half>(TPosition::A1);
  DataCopy(l1, global<half>(out), 4096);
  DataCopy(l1, global<half>(in), Nd2NzParams(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]));
  DataCopy(global<half>(out), l1, 4096);
}

TEST_KERNEL(from_nz) {
  const LocalTensor<float> ub = local<float>(TPosition::VECOUT);
  DataCopy(ub, global<float>(in), 2048);
  DataCopy(global<float>(out), ub, Nz2NdParamsFull(p[0], p[1], p[2], p[3], p[4], p[5], p[6]));
}

/// Puts `in` into L1 and `out` into A2 or B2, runs `call` on both, and returns the latter.
template <class T, class Call>
void through_l0(GM_ADDR out, const GM_ADDR in, bool to_b, Call call) {
  const LocalTensor<T> dst = local<T>(to_b ? TPosition::B2 : TPosition::A2);
  DataCopy(local<uint8_t>(TPosition::A1), global<uint8_t>(in), 8192);
  to_b ? move(RAW(__cb__, dst), out) : move(RAW(__ca__, dst), out);
  call(dst, local<T>(TPosition::A1));
  to_b ? move(out, RAW(__cb__, dst)) : move(out, RAW(__ca__, dst));
}

TEST_KERNEL(load) {
  through_l0<half>(out, in, false, [&](auto dst, auto l1) {
    const LoadData2dParams params(p[0], p[1], p[2], 0, p[3], false, p[4]);
    p[5] != 0 ? LoadData(dst, global<half>(in), params) : LoadData(dst, l1, params);
  });
}

TEST_KERNEL(turn_int4) {
  through_l0<int4b_t>(out, in, true,
                      [&](auto dst, auto l1) { LoadDataWithTranspose(dst, l1, {1, 2, 2, 0, 1}); });
}

TEST_KERNEL(fill) {
  through_l0<half>(out, in, true, [&](auto dst, auto l1) {
    InitConstValue(p[0] != 0 ? l1 : dst, {3, 2, 1, 1.5});
    if (p[0] != 0) LoadData(dst, l1, {0, 16, 1, 0, 0, false, 0});
  });
}

/// p[0]: to A2, to A2 transposed, or to B2 with settings made beforehand.
template <class T>
void unfold(GM_ADDR out, const GM_ADDR in, Numbers p) {
  through_l0<T>(out, in, p[0] == 2, [&](auto dst, auto l1) {
    constexpr int c0 = 32 / sizeof(T);
    LoadData3DParamsV2<T> params({1, 1, 2, 1}, 6, 7, 2 * c0, 8 * c0, 32, 3 * c0, 2, 2, 1, 3, 2, 1,
                                 2, p[0] == 1, false, 3);
    if (p[0] != 2) return LoadData(dst, l1, params);
    static constexpr IsResetLoad3dConfig kept = {false, false};
    SetFmatrix(6, 7, params.padList, FmatrixMode::FMATRIX_RIGHT);
    SetLoadDataPaddingValue(params.padValue);
    params.l1H = params.padValue = 0;
    params.fMatrixCtrl = true;
    LoadData<T, kept>(dst, l1, params);
  });
}
#define UNFOLD(name, T) \
  TEST_KERNEL(unfold_##name) { unfold<T>(out, in, p); }

inline void load_square(const GM_ADDR in) {
  load_operand(local<half>(TPosition::A2), global<half>(in), 16, 16, false, false);
  load_operand(local<half>(TPosition::B2), global<half>(in), 16, 16, true, true);
}

TEST_KERNEL(older_flow) {
  TPipe pipe;
  TQue<TPosition::CO1, 1> sum_queue;
  TQue<TPosition::CO2, 1> out_queue;
  pipe.InitBuffer(sum_queue, 1, 1024);
  pipe.InitBuffer(out_queue, 1, 512);
  const LocalTensor<half> halves = local<half>(TPosition::VECIN, 1024);
  const LocalTensor<float> bias = local<float>(TPosition::VECIN, 16384);
  load_square(in);
  DataCopy(halves, global<half>(in)[256], 16);
  Cast(bias, halves, RoundMode::CAST_NONE, 16);
  LocalTensor<float> sums = sum_queue.AllocTensor<float>();
  BroadCastVecToMM(sums, bias, 1, 1, 0, 0);
  Mmad(sums, local<half>(TPosition::A2), local<half>(TPosition::B2),
       {16, 16, 16, true, 0, false, false, false});
  LocalTensor<half> result = out_queue.AllocTensor<half>();
  DataCopyEnhancedParams enhanced;
  enhanced.blockMode = BlockMode::BLOCK_MODE_MATRIX;
  enhanced.isRelu = true;
  DataCopy(result, sums, {1, 1, 0, 0}, enhanced);
  DataCopy(global<half>(out), result, 256);
}

TEST_KERNEL(half_bias) {
  load_square(in);
  DataCopy(local<half>(TPosition::C1), global<half>(in)[256], 32);
  DataCopy(local<float>(TPosition::C2), local<half>(TPosition::C1), {1, 1, 0, 0});
  const LocalTensor<float> sums = local<float>(TPosition::CO1);
  Mmad(sums, local<half>(TPosition::A2), local<half>(TPosition::B2), {16, 16, 16, 0, true, false});
  // By way of L1, where one strip of NZ is row-major.
  Fixpipe<half, float, CFG_NZ>(local<half>(TPosition::A1), sums, {16, 16, 16, 16, true, F322F16});
  DataCopy(global<half>(out), local<half>(TPosition::A1), 256);
}

TEST_KERNEL(dequantise) {
  const LocalTensor<int32_t> ub = local<int32_t>(TPosition::VECIN),
                             sums = local<int32_t>(TPosition::CO1);
  const LocalTensor<half> scales = local<half>(TPosition::VECIN, 16384),
                          result = local<half>(TPosition::CO2, 32768);
  DataCopy(ub, global<int32_t>(in), 512);
  DataCopy(scales, global<half>(extra), 16);
  DataCopyEnhancedParams enhanced = {BlockMode::BLOCK_MODE_MATRIX};
  DataCopy(sums, ub, {1, 2, 0, 0}, enhanced);
  enhanced.deqScale = DeqScale::VDEQ;
  enhanced.deqTensorAddr = scales.GetPhyAddr();
  DataCopy(result, sums, {1, 1, 0, 0}, enhanced);
  DataCopy(result[256], sums, {1, 2, 0, 0}, {BlockMode::BLOCK_MODE_VECTOR, DeqScale::DEQ, 0x3800});
  DataCopy(global<half>(out), result, 288);
}
