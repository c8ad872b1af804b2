#pragma once

// Local buffers and the queues that pass them between stages.
//
// All state is in scalars, and in an ordinary queue AllocTensor takes the lowest free slot. So a
// loop that frees what it allocates is in the same state in every iteration, the optimiser removes
// the bookkeeping, and one op's result is visibly the next one's operand. The slots rotate, as on
// the device, under the checker and wherever the kernel may depend on it
// (frontend/ir/rotation.cpp).

#include <ascjit_device/tensor.h>

namespace ascjit::device {

/// `count` buffers of `bytes` each, side by side.
struct Slots {
  uint32_t base = 0;
  uint32_t bytes = 0;
  uint32_t count = 0;
  uint32_t first = 0;  ///< The first one's number among all of the kernel's buffers.

  bool owns(Handle handle) const {
    return static_cast<uint8_t>(handle.buffer - handle.slot) == static_cast<uint8_t>(first);
  }
  AscendC::TBuffAddr view(uint32_t slot, AscendC::TPosition position) const {
    return {bytes,
            base + slot * bytes,
            {static_cast<uint8_t>(first + slot), static_cast<uint8_t>(slot)},
            static_cast<uint8_t>(position)};
  }
};

/// Tells the checker of new buffers.
inline void show(const Slots& slots, AscendC::TPosition position, bool are_queued) {
  const int32_t queue = same_position(position, AscendC::TPosition::VECCALC)
                            ? scratch_queue
                            : static_cast<int32_t>(position);
  __ascjit_note_buffers(core(), here, slots.first, slots.count, start_of(slots.view(0, position)),
                        slots.bytes, are_queued ? queue : no_queue);
}

/// A bit for each buffer that was freed through a queue other than its own, as working kernels do.
/// Its own queue checks this only when it has no free slot, so that its state still folds away.
inline uint64_t freed_elsewhere = 0;

/// Which of a queue's slots the kernel holds, and which are enqueued. `Line` has a byte for each
/// queue position: the slot plus 1, oldest first.
template <class Line>
struct QueueState {
  uint64_t held = 0;
  uint64_t queued = 0;
  Line line = 0;
  uint32_t length = 0;
  uint32_t turn = 0;

  /// The slots that are in freed_elsewhere.
  static uint64_t strays(const Slots& slots) {
    if (slots.first >= max_buffers || slots.count == 0) return 0;
    return freed_elsewhere >> slots.first & UINT64_MAX >> (64 - slots.count);
  }

  uint32_t allocate(const Slots& slots) {
    require(slots.count != 0, "uses a queue that has had no InitBuffer");
    const bool rotates = checked || __ascjit_queue_rotates(slots.base);
    if (rotates || __builtin_ctzg(~(held | queued), 64) >= static_cast<int>(slots.count)) {
      const uint64_t back = strays(slots);
      freed_elsewhere ^= back << slots.first % max_buffers;
      held &= ~back;
    }
    uint32_t slot = __builtin_ctzg(~(held | queued), 64);
    if (rotates) {
      const uint32_t later = turn + __builtin_ctzg(~(held | queued) >> turn, 64);
      if (later < slots.count) slot = later;
      turn = (slot + 1) % max_buffers;
    }
    if constexpr (checked) {
      if (slot >= slots.count) __ascjit_note_shortage(core(), here);
    }
    require(slot < slots.count,
            "finds all {} of the queue's buffers in use, so the device would wait forever\n"
            "is a FreeTensor missing?",
            slots.count);
    held |= uint64_t{1} << slot;
    return slot;
  }

  uint32_t release(const Slots& slots, Handle handle) {
    require(slots.owns(handle), "is given a tensor that did not come from this queue");
    const uint64_t bit = uint64_t{1} << handle.slot;
    require((queued & bit) == 0, "is given a tensor that is still in the queue\nDeQue it first");
    require((held & bit) != 0, "is given a tensor that is already free");
    held &= ~bit;
    return handle.slot;
  }

  void push(uint32_t slot, uint32_t depth) {
    require(length < depth,
            "finds the queue full: its depth is {}\n"
            "the depth is the number of EnQue calls that may come before a DeQue",
            depth);
    queued |= uint64_t{1} << slot;
    line |= static_cast<Line>(slot + 1) << 8 * length++;
  }

