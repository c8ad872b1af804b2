// The sources that op_build of release 0.2 embedded for offset/. The folder that it was built in
// is replaced by one that does not exist.

// ascjit finds the library by this string's address.
__attribute__((visibility("default"))) const char operator_name[] = "Offset";

__attribute__((visibility("default"))) const char* const __ascjit_carried_sources[] = {
"digest",
"",
"b5b4b8c187edbf9d",
"project",
"Offset",
".",
"file",
"built-for.txt",
"Ascend910B1",
"file",
"built-in.txt",
"/nonexistent/offset",
"file",
"op_host/offset.cpp",
"#include \042register/op_def_registry.h\042\n"
"#include \042register/tilingdata_base.h\042\n"
"\n"
"namespace optiling {\n"
"\n"
"BEGIN_TILING_DATA_DEF(OffsetTiling)\n"
"TILING_DATA_FIELD_DEF(uint32_t, count);\n"
"TILING_DATA_FIELD_DEF_ARR(float, 2, steps);\n"
"END_TILING_DATA_DEF;\n"
"\n"
"REGISTER_TILING_DATA_CLASS(Offset, OffsetTiling)\n"
"\n"
"static ge::graphStatus Tile(gert::TilingContext* context) {\n"
"  const float step = *context->GetAttrs()->GetFloat(0);\n"
"  float steps[] = {step, -step};\n"
"  OffsetTiling tiling;\n"
"  tiling.set_count(context->GetInputShape(0)->GetStorageShape().GetShapeSize());\n"
"  tiling.set_steps(steps);\n"
"  gert::TilingData* raw = context->GetRawTilingData();\n"
"  tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());\n"
"  raw->SetDataSize(tiling.GetDataSize());\n"
"  context->SetBlockDim(1);\n"
"  return ge::GRAPH_SUCCESS;\n"
"}\n"
"\n"
"}  // namespace optiling\n"
"\n"
"namespace ops {\n"
"\n"
"class Offset : public OpDef {\n"
" public:\n"
"  explicit Offset(const char* name) : OpDef(name) {\n"
"    Input(\042x\042).ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});\n"
"    Output(\042y\042).ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});\n"
"    Attr(\042step\042).AttrType(OPTIONAL).Float(0);\n"
"    AICore().SetTiling(optiling::Tile).AddConfig(\042ascend910b\042);\n"
"  }\n"
"};\n"
"\n"
"OP_ADD(Offset);\n"
"\n"
"}  // namespace ops\n"
"",
"file",
"op_kernel/offset.cpp",
"// y[i] = x[i] + steps[i % 2]. The host side, or the caller, supplies the tiling struct.\n"
"#include \042kernel_operator.h\042\n"
"\n"
"#ifndef HAVE_WORKSPACE\n"
"#error \042this needs the role of an operator's kernel\042\n"
"#endif\n"
"\n"
"extern \042C\042 __global__ __aicore__ void offset(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,\n"
"                                             GM_ADDR tiling) {\n"
"  GET_TILING_DATA(data, tiling);\n"
"  for (uint32_t i = 0; i < data.count; ++i) {\n"
"    reinterpret_cast<__gm__ float*>(y)[i] =\n"
"        reinterpret_cast<__gm__ float*>(x)[i] + data.steps[i % 2];\n"
"  }\n"
"}\n"
"",
0};
