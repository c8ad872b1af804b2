#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

// The kernel gets a plain struct of the same name, with these fields.
BEGIN_TILING_DATA_DEF(ScaleAddTiling)
TILING_DATA_FIELD_DEF(uint64_t, length);  // elements in all
TILING_DATA_FIELD_DEF(uint32_t, tile);    // elements in a tile
TILING_DATA_FIELD_DEF(float, alpha);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(ScaleAdd, ScaleAddTiling)

}  // namespace optiling
