#pragma once

#include <cstdint>

#include "ascendc/host_api/tiling/template_argument.h"

struct SumTiling {
  uint32_t cube_cores;
};

// clang-format off
ASCENDC_TPL_ARGS_DECL(ListSum,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
    ASCENDC_TPL_UINT_DECL(COUNT, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 9),
    ASCENDC_TPL_BOOL_DECL(NEGATE, 0, 1),
);
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(
        ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32),
        ASCENDC_TPL_UINT_SEL(COUNT, ASCENDC_TPL_UI_RANGE, 1, 2, 3),
        ASCENDC_TPL_BOOL_SEL(NEGATE, 0, 1),
        ASCENDC_TPL_TILING_STRUCT_SEL(SumTiling)),
);
// clang-format on
