#pragma once

#include <stdint.h>

namespace ascjit::op {

/// The part of a workspace that the device's library keeps for itself.
inline constexpr uint32_t system_workspace_bytes = 16U << 20;

}  // namespace ascjit::op

namespace fe {
/// The chip that a context refers to: always the modelled one, whose figures are compiled in.
class PlatFormInfos;
}  // namespace fe
