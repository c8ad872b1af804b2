#include <ascjit/target.h>

#include <algorithm>
#include <iterator>

namespace ascjit {
namespace {

constexpr std::string_view isa_names[] = {"sse2", "avx2", "avx512", "neon"};

constexpr std::uint32_t kib = 1024;
constexpr Soc socs[] = {
    {"Ascend910B1", 24, 48, 192 * kib, 512 * kib, 64 * kib, 64 * kib, 128 * kib, kib, 2 * kib},
    {"Ascend910B3", 20, 40, 192 * kib, 512 * kib, 64 * kib, 64 * kib, 128 * kib, kib, 2 * kib},
};

}  // namespace

std::string_view name_of(Isa isa) { return isa_names[static_cast<int>(isa)]; }

std::optional<Isa> parse_isa(std::string_view name) {
  if (name == "baseline") return supported_isas().front();
  const auto* found = std::ranges::find(isa_names, name);
  if (found == std::end(isa_names)) return std::nullopt;
  return static_cast<Isa>(found - isa_names);
}

std::vector<Isa> supported_isas() {
#if defined(__x86_64__)
  // By enabled features, not by the CPU's name: virtual machines mask some.
  __builtin_cpu_init();
  std::vector<Isa> levels = {Isa::sse2};
  if (__builtin_cpu_supports("x86-64-v3")) levels.push_back(Isa::avx2);
  if (__builtin_cpu_supports("x86-64-v4")) levels.push_back(Isa::avx512);
  return levels;
#else
  return {Isa::neon};
#endif
}

std::span<const Soc> known_socs() { return socs; }

}  // namespace ascjit
