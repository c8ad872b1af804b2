// Random kernels on tiles of rows, in the shapes that real projects use. All local memory is filled
// first, so every access is fair and every stale byte shows.

#include <array>
#include <string_view>

#include "tests/fusion/random_kernel.h"
#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

// `bl` elements make a data block, and a row is `s` data blocks. A repeat covers `m` of a row.
constexpr std::string_view skeleton = R"(
KERNEL $NAME(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR w, uint32_t tile, uint32_t total,
             uint32_t few) {
  using T = $TYPE;
  constexpr uint32_t cols = $COLS, half_row = cols / 2, pitch = cols + $GAP, bl = 32 / sizeof(T);
  constexpr uint32_t area = 2048;
  constexpr uint8_t s = cols / bl;
  constexpr uint64_t m = cols < 8 * bl ? cols : 8 * bl;
  const uint32_t share = GetBlockIdx() * $SHARE, steps = (total + tile - 1) / tile;
  GlobalTensor<T> gx, gy, gz, gw;
  gx.SetGlobalBuffer((__gm__ T*)(x + share));
  gy.SetGlobalBuffer((__gm__ T*)(y + share));
  gz.SetGlobalBuffer((__gm__ T*)(z + share));
  gw.SetGlobalBuffer((__gm__ T*)(w + share));
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 12 * area * sizeof(T));
  const LocalTensor<T> all = buffer.Get<T>(), t0 = all[6 * area], t1 = all[7 * area],
                       stat = all[8 * area], spread = all[9 * area], work = all[10 * area];
  Duplicate(all, T(3), 12 * area);
  const auto in_tile = [&](uint32_t i, auto action) {
    const uint32_t side = $SIDE * area;
    action(all[side], all[2 * area + side], all[4 * area + side], i * $STEP,
           uint8_t(i + 1 < steps ? $ROWS : $LAST_ROWS));
  };
#define SOMETIMES(i) (((__gm__ uint8_t*)(w + share))[4 * (i) + 1] % 4 != 0)
#define PHASE [&](LocalTensor<T> vx, LocalTensor<T> vy, LocalTensor<T> vz, uint32_t at, uint8_t rows)
  const auto load = PHASE {
$LOAD  };
  const auto compute = PHASE {
    const uint32_t n = rows * cols;
$COMPUTE  };
  const auto store = PHASE {
$STORE  };
  $LOOP
  $AFTER
}
)";

constexpr std::array loops = {
    "for (uint32_t i = 0, done = 0; i < steps; ++i) { if (!SOMETIMES(i)) continue; in_tile(done, "
    "load); in_tile(done, compute); in_tile(i, store); done += $COUNTS; }",
    "for (uint32_t i = 0; i < steps; ++i) { in_tile(i, load); if (SOMETIMES(i)) in_tile(i, "
    "compute); "
    "else if (SOMETIMES(i + 9)) continue; in_tile(i, store); }",
    "for (uint32_t i = 0; i < steps; ++i) { in_tile(i, load); in_tile(i, compute); in_tile(i, "
    "store); }",
    "in_tile(0, load); for (uint32_t i = 0; i < steps; ++i) { if (i + 1 < steps) in_tile(i + 1, "
    "load); in_tile(i, compute); in_tile(i, store); }",
    "for (uint32_t i = 0; i <= steps; ++i) { if (i < steps) { in_tile(i, load); in_tile(i, "
    "compute); } if (i > 0) in_tile(i - 1, store); }",
};

