#pragma once

// printf and assert. A launch delivers its blocks' output in block order.

#include <ascjit_device/base.h>

namespace ascjit::device {

template <class T>
PrintArg print_arg(T value) {
  using Kind = PrintArg::Kind;
  if constexpr (__is_same(T, const char*) || __is_same(T, char*)) {
    return {Kind::string, 8, reinterpret_cast<uint64_t>(value)};
  } else if constexpr (__is_pointer(T) || __is_same(T, decltype(nullptr))) {
    return {Kind::pointer, 8, reinterpret_cast<uint64_t>(value)};
  } else if constexpr (__is_floating_point(T)) {
    return {Kind::floating, 8, to_bits(static_cast<double>(value))};
  } else {
    static_assert(__is_integral(T) || __is_enum(T), "printf takes numbers, strings and pointers");
    return {__is_unsigned(T) ? Kind::unsigned_integer : Kind::signed_integer, sizeof(T),
            static_cast<uint64_t>(value)};
  }
}

template <class... Args>
void print(const char* failure, const char* format, Args... args) {
  const PrintArg list[] = {print_arg(args)..., {}};
  __ascjit_print(core(), here, failure, format, list, sizeof...(Args));
}

/// Its name starts the fault's message.
template <class... Args>
[[noreturn, gnu::cold]] void assertion(const char* failure, const char* format = "", Args... args) {
  print(failure, format, args...);
  __builtin_unreachable();
}

}  // namespace ascjit::device

namespace AscendC {

template <class... Args>
void printf(const char* format, Args... args) {
  Jit::print(nullptr, format, args...);
}

}  // namespace AscendC

/// Takes a condition, and optionally a format and its arguments.
#define ascendc_assert(condition, ...) \
  ((condition) ? void() : ::ascjit::device::assertion("failed: " #condition, ##__VA_ARGS__))

#if !__STDC_HOSTED__
using AscendC::printf;
#endif

#if !__STDC_HOSTED__ || !defined(assert)
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif
