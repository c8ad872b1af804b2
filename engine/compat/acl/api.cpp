// Errors, start-up, devices, contexts and conversions.

#include "engine/compat/acl/api.h"

#include <ascjit/dtype.h>

#include <fmt/format.h>

#include <bit>
#include <filesystem>
#include <new>
#include <utility>

#include "engine/compat/acl/call_site.h"
#include "engine/compat/acl/descriptors.h"
#include "intrinsics/per_thread.h"

namespace ascjit::acl {
namespace {

std::string& recent_message() { return per_thread<std::string, struct ForRecent>(); }

const char* take_recent_message() {
  auto& taken = per_thread<std::string, struct ForTaken>();
  taken = std::exchange(recent_message(), {});
  return taken.empty() ? nullptr : taken.c_str();
}

void check_id(std::int64_t id) {
  if (id == 0) return;
  throw Refusal{ACL_ERROR_RT_INVALID_DEVICEID,
                fmt::format("is given device {}; the only one is 0", id)};
}

void init(Device& device, const char* path) {
  std::error_code ignored;
  if (path != nullptr && *path != '\0' && !std::filesystem::exists(path, ignored)) {
    throw Refusal{ACL_ERROR_INVALID_FILE, "cannot find " + std::string(path)};
  }
  if (device.initialised.exchange(true)) {
    throw Refusal{ACL_ERROR_REPEAT_INITIALIZE, "has been called already"};
  }
}

void finalize(Device& device) {
  if (!device.initialised.exchange(false)) {
    throw Refusal{ACL_ERROR_UNINITIALIZE, "needs aclInit to be called first"};
  }
}

void device_count(Device& /*device*/, std::uint32_t* count) { pointee(count) = 1; }
void run_mode(Device& /*device*/, aclrtRunMode* mode) { pointee(mode) = ACL_HOST; }

void set_device(Device& device, std::int32_t id) {
  check_id(id);
  device.set();
}

void get_device(Device& device, std::int32_t* id) {
  std::ignore = device.context();
  pointee(id) = 0;
}

void reset_device(Device& device, std::int32_t id) {
  check_id(id);
  device.reset();
}

void device_info(Device& device, std::uint32_t id, aclrtDevAttr what, std::int64_t* value) {
  check_id(id);
  const abi::Chip& chip = device.engine->chip();
  pointee(value) = [&]() -> std::int64_t {
    switch (what) {
      case ACL_DEV_ATTR_AICORE_CORE_NUM:
      case ACL_DEV_ATTR_CUBE_CORE_NUM:
        return chip.cube_cores;
      case ACL_DEV_ATTR_VECTOR_CORE_NUM:
        return chip.vector_cores();
      case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
        return std::int64_t{chip.global_gib} << 30;
      case ACL_DEV_ATTR_L2_CACHE_SIZE:
        return std::int64_t{chip.l2_mib} << 20;
      default:
        throw Refusal{ACL_ERROR_INVALID_PARAM, fmt::format("does not support attribute {}", +what)};
    }
  }();
}

void capability(Device& device, std::uint32_t id, aclDeviceInfo what, std::int64_t* value) {
  constexpr std::array attributes = {ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM,
                                     ACL_DEV_ATTR_L2_CACHE_SIZE};
  if (static_cast<std::size_t>(what) >= attributes.size()) {
    throw Refusal{ACL_ERROR_INVALID_PARAM, fmt::format("does not support capability {}", +what)};
  }
  device_info(device, id, attributes.at(what), value);
}

void create_context(Device& device, aclrtContext* context, std::int32_t id) {
  check_id(id);
  aclrtContext& result = pointee(context);
  result = device.create_context();
}

void destroy_context(Device& device, aclrtContext context) { device.destroy_context(context); }
void set_context(Device& device, aclrtContext context) { device.choose_context(context); }
void get_context(Device& device, aclrtContext* context) { pointee(context) = device.context(); }

const char* soc_name() {
  const std::shared_ptr<Device> device = Device::current();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
  return device ? device->engine->chip().name : nullptr;
}

float half_to_float(aclFloat16 bits) { return static_cast<float>(std::bit_cast<Half>(bits)); }
aclFloat16 float_to_half(float value) { return Half(value).bits; }

}  // namespace

aclError status_of(std::string_view function, const std::function<void(Device&)>& body) noexcept {
  const std::shared_ptr<Device> device = Device::current();
  const auto fail = [&](aclError code, const std::string& message) {
    recent_message() = std::string(function) + ' ' + message;
    return code;
  };
  if (!device) return fail(ACL_ERROR_UNINITIALIZE, "is called after the program has ended");
  const CallScope scope(function);
  try {
    body(*device);
    return ACL_SUCCESS;
  } catch (const Refusal& refusal) {
    return fail(refusal.code, refusal.message);
  } catch (const LaunchError& error) {
    // A real device would not tell the program about the checker's findings, so the run still
    // fails.
    if (!device->engine->options.as_device || dynamic_cast<const CheckError*>(&error) == nullptr) {
      device->told();
    }
    recent_message() = error.what();
    const bool fault = dynamic_cast<const KernelFault*>(&error) != nullptr;
    return fault ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_ERROR_RT_PARAM_INVALID;
  } catch (const std::bad_alloc&) {
    return ACL_ERROR_BAD_ALLOC;
  } catch (const std::exception& error) {
    return fail(ACL_ERROR_INTERNAL_ERROR, std::string("failed: ") + error.what());
  }
}

std::vector<runtime::Import> imports() {
  std::vector<runtime::Import> all = {
      ASCJIT_ACL(aclInit, init),
      ASCJIT_ACL(aclFinalize, finalize),
      ASCJIT_ACL(aclrtGetDeviceCount, device_count),
      ASCJIT_ACL(aclrtGetRunMode, run_mode),
      ASCJIT_ACL(aclrtSetDevice, set_device),
      ASCJIT_ACL(aclrtGetDevice, get_device),
      ASCJIT_ACL(aclrtResetDevice, reset_device),
      ASCJIT_ACL(aclGetDeviceCapability, capability),
      ASCJIT_ACL(aclrtGetDeviceInfo, device_info),
      ASCJIT_ACL(aclrtCreateContext, create_context),
      ASCJIT_ACL(aclrtDestroyContext, destroy_context),
      ASCJIT_ACL(aclrtSetCurrentContext, set_context),
      ASCJIT_ACL(aclrtGetCurrentContext, get_context),
      {"__ascjit_host_note_line", reinterpret_cast<void*>(&note_line)},
      {"aclGetRecentErrMsg", reinterpret_cast<void*>(&take_recent_message)},
      {"aclrtGetSocName", reinterpret_cast<void*>(&soc_name)},
      {"aclFloat16ToFloat", reinterpret_cast<void*>(&half_to_float)},
      {"aclFloatToFloat16", reinterpret_cast<void*>(&float_to_half)},
  };
  for (const auto part : {aclnn_imports, binary_imports, by_handle_imports, descriptor_imports,
                          launch_imports, memory_imports, rtc_imports, stream_imports}) {
    const std::vector<runtime::Import> some = part();
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace ascjit::acl