// Copies between the local tensor $L and the global one $G.
constexpr std::array loads = {
    "DataCopy($L, $G[at], rows * cols)",
    "DataCopy($L, $G[at], DataCopyParams(rows, s, (pitch - cols) / bl, 0))",
    "DataCopyPad($L, $G[at], DataCopyExtParams(rows, (cols - $TRIM) * sizeof(T), (pitch - cols + "
    "$TRIM) * sizeof(T), 0, 0), DataCopyPadExtParams<T>($PADS, 0, $PADS ? $TRIM : 0, T(2)))",
    "ROWS DataCopy($L[r * cols], $G[at + r * pitch], cols)",
    "ROWS DataCopy($L[r * cols], $G[((__gm__ uint8_t*)(w + share))[at + r] % 16 * cols], cols)",
    "if (at == 0) DataCopy($L, $G, rows * cols)",
    "if (SOMETIMES(at)) DataCopy($L, $G[at], rows * cols); else DataCopy($L, $G, cols)",
    "DataCopyPad($L, $G[at], DataCopyExtParams(rows, sizeof(T) * (1 + $TRIM), 0, 0, 0), "
    "DataCopyPadExtParams<T>($PADS, $TRIM, bl - 1, T(2)))",
};
constexpr std::array stores = {
    "DataCopy($G[at], $L, rows * cols)",
    "DataCopy($G[at], $L, DataCopyParams(rows, s, 0, (pitch - cols) / bl))",
    "DataCopyPad($G[at], $L, DataCopyExtParams(rows, (cols - $TRIM) * sizeof(T), 0, (pitch - cols "
    "+ $TRIM) * sizeof(T), 0))",
    "ROWS DataCopy($G[at + r * pitch], $L[r * cols], cols)",
    "ROWS DataCopy($G[((__gm__ uint8_t*)(w + share))[at + r] % 16 * cols], $L[r * cols], cols)",
    "if (likely(SOMETIMES(at))) DataCopy($G[at], $L, rows * cols)",
    "SetAtomicAdd<T>(); DataCopy($G[at], $L, rows * cols); SetAtomicNone()",
};