  uint32_t pop() {
    require(length != 0,
            "finds the queue empty, so the device would wait forever\n"
            "is an EnQue missing?");
    const uint32_t slot = static_cast<uint8_t>(line) - 1U;
    line >>= 8;
    --length;
    queued &= ~(uint64_t{1} << slot);
    held |= uint64_t{1} << slot;
    return slot;
  }
};

/// Where a queue at `position` gets its data from, and where the data goes.
constexpr AscendC::TPosition source_of(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  switch (position) {
    case P::A2:
      return P::A1;
    case P::B2:
      return P::B1;
    case P::C2:
      return P::C1;
    case P::VECOUT:
    case P::CO1:
    case P::CO2:
      return position;
    default:
      return P::GM;
  }
}
constexpr AscendC::TPosition target_of(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  switch (position) {
    case P::CO1:
      return P::CO2;
    case P::VECOUT:
    case P::CO2:
      return P::GM;
    default:
      return position;
  }
}

}  // namespace ascjit::device

namespace AscendC {

/// A queue's `mask` may point to one. It tunes the device's bookkeeping, or is for other chips.
struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  static constexpr TPosition position =
      Jit::same_position(dst, TPosition::GM) || Jit::same_position(src, TPosition::CO1) ? src : dst;

  /// Allocates a whole free buffer, without clearing it. If all are in use, the device waits
  /// forever.
  template <class T>
  LocalTensor<T> AllocTensor() {
    const uint32_t slot = state_.allocate(slots_);
    if constexpr (Jit::checked) show<Jit::QueueStep::allocate, Jit::producer(src, dst)>(slot);
    return LocalTensor<T>(slots_.view(slot, position));
  }
  /// Frees the buffer, once the earlier calls have finished with it.
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    if constexpr (!Jit::checked) Jit::__ascjit_queue_release(slots_.base);
    if (!slots_.owns(tensor.address_.bufferHandle)) return free_stray(tensor.address_);
    const uint32_t slot = state_.release(slots_, tensor.address_.bufferHandle);
    if constexpr (Jit::checked) show<Jit::QueueStep::free, Jit::consumer(src, dst)>(slot);
  }
  /// Hands a filled tensor to the next stage. At most `depth` may wait.
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    return EnQue<src, dst>(tensor);
  }
  /// The oldest tensor that was enqueued, once its producer has finished. Free it after use.
  template <class T>
  LocalTensor<T> DeQue() {
    return DeQue<src, dst, T>();
  }

  // The forms that name the two stages, for a buffer that passes through more than two.
  /// Hands a filled tensor from the stage at `from` to the one at `to`.
  template <TPosition from, TPosition to, class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    const uint32_t slot = state_.release(slots_, tensor.address_.bufferHandle);
    state_.push(slot, places);
    if constexpr (Jit::checked) show<Jit::QueueStep::enqueue, Jit::producer(from, to)>(slot);
    return true;
  }
  /// The oldest tensor, once the stage at `from` has finished with it.
  template <TPosition from, TPosition to, class T>
  LocalTensor<T> DeQue() {
    const uint32_t slot = state_.pop();
    if constexpr (Jit::checked) show<Jit::QueueStep::dequeue, Jit::consumer(from, to)>(slot);
    return LocalTensor<T>(slots_.view(slot, position));
  }

  // The in-place forms, for a queue of depth 0.
  /// Points `tensor` at a whole free buffer, without clearing it.
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor) {
    tensor = AllocTensor<T>();
  }
  /// Points `tensor` at the oldest one that was enqueued.
  template <class T>
  void DeQue(LocalTensor<T>& tensor) {
    tensor = DeQue<T>();
  }

  /// Whether EnQue has room for another tensor.
  bool VacantInQue() const { return state_.length < places; }
  /// Whether DeQue would find a tensor.
  bool HasTensorInQue() const { return state_.length != 0; }
  /// The number of tensors between EnQue and DeQue.
  int32_t GetTensorCountInQue() const { return static_cast<int32_t>(state_.length); }
  /// Whether AllocTensor would find a free buffer.
  bool HasIdleBuffer() const {
    return __builtin_popcountg((state_.held & ~state_.strays(slots_)) | state_.queued) <
           static_cast<int>(slots_.count);
  }
  /// Our queues hold no events, so all are free already.
  void FreeAllEvent() {}

  void assign(const Jit::Slots& slots) {
    slots_ = slots;
    state_ = {};
    if constexpr (!Jit::checked) slots_.base = Jit::__ascjit_queue_base(slots.base, slots.count);
    if constexpr (Jit::same_position(position, TPosition::TSCM)) Jit::__ascjit_open_l1(Jit::core());
    if constexpr (Jit::checked) Jit::show(slots, position, true);
  }

 private:
  /// Another queue at the same position has the same events, so it can act for the owner.
  void free_stray(const TBuffAddr& view) const {
    const uint32_t buffer = view.bufferHandle.buffer;
    Jit::require(buffer < Jit::max_buffers && view.logicPos == static_cast<uint8_t>(position),
                 "is given a tensor that did not come from this queue");
    Jit::require((Jit::freed_elsewhere >> buffer & 1) == 0,
                 "is given a tensor that is already free");
    Jit::freed_elsewhere |= uint64_t{1} << buffer;
    if constexpr (Jit::checked) {
      Jit::advise(
          false, Jit::Check::queue,
          "is given a tensor of another queue\nfree it through the queue that it came from");
      show<Jit::QueueStep::free, Jit::consumer(src, dst)>(buffer - slots_.first);
    }
  }

  template <Jit::QueueStep step, Jit::Pipe pipe>
  void show(uint32_t slot) const {
    Jit::__ascjit_note_queue(Jit::core(), Jit::here, step, slots_.first + slot, pipe);
  }

  static constexpr uint32_t places = depth == 0 ? 8 : depth;
  using Line = std::conditional_t<places <= 8, uint64_t, unsigned _BitInt(8 * Jit::max_buffers)>;

  Jit::Slots slots_;
  Jit::QueueState<Line> state_;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<Jit::source_of(position), Jit::target_of(position), depth, mask> {};

