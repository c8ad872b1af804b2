// Each kind of fault, and the idioms of working kernels that must not be mistaken for one.

#include "tests/check/twins.h"

namespace ascjit::test {
namespace {

constexpr Severity error = Severity::error;
constexpr Severity warning = Severity::warning;
constexpr CheckOptions manual{.auto_sync = false};
constexpr CheckOptions finite{.non_finite = true};

// clang-format off
const Twins bounds[] = {
{"CopyPastItsTensor", "local-bounds", error, {"writes 288 bytes to a 256-byte local tensor", "runs into"}, R"(
  DataCopy(a, x, $[72$|64$]);  // here
  PipeBarrier<PIPE_ALL>(), Abs(c, b, 8);  // there)"},
{"SlicePastItsTensor", "local-bounds", error, {"256 bytes at offset 32"}, R"(
  Duplicate(a[8], 1.0f, $[64$|56$]);  // here
  Abs(c, b, 8);)"},
{"FloatsInARegionForHalves", "local-bounds", error, {"512 bytes", "runs into the buffer of 256 bytes"}, R"(
  auto halves = b.ReinterpretCast<half>();
  Duplicate(halves, half(1), 128);
  Cast($[a$|buf.Get<float>()$], halves, RoundMode::CAST_NONE, 128);  // here
  Abs(c, b, 8);)"},
{"ResultPastItsView", "local-bounds", error, {"128 bytes to a 80-byte", "bytes 1360 to 1407"}, R"(
  Duplicate(buf.GetWithOffset<float>($[20$|32$], 0), 1.0f, 32);  // here
  Abs(c, buf.GetWithOffset<float>(8, 96), 8);)"},
{"StridesPastTheTensor", "local-bounds", error, {"writes 480 bytes"}, R"(
  Duplicate($[a$|buf.Get<float>()$], 1.0f, 64, 1, 2, 8);  // here
  Abs(c, b, 8);)"},
{"CopyOutPastItsTensor", "local-bounds", error, {"reads 288 bytes from a 256-byte"}, R"(
  Load(a, 64), Load(b, 64);
  Store(a, $[72$|64$]);  // here)"},
{"OverrunThatNothingReads", "local-bounds", warning, {"writes 512 bytes"}, R"(
  Duplicate(a, 1.0f, $[128$|64$]);  // here
  Adds(a, a, 1.0f, 64), Duplicate(b, 2.0f, 64), Add(c, a, b, 64);
  Store(c, 64);)"},
{"OverrunIntoAQueue", "local-bounds", error, {"gives those bytes to a queue"}, R"(
  auto t = in.AllocTensor<float>();
  DataCopy(t, x, $[72$|64$]);  // here
  in.FreeTensor(t);)"},
{"OverrunThatItsOwnTensorReads", "local-bounds", error, {"writes 2048 bytes"}, R"(
  auto last = buf.Get<float>();
  Duplicate(last, 1.0f, $[512$|256$]);  // here
  Abs(a, last[$[256$|0$]], 8);  // there)"},
{"OverrunThatRacesWithACopy", "local-bounds", error, {"may still be using"}, R"(
  DataCopy(b, x, 64);  // there
  Duplicate(a, 1.0f, $[72$|64$]);  // here)"},
{"OverrunThatACopyRacesWith", "local-bounds", error, {"at the same time"}, R"(
  Duplicate(a, 1.0f, $[72$|64$]);  // here
  DataCopy(b, x, 64);  // there)"},
{"ViewThatIsOnlyTooShort", "local-bounds", warning, {"part of its buffer"}, R"(
  auto t = buf.Get<float>($[32$|64$]);
  Duplicate(t, 1.0f, 64);  // here
  Abs(a, t, 64);
  Store(a, 64);)"},
{"SourceThatRunsIntoAnotherTensor", "local-bounds", error, {"reads 256 bytes from a 128-byte"}, R"(
  auto first = buf.GetWithOffset<float>(32, 0), second = buf.GetWithOffset<float>(32, 128);
  Load(first, 32);
  Load(second, 32);
  Abs(a, first, $[64$|32$]);  // here
  Store(a, $[64$|32$]);)"},
{"BurstsStartOnDataBlocks", "local-bounds", error, {"each burst starts on a new 32-byte"}, R"(
  Load(a, 64);
  DataCopyPad(y, a, DataCopyExtParams{$[16, 4$|1, 64$], 0, 0, 0});  // here)"},
{"EmptyCallPastTheEnd", "local-bounds", error, {"empty mask", "196608"}, R"(
  set_vector_mask(0, $[0$|1$]);
  vector_dup((__ubuf__ float*)get_imm($[196608$|4096$]), 1.0f, 1, 1, 1, 8, 8);  // here
  set_vector_mask(-1, -1);)"},
{"VectorReadPastItsTensor", "local-bounds", warning, {"reads 512 bytes"}, R"(
  Load(a, 64);
  Abs(buf.Get<float>(), a, $[128$|64$]);  // here
  Store(buf.Get<float>(), 64);)"},
{"ElementPastItsTensor", "local-bounds", error, {"SetValue", "offset 256"}, R"(
  a.SetValue(63 + $[n$|0$], 1.0f);  // here
  Abs(c, b, 8);)"},
{"RawLocalPointer", "local-bounds", error, {"offset 256 of a 256-byte"}, R"(
  auto* p = reinterpret_cast<__ubuf__ float*>(a.GetPhyAddr());
  for (int i = 0; i < 64 + $[n$|0$]; ++i) p[i] = 1;  // here
  Abs(c, b, 8);)"},
{"RawInstruction", "local-bounds", error, {"vector_dup", "512 bytes"}, R"(
  vector_dup(reinterpret_cast<__ubuf__ float*>(a.GetPhyAddr()), 1.0f, $[2$|1$], 1, 1, 8, 8);  // here
  Abs(c, b, 8);)"},
{"RawGlobalPointer", "", error, {"offset 8192 of argument 'py'"}, R"(
  py[n * $[2048$|1023$]] = 1;  // here)"},
{"RawGlobalPointerAtTheEnd", "", error, {"offset 4096 of argument 'py'"}, R"(
  py[n * $[1024$|1023$]] = 1;  // here)"},
{"ViewLargerThanItsTBuf", "local-bounds", warning, {"1200 bytes"}, R"(
  buf.Get<float>($[300$|256$]);  // here)"},
{"GlobalView", "global-bounds", warning, {"has 128 left"}, R"(
  x.SetGlobalBuffer(px, $[32$|64$]);
  DataCopy(a, x, 64);  // here)"},
{"ForgivenTail", "global-bounds", warning, {"32 bytes at offset 4072"}, R"(
  Load(a, 8);
  DataCopy(y[$[1018$|1016$]], a, 8);  // here)"},
{"FarRead", "global-bounds", error, {"argument 'px', which has 4096"}, R"(
  DataCopy(a, x[$[1024$|960$]], 64);  // here)"},
{"PartOfABlock", "granule", error, {"16 bytes", "data blocks", "only 0 move", "DataCopyPad"}, R"(
  Load(a, 8);
  $[DataCopy(y, a, 4)$|DataCopyPad(y, a, DataCopyExtParams{1, 16, 0, 0, 0})$];  // here)"},
{"PartOfACompare", "granule", warning, {"repeats of 64"}, R"(
  Load(a, 64);
  CompareScalar(b.ReinterpretCast<uint8_t>(), a, 1.0f, CMPMODE::GT, $[40$|64$]);  // here)"},
{"Misaligned", "", error, {"32-byte aligned", "starts 4 bytes into this buffer"}, R"(
  DataCopy(a[$[1$|8$]], x, 8);  // here)"},
{"FullMemory", "capacity", warning, {"asks for 196608", "buffer of 1024 bytes at address 1280"}, R"(
  TBuf<> more;
  pipe.InitBuffer(more, $[192$|128$] * 1024);  // here)"},
{"QueueBufferPastFullMemory", "", error, {"past the end of local memory", "InitBuffer reserves bytes 2304 to 616703"}, R"(
  TQue<TPosition::VECIN, 1> more;
  pipe.InitBuffer(more, 3, $[200$|20$] * 1024);  // there
  auto first = more.AllocTensor<float>(), second = more.AllocTensor<float>();
  DataCopy(second, x, 8);  // here
  more.FreeTensor(first), more.FreeTensor(second);)"},
{"FullPool", "", error, {"only 0 of 256 are left", "buffer of 256 bytes at address 2304"}, R"(
  TBufPool<TPosition::VECCALC> pool;
  TBuf<> one, two;
  pipe.InitBufPool(pool, $[256$|512$]);
  pool.InitBuffer(one, 256);
  pool.InitBuffer(two, 256);  // here)"},
{"GlobalViewOfNoArgument", "global-bounds", warning, {"32 bytes at offset 64 of a GlobalTensor, where it has 0 left"}, R"(
  static float elsewhere[64];
  x.SetGlobalBuffer(elsewhere, $[8$|64$]);
  DataCopy(a, x[16], 8);  // here)"},
{"HalfABlockOfInt4", "granule", warning, {"32 int4b_t"}, R"(
  DataCopy(a.ReinterpretCast<int4b_t>(), x.ReinterpretCast<int4b_t>(), $[32$|64$]);  // here)"},
{"Int4FractalsFromGlobalMemory", "parameter", error, {"int4b_t from global memory"}, R"(
  using T = $[int4b_t$|int8_t$];
  GlobalTensor<T> from;
  from.SetGlobalBuffer(reinterpret_cast<T*>(px));
  LoadData(LocalTensor<T>(TPosition::A2, 0, 1024), from, LoadData2DParams(0, 1, 1, 0, 0, false, 0));  // here)"},
{"CrossCoreFlagOverTen", "parameter", warning, {"flag 11", "0 to 10"}, R"(
  CrossCoreSetFlag<0, PIPE_MTE3>($[11$|10$]);  // here
  CrossCoreWaitFlag($[11$|10$]);)"},
{"SiluInPlace", "overlap", error, {"forbids"}, R"(
  Load(a, 64);
  Silu($[a$|b$], a, 64);  // here)"},
{"ShiftedInARepeat", "overlap", error, {"partly overlaps"}, R"(
  Load(a, 64);
  Adds(a[$[8$|32$]], a, 1.0f, 32);  // here)"},
{"ShiftedDownInARepeat", "overlap", warning, {"partly overlaps"}, R"(
  Load(a, 64);
  Adds(a, a[$[8$|32$]], 1.0f, 32);  // here)"},
{"ReadsAnEarlierRepeat", "overlap", error, {"repeat 1"}, R"(
  auto t = buf.Get<float>();
  Load(t, 256);
  Adds($[t[64], t$|t, t[64]$], 1.0f, 128);  // here)"},
{"WidensInPlace", "overlap", error, {"earlier repeat"}, R"(
  auto t = buf.Get<float>();
  Load(t, 256);
  Cast(t, t.ReinterpretCast<half>()[$[0$|256$]], RoundMode::CAST_NONE, 256);  // here)"},
{"AccumulatesThroughTheFirstSource", "overlap", warning, {"swap"}, R"(
  Load(a, 64), Load(buf.Get<float>(), 256);
  Add(a, $[a, buf.Get<float>(), 64, 4, {1, 1, 1, 0, 0, 8}$|buf.Get<float>(), a, 64, 4, {1, 1, 1, 0, 8, 0}$]);  // here)"},
{"BrcbInPlace", "overlap", error, {"forbids"}, R"(
  Load(a, 64);
  Brcb($[a$|b$], a, 1, {1, 8});  // here)"},
{"NoBuffer", "unsized", error, {"no buffer"}, R"(
  LocalTensor<float> t$[$| = a$];
  py[0] = t.GetSize();  // here)"},
{"NoSize", "unsized", error, {"SetGlobalBuffer"}, R"(
  x.SetGlobalBuffer(px$[$|, 64$]);
  py[0] = x[8].GetSize();  // here)"},
};

const Twins queues[] = {
{"UseAfterFree", "queue", error, {"after FreeTensor"}, R"(
  auto t = in.AllocTensor<float>();
  DataCopy(t, x, 64);
  in.EnQue(t), t = in.DeQue<float>();
  $[in.FreeTensor(t);$|$]  // there
  Abs(a, t, 64);  // here
  $[$|in.FreeTensor(t);$])"},
{"RawUseAfterFree", "queue", error, {"after FreeTensor"}, R"(
  auto t = out.AllocTensor<float>();
  auto* p = reinterpret_cast<__ubuf__ float*>(t.GetPhyAddr());
  $[out.FreeTensor(t);$|$]  // there
  p[n] = 1;  // here
  $[$|out.FreeTensor(t);$])"},
{"DoubleFree", "", error, {"already free"}, R"(
  auto t = in.AllocTensor<float>();
  in.FreeTensor(t);
  $[in.FreeTensor(t);$|$]  // here)"},
{"Leak", "queue", warning, {"never freed"}, R"(
  auto t = in.AllocTensor<float>();  // here
  $[$|in.FreeTensor(t);$])"},
{"FreedElsewhere", "queue", warning, {"another queue"}, R"(
  TQue<TPosition::VECIN, 1> other;
  pipe.InitBuffer(other, 1, 32);
  $[in$|other$].FreeTensor(other.AllocTensor<float>());  // here)"},
{"LeakInALoop", "", error, {"wait forever", "in use since here"}, R"(
  auto t = in.AllocTensor<float>();  // there
  $[$|in.FreeTensor(t);$]
  in.FreeTensor(in.AllocTensor<float>());  // here)"},
{"NeverEnqueued", "", error, {"queue empty", "is an EnQue missing?"}, R"(
  $[$|in.EnQue(in.AllocTensor<float>());$]
  in.FreeTensor(in.DeQue<float>());  // here)"},
{"NeverDequeued", "queue", warning, {"no DeQue"}, R"(
  in.EnQue(in.AllocTensor<float>());  // here
  $[$|in.FreeTensor(in.DeQue<float>());$])"},
{"UsedWhileQueued", "queue", warning, {"in its queue"}, R"(
  auto t = out.AllocTensor<float>();
  $[out.EnQue(t);$|$]  // there
  Duplicate(t, 1.0f, 64);  // here
  $[$|out.EnQue(t);$]
  out.FreeTensor(out.DeQue<float>());)"},
{"TooManyHeld", "queue", error, {"8 of this position"}, R"(
  TQue<TPosition::VECIN, 1> many;
  static_assert(static_cast<int>(TPosition::VECCALC) == 11, "the checker exempts it by number");
  pipe.InitBuffer(many, 9, 32);
  LocalTensor<float> held[8];
  for (auto& t : held) t = many.AllocTensor<float>();  // there
  $[$|many.FreeTensor(held[0]);$]
  held[0] = many.AllocTensor<float>();  // here
  for (auto& t : held) many.FreeTensor(t);)"},
};

const Twins unwritten[] = {
{"ReachesTheOutput", "unwritten", error, {"bytes 128 to 255 of argument 'py'"}, R"(
  Load(a, $[32$|64$]);
  Muls(b, a, 2.0f, 64);  // there
  Store(b, 64);  // here)"},
{"IsOverwrittenInTheOutput", "unwritten", error, {"bytes 32 to 63"}, R"(
  Load(a, 8);
  Store(a, 16);  // here
  $[$|DataCopy(y[8], a, 8);$])"},
{"PassesThroughTheWorkspace", "unwritten", error, {"bytes 32 to 63"}, R"(
  Load(a, 8);
  DataCopy(w, a, 16);  // there
  PipeBarrier<PIPE_ALL>();
  DataCopy(b, w, 16);
  Store(b, $[16$|8$]);  // here)"},
{"MaskedOffLanes", "unwritten", error, {"bytes 4 to 7"}, R"(
  uint64_t mask[2] = {$[0xFD$|0xFF$], 0};
  Duplicate(a, 1.0f, mask, 1, 1, 8);
  Store(a, 8);  // here)"},
{"ReachesASum", "unwritten", error, {"elements 40 to 63"}, R"(
  Load(a, 40);
  ReduceSum(b, a, c, $[64$|40$]);  // here)"},
{"ReachesARowsSum", "unwritten", error, {"elements 104 to 127"}, R"(
  auto t = buf.Get<float>();
  Load(t, $[104$|128$]);
  WholeReduceSum(b, t, 64, 4, 1, 1, 8);  // here
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(y, b, DataCopyExtParams{1, 8, 0, 0, 0});)"},
{"ReachesASoftMax", "unwritten", error, {"of row 1"}, R"(
  Load(a, $[24$|32$]);
  SoftMax(b, a, SoftMaxTiling{}, SoftMaxShapeInfo{3, 16, 3, 16});  // here
  Store(b, 32);)"},
{"ReachesABranch", "unwritten", error, {"branch"}, R"(
  Load(a, 8);
  const float value = a.GetValue($[8$|7$]) * 2;  // there
  if (value > 0) Store(a, 8);  // here)"},
{"ReachesAnIndex", "unwritten", error, {"address"}, R"(
  auto t = a.ReinterpretCast<int32_t>();
  $[$|t.SetValue(0, 0);$]
  py[t.GetValue(0) & 1] = 1;  // here)"},
{"PassesThroughAScalar", "unwritten", error, {"bytes 0 to 31"}, R"(
  Load(a, 8);
  const float value = a.GetValue($[8$|7$]);  // there
  b.SetValue(0, a.GetValue(63));
  Muls(a, a, value + 1, 8);
  Store(a, 8);  // here)"},
{"PaddingBetweenRows", "unwritten", error, {"padding of a DataCopyPad", "bytes 16 to 31"}, R"(
  DataCopyPad(a, x, DataCopyExtParams{$[2, 16$|1, 64$], 0, 0, 0}, DataCopyPadExtParams<float>{});  // there
  PipeBarrier<PIPE_ALL>();
  Add(b, a, a, 16);
  Store(b, 16);  // here)"},
{"PaddingOfTheLastDataBlock", "unwritten", warning, {"bytes 44 to 63", "harmless"}, R"(
  Duplicate(a, 1.0f, $[11$|16$]);
  Store(a, 16);  // here)"},
{"PaddingOfOneNumber", "unwritten", warning, {"bytes 4 to 127", "harmless"}, R"(
  Duplicate(a, 1.0f, $[1$|32$]);
  Store(a, 32);  // here)"},
{"OneElementOfMany", "unwritten", error, {"bytes 4 to 1023"}, R"(
  Duplicate(buf.Get<float>(), 1.0f, $[1$|256$]);
  Store(buf.Get<float>(), 256);  // here)"},
{"SortedIndices", "unwritten", error, {"bytes 0 to 127"}, R"(
  Load(a, 32);
  auto indices = c.ReinterpretCast<uint32_t>();
  Sort32(b, a, indices, 1);  // there
  Extract(a, indices, b, 1);
  Store($[c$|a$], 32);  // here)"},
{"PaddingInASum", "unwritten", error, {"elements 5 to 7"}, R"(
  DataCopyPad(a, x, DataCopyExtParams{1, 20, 0, 0, 0}, DataCopyPadExtParams<float>{true, 0, $[0$|3$], 0});
  PipeBarrier<PIPE_ALL>();
  ReduceMax(b, a, c, 8);
  ReduceSum(b, a, c, 8);  // here)"},
{"LeftFromTheLastTile", "unwritten", warning, {"last use"}, R"(
  for (int count : {64, 32}) {
    auto t = in.AllocTensor<float>();
    DataCopy(t, x, count);
    in.EnQue(t), t = in.DeQue<float>();
    ReduceSum(a, t, c, $[64$|count$]);  // here
    in.FreeTensor(t);
  })"},
{"NotSelectedAway", "unwritten", error, {"bytes 32 to 63"}, R"(
  Load(a, 8);
  auto bits = c.ReinterpretCast<uint16_t>();
  Duplicate(bits, uint16_t($[0xFFFF$|0x00FF$]), 16);
  Select(b, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 16);
  Store(b, 16);  // here)"},
{"BesideComparedPadding", "unwritten", warning, {"bytes 20 to 23"}, R"(
  Duplicate(a, 1.0f, 5);
  auto bits = c.ReinterpretCast<uint8_t>();
  CompareScalar(bits, a, 0.0f, CMPMODE::GT, 64);
  Select(b, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(y, b, DataCopyExtParams{1, $[24$|20$], 0, 0, 0});  // here)"},
{"ThroughJoinedBits", "unwritten", error, {"unwritten"}, R"(
  Duplicate(a, 1.0f, 8);
  auto bits = c.ReinterpretCast<uint16_t>();
  CompareScalar(c.ReinterpretCast<uint8_t>(), a, 0.0f, CMPMODE::GT, 64);  // there
  And(bits, bits, bits, 4);
  Duplicate(b, 1.0f, 64);
  Select(b, bits, b, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
  Store(b, $[16$|8$]);  // here)"},
{"WordOfBits", "unwritten", error, {"a branch"}, R"(
  Duplicate($[b$|a$], 1.0f, 8);
  CompareScalar(c.ReinterpretCast<uint8_t>(), a, 0.0f, CMPMODE::GT, 64);  // there
  if (c.ReinterpretCast<uint64_t>().GetValue(0) & 1) Duplicate(b, 1.0f, 8);  // here)"},
{"MovedByBrcb", "unwritten", error, {"bytes 96 to 127"}, R"(
  Duplicate(a, 1.0f, 3);
  Brcb(b, a, 1, {1, 8});  // there
  Store(b, $[32$|24$]);  // here)"},
{"Gathered", "unwritten", warning, {"bytes 16 to 31"}, R"(
  Load(a, 8);
  auto offsets = c.ReinterpretCast<uint32_t>();
  for (int i = 0; i < 8; ++i) offsets.SetValue(i, i * $[8$|4$]);
  Gather(b, a, offsets, 0, 8);
  Store(b, 8);  // here)"},
{"TailOfK", "unwritten", error, {"positions 32 to 63 along k of A"}, R"(
  LocalTensor<int8_t> left(TPosition::A2, 0, 1024), right(TPosition::B2, 0, 1024);
  LocalTensor<int32_t> sums(TPosition::CO1, 0, 256);
  LoadData(left, x.ReinterpretCast<int8_t>(), LoadData2DParams(0, $[1$|2$], 1, 0, 0, false, 0));
  LoadData(right, x.ReinterpretCast<int8_t>(), LoadData2DParams(0, 2, 1, 0, 0, false, 0));
  Order<HardEvent::MTE2_M>();
  Mmad(sums, left, right, MmadParams(16, 16, 64, 0, false, true));  // here)"},
{"RowsThatNoLoadWrote", "unwritten", error, {"bytes 1024 to 2047"}, R"(
  LocalTensor<half> left(TPosition::A2, 0, 512), right(TPosition::B2, 0, 256);
  LocalTensor<float> sums(TPosition::CO1, 0, 512);
  LoadData(left, x.ReinterpretCast<half>(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  LoadData(right, x.ReinterpretCast<half>(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  Order<HardEvent::MTE2_M>();
  Mmad(sums, left, right, MmadParams(32, 16, 16, 0, false, true));  // there
  Order<HardEvent::M_FIX>();
  Fixpipe(y, sums, FixpipeParamsV220(16, $[32$|16$], 32, 16, false));  // here)"},
};

const Twins order[] = {
{"ComputeBeforeTheCopy", "pipe-order", error, {"reads bytes 512 to 767", "HardEvent::MTE2_V"}, R"(
  DataCopy(a, x, 64);  // there
  $[$|Order<HardEvent::MTE2_V>();$]
  Abs(b, a, 64);  // here)"},
{"AcrossPages", "pipe-order", error, {"bytes 2304 to 10495", "block 0 of 1; 2 times"}, R"(
  TBuf<> big;
  pipe.InitBuffer(big, 8192);
  Duplicate(big.Get<float>(), 1.0f, 2048);  // there
  $[$|Order<HardEvent::V_S>();$]
  Abs(big.Get<float>(), big.Get<float>(), 2048);  // here)", 1, manual},
{"WrongEvent", "pipe-order", error, {"HardEvent::V_MTE3"}, R"(
  Duplicate(a, 1.0f, 64);  // there
  Order<HardEvent::$[MTE3_V$|V_MTE3$]>();
  DataCopy(y, a, 64);  // here)"},
{"FlagSetTooEarly", "pipe-order", error, {"MTE2_V"}, R"(
  $[SetFlag<HardEvent::MTE2_V>(0);$|$]
  DataCopy(a, x, 64);  // there
  $[$|SetFlag<HardEvent::MTE2_V>(0);$]
  WaitFlag<HardEvent::MTE2_V>(0);
  Abs(b, a, 64);  // here)"},
{"RewritesWhatIsBeingStored", "pipe-order", error, {"MTE3 may still be reading", "MTE3_V", "3 times"}, R"(
  for (int i = 0; i < 4; ++i) {
    Duplicate(a, float(i), 64);  // here
    Order<HardEvent::V_MTE3>();
    DataCopy(y[i * 64], a, 64);  // there
    $[$|Order<HardEvent::MTE3_V>();$]
  })"},
{"OrderIsTransitive", "pipe-order", error, {"MTE2_MTE3"}, R"(
  DataCopy(a, x, 64);  // there
  Order<HardEvent::MTE2_V>();
  $[$|Order<HardEvent::V_MTE3>();$]
  DataCopy(y, a, 64);  // here)"},
{"QueueOfTheWrongPipes", "pipe-order", error, {"MTE2_MTE3"}, R"(
  $[TQue<TPosition::VECIN, 1>$|TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>$] through;
  pipe.InitBuffer(through, 2, 256);
  for (int i = 0; i < 4; ++i) {
    auto t = through.AllocTensor<float>();
    DataCopy(t, x[i * 64], 64);  // there
    through.EnQue(t), t = through.DeQue<float>();
    DataCopy(y[i * 64], t, 64);  // here
    through.FreeTensor(t);
  })"},
{"TwoCopiesIn", "pipe-order", error, {"PipeBarrier<PIPE_MTE2>"}, R"(
  DataCopy(a, x, 16);  // there
  $[$|PipeBarrier<PIPE_MTE2>();$]
  DataCopy(a[8], x, 16);  // here)"},
{"InterleavedCopies", "pipe-order", error, {"bytes 576 to 607"}, R"(
  DataCopy(a, x, DataCopyParams{2, 1, 0, 1});  // there
  DataCopy(a[8], x[64], DataCopyParams{2, 1, 0, $[0$|1$]});  // here)"},
{"TwoCopiesOut", "pipe-order", error, {"PipeBarrier<PIPE_MTE3>", "argument 'py'"}, R"(
  Load(a, 16);
  DataCopy(y, a, 16);  // there
  $[$|PipeBarrier<PIPE_MTE3>();$]
  DataCopy(y[8], a, 16);  // here)"},
{"TwoCopiesOfTheSame", "pipe-order", warning, {"same values"}, R"(
  Load(a, 16);
  DataCopy(y, a, 16);  // there
  $[$|PipeBarrier<PIPE_MTE3>();$]
  DataCopy(y[8], a[8], 8);  // here)"},
{"ReadsBackTooEarly", "pipe-order", error, {"MTE3_MTE2", "argument 'workspace'"}, R"(
  Load(a, 64);
  DataCopy(w, a, 64);  // there
  $[$|Order<HardEvent::MTE3_MTE2>();$]
  DataCopy(b, w, 64);  // here)"},
{"ScalarAfterABarrier", "pipe-order", error, {"HardEvent::V_S"}, R"(
  Load(a, 64);
  ReduceSum(b, a, c, 64);  // there
  $[PipeBarrier<PIPE_V>()$|Order<HardEvent::V_S>()$];
  py[0] = b.GetValue(0);  // here)", 1, manual},
{"VectorAfterScalar", "pipe-order", error, {"HardEvent::S_V"}, R"(
  a.SetValue(0, 1.0f);  // there
  $[$|Order<HardEvent::S_V>();$]
  Abs(b, a, 1);  // here)", 1, manual},
{"VectorAfterVector", "pipe-order", error, {"PipeBarrier<PIPE_V>"}, R"(
  Load(a, 64);
  for (int i = 0; i < 2; ++i) WholeReduceSum(b[i], a, 64, 1, 1, 1, 8);  // there
  $[$|PipeBarrier<PIPE_V>();$]
  Abs(c, b, 2);  // here)", 1, manual},
{"CompilerOrdersOnlyItsPairs", "pipe-order", error, {"V_MTE3"}, R"(
  DataCopy(a, x, 64);
  Duplicate(b, a.GetValue(0), 64);
  Abs(b, b, 64);  // there
  $[$|c.SetValue(0, b.GetValue(0));$]
  DataCopy(y, b, 64);  // here)"},
{"ProductBeforeTheLoad", "pipe-order", error, {"MTE1_M"}, R"(
  LocalTensor<half> staged(TPosition::A1, 0, 256), left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
  DataCopy(staged, x.ReinterpretCast<half>(), 256);
  Order<HardEvent::MTE2_MTE1>();
  for (auto& to : {left, right}) LoadData(to, staged, LoadData2DParams(0, 1, 1, 0, 0, false, 0));  // there
  $[$|Order<HardEvent::MTE1_M>();$]
  Mmad(LocalTensor<float>(TPosition::CO1, 0, 256), left, right, MmadParams(16, 16, 16, 0, false, true));  // here)"},
{"FixpipeBeforeTheProduct", "pipe-order", error, {"M_FIX"}, R"(
  LocalTensor<half> left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
  LocalTensor<float> sums(TPosition::CO1, 0, 256);
  for (auto& to : {left, right}) LoadData(to, x.ReinterpretCast<half>(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  Order<HardEvent::MTE2_M>();
  Mmad(sums, left, right, MmadParams(16, 16, 16, $[0$|3$], false, true));  // there
  Fixpipe(y, sums, FixpipeParamsV220(16, 16, 16, 16, false));  // here)"},
{"SetTwice", "flag", error, {"flag 2 of V_MTE2"}, R"(
  SetFlag<HardEvent::V_MTE2>(2);  // there
  SetFlag<HardEvent::V_MTE2>($[2$|3$]);  // here
  WaitFlag<HardEvent::V_MTE2>(2);
  $[$|WaitFlag<HardEvent::V_MTE2>(3);$])"},
{"NeverSet", "flag", error, {"wait forever"}, R"(
  $[$|SetFlag<HardEvent::MTE3_V>(0);$]
  WaitFlag<HardEvent::MTE3_V>(0);  // here)"},
{"LeftSet", "flag", error, {"leaves flag 0 of MTE3_V"}, R"(
  SetFlag<HardEvent::MTE3_V>(0);  // here
  $[$|WaitFlag<HardEvent::MTE3_V>(0);$])"},
{"CounterModeOverruns", "local-bounds", error, {"counter mode"}, R"(
  SetMaskCount();  // there
  SetVectorMask<float, MaskMode::COUNTER>(256);
  Duplicate<float, false>(buf.Get<float>(), 1.0f, MASK_PLACEHOLDER, 1, 1, 8);
  $[$|SetMaskNorm(), ResetMask();$]
  Duplicate<float, false>(a, 1.0f, MASK_PLACEHOLDER, 1, 1, 8);  // here
  Abs(c, b, 8);)"},
{"CounterModeIgnoresRepeats", "mode", warning, {"4 repeats"}, R"(
  SetMaskCount();  // there
  $[$|SetMaskNorm();$]
  Duplicate(buf.Get<float>(), 1.0f, 64, 4, 1, 8);  // here)"},
{"CounterModeLeftOn", "mode", warning, {"SetMaskNorm"}, R"(
  SetMaskCount();  // here
  $[$|SetMaskNorm();$])"},
{"AtomicModeLeftOn", "mode", warning, {"SetAtomicNone"}, R"(
  SetAtomicAdd<float>();  // here
  $[$|SetAtomicNone();$])"},
};

const Twins cores[] = {
{"TwoWriters", "race", error, {"block 0 writes", "block 1 of 4", "3 times"}, R"(
  Duplicate(a, float(id), 64);
  $[$|SetAtomicAdd<float>();$]
  Store(a, 64);  // here
  SetAtomicNone();)", 4},
{"TailOverTheNextBlock", "race", error, {"bytes 20 to 31"}, R"(
  Duplicate(a, float(id), 8);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(y[id * 5], a, DataCopyExtParams{1, $[32$|20$], 0, 0, 0});  // here)", 2},
{"InterleavedColumns", "race", error, {"bytes 64 to 95"}, R"(
  Duplicate(a, float(id), 64);
  PipeBarrier<PIPE_ALL>();
  DataCopy(y[id * $[16$|8$]], a, DataCopyParams{4, 1, 0, 1});  // here)", 2},
{"RoundedReadBeforeTheWrite", "race", warning, {"rounds its length up", "bytes 20 to 31"}, R"(
  DataCopyPad(a, y[id * 5], DataCopyExtParams{1, $[32$|20$], 0, 0, 0}, DataCopyPadExtParams<float>{});  // there
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(y[id * 5], a, DataCopyExtParams{1, 20, 0, 0, 0});  // here)", 2},
{"RoundedReadAfterTheWrite", "race", warning, {"rounds its length up", "bytes 20 to 31"}, R"(
  DataCopyPad(a, y[5 - id * 5], DataCopyExtParams{1, $[32$|20$], 0, 0, 0}, DataCopyPadExtParams<float>{});  // here
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(y[5 - id * 5], a, DataCopyExtParams{1, 20, 0, 0, 0});  // there)", 2},
{"ReadsEachBlocksElement", "race", error, {"bytes 28 to 31"}, R"(
  Load(a, 8);
  if (id == 0) DataCopyPad(w[7], a, DataCopyExtParams{1, 4, 0, 0, 0});  // there
  $[$|SyncAll();$]
  if (id == 1) DataCopy(b, w, 8);  // here)", 2},
{"WritersOfTheSame", "race", warning, {"same values"}, R"(
  Load(a, 64);
  if ($[true$|id == 0$]) Store(a, 64);  // here)", 2},
{"ReadWithNoBarrier", "race", error, {"SyncAll"}, R"(
  Load(a, 8);
  DataCopy(w[id * 8], a, 8);  // here
  $[$|SyncAll();$]
  if (id == 0) DataCopy(b, w[8], 8);  // there)", 2},
{"WriteAfterAnEarlierReader", "race", error, {"block 1 reads"}, R"(
  DataCopy(a, y, 8);  // there
  $[PipeBarrier<PIPE_ALL>()$|SyncAll()$];
  if (id == 2) DataCopy(y, a, 8);  // here)", 3},
{"ClearedWhileOthersAdd", "race", error, {"atomically updates"}, R"(
  if (id == 0) Fill(y, 64, 0.0f);  // there
  Load(a, 64);
  $[$|SyncAll();$]
  SetAtomicAdd<float>();
  DataCopy(y, a, 64);  // here
  SetAtomicNone();)", 2},
{"FlagOnTheWrongPipe", "race", error, {"PIPE_MTE3"}, R"(
  Load(a, 8);
  DataCopy(w[id * 8], a, 8);  // there
  CrossCoreSetFlag<0, $[PIPE_V$|PIPE_MTE3$]>(1);
  CrossCoreWaitFlag(1);
  DataCopy(b, w[(1 - id) * 8], 8);  // here)", 2},
{"SecondRoundWithNoBarrier", "race", error, {"argument 'workspace'"}, R"(
  Load(a, 8);
  for (int round = 0; round < 3; ++round) {
    DataCopy(w[id * 8], a, 8);  // there
    SyncAll();
    DataCopy(b, w[(1 - id) * 8], 8);  // here
    $[PipeBarrier<PIPE_ALL>()$|SyncAll()$];
  })", 2},
{"CubeResultWithNoFlag", "race", error, {"cube core"}, R"(
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  if ASCEND_IS_AIC {
    LocalTensor<half> left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
    LocalTensor<float> sums(TPosition::CO1, 0, 256);
    for (auto& to : {left, right}) LoadData(to, x.ReinterpretCast<half>(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    Order<HardEvent::MTE2_M>();
    Mmad(sums, left, right, MmadParams(16, 16, 16, 3, false, true));
    $[CrossCoreSetFlag<2, PIPE_FIX>(0);$|$]
    Fixpipe(w, sums, FixpipeParamsV220(16, 16, 16, 16, false));  // there
    $[$|CrossCoreSetFlag<2, PIPE_FIX>(0);$]
  } else {
    CrossCoreWaitFlag(0);
    DataCopy(a, w, 64);  // here
  })"},
{"HandWrittenFlag", "race", error, {"argument 'py'"}, R"(
  Load(a, 8);
  if (id == 1) {
    DataCopy(y, a, 8);  // here
    PipeBarrier<PIPE_ALL>();
    DataCopy(w, a, 8);
  } else {
    $[$|do { DataCopy(b, w, 8); } while (b.GetValue(0) == 0);$]
    DataCopy(c, y, 8);  // there
  })", 2},
{"MissedBarrier", "", error, {"block 1"}, R"(
  if ($[id == 0$|true$]) SyncAll();  // here)", 2},
{"ScalarsInOneLine", "scalar-cache", error, {"64-byte cache line", "block 0"}, R"(
  y.SetValue(id * $[1$|16$], 1.0f);  // here)", 4},
{"RawScalarsInOneLine", "scalar-cache", error, {"stores get lost"}, R"(
  py[id * $[8$|16$]] = 1;  // here)", 2},
{"StoreWithNoClean", "scalar-cache", error, {"DataCacheCleanAndInvalid after"}, R"(
  if (id == 0) w.SetValue(0, 1.0f);  // there
  $[$|DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(w);$]
  SyncAll();
  if (id == 1) y.SetValue(0, w.GetValue(0));  // here)", 2},
{"CopyBypassesTheCache", "scalar-cache", error, {"bypass"}, R"(
  w.SetValue(0, 1.0f);  // there
  $[$|DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(w);$]
  DataCopy(a, w, 8);  // here)"},
{"StaleLine", "scalar-cache", error, {"old value"}, R"(
  Load(a, 8);
  float sum = w.GetValue(1);  // there
  DataCopy(w, a, 8);
  PipeBarrier<PIPE_ALL>();
  $[$|DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(w);$]
  py[0] = sum + w.GetValue(0);  // here)"},
};

const Twins numbers[] = {
{"ConstantRepeats", "narrowing", error, {"256 became 0"}, R"(
  constexpr int repeats = $[256$|255$];
  Duplicate(a, 1.0f, 64, repeats, 1, 0);  // here)"},
{"ComputedRepeats", "narrowing", error, {"8 bits", "300 became 44"}, R"(
  Load(a, 64);
  const uint8_t repeats = n * $[300$|200$];  // there
  Adds(b, a, 1.0f, 64, repeats, {1, 1, 0, 0});  // here)"},
{"CastGap", "narrowing", error, {"16 bits", "65537 became 1"}, R"(
  const DataCopyParams params{2, 1, static_cast<uint16_t>(n + $[65536$|2$]), 0};  // there
  DataCopy(a, x, params);  // here)"},
{"AssignedGap", "narrowing", error, {"-1 became 65535"}, R"(
  DataCopyParams params{1, 1, 0, 0};
  params.srcStride = $[-n$|n$];  // there
  DataCopy(a, x, params);  // here)"},
{"NarrowedButNotUsed", "narrowing", error, {"became 44"}, R"(
  const uint8_t repeats = n * 300;  // there
  Duplicate(a.ReinterpretCast<uint16_t>(), static_cast<uint16_t>(n * 0x12345), 16);
  if (n * 300 < $[512$|256$]) Duplicate(a, 1.0f, 64, repeats, 1, 0);  // here)"},
{"Product", "overflow", error, {"32 bits: 65536 * 65536"}, R"(
  const $[int32_t$|int64_t$] side = n << 16;
  py[0] = side * side;  // here)"},
{"Shift", "overflow", warning, {"32 bits by 32"}, R"(
  py[0] = $[1U$|1ULL$] << (31 + n);  // here
)"},
{"Conversion", "overflow", warning, {"converts 3e+09 to int32_t"}, R"(
  py[0] = static_cast<$[int32_t$|int64_t$]>(3e9f * n);  // here
)"},
{"DivisionByZero", "overflow", error, {"divides 7 by zero"}, R"(
  py[0] = 7 / (n - $[1$|2$]);  // here)"},
{"MaskAsACount", "parameter", error, {"mask of 256"}, R"(
  Duplicate(buf.Get<float>(), 1.0f, $[256, 1$|64, 4$], 1, 8);  // here)"},
{"MaskForAnotherType", "parameter", warning, {"1 to 64"}, R"(
  Duplicate(a, 1.0f, $[128$|64$], 1, 1, 8);  // here)"},
{"TooManyBursts", "parameter", error, {"blockCount of 4096"}, R"(
  TBuf<> big;
  pipe.InitBuffer(big, 4096 * 32);
  DataCopyPad(big.Get<uint8_t>(), x.ReinterpretCast<uint8_t>(), DataCopyExtParams{$[4096$|4095$], 1, 0, 0, 0}, DataCopyPadExtParams<uint8_t>{});  // here)"},
{"ShiftDistance", "parameter", error, {"distance of 33"}, R"(
  Load(a, 8);
  ShiftRight(b.ReinterpretCast<int32_t>(), a.ReinterpretCast<int32_t>(), $[33$|32$], 8);  // here)"},
{"CopyOfNoElements", "parameter", warning, {"moves nothing", "count"}, R"(
  DataCopy(a, x, $[0$|8$]);  // here)"},
{"CopyOfNoBursts", "parameter", warning, {"moves nothing", "blockCount"}, R"(
  Load(a, 8);
  Order<HardEvent::MTE2_MTE3>();
  DataCopy(y, a, DataCopyParams($[0$|1$], 1, 0, 0));  // here)"},
{"CopyOfEmptyBursts", "parameter", warning, {"moves nothing", "blockLen"}, R"(
  DataCopyPad(a, x, DataCopyExtParams{1, $[0$|4$], 0, 0, 0}, DataCopyPadExtParams<float>{});  // here)"},
{"CopyOfNoMatrices", "parameter", warning, {"moves nothing", "ndNum"}, R"(
  DataCopy(a, x, Nd2NzParams($[0$|1$], 1, 8, 0, 8, 1, 1, 0));  // here)"},
{"BurstOfPartElements", "parameter", warning, {"blockLen of 10"}, R"(
  DataCopyPad(a, x, DataCopyExtParams{1, $[10$|40$], 0, 0, 0}, DataCopyPadExtParams<float>{});  // here)"},
{"EventId", "parameter", error, {"0 to 7"}, R"(
  SetFlag<HardEvent::V_S>($[8$|7$]), WaitFlag<HardEvent::V_S>(7);  // here)"},
{"FirstInfinity", "non-finite", error, {"Exp makes an infinity in element 88"}, R"(
  auto t = buf.Get<float>();
  Load(t, 128);
  Duplicate(a, -__builtin_inff(), 64), Exp(a, a, 64), Ln(b, c, 64);
  Exp(t, t, $[128$|88$]);  // here
  Sub(t, t, t, 128);)", 1, finite},
{"FirstNaN", "non-finite", error, {"Sub makes a NaN"}, R"(
  Duplicate(a, __builtin_inff(), 64);
  $[Sub$|Add$](a, a, a, 64);  // here)", 1, finite},
{"SumOverflows", "non-finite", error, {"ReduceSum", "half"}, R"(
  auto t = a.ReinterpretCast<half>();
  Duplicate(t, half($[1000$|100$]), 128);
  ReduceSum(t, t, t, 128);  // here)", 1, finite},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(Bounds, Fault, testing::ValuesIn(bounds),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Queues, Fault, testing::ValuesIn(queues),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Unwritten, Fault, testing::ValuesIn(unwritten),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Order, Fault, testing::ValuesIn(order), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Cores, Fault, testing::ValuesIn(cores), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Numbers, Fault, testing::ValuesIn(numbers),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ascjit::test