// Each writes $D from $A and $B.
constexpr std::array statements = {
    "$OP($D, $A, $B, n)",
    "$OP($D, $A, $B, m, rows, {1, 1, 1, s, s, s})",
    "$OP($D, $A, $B, m, rows, {1, 1, 1, s, s, 0})",
    "$OP($D, $A, $B, m - $TRIM, rows, {1, 1, 1, s, s, s})",
    "$OP($D, $A, $D, m, rows, {1, 1, 1, 0, s, 0})",
    "$OP($D, $A, $B, uint64_t{8 * bl}, 2, {2, 1, 2, 16, 8, 1})",
    "SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(n - $TRIM); $OP<T, false>($D, $A, $B, "
    "MASK_PLACEHOLDER, 1, {1, 1, 1, 8, 8, 8}); SetMaskNorm(); ResetMask()",
    "$OP<T, false>($D, $A, $B, MASK_PLACEHOLDER, 2, {1, 1, 1, 8, 8, 8})",
    "ROWS { $OP($D[r * cols], $A[r * cols], $B, cols); Abs($D[r * cols], $D[r * cols], cols); }",
    "ROWS { Mul(work, $A[r * cols], $B[r * cols], cols); Muls(spread, $A[r * cols + half_row], "
    "T(-1), half_row); Adds(spread[half_row], $A[r * cols], T(0), half_row); $OP($D[r * cols], "
    "work, spread, cols); }",
    "$OP($D, $A[half_row], $B, uint64_t{m / 2}, rows, {1, 1, 1, s, s, s}); $OP($D[half_row], $A, "
    "$B[half_row], uint64_t{m / 2}, rows, {1, 1, 1, s, s, s})",
    "WholeReduceSum(stat, $A, int32_t(m), rows, 1, 1, s); Adds(stat, stat, T(1), rows); "
    "Brcb(spread, stat, (rows + 7) / 8, {1, 8}); $OP($D, $B, spread, m, rows, {1, 1, 0, s, s, 1})",
    "WholeReduce$EXTREME(stat, $A, int32_t(m - $TRIM), rows, 1, 1, s, ReduceOrder::ORDER_$ORDER); "
    "Brcb(spread, stat, (rows + 7) / 8, {1, 8}); $OP($D, $B, spread, m, rows, {1, 1, 0, s, s, 1})",
    "BlockReduce$FOLD($D, $A, rows, int32_t(m), 1, 1, s)",
    "PairReduceSum($D, $A, rows, int32_t(m), 1, 1, s)",
    "ROWS { Abs(spread, $A[r * cols], cols); Reduce$FOLD(stat, spread, work, cols - $TRIM); "
    "Muls($D[r * cols], $B[r * cols], stat.GetValue(0), cols); }",
    "ROWS Reduce$FOLD(stat[r], $A[r * cols], work, cols); ROWS Adds($D[r * cols], $B[r * cols], "
    "stat.GetValue(r), cols)",
    "Reduce$FOLD(stat, $A, work, n - $TRIM); Muls($D, $B, stat.GetValue(0), n)",
    "for (uint32_t k = 0; k < n; ++k) $D.SetValue(k, T(float($A.GetValue(k)) * 0.5f))",
    "for (uint32_t k = 0; k < n; k += 1 + few % 2) $D.SetValue(k, $A.GetValue(n - 1 - k))",
    "for (uint32_t k = 0; k < n; ++k) if (float($A.GetValue(k)) > 0) $D.SetValue(k, $B(k))",
    "ROWS if (float($A.GetValue(r)) > 0) $OP($D[r * cols], $A[r * cols], $B[r * cols], cols)",
    "{ auto i32 = work.ReinterpretCast<int32_t>(); auto f16 = spread.ReinterpretCast<half>(); "
    "auto i8 = $D.ReinterpretCast<int8_t>(); Cast(i32, $A, RoundMode::CAST_$ROUND, n); "
    "SetDeqScale(half($SCALE)); Cast(f16, i32, RoundMode::CAST_NONE, n); Cast(i8, f16, "
    "RoundMode::CAST_$ROUND, n); }",
    "DataCopy($D, $A, DataCopyParams(rows, s / 2, s / 2, s / 2))",
    "if (SOMETIMES(at + 1)) { $OP($D, $A, $B, m, rows, {1, 1, 1, s, s, s}); } else { Abs($D, $B, "
    "n); "
    "SetVectorMask<T>(5); }",
    "Copy($D, $A, m, rows, {1, 1, s, s})",
    "Duplicate($D, T(5), m - $TRIM, rows, 1, s)",
    "Exp($D, $A, m, rows, {1, 1, s, s})",
    "{ auto places = work.ReinterpretCast<int32_t>(); CreateVecIndex(places, 0, n); Muls(places, "
    "places, int32_t(sizeof(T)), n); Gather($D, $A, places.ReinterpretCast<uint32_t>(), 0, n); }",
    "{ uint64_t kept; GatherMask(work, $A, $PATTERN, false, 0, {1, uint16_t(n / (8 * bl)), 8, 0}, "
    "kept); $OP($D, work, $B, kept); }",
    "{ uint64_t kept; GatherMask($D, $A, $PATTERN, true, cols / $PIECES - $TRIM, {$PIECES, rows, "
    "s, "
    "0}, kept); Adds($D, $D, T(1), kept); }",
    "{ uint64_t kept; GatherMask($D, $D, $PATTERN, true, n, {1, 1, 8, 0}, kept); }",
    "{ const uint32_t to[] = {rows, cols - $TRIM}, from[] = {rows, 1}; Broadcast<T, 2, 1>(spread, "
    "$A, to, from); $OP($D, $B, spread, rows * to[1]); }",
    "{ const uint32_t to[] = {rows, cols / $PIECES}, from[] = {1, to[1]}; Broadcast<T, 2, 0>($D, "
    "$A, to, from); $OP($D, $B, $D, rows * to[1]); }",
    "Abs(work, $A, n); BlockReduceMax($D, work, rows, int32_t(m), 1, 1, s)",
    "Abs(work, $A, n); ReduceMax(stat, work, spread, n); Adds($D, $B, stat.GetValue(0), n)",
    "Transpose($D.ReinterpretCast<half>(), $A.ReinterpretCast<half>())",
};

class Writer {
 public:
  explicit Writer(Random& random)
      : random_(random), is_wild_(random.one_in(2)), only_copies_(random.one_in(4)) {}

