#pragma once

// The Matmul object. It keeps shapes and addresses, and passes native code a copy of them at each
// step. So the kernel's own object, of which it is usually a member, never escapes.

#include <ascjit_device/copy.h>
#include <ascjit_device/matmul_callbacks.h>
#include <ascjit_device/matmul_config.h>
#include <ascjit_device/matmul_registration.h>
#include <ascjit_device/matmul_tensor.h>
#include <ascjit_device/pipe.h>
#include <ascjit_device/system.h>
#include <ascjit_device/tensor.h>

#ifdef ASCJIT_CHECKED
#include <intrinsics/abi/matmul_tiling.h>
#endif

#ifdef ASCJIT_STRICT
#include <ascjit_device/crosscore.h>
#include <ascjit_device/matmul_rules.h>
#endif

namespace ascjit::device {

/// `on_cube` says that the kernel's own code runs on the cube core. Otherwise the device's cube
/// core serves a vector core's requests, and here that vector core does the work.
template <bool on_cube, class A, class B, class C, class Bias, const auto& config, class Callbacks>
class MatmulObject {
  using TCubeTiling = AscendC::tiling::TCubeTiling;
  using Step = MatmulCall::Step;
  template <class T>
  using Global = AscendC::GlobalTensor<T>;
  template <class T>
  using Local = AscendC::LocalTensor<T>;
  using In = typename A::T;
  using Out = typename C::T;

  static constexpr MatmulApiStaticTiling fixed = static_tiling_of(config);
  static constexpr bool quantizes =
      type_of<Out>() == Type::i8 || (!is_floating(factor_type<In>) && type_of<Out>() == Type::f16);
  template <class X>
  static constexpr bool is_local = X::pos != AscendC::TPosition::GM;

  static_assert(
      decoding_of<In> != nullptr
          ? decoding_of<typename B::T> != nullptr && is_floating(type_of<Out>()) &&
                Callbacks::is_empty
          : __is_same(In, typename B::T) && matmul_gives(type_of<In>(), type_of<Out>()),
      "Matmul does not support these types on " ASCJIT_THE_CHIP
      ": A and B are both half, "
      "bfloat16_t, float, int8_t or int4b_t, and C has a type that their sums convert to");
  static_assert((A::format <= CubeFormat::NZ || A::format == CubeFormat::VECTOR) &&
                    B::format <= CubeFormat::NZ &&
                    (C::format <= CubeFormat::NZ || C::format == CubeFormat::ND_ALIGN),
                "Matmul implements CubeFormat ND and NZ, VECTOR for A, and ND_ALIGN for C");
  static_assert((Callbacks::copy_a == nullptr || !is_local<A>) &&
                    (Callbacks::copy_b == nullptr || !is_local<B>) &&
                    (Callbacks::copy_out == nullptr || !is_local<C>),
                "a callback of MatmulCallBackFunc needs its matrix in global memory");
  static_assert(fixed.cfg.scheduleType == ScheduleType::INNER_PRODUCT,
                "ScheduleType::OUTER_PRODUCT is not implemented");

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;

  /// Takes a copy of the tiling.
  /// With no tiling, the configuration gives the shapes.
  void Init(const TCubeTiling* tiling = nullptr, AscendC::TPipe* /*pipe*/ = nullptr) {
    need_products_of<In>();
    tiling_ = tiling != nullptr ? *tiling : static_cast<const TCubeTiling&>(fixed);
    if (fixed.baseM > 0) tiling_.baseM = fixed.baseM;
    if (fixed.baseN > 0) tiling_.baseN = fixed.baseN;
    if (fixed.baseK > 0) tiling_.baseK = fixed.baseK;
    c_pitch_ = 0;
    full_share_n_ = tiling_.singleCoreN;
    has_tiling_ = tiling != nullptr;
    End();
  }
  /// Finishes this object's product. Call it before another object computes.
  void End() { tile_ = -1; }

