// Launches from host code: <<<>>>, aclrtlaunch_NAME, and the CPU twin mode.

#include "engine/compat/acl/launch.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/compat/acl/api.h"
#include "engine/compat/acl/call_site.h"
#include "engine/compat/host/guard.h"
#include "engine/core/host_findings.h"
#include "engine/support/names.h"
#include "intrinsics/per_thread.h"

namespace ascjit::acl {
namespace {

/// A kernel searches the buffers linearly, so with more than this many only its arguments are
/// checked.
constexpr std::size_t max_indirect_buffers = 256;

/// A kernel, and a copy of its arguments.
class Call {
 public:
  Call(Device& device, const void* kernel_stub, const void* const* args)
      : Call(device.kernel(kernel_stub), args) {
    stub = kernel_stub;
  }

  Call(std::shared_ptr<const engine::KernelState> called, const void* const* args)
      : kernel(std::move(called)) {
    for (const Parameter& parameter : kernel->signature().parameters) {
      const std::size_t bytes = is_pointer(parameter) ? sizeof(void*) : parameter.size;
      const char& value = pointee(static_cast<const char*>(args[values_.size()]));
      std::memcpy(values_.emplace_back(bytes / sizeof(Cell) + 1).data(), &value, bytes);
    }
  }

  /// Finds the buffers behind the pointers, and keeps them alive as long as this object.
  void hold_buffers(Device& device, bool warn) {
    const Signature& signature = kernel->signature();
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Parameter& parameter = signature.parameters[i];
      if (!is_pointer(parameter)) continue;
      const void* pointer = pointer_at(i);
      const Allocations::Held held = device.allocations.find(pointer);
      if (held) add(held, parameter.name);
      if (!warn || pointer == nullptr || (held && held->side == Side::device)) continue;
      device.warn({.severity = Severity::warning,
                   .location = {signature.location.file, signature.location.line},
                   .message = "argument '" + parameter.name + "' of kernel " + signature.name +
                              " is not in a live aclrtMalloc buffer; the device may fault"});
    }
    arguments_ = regions_.size();
    for (const Allocations::Held& held : device.allocations.on_device(max_indirect_buffers)) {
      if (std::ranges::count(held_, held) == 0) add(held, "(reached through a stored pointer)");
    }
  }

  /// Under the checker or as_device, for a launch on a stream whose buffers are held.
  void issue(Device& device, const Stream& stream) {
    frontend::Site site = call_site();
    site.api = "the launch of " + kernel->signature().name;
    const frontend::Request& request = kernel->module->request;
    if (request.system_workspace && request.role == frontend::Role::plain) {
      split_workspace(device, site);
    }
    if (device.unwritten) {
      uses_ = device.order->issue_unknown(&stream, std::move(site));
    } else {
      device.order->issue(&stream, {std::move(site), guess_uses(device)});
    }
  }

  void run(Device& device, std::uint32_t blocks) {
    if (!device.order) return launch(blocks);
    records_.resize(regions_.size());
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      regions_[i].record = &records_[i];
      const Memory& memory = held_[i]->memory;
      if (!device.unwritten) continue;
      device.unwritten->fill_in(records_[i], engine::range_at(memory.data(), memory.size()));
    }
    try {
      launch(blocks);
    } catch (const KernelFault&) {
      take_records(device);
      throw;
    }
    take_records(device);
  }

  const void* stub = nullptr;
  std::shared_ptr<const engine::KernelState> kernel;

 private:
  /// Aligned for any parameter.
  struct alignas(64) Cell {
    std::byte bytes[64];
  };

  void launch(std::uint32_t blocks) {
    std::vector<void*> pointers;
    pointers.reserve(values_.size());
    for (std::vector<Cell>& value : values_) pointers.push_back(value.data());
    engine::launch(*kernel, blocks, pointers.data(), regions_, arguments_);
  }

  void take_records(Device& device) {
    for (std::size_t i = 0; device.unwritten && i < records_.size(); ++i) {
      engine::Footprint& footprint = records_[i].footprint;
      if (footprint.read.empty() && footprint.written.empty() && footprint.updated.empty())
        continue;
      device.unwritten->update_from(records_[i]);
      if (uses_) uses_->push_back({held_[i], std::move(footprint), std::string(regions_[i].name)});
    }
  }

  /// Null unless the parameter is a pointer.
  const std::byte* pointer_at(std::size_t index) const {
    const std::byte* pointer = nullptr;
    if (!is_pointer(kernel->signature().parameters[index])) return nullptr;
    std::memcpy(static_cast<void*>(&pointer), values_[index].data(), sizeof pointer);
    return pointer;
  }

