// out = softmax(q * k^T * scale) * v for each head, without ever holding a whole row of scores.
// q, k and v are half and out is float, all [heads, length, 64]; length is a multiple of 64.
//
// A vector core takes 64 queries and meets the keys 64 at a time. For each query it keeps the
// highest score so far, and the sum of weights and the weighted values relative to that score, and
// rescales both when it rises. A row of 64 floats is one repeat, so each step is one call.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr int32_t kSide = 64;
constexpr int32_t kTile = kSide * kSide;

class Attention {
 public:
  using Result = MatmulType<TPosition::VECIN, CubeFormat::ND, float>;
  using Rows = MatmulType<TPosition::GM, CubeFormat::ND, half>;
  Matmul<Rows, MatmulType<TPosition::GM, CubeFormat::ND, half, true>, Result> score;
  Matmul<MatmulType<TPosition::VECOUT, CubeFormat::ND, half>, Rows, Result> weigh;

  __aicore__ void Init(TPipe& pipe, GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR out) {
    q_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(q));
    k_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(k));
    v_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(v));
    out_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(out));
    pipe.InitBuffer(products_, 1, kTile * sizeof(float));
    pipe.InitBuffer(weights_, 1, kTile * sizeof(half));
    pipe.InitBuffer(results_, 1, kTile * sizeof(float));
    pipe.InitBuffer(perRow_, 12 * kSide * sizeof(float));
    highest_ = perRow_.Get<float>();
    total_ = highest_[kSide];
    fresh_ = total_[kSide];
    shrink_ = fresh_[kSide];
    spread_ = shrink_[kSide];
  }

  /// `queries` and `keys` count elements, to this tile of q and to the head's first key.
  __aicore__ void Attend(int64_t queries, int64_t keys, int32_t length, float scale) {
    LocalTensor<float> result = results_.AllocTensor<float>();
    Duplicate(result, 0.0F, kTile);
    Duplicate(total_, 0.0F, kSide);
    Duplicate(highest_, -3e38F, kSide);
    for (const int64_t end = keys + int64_t{length} * kSide; keys < end; keys += kTile) {
      score.SetTensorA(q_[queries]);
      score.SetTensorB(k_[keys], true);
      LocalTensor<half> weights = Weights(Product(score), scale);
      weigh.SetTensorA(weights);
      weigh.SetTensorB(v_[keys]);
      LocalTensor<float> values = Product(weigh);
      weights_.FreeTensor(weights);
      Mul(result, result, Spread(shrink_), kSide, kSide, kByRow);
      Add(result, result, values, kTile);
      products_.FreeTensor(values);
    }
    Div(result, result, Spread(total_), kSide, kSide, kByRow);
    results_.EnQue(result);
    result = results_.DeQue<float>();
    DataCopy(out_[queries], result, kTile);
    results_.FreeTensor(result);
  }

 private:
  /// The second source is one block for each row.
  static constexpr BinaryRepeatParams kByRow{1, 1, 0, 8, 8, 1};

  template <class Object>
  __aicore__ LocalTensor<float> Product(Object& object) {
    const LocalTensor<float> product = products_.AllocTensor<float>();
    object.IterateAll(product);
    object.End();
    products_.EnQue(product);
    return products_.DeQue<float>();
  }

  /// Fills a block with each row's value.
  __aicore__ LocalTensor<float> Spread(const LocalTensor<float>& values) {
    Brcb(spread_, values, kSide / 8, {1, 8});
    return spread_;
  }

  /// Turns scores into weights, and leaves in shrink_ the factor for all that came before.
  __aicore__ LocalTensor<half> Weights(LocalTensor<float> scores, float scale) {
    Muls(scores, scores, scale, kTile);
    WholeReduceMax(fresh_, scores, kSide, kSide, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    Max(fresh_, fresh_, highest_, kSide);
    Sub(shrink_, highest_, fresh_, kSide);
    Exp(shrink_, shrink_, kSide);
    Adds(highest_, fresh_, 0.0F, kSide);

    Sub(scores, scores, Spread(highest_), kSide, kSide, kByRow);
    Exp(scores, scores, kTile);
    WholeReduceSum(fresh_, scores, kSide, kSide, 1, 1, 8);
    Mul(total_, total_, shrink_, kSide);
    Add(total_, total_, fresh_, kSide);

    const LocalTensor<half> weights = weights_.AllocTensor<half>();
    Cast(weights, scores, RoundMode::CAST_RINT, kTile);
    products_.FreeTensor(scores);
    weights_.EnQue(weights);
    return weights_.DeQue<half>();
  }

  GlobalTensor<half> q_, k_, v_;
  GlobalTensor<float> out_;
  TQue<TPosition::VECIN, 1> products_;
  TQue<TPosition::VECOUT, 1> weights_, results_;
  TBuf<> perRow_;
  LocalTensor<float> highest_, total_, fresh_, shrink_, spread_;
};

extern "C" __global__ __aicore__ void flash_attention(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR out,
                                                      int32_t heads, int32_t length, float scale) {
  TCubeTiling tiling;
  tiling.M = tiling.N = tiling.Ka = tiling.Kb = kSide;
  tiling.singleCoreM = tiling.singleCoreN = tiling.singleCoreK = kSide;
  tiling.baseM = tiling.baseN = tiling.baseK = kSide;

  TPipe pipe;
  Attention attention;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), attention.score, &tiling, attention.weigh,
                    &tiling);
  attention.Init(pipe, q, k, v, out);
  const int64_t tiles = length / kSide;
  for (int64_t i = GetBlockIdx(); i < heads * tiles; i += GetBlockNum() * GetTaskRation()) {
    attention.Attend(i * kTile, i / tiles * tiles * kTile, length, scale);
  }
}
