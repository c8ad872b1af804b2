#pragma once

// REGIST_MATMUL_OBJ, which initialises Matmul objects and chooses the cores that run the kernel.

#include <ascjit_device/matmul_config.h>
#include <ascjit_device/pipe.h>
#include <ascjit_device/system.h>

#ifdef ASCJIT_STRICT
#include <ascjit_device/crosscore.h>
#endif

namespace ascjit::device {

#ifdef ASCENDC_CUBE_ONLY
inline constexpr bool cube_only = true;
#else
inline constexpr bool cube_only = false;
#endif

/// Initialises some objects, each of which may be followed by its tiling.
template <class Object, class Next = decltype(nullptr), class... More>
void register_matmuls(Object& object, Next&& next = nullptr, More&&... more) {
  ASCJIT_IF_STRICT(if (!cube_only) matmul_flags() += 2);
  if constexpr (__is_convertible(Next, const AscendC::tiling::TCubeTiling*)) {
    object.Init(next);
    if constexpr (sizeof...(More) != 0) register_matmuls(more...);
  } else {
    object.Init();
    register_matmuls(next, more...);
  }
}

/// Whether this is a cube core that would only serve the vector cores' requests.
inline bool serves_matmuls() {
  imply_type(cube_only ? KernelType::cube : KernelType::mixed_1_2);
  return !cube_only && !runs_on(Side::vector);
}

}  // namespace ascjit::device

namespace ascjit::builtin {
using AscendC::GetSysWorkSpacePtr;  // kernels hand it to the macro below unqualified
}

// The pipe and the workspace carry the device's requests. There are none here.
/// Initialises Matmul objects, each followed by a pointer to its TCubeTiling. `workspace` is
/// GetSysWorkSpacePtr(). It comes before InitBuffer, and on a cube core it returns from the
/// function.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                       \
  static_cast<void>(pipe);                                                            \
  ::ascjit::device::expect_system_workspace<!::ascjit::device::cube_only>(workspace); \
  if (::ascjit::device::serves_matmuls()) return;                                     \
  ::ascjit::device::register_matmuls(__VA_ARGS__)
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