  /// An argument is assumed to extend to the next one in its allocation. Many kernels never use
  /// their workspace.
  std::vector<Use> guess_uses(const Device& device) const {
    std::vector<Use> uses;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const std::string& name = kernel->signature().parameters[i].name;
      const std::byte* start = pointer_at(i);
      const Allocations::Held held = device.allocations.find(start);
      if (!held || start == held->memory.end() || engine::names_workspace(name)) continue;
      const std::byte* end = held->memory.end();
      for (std::size_t other = 0; other < values_.size(); ++other) {
        if (std::less()(start, pointer_at(other)))
          end = std::min(end, pointer_at(other), std::less());
      }
      const engine::AddressSet bytes(engine::range_at(start, end - start));
      uses.push_back({held, {.read = bytes}, name, /*is_guess=*/true});
    }
    return uses;
  }

  /// With HAVE_WORKSPACE, the host passes both parts, and the device gives the kernel the user's.
  void split_workspace(Device& device, const frontend::Site& site) {
    const Signature& signature = kernel->signature();
    const auto parameter =
        std::ranges::find_if(signature.parameters, engine::names_workspace, &Parameter::name);
    const std::size_t index = parameter - signature.parameters.begin();
    const std::byte* start = index < values_.size() ? pointer_at(index) : nullptr;
    const Allocations::Held held = device.allocations.find(start);
    if (!held) return;
    const EngineOptions& options = device.engine->options;
    const std::size_t system = device.engine->chip().architecture().system_workspace_bytes;
    const std::size_t room = held->memory.end() - start;
    if (room >= system) {
      if (options.as_device) start += system;
      std::memcpy(values_[index].data(), static_cast<const void*>(&start), sizeof start);
      return;
    }

    const auto shortage = [&](Severity severity, std::string_view consequence) {
      return engine::make_finding(abi::Check::workspace, severity, site,
                                  engine::describe_shortage("is given", room, system, consequence));
    };
    if (engine::needs_system_workspace(kernel->module->loaded->program, signature.name)) {
      device.report({shortage(engine::error_as_device(options), "and Matmul needs it")});
    }
    if (std::ranges::count(held_, held) != 1 || start != held->memory.data()) return;
    Diagnostic lack = shortage(Severity::error, "so the kernel's part lies outside it");
    if (engine::waive(options, lack)) return;
    const std::size_t position = std::ranges::find(held_, held) - held_.begin();
    regions_[position].readable = regions_[position].writable = 0;
    records_.resize(regions_.size());
    records_[position].if_overrun = std::move(lack);
  }

  static bool is_pointer(const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::buffer;
  }

  void add(const Allocations::Held& held, std::string_view name) {
    const Memory& memory = held->memory;
    held_.push_back(held);
    regions_.push_back(
        {{reinterpret_cast<std::uint64_t>(memory.data()), memory.size(), memory.size(), 0}, name});
  }

  std::vector<std::vector<Cell>> values_;
  std::vector<Allocations::Held> held_;
  std::vector<runtime::Region> regions_;
  std::size_t arguments_ = 0;
  std::vector<engine::BufferRecord> records_;  ///< By region.
  std::shared_ptr<std::vector<Use>> uses_;     ///< See StreamOrder::issue_unknown.
};

/// A stack, as a launch's configuration is evaluated after its arguments, and may launch too.
/// An empty entry is a launch whose kernel could not be loaded.
struct Pending : std::vector<std::optional<Call>> {
  /// The frontend rejects a direct call of a kernel, but cannot detect a call through a pointer.
  ~Pending() {
    const std::shared_ptr<Device> device = empty() || !back() ? nullptr : Device::current();
    if (!device) return;
    try {
      throw ArgumentError("kernel " + back()->kernel->signature().name +
                          " was called, not launched, so it did not run");
    } catch (const ArgumentError& error) {
      device->record_failure(error);
    }
  }
};
thread_local std::optional<std::uint64_t> twin_tiling_key;
const char twin_stream = 0;

/// For the functions that cannot return an error: a failure ends the program.
template <class Body>
void or_leave(std::string_view function, Body body) {
  std::exception_ptr failure;
  try {
    const std::shared_ptr<Device> device = Device::current();
    if (!device) throw Refusal{ACL_ERROR_UNINITIALIZE, "is called after the program has ended"};
    const CallScope scope(function);
    body(*device);
    return;
  } catch (const Refusal& refusal) {
    failure = std::make_exception_ptr(ProgramAbort(std::string(function) + ' ' + refusal.message));
  } catch (...) {
    failure = std::current_exception();
  }
  host::leave(failure);
}

