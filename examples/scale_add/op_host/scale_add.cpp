// The host side of z = alpha * x + y, for halves or floats of any shape. y may be left out.
//
//   ascjit op examples/scale_add --random x=f32:100x999 --random y=f32:100x999 --attr alpha=0.5
//       --out z=z.npy
#include <algorithm>

#include "register/op_def_registry.h"
#include "scale_add_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

static ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const gert::StorageShape* addend = context->GetOptionalInputShape(1);
  if (addend != nullptr && addend->GetStorageShape() != shape) return ge::GRAPH_FAILED;

  // Three double-buffered queues share the unified buffer.
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ub_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  const uint64_t tile_bytes = ub_bytes / 6 / 32 * 32;
  const uint64_t tile = tile_bytes / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
  const uint64_t length = shape.GetShapeSize();

  ScaleAddTiling tiling;
  tiling.set_length(length);
  tiling.set_tile(tile);
  tiling.set_alpha(*context->GetAttrs()->GetFloat(0));
  gert::TilingData* raw = context->GetRawTilingData();
  tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
  raw->SetDataSize(tiling.GetDataSize());

  const uint64_t tiles = (length + tile - 1) / tile;
  context->SetBlockDim(std::clamp<uint64_t>(tiles, 1, platform.GetCoreNumAiv()));
  context->SetTilingKey(addend != nullptr ? 1 : 0);
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

class ScaleAdd : public OpDef {
 public:
  explicit ScaleAdd(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> types = {ge::DT_FLOAT16, ge::DT_FLOAT};
    const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
    Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
    Input("y").ParamType(OPTIONAL).DataType(types).Format(formats);
    Output("z").ParamType(REQUIRED).DataType(types).Format(formats);
    Attr("alpha").AttrType(OPTIONAL).Float(1);
    SetInferShape(InferShape);
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};

OP_ADD(ScaleAdd);

}  // namespace ops
