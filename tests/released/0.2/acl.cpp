// A program of release 0.2 that links ascjit::acl, chooses its chip and compiles with aclrtc.
#include <acl/acl.h>
#include <acl/acl_rt_compile.h>

#include <cstdio>
#include <string>
#include <vector>

#include "ascjit_c.h"

int main() {
  ascjit_engine_options options{};
  options.size = sizeof options;
  options.soc = "Ascend910B3";
  if (ascjit_acl_configure(&options) != ASCJIT_OK) {
    std::puts(ascjit_last_error());
    return 1;
  }

  const char* source = "extern \"C\" __global__ __aicore__ void put(__gm__ int* p) { *p = VALUE; }";
  const char* flags[] = {"-DVALUE=42"};
  aclrtcProg program = nullptr;
  size_t bytes = 0;
  if (aclInit(nullptr) || aclrtSetDevice(0) ||
      aclrtcCreateProg(&program, source, "put.asc", 0, nullptr, nullptr) ||
      aclrtcCompileProg(program, 1, flags) || aclrtcGetBinDataSize(program, &bytes)) {
    std::puts(aclGetRecentErrMsg());
    return 1;
  }

  const std::string chip = aclrtGetSocName();
  std::vector<char> image(bytes);
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle put = nullptr;
  void* out = nullptr;
  int value = 0;
  if (aclrtcGetBinData(program, image.data()) || aclrtcDestroyProg(&program) ||
      aclrtBinaryLoadFromData(image.data(), bytes, nullptr, &binary) ||
      aclrtBinaryGetFunction(binary, "put", &put) ||
      aclrtMalloc(&out, sizeof value, ACL_MEM_MALLOC_HUGE_FIRST) ||
      aclrtLaunchKernelWithHostArgs(put, 1, nullptr, nullptr, static_cast<void*>(&out), sizeof out,
                                    nullptr, 0) ||
      aclrtSynchronizeDevice() ||
      aclrtMemcpy(&value, sizeof value, out, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST) ||
      aclrtFree(out) || aclrtBinaryUnLoad(binary) || aclrtResetDevice(0) || aclFinalize()) {
    std::puts(aclGetRecentErrMsg());
    return 1;
  }
  return chip == "Ascend910B3" && value == 42 ? 0 : 1;
}
