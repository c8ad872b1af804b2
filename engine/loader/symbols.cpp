#include "engine/loader/symbols.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <array>
#include <string>
#include <unordered_map>

#include "engine/check/notes.h"
#include "engine/loader/counters.h"
#include "intrinsics/intrinsics.h"

// From compiler-rt. Only their addresses are taken, so their true types do not matter.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __extendhfsf2();
void __truncsfhf2();
void __truncdfhf2();
void __extendbfsf2();
void __truncsfbf2();
void __truncdfbf2();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace ascjit::engine {
namespace {

using Table = std::unordered_map<std::string_view, void*>;

Table make_table() {
  const auto address = [](void (*function)()) { return reinterpret_cast<void*>(function); };
  Table table = {
      {"__extendhfsf2", address(__extendhfsf2)}, {"__truncsfhf2", address(__truncsfhf2)},
      {"__truncdfhf2", address(__truncdfhf2)},   {"__extendbfsf2", address(__extendbfsf2)},
      {"__truncsfbf2", address(__truncsfbf2)},   {"__truncdfbf2", address(__truncdfbf2)},
  };
  for (const runtime::Import& import : runtime::imports()) table[import.name] = import.address;
  for (const runtime::Import& import : check::imports()) table[import.name] = import.address;
  table[frontend::counters_symbol] = reinterpret_cast<void*>(&Counters::of_running_block);
  // Before glibc 2.33 these are in no shared library.
  table["stat"] = reinterpret_cast<void*>(&stat);
  table["fstat"] = reinterpret_cast<void*>(&fstat);
  table["lstat"] = reinterpret_cast<void*>(&lstat);
  table["fstatat"] = reinterpret_cast<void*>(&fstatat);
  table["stat64"] = reinterpret_cast<void*>(&stat64);
  table["fstat64"] = reinterpret_cast<void*>(&fstat64);
  table["lstat64"] = reinterpret_cast<void*>(&lstat64);
  table["fstatat64"] = reinterpret_cast<void*>(&fstatat64);
  table["mknod"] = reinterpret_cast<void*>(&mknod);
  table["mknodat"] = reinterpret_cast<void*>(&mknodat);
  return table;
}

}  // namespace

void* find_symbol(std::string_view name) {
  static const Table table = make_table();
  if (const auto found = table.find(name); found != table.end()) return found->second;
  const auto open = [](const char* file) { return dlopen(file, RTLD_LAZY | RTLD_LOCAL); };
  // A search of the first also covers its dependencies: libm, libc and libgcc. The others are part
  // of libc since glibc 2.34.
  static const std::array libraries{open("libstdc++.so.6"), open("libpthread.so.0"),
                                    open("libdl.so.2"), open("librt.so.1")};
  const std::string symbol(name);
  for (void* library : libraries) {
    if (void* address = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr)
      return address;
  }
  return nullptr;
}

}  // namespace ascjit::engine
