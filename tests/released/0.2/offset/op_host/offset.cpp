#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(OffsetTiling)
TILING_DATA_FIELD_DEF(uint32_t, count);
TILING_DATA_FIELD_DEF_ARR(float, 2, steps);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Offset, OffsetTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
  const float step = *context->GetAttrs()->GetFloat(0);
  float steps[] = {step, -step};
  OffsetTiling tiling;
  tiling.set_count(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
  tiling.set_steps(steps);
  gert::TilingData* raw = context->GetRawTilingData();
  tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
  raw->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(1);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Offset : public OpDef {
 public:
  explicit Offset(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("step").AttrType(OPTIONAL).Float(0);
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};

OP_ADD(Offset);

}  // namespace ops