/// A queue in L1 that is filled from `source`.
template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM>
class TBuf {
 public:
  static constexpr TPosition position = pos;

  /// The whole buffer, as elements of T. It need not be freed, and its uses are not synchronised.
  template <class T>
  LocalTensor<T> Get() const {
    Jit::require(slots_.count != 0, "uses a TBuf that has had no InitBuffer");
    return LocalTensor<T>(slots_.view(0, position));
  }
  /// The buffer's first `count` elements of T.
  template <class T>
  LocalTensor<T> Get(uint32_t count) const {
    return GetWithOffset<T>(count, 0);
  }
  /// `count` elements from byte `offset`. A view may extend past its TBuf, as on the device.
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset) const {
    LocalTensor<T> tensor = Get<T>();
    tensor.address_.bufferAddr += offset;
    tensor.SetSize(count);
    if constexpr (Jit::checked) {
      Jit::advise(offset + Jit::bytes_of<T>(count) <= slots_.bytes, Jit::Check::local_bounds,
                  "asks for {} bytes at offset {} of a TBuf of {}\nthe count is in elements",
                  Jit::bytes_of<T>(count), offset, slots_.bytes);
    }
    return tensor;
  }

  // Kernels call a queue's methods too. A TBuf has one buffer, which is never freed.
  /// All of the buffer, as Get gives it.
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  /// Does nothing: the buffer stays the kernel's.
  template <class T>
  void FreeTensor(const LocalTensor<T>& /*tensor*/) const {}
  /// Does nothing, so it orders no pipes.
  template <class T>
  bool EnQue(const LocalTensor<T>& /*tensor*/) const {
    return true;
  }
  /// All of the buffer, as Get gives it.
  template <class T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }

  void assign(const Jit::Slots& slots) {
    slots_ = slots;
    if constexpr (Jit::same_position(position, TPosition::TSCM)) Jit::__ascjit_open_l1(Jit::core());
    if constexpr (Jit::checked) Jit::show(slots, position, false);
  }

 private:
  Jit::Slots slots_;
};

}  // namespace AscendC
