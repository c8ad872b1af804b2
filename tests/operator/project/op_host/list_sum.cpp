// The other style: a prototype with functions registered apart, a plain struct and a template key.
// It infers no shape.
#include "graph/operator_reg.h"
#include "plain_tiling.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace ge {
REG_OP(ListSum)
    .DYNAMIC_INPUT(terms, TensorType({DT_FLOAT, DT_INT32}))
    .OUTPUT(sum, TensorType({DT_FLOAT, DT_INT32}))
    .ATTR(negate, Bool, false)
    .OP_END_FACTORY_REG(ListSum)
}  // namespace ge

namespace {

struct Chip {
  uint32_t cube_cores;
};

ge::graphStatus Parse(gert::TilingParseContext* context) {
  context->GetCompiledInfo<Chip>()->cube_cores =
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAic();
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tile(gert::TilingContext* context) {
  int count = 0;
  while (context->GetDynamicInputShape(0, count) != nullptr) ++count;
  context->GetTilingData<SumTiling>()->cube_cores = context->GetCompileInfo<Chip>()->cube_cores;
  context->SetBlockDim(context->GetDynamicInputTensor(0, 0)->GetShapeSize());
  ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), count,
                        *context->GetAttrs()->GetBool(0));
  return ge::GRAPH_SUCCESS;
}

}  // namespace

IMPL_OP_OPTILING(ListSum).Tiling(Tile).TilingParse<Chip>(Parse);