  RandomKernel write(const std::string& name) {
    const DType dtype = random_.pick({DType::f16, DType::f32, DType::f32});
    const std::uint32_t cols = random_.pick<std::uint32_t>({32, 32, 64, 64, 128});
    const std::uint32_t rows = random_.pick<std::uint32_t>({1, 3, 8, 8});
    const std::string load = copy(loads, "vx", "gx") + copy(loads, "vy", "gy");
    std::string compute;
    std::string latest = "vx";
    for (std::uint32_t left = only_copies_ ? 0 : random_.between(1, 4); left > 0; --left) {
      const std::string to = left == 1 ? "vz" : random_.pick({"t0", "t1", "vz", "vx"});
      compute += line(substitute(statements.at(random_.between(0, statements.size() - 1)),
                                 {{"D", view(to)}, {"A", view(latest)}, {"B", view(any())}}));
      latest = to;
    }
    std::string store = copy(stores, only_copies_ || hazard() ? "vx" : "vz", "gz");
    if (hazard()) store += copy(stores, any(), random_.pick({"gw", "gx", "gz"}));
    const std::string source =
        substitute(std::string(skeleton),
                   {{"NAME", name},
                    {"TYPE", spelling(dtype)},
                    {"COLS", std::to_string(cols)},
                    {"GAP", random_.pick({"0", "16", "32"})},
                    {"SHARE", std::to_string(block_share)},
                    {"SIDE", random_.pick({"0", "i % 2", "i % 2"})},
                    {"STEP", hazard() ? "pitch" : std::to_string(rows) + " * pitch"},
                    {"ROWS", std::to_string(rows)},
                    {"LAST_ROWS", random_.one_in(2) ? std::to_string(rows) : "few % 8 + 1"},
                    {"LOAD", load},
                    {"COMPUTE", compute},
                    {"STORE", store},
                    {"LOOP", loops.at(random_.between(0, loops.size() - 1))},
                    {"COUNTS", random_.pick({"1", "0"})},
                    {"AFTER", hazard() ? "DataCopy(gw, all[few % 10 * area], 1024);" : ""}});
    return {"#define ROWS for (uint32_t r = 0; r < rows; ++r)\n" + source, dtype, max_tile};
  }

 private:
  bool hazard() { return is_wild_ && random_.one_in(4); }
  std::string any() { return random_.pick({"vy", "vy", "vx", "vz", "t0", "t1"}); }
  std::string view(const std::string& tensor) {
    return hazard() ? tensor + random_.pick({"[bl]", "[cols]", "[few % 3 * bl]"}) : tensor;
  }

  std::string line(const std::string& code) {
    return "    " +
           substitute(code, {{"OP", random_.pick({"Add", "Sub", "Mul", "Div", "Max"})},
                             {"FOLD", random_.pick({"Sum", "Max", "Min"})},
                             {"EXTREME", random_.pick({"Max", "Min"})},
                             {"ORDER", random_.pick({"ONLY_VALUE", "ONLY_VALUE", "VALUE_INDEX"})},
                             {"ROUND", random_.pick({"RINT", "RINT", "ROUND", "TRUNC"})},
                             {"SCALE", random_.pick({"1.0f", "1.0f", "0.5f"})},
                             {"PADS", random_.pick({"true", "false"})},
                             {"PATTERN", std::to_string(random_.between(1, 7))},
                             {"PIECES", random_.pick({"1", "1", "2"})},
                             {"TRIM", random_.pick({"0", "0", "3"})}}) +
           ";\n";
  }

  template <class Forms>
  std::string copy(const Forms& forms, const std::string& local, const std::string& global) {
    const std::uint32_t form =
        random_.between(0, !only_copies_ && random_.one_in(2) ? 1 : forms.size() - 1);
    return line(substitute(forms.at(form), {{"L", view(local)}, {"G", global}}));
  }

  Random& random_;
  bool is_wild_;
  bool only_copies_;
};

}  // namespace

RandomKernel random_rows_kernel(Random& random, const std::string& name) {
  return Writer(random).write(name);
}

}  // namespace ascjit::test
