// The kernel side of local_kernels.h.
#pragma once

#include "kernel_operator.h"
#include "tests/support/call.h"

using ascjit::test::Call;
using ascjit::test::Form;
using ascjit::test::Operand;

/// One local buffer that starts as a copy of `image`, and ends up there again.
class LocalImage {
 public:
  __aicore__ LocalImage(GM_ADDR image, uint32_t bytes) : bytes_(bytes) {
    pipe_.InitBuffer(buffer_, bytes);
    global_.SetGlobalBuffer(image, bytes);
    AscendC::DataCopy(buffer_.Get<uint8_t>(), global_, bytes);
    AscendC::PipeBarrier<PIPE_ALL>();
  }
  __aicore__ ~LocalImage() {
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(global_, buffer_.Get<uint8_t>(), bytes_);
  }

  template <class T>
  __aicore__ AscendC::LocalTensor<T> at(const Operand& operand) {
    return buffer_.Get<T>()[operand.offset / sizeof(T)];
  }

 private:
  AscendC::TPipe pipe_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
  AscendC::GlobalTensor<uint8_t> global_;
  uint32_t bytes_;
};

template <class T>
__aicore__ T from_bits(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

/// Puts the mask register in the state that the call's form needs. T is the call's widest type.
template <class T>
__aicore__ void prepare_mask(const Call& call) {
  if (call.form == Form::counter || call.form == Form::preset_counter) {
    AscendC::SetMaskCount();
  }
  if (call.form == Form::preset_counter) {
    AscendC::SetVectorMask<T, AscendC::MaskMode::COUNTER>(call.count);
  } else if (call.form == Form::preset_lanes) {
    AscendC::SetVectorMask<T>(call.count);
  } else if (call.form == Form::preset_bits) {
    AscendC::SetVectorMask<T>(call.mask[1], call.mask[0]);
  }
}
