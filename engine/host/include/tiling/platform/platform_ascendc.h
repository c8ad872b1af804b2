#pragma once

// The modelled chip's figures, for tiling code.

#include <ascjit_device/abi.h>
#include <ascjit_op/chip.h>

// When only a file's kernels are compiled, its host code is parsed and never run.
#ifndef ASCJIT_CUBE_CORES
#define ASCJIT_CUBE_CORES 0
#define ASCJIT_VECTOR_CORES 0
#endif

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND910_93,
  ASCEND950,
  RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* /*chip*/) {}

  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
  uint32_t GetCoreNumAic() const { return ASCJIT_CUBE_CORES; }
  uint32_t GetCoreNumAiv() const { return ASCJIT_VECTOR_CORES; }
  /// Cube and vector cores are separate, and then this counts the vector ones.
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  /// The extra cores of another chip.
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t GetLibApiWorkSpaceSize() const { return ascjit::op::system_workspace_bytes; }

  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    using ascjit::abi::Memory;
    constexpr uint64_t capacities[] = {ASCJIT_CAPACITIES};
    const auto of = [&](Memory local) { return capacities[static_cast<int>(local)]; };
    constexpr uint64_t l2_bytes = uint64_t{192} << 20;
    constexpr uint64_t global_bytes = uint64_t{64} << 30;
    const uint64_t sizes[] = {
        of(Memory::l0a), of(Memory::l0b), of(Memory::l0c),     of(Memory::l1),   l2_bytes,
        of(Memory::ub),  global_bytes,    of(Memory::fixpipe), of(Memory::bias), 0};
    bytes = sizes[static_cast<int>(memory)];
  }

  /// The block count for `slices` pieces of work, where a block is a cube core and its vector ones.
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) return slices;
    const uint32_t ratio = vector_cores / cube_cores;
    return (slices + ratio - 1) / ratio;
  }
};

struct PlatformAscendCManager {
  static PlatformAscendC* GetInstance(const char* /*chip*/ = nullptr) {
    static PlatformAscendC platform(nullptr);
    return &platform;
  }
};

}  // namespace platform_ascendc