  /// The whole matrices' sizes in elements, which give the lengths of their rows.
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  /// The whole matrices' sizes in elements, where A and B have rows of their own for K.
  /// `kc` is the length of C's rows, if that is not `n`.
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
    tiling_.M = m;
    tiling_.N = n;
    tiling_.Ka = ka;
    tiling_.Kb = kb;
    c_pitch_ = kc;
  }
  /// This core's share of the product, in elements.
  void SetSingleShape(int m, int n, int k) {
    SetTail(m, n, k);
    full_share_n_ = tiling_.singleCoreN;
  }
  /// A smaller share, in elements, for a core at the matrix's edge; -1 keeps a size.
  void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) tiling_.singleCoreM = m;
    if (n != -1) tiling_.singleCoreN = n;
    if (k != -1) tiling_.singleCoreK = k;
    End();
  }

  /// Where this core's share of the left matrix, M by K, starts. If `transposed`, it is stored K by
  /// M.
  void SetTensorA(const Global<In>& a, bool transposed = false) { set(a_, {a, transposed}); }
  /// Where this core's share of the right matrix, K by N, starts. If `transposed`, it is stored N
  /// by K.
  void SetTensorB(const Global<typename B::T>& b, bool transposed = false) {
    set(b_, {b, transposed});
  }
  /// The left matrix, M by K, at the local position that its MatmulType names.
  void SetTensorA(const Local<In>& a, bool transposed = false) {
    set_local<A>(a_, {a, transposed});
  }
  /// The right matrix, K by N, at the local position that its MatmulType names.
  void SetTensorB(const Local<typename B::T>& b, bool transposed = false) {
    set_local<B>(b_, {b, transposed});
  }
  /// A row of N values to add to each row of C. The tiling must have isBias set.
  void SetBias(const Global<typename Bias::T>& bias) { set(bias_, checked_bias(bias)); }
  /// A row of N values in local memory, to add to each row of C. The tiling must have isBias set.
  void SetBias(const Local<typename Bias::T>& bias) { set_local<Bias>(bias_, checked_bias(bias)); }
  /// Later products add no row to C.
  void DisableBias() { bias_ = {}; }
  /// Later products add no row to C; an earlier name of DisableBias.
  void ClearBias() { DisableBias(); }

  /// One factor, as a float's bits, that scales all sums when they are converted to a narrower C.
  void SetQuantScalar(uint64_t factor) {
    factor_ = factor;
    factors_ = {};
    has_factor_ = true;
  }
  /// A factor for each column, as a float's bits, that scales the sums when they are converted to a
  /// narrower C.
  void SetQuantVector(const Global<uint64_t>& factors) {
    factors_ = factors;
    has_factor_ = true;
  }

  /// Sets where tiles are stored by the GetTensorC that returns a tensor.
  template <class T>
  void SetWorkspace(const Global<T>& workspace) {
    workspace_ = workspace.template ReinterpretCast<Out>();
  }
  /// Sets where tiles are stored by the GetTensorC that returns a tensor, as a raw pointer.
  template <class T>
  void SetWorkspace(__gm__ const T* workspace, int /*size*/) {
    workspace_.SetGlobalBuffer(reinterpret_cast<__gm__ Out*>(const_cast<__gm__ T*>(workspace)));
  }

  /// Says which of the AI core's vector cores, from 0, this object serves.
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  /// Which of the AI core's vector cores, from 0, this object serves.
  uint8_t GetSubBlockIdx() const { return sub_block_ < 0 ? AscendC::GetSubBlockIdx() : sub_block_; }

  // The last two arguments of each callback.
  /// A word, usually the tiling's address, that each callback gets.
  void SetUserDefInfo(uint64_t info) { user_.tiling = info; }
  /// A word of the kernel's own, which each callback gets last.
  void SetSelfDefineData(uint64_t data) { user_.data = data; }

  /// Float operands keep full precision here, except under as_device.
  void SetHF32(bool enable = false, int32_t /*rounding*/ = 0) { hf32_ = enable; }

  // These serve the device's own temporaries and messages.
  /// Gives the device a part of the unified buffer as scratch space. It is not used here.
  void SetLocalWorkspace(const Local<uint8_t>& /*workspace*/) {}
  // Here every call has ended when it returns.
  /// Blocks until an asynchronous IterateAll has written C.
  void WaitIterateAll() { wait_for_cube(); }
  /// Blocks until an asynchronous IterateBatch or IterateNBatch has written C.
  void WaitIterateBatch() { wait_for_cube(); }
  /// Blocks until an asynchronous GetTensorC has written its tile.
  void WaitGetTensorC() {}

  /// Computes the next tile. After the last it returns false, and starts again.
  template <bool sync = true>
  bool Iterate(bool accumulate = false) {
    require(tiling_.baseM > 0 && tiling_.baseN > 0,
            "has a baseM of {} and a baseN of {}\nthe object needs REGIST_MATMUL_OBJ or Init, with "
            "a tiling",
            tiling_.baseM, tiling_.baseN);
    if (tiling_.singleCoreM == 0) tiling_.singleCoreM = tiling_.baseM;
    if (tiling_.singleCoreN == 0) tiling_.singleCoreN = tiling_.baseN;
    if (++tile_ >= tiles_down() * tiles_across()) {
      End();
      return false;
    }
    MatmulCall call = product(tile_ == 0 ? Step::first_tile : Step::next_tile);
    place_tile(call);
    call.accumulate = accumulate;
    taken_ = false;
    if constexpr (Callbacks::copies_in) {
      run_by_blocks(call);
    } else {
      object_ = run(call);
    }
    return object_ != 0;
  }

  /// Writes the tile of the last Iterate to local memory: in its place in this core's share or, if
  /// `sequential`, densely from c's start.
  template <bool sync = true>
  void GetTensorC(const Local<Out>& c, uint8_t atomic = 0, bool sequential = false) {
    write_tile<sync>(c, atomic, sequential);
  }
  /// Writes the tile of the last Iterate: in its place in C or, if `sequential`, densely from c's
  /// start. An `atomic` of 1 adds to what is there.
  template <bool sync = true>
  void GetTensorC(const Global<Out>& c, uint8_t atomic = 0, bool sequential = false) {
    write_tile<sync>(c, atomic, sequential);
  }
  /// Writes the tile of the last Iterate to SetWorkspace's tensor, and returns where.
  template <bool sync = true>
  Global<Out> GetTensorC(uint8_t atomic = 0, bool sequential = false) {
    require(workspace_.address_ != nullptr, "has nowhere to put the tile\ncall SetWorkspace first");
    if (!sync && taken_) Iterate();
    const Global<Out> c = workspace_[sequential ? tile_ * tiling_.baseM * tiling_.baseN : 0];
    write_tile<true>(c, atomic, sequential);
    return c;
  }

  /// Computes this core's whole share, and writes it at `c`. An `atomic` of 1 adds to what is
  /// there.
  /// A `fake` call only keeps a vector core in step with its partner.
  template <bool sync = true>
  void IterateAll(const Global<Out>& c, uint8_t atomic = 0, bool sequential = false,
                  bool /*wait*/ = false, bool fake = false) {
    if (!fake) run_all<sync>(c, atomic, sequential);
  }
  /// Computes this core's whole share, and writes it densely to local memory.
  template <bool sync = true>
  void IterateAll(const Local<Out>& c, uint8_t atomic = 0) {
    run_all<true>(c, atomic, true);
  }

  /// Multiplies `batch_a` matrices by `batch_b`. Strides are in elements.
  /// The smaller batch is broadcast. A stride of 0 is the layout's own.
  template <bool sync = true, bool wait = false, class Tensor>
  void IterateBatch(const Tensor& c, uint32_t batch_a, uint32_t batch_b, bool sequential,
                    uint32_t stride_a = 0, uint32_t stride_b = 0, uint32_t stride_c = 0,
                    bool accumulate = false, uint8_t atomic = 0) {
    run_batches<sync>(c, 1, batch_a, batch_b, sequential, stride_a, stride_b, stride_c, accumulate,
                      atomic);
  }

  /// For the IterateBatch that has no sizes.
  void SetBatchNum(int32_t batch_a, int32_t batch_b) {
    batch_a_ = batch_a;
    batch_b_ = batch_b;
  }
  /// Multiplies the batches that SetBatchNum gave. Strides are in elements, and 0 is the layout's
  /// own.
  template <class Tensor, class Flag>
  std::enable_if_t<__is_same(Flag, bool)> IterateBatch(const Tensor& c, Flag accumulate,
                                                       uint8_t atomic, bool sequential,
                                                       uint32_t stride_a = 0, uint32_t stride_b = 0,
                                                       uint32_t stride_c = 0) {
    require(batch_a_ != 0, "needs SetBatchNum first");
    run_batches<true>(c, 1, batch_a_, batch_b_, sequential, stride_a, stride_b, stride_c,
                      accumulate, atomic);
  }

  /// `count` batches in turn, into the workspace.
  template <bool sync = true, bool wait = false>
  void IterateNBatch(uint32_t count, uint32_t batch_a, uint32_t batch_b, bool sequential,
                     uint32_t stride_a = 0, uint32_t stride_b = 0, uint32_t stride_c = 0,
                     bool accumulate = false, uint8_t atomic = 0) {
    require(workspace_.address_ != nullptr,
            "has nowhere to put its results\ncall SetWorkspace first");
    run_batches<sync>(workspace_, count, batch_a, batch_b, sequential, stride_a, stride_b, stride_c,
                      accumulate, atomic);
    batches_ = count;
    batches_taken_ = 0;
  }

  /// The results of its next batch.
  template <bool sync = true>
  Global<Out> GetBatchTensorC(uint32_t batch_a, uint32_t batch_b, bool /*sequential*/ = false) {
    require(batches_taken_ < batches_, "has had all {} batches of IterateNBatch", batches_);
    WaitIterateBatch();
    return workspace_[batches_taken_++ * batch_size(batch_a, batch_b)];
  }
  /// Copies the results of IterateNBatch's next batch to local memory.
  template <bool sync = true>
  void GetBatchTensorC(const Local<Out>& c, uint32_t batch_a, uint32_t batch_b,
                       bool /*sequential*/ = false) {
    const auto bytes = static_cast<uint32_t>(bytes_of<Out>(batch_size(batch_a, batch_b)));
    copy(c, GetBatchTensorC(batch_a, batch_b), {1, bytes, 0, 0});
  }
  /// The results of IterateNBatch's next batch, as GetBatchTensorC gives them.
  /// The earlier name.
  template <bool sync = true, class... Args>
  auto GetBatchC(const Args&... args) {
    return GetBatchTensorC(args...);
  }

 private:
  /// For the checker: waits for all products so far, if this object has started one.
  void wait_for_cube() {
    if constexpr (checked) {
      if (has_started_) imply_order(Pipe::cube, Pipe::all);
    }
  }

  template <bool sync = true>
  uint32_t run(const MatmulCall& given) {
#ifdef ASCJIT_CHECKED
    const TCubeTiling& t = tiling_;
    const abi::TiledMatmulCall call{given,
                                    {t.baseM, t.stepM, t.stepKa, t.depthA1},
                                    {t.baseN, t.stepN, t.stepKb, t.depthB1},
                                    t.baseK,
                                    t.iterateOrder == 0};
#else
    const MatmulCall& call = given;
#endif
    // The device copies a local operand away before the call returns.
    if constexpr (checked && !sync && !on_cube && !is_local<A> && !is_local<B> && !is_local<C>) {
      __ascjit_note_async(core(), here);
      has_started_ = true;
    }
    if constexpr (on_cube) {
      return __ascjit_cube_matmul(core(), here, &call);
    } else {
      return __ascjit_matmul(core(), here, &call);
    }
  }

  /// C is `dense` if it holds only this core's share.
  template <bool sync, class Tensor>
  void run_all(const Tensor& c, uint8_t atomic, bool dense) {
    if constexpr (Callbacks::is_empty) {
      run<sync>(whole_product(c, atomic, dense, row_length<Tensor>()));
    } else {
      End();
      if (tiling_.singleCoreM == 0 || tiling_.singleCoreN == 0) return;
      while (Iterate()) write_tile<true>(c, atomic, false, dense);
    }
  }

  /// Computes a tile from one base block of K at a time, as the callbacks deliver them.
  void run_by_blocks(const MatmulCall& tile) {
    const int32_t base_k = tiling_.baseK;
    require(base_k > 0 && tile.k > 0, "has a baseK of {} and a singleCoreK of {}", base_k, tile.k);
    const BlockRange rows{tile.row, tile.rows, tiling_.baseM};
    const BlockRange columns{tile.column, tile.columns, tiling_.baseN};
    for (int32_t first = 0; first < tile.k; first += base_k) {
      const BlockRange depth{first, __builtin_elementwise_min(base_k, tile.k - first), base_k};
      MatmulCall call = tile;
      call.step = Step::first_tile;
      call.object = object_;
      call.accumulate = tile.accumulate || first != 0;
      call.m = tile.rows;
      call.n = tile.columns;
      call.k = depth.length;
      call.row = call.column = 0;
      call.a = base_block<Callbacks::copy_a, In>(tile.a, rows, depth, 2, user_);
      call.b = base_block<Callbacks::copy_b, In>(tile.b, depth, columns, 1, user_);
      call.bias.skipped = tile.column;
      object_ = run(call);
    }
  }

  /// Leaves a tile's sums in CO1, for the callback to put where `call` would.
  void copy_tile_out(MatmulCall call) {
    require(call.atomic == 0, "does not implement enAtomic with a DataCopyOut callback");
    require(call.factors.type == Type::none,
            "does not implement SetQuantVector with a DataCopyOut callback");
    const Matrix c = call.c;
    const Out* to = static_cast<const Out*>(c.global) + index_in(c, call.row, call.column, 16);
    AscendC::DataCopyOutParams params;
    params.cBurstNum = steps_in(call.columns, 16);
    params.burstLen = 2 * call.rows;
    params.dstStride = c.fractal ? (c.pitch - call.rows) * 16 * sizeof(Out) / block_bytes : c.pitch;
    params.oriNSize = call.columns;
    params.quantScalar = factor_;
    MatmulCall tile = call;
    place_tile(tile);
    params.curM = tile.row / tiling_.baseM;
    params.curN = tile.column / tiling_.baseN;

    const int64_t rows = steps_in(call.rows, 16) * 16;
    const Local<int8_t> sums(AscendC::TPosition::CO1, 0, rows * params.cBurstNum * 16 * 4);
    const Type type = is_floating(factor_type<In>) ? Type::f32 : Type::i32;
    call.c = {nullptr, nullptr, address_of(sums.address_), type, false, true, rows};
    call.row = call.column = 0;
    run(call);
    call_back<Callbacks::copy_out>(user_, to, sums, &params);
  }

  template <bool sync, class Tensor>
  void run_batches(const Tensor& c, uint32_t count, uint32_t batch_a, uint32_t batch_b,
                   bool sequential, uint32_t stride_a, uint32_t stride_b, uint32_t stride_c,
                   bool accumulate, uint8_t atomic) {
    static_assert(__is_same(typename Tensor::PrimType, Out), "IterateBatch's tensor has C's type");
    static_assert(A::layout != LayoutMode::NONE && B::layout != LayoutMode::NONE,
                  "a batch needs a LayoutMode in the MatmulType of A and of B");
    static_assert(Callbacks::is_empty, "a batch with MatmulCallBackFunc is not implemented");
    require(!accumulate, "does not implement enPartialSum");
    const uint32_t batch = batch_a > batch_b ? batch_a : batch_b;
    require(batch_a != 0 && batch_b != 0 && batch % batch_a == 0 && batch % batch_b == 0,
            "is given batches of {} and {}; one must be a multiple of the other", batch_a, batch_b);
    const TCubeTiling& t = tiling_;
    for (uint64_t i = 0; i < uint64_t{count} * batch; ++i) {
      MatmulCall call = whole_product(c, atomic, true, t.singleCoreN);
      select<A>(call.a, call.m, call.k, i / (batch / batch_a), stride_a, t.ALayoutInfoB,
                int64_t{t.ALayoutInfoN} * t.ALayoutInfoG, t.ALayoutInfoD);
      select<B>(call.b, call.k, call.n, i / (batch / batch_b), stride_b, t.BLayoutInfoB,
                int64_t{t.BLayoutInfoN} * t.BLayoutInfoG, t.BLayoutInfoD);
      select<C>(call.c, call.m, call.n, i, stride_c, t.CLayoutInfoB,
                sequential ? 0 : int64_t{t.CLayoutInfoN} * t.CLayoutInfoG, t.CLayoutInfoS2);
      if (fixed.cfg.isBiasBatch) call.bias.skipped = i * call.n;
      run<sync>(call);
    }
  }

  /// The elements that a batch gives.
  uint64_t batch_size(uint32_t batch_a, uint32_t batch_b) const {
    Matrix c;
    return (batch_a > batch_b ? batch_a : batch_b) *
           lay_out<C>(c, tiling_.singleCoreM, tiling_.singleCoreN);
  }

  void set(MatmulTensor& slot, const MatmulTensor& tensor) {
    slot = tensor;
    End();
  }
  template <class X>
  void set_local(MatmulTensor& slot, const MatmulTensor& tensor) {
    static_assert(is_local<X>, "Matmul is given a LocalTensor where the MatmulType says GM");
    set(slot, tensor);
  }
  static MatmulTensor checked_bias(const MatmulTensor& bias) {
    constexpr Type type = type_of<typename Bias::T>();
    static_assert(
        is_floating(factor_type<In>) ? type == Type::f32 || type == Type::f16 : type == Type::i32,
        "Matmul does not support this bias on " ASCJIT_THE_CHIP
        ": it is float or half, or "
        "int32_t with integer operands");
    return bias;
  }

  static int64_t steps_in(int64_t length, int64_t step) { return (length + step - 1) / step; }
  int64_t tiles_down() const { return steps_in(tiling_.singleCoreM, tiling_.baseM); }
  int64_t tiles_across() const { return steps_in(tiling_.singleCoreN, tiling_.baseN); }

  void place_tile(MatmulCall& call) const {
    const bool down_first = tiling_.iterateOrder == 0;
    call.row = (down_first ? tile_ % tiles_down() : tile_ / tiles_across()) * tiling_.baseM;
    call.column = (down_first ? tile_ / tiles_down() : tile_ % tiles_across()) * tiling_.baseN;
    call.rows = __builtin_elementwise_min(tiling_.baseM, call.m - call.row);
    call.columns = __builtin_elementwise_min(tiling_.baseN, call.n - call.column);
  }

  /// Makes `matrix` a submatrix of one with this shape, before any transposition. Returns its size.
  template <class X>
  static int64_t lay_out(Matrix& matrix, int64_t rows, int64_t columns) {
    if (matrix.transposed) {
      const int64_t given_rows = rows;
      rows = columns;
      columns = given_rows;
    }
    constexpr int64_t per_block = elements_of<typename X::T>(block_bytes);
    if (X::format == CubeFormat::ND_ALIGN || X::format == CubeFormat::NZ) {
      columns = steps_in(columns, per_block) * per_block;
    }
    matrix.fractal = X::format == CubeFormat::NZ;
    if (matrix.fractal) rows = steps_in(rows, 16) * 16;
    matrix.pitch = matrix.fractal ? rows : columns;
    return rows * columns;
  }

  /// Moves to one matrix of a batch. In BSNGD and SBNGD, a row holds a row of each of `heads`.
  template <class X>
  static void select(Matrix& matrix, int64_t rows, int64_t columns, uint64_t index, uint64_t stride,
                     int64_t batches, int64_t heads, int64_t width) {
    uint64_t own_stride = lay_out<X>(matrix, rows, columns);
    if constexpr (X::layout == LayoutMode::BSNGD || X::layout == LayoutMode::SBNGD) {
      static_assert(X::format == CubeFormat::ND, "BSNGD and SBNGD need CubeFormat::ND");
      if (heads != 0) {
        matrix.pitch = (X::layout == LayoutMode::SBNGD ? batches : 1) * heads * width;
        own_stride = width;
        // The last head of one B is followed by the rest of its rows.
        if (X::layout == LayoutMode::BSNGD && stride == 0) {
          index += index / heads * heads * ((matrix.transposed ? columns : rows) - 1);
        }
      }
    }
    matrix.skipped = index * (stride != 0 ? stride : own_stride);
  }

  MatmulCall shape(Step step) const {
    MatmulCall call;
    call.step = step;
    call.object = object_;
    call.m = tiling_.singleCoreM;
    call.n = tiling_.singleCoreN;
    call.k = tiling_.singleCoreK;
    return call;
  }

  MatmulCall product(Step step) const {
    require(a_.is_set() && b_.is_set(), "needs SetTensorA and SetTensorB first");
    MatmulCall call = shape(step);
    call.a = a_.take<is_local<A>>();
    call.b = b_.take<is_local<B>>();
    if (tiling_.isBias != 0) call.bias = bias_.take<is_local<Bias>>();
    // A matrix in L1 holds only this core's share.
    constexpr bool own_a = memory_of(A::pos) == Memory::l1;
    constexpr bool own_b = memory_of(B::pos) == Memory::l1;
    lay_out<A>(call.a, own_a ? call.m : tiling_.M, own_a ? call.k : tiling_.Ka);
    lay_out<B>(call.b, own_b ? call.k : tiling_.Kb, own_b ? call.n : tiling_.N);
#ifdef ASCJIT_STRICT
    if constexpr (__is_same(In, float)) call.hf32 = rounds_to_hf32(hf32_);
    if (step != Step::next_tile && call.m > 0 && call.n > 0) {
      if (has_tiling_) check_tiling<In>(tiling_);
      if (!call.a.fractal && call.m > 1) check_pitch(call.a.pitch);
      if (!call.b.fractal) check_pitch(call.b.pitch);
    }
#endif
    return call;
  }

  int32_t original_c_pitch() const { return c_pitch_ != 0 ? c_pitch_ : tiling_.N; }

  /// C is a submatrix of the original matrix, unless it is `dense`: `rows` by `columns`.
  void add_output(MatmulCall& call, const MatmulTensor& c, uint8_t atomic, bool dense, int64_t rows,
                  int64_t columns) const {
    call.c = c.take();
    call.atomic = atomic;
    lay_out<C>(call.c, dense ? rows : tiling_.M, dense ? columns : original_c_pitch());
    if constexpr (quantizes) {
      require(has_factor_, "needs SetQuantScalar or SetQuantVector for this type of C");
      call.factors = factors_.take<false>();
      call.factor = factor_;
    }
  }

  /// For a C that holds one core's share. A narrower tail does not shorten the rows of a local C.
  template <class Tensor>
  int32_t row_length() const {
    if (!__is_same(Tensor, Local<Out>)) return tiling_.singleCoreN;
    return __builtin_elementwise_max(tiling_.singleCoreN,
                                     __builtin_elementwise_min(full_share_n_, original_c_pitch()));
  }

  MatmulCall whole_product(const MatmulTensor& c, uint8_t atomic, bool dense, int32_t columns) {
    MatmulCall call = product(Step::all);
    add_output(call, c, atomic, dense, call.m, columns);
    End();
    return call;
  }

  template <bool sync, class Tensor>
  void write_tile(const Tensor& c, uint8_t atomic, bool sequential, bool dense = false) {
    // One asynchronous Iterate stands for every tile.
    if (!sync && taken_ && tile_ >= 0) Iterate();
    taken_ = true;
    MatmulCall call = shape(Step::write_tile);
    if (tile_ >= 0) place_tile(call);
    add_output(call, c, atomic, sequential || dense || __is_same(Tensor, Local<Out>),
               sequential ? call.rows : call.m, sequential ? call.columns : row_length<Tensor>());
    if (sequential) {
      call.factors.skipped = call.column;
      call.row = call.column = 0;
    }
    if constexpr (Callbacks::copy_out != nullptr) {
      if (tile_ >= 0) return copy_tile_out(call);
    }
    run(call);
  }

  TCubeTiling tiling_;
  int32_t c_pitch_ = 0;
  int32_t full_share_n_ = 0;  ///< singleCoreN before any SetTail.
  MatmulTensor a_, b_, bias_, factors_;
  uint64_t factor_ = 0;
  bool has_tiling_ = false;   ///< If false, the configuration gives the shapes.
  bool has_started_ = false;  ///< An asynchronous product.
  bool has_factor_ = false;
  bool hf32_ = false;
  Global<Out> workspace_;
  CallbackData user_;
  int16_t sub_block_ = -1;
  int64_t tile_ = -1;   ///< The last one computed, in the tiling's order.
  bool taken_ = false;  ///< GetTensorC has read that tile.
  uint32_t object_ = 0;
  uint32_t batch_a_ = 0, batch_b_ = 0;
  uint32_t batches_ = 0, batches_taken_ = 0;  ///< Of the last IterateNBatch.
};

}  // namespace ascjit::device

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>>
class MatmulImpl : public Jit::MatmulObject<true, A, B, C, Bias, config, Callbacks> {};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>>
class Matmul : public Jit::MatmulObject<Jit::cube_only, A, B, C, Bias, config, Callbacks> {};

}  // namespace AscendC

namespace matmul {
using namespace AscendC;  // NOLINT(google-build-using-namespace): the API's earlier home
}