/// Throws ArgumentError, after passing it to the listener.
void submit(Device& device, Call call, std::uint32_t blocks, aclrtStream stream) {
  const Signature& kernel = call.kernel->signature();
  const bool by_stub = call.stub != nullptr;
  try {
    engine::check_blocks(*call.kernel, blocks);
    call.hold_buffers(device, /*warn=*/true);
    try {
      if (device.order) call.issue(device, *device.stream(stream));
      device.submit(stream, [&device, call = std::move(call), blocks]() mutable {
        call.run(device, blocks);
      });
    } catch (const Refusal& refusal) {
      throw ArgumentError("the launch of kernel " + kernel.name + ' ' + refusal.message);
    }
  } catch (const ArgumentError& error) {
    device.record_failure(error);
    // Such a launch has no return code, or one that few check.
    if (by_stub) device.tell_at_next_wait(error);
    throw;
  }
}

void note_call(const void* stub, const void* const* args) {
  or_leave("a launch", [&](Device& device) {
    try {
      per_thread<Pending>().emplace_back(Call(device, stub, args));
    } catch (const Error&) {
      per_thread<Pending>().emplace_back();
    }
  });
}

void launch_pending(std::uint32_t blocks, const void* /*l2ctrl*/, const void* stream) {
  or_leave("a launch", [&](Device& device) {
    auto& pending = per_thread<Pending>();
    if (pending.empty()) throw Refusal{ACL_ERROR_INVALID_PARAM, "calls what is not a kernel"};
    std::optional<Call> noted = std::move(pending.back());
    pending.pop_back();
    if (!noted) return;
    Call& call = *noted;
    if (stream == &twin_stream) {
      call.kernel = device.kernel(call.stub, twin_tiling_key);
      engine::check_blocks(*call.kernel, blocks);
      call.hold_buffers(device, /*warn=*/false);
      return call.run(device, blocks);
    }
    try {
      submit(device, std::move(call), blocks, const_cast<void*>(stream));
    } catch (const ArgumentError&) {  // NOLINT(bugprone-empty-catch): it fails the run at its end
    }
  });
}

aclError launch_by_name(const void* stub, const void* const* args, std::uint32_t blocks,
                        aclrtStream stream) {
  return status_of("ACLRT_LAUNCH_KERNEL", [&](Device& device) {
    submit(device, Call(device, stub, args), blocks, stream);
  });
}

void* gm_alloc(std::size_t bytes) {
  void* pointer = nullptr;
  or_leave("GmAlloc",
           [&](Device& device) { pointer = device.allocations.allocate(bytes, Side::device); });
  return pointer;
}

void gm_free(void* pointer) {
  or_leave("GmFree", [&](Device& device) {
    if (pointer == nullptr || device.allocations.release(pointer, Side::device)) return;
    throw Refusal{ACL_ERROR_INVALID_PARAM,
                  "is given a pointer that was freed, or is not from GmAlloc"};
  });
}

const void* twin() { return &twin_stream; }
void set_tiling_key(std::uint64_t key) { twin_tiling_key = key; }

}  // namespace

void submit(Device& device, std::shared_ptr<const engine::KernelState> kernel,
            const void* const* args, std::uint32_t blocks, aclrtStream stream) {
  submit(device, Call(std::move(kernel), args), blocks, stream);
}

void run_now(Device& device, std::shared_ptr<const engine::KernelState> kernel,
             const void* const* args, std::uint32_t blocks) {
  Call call(std::move(kernel), args);
  call.hold_buffers(device, /*warn=*/true);
  call.run(device, blocks);
}

std::vector<runtime::Import> launch_imports() {
  return {
      {"__ascjit_host_call", reinterpret_cast<void*>(&note_call)},
      {"__ascjit_host_submit", reinterpret_cast<void*>(&launch_pending)},
      {"__ascjit_host_launch", reinterpret_cast<void*>(&launch_by_name)},
      {"__ascjit_host_gm_alloc", reinterpret_cast<void*>(&gm_alloc)},
      {"__ascjit_host_gm_free", reinterpret_cast<void*>(&gm_free)},
      {"__ascjit_host_set_tiling_key", reinterpret_cast<void*>(&set_tiling_key)},
      {"__ascjit_host_twin", reinterpret_cast<void*>(&twin)},
  };
}

}  // namespace ascjit::acl
