// Uses every standard header that a kernel gets without the system's library.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <algorithm>
#include <array>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kernel_operator.h"

template <class T>
using Limits = std::numeric_limits<T>;
static_assert(Limits<float>::max() == FLT_MAX && Limits<float>::min() == FLT_MIN);
static_assert(Limits<float>::epsilon() == FLT_EPSILON && Limits<float>::lowest() == -FLT_MAX);
static_assert(Limits<float>::max_exponent10 == 38 && Limits<float>::min_exponent10 == -37);
static_assert(Limits<float>::digits10 == 6 && Limits<float>::max_digits10 == 9);
static_assert(Limits<double>::max() == DBL_MAX && Limits<double>::min_exponent == DBL_MIN_EXP);
static_assert(Limits<double>::denorm_min() == 0x1p-1074 && Limits<double>::round_error() == 0.5);
static_assert(Limits<half>::max() == 65504 && Limits<half>::denorm_min() == 0x1p-24);
static_assert(Limits<bfloat16_t>::epsilon() == 0x1p-7 && Limits<const half>::digits == 11);
static_assert(std::isnan(Limits<half>::quiet_NaN()) && std::isinf(Limits<float>::infinity()));
static_assert(Limits<std::int8_t>::min() == -128 && Limits<std::uint64_t>::max() == UINT64_MAX);
static_assert(Limits<int>::max() == INT_MAX && Limits<long>::lowest() == LONG_MIN);
static_assert(Limits<bool>::max() && !Limits<int*>::is_specialized);

enum class Small : std::uint8_t {};
static_assert(std::is_same_v<std::underlying_type_t<Small>, unsigned char>);
static_assert(std::is_same_v<std::common_type_t<char, float, long>, float>);
static_assert(std::is_same<std::decay_t<const int (&)[2]>, const int*>::value);
static_assert(std::is_same_v<std::make_unsigned_t<std::int16_t>, std::uint16_t>);
static_assert(std::is_same_v<std::invoke_result_t<long (*)(int), char>, long>);
static_assert(std::is_invocable_r_v<int, long (*)()> && !std::is_invocable_v<int>);
static_assert(std::is_floating_point_v<half> && std::is_floating_point_v<bfloat16_t>);
static_assert(std::is_trivially_copy_constructible_v<Small> && !std::is_move_assignable_v<void>);
static_assert(std::conjunction_v<std::is_signed<int>, std::negation<std::is_class<int>>>);
static_assert(std::extent_v<int[2][3], 1> == 3 && std::is_swappable_v<int>);
static_assert(std::is_same_v<std::make_index_sequence<2>, std::index_sequence<0, 1>>);
static_assert(std::to_integer<int>(std::byte{3} << 2 | std::byte{1}) == 13);

static_assert(std::min(2, 1) == 1 && std::max({1, 7, 3}) == 7 && std::clamp(9, 0, 4) == 4);
static_assert(std::minmax(2, 1).second == 2 && std::make_pair(1, 2) < std::pair(1, 3));
static_assert(std::get<1>(std::array{4, 5}) == 5 && std::array<int, 0>{}.empty());
static_assert(std::get<char>(std::tuple(1, 'c')) == 'c' && std::tuple<>() == std::tuple<>());
static_assert(std::make_tuple(1, 2.5) < std::tuple<long, double>(std::make_tuple(1, 3)));
static_assert(std::apply([](int a, int b) { return a - b; }, std::array{5, 3}) == 2);
static_assert(std::is_same_v<decltype(std::sqrt(2)), double>);
static_assert(std::is_same_v<decltype(std::pow(2.0F, 2.0F)), float>);
static_assert(std::abs(-2) == 2 && sizeof(PRId64) > 1);

/// With x = 4, writes 2, 16, 1, 4, 3, 7, 4, 2, 9, 1.
extern "C" __global__ __aicore__ void use_std(__gm__ float* out, float x) {
  out[0] = std::sqrt(x);
  out[1] = static_cast<float>(std::pow(x, 2));
  out[2] = std::round(std::sin(static_cast<float>(M_PI) / x) * sqrtf(x / 2));
  out[3] = std::round(logf(expf(x)));

  std::array<float, 3> values{x, 7, 3};
  std::reverse(values.begin(), values.end());
  const auto [first, second, third] = values;
  std::tie(out[4], std::ignore) = std::make_pair(first, second);
  out[5] = *std::max_element(std::begin(values), std::end(values));
  std::memcpy(out + 6, &third, sizeof third);

  char text[4] = {};
  memset(text, 'a', static_cast<std::size_t>(x) / 2);
  out[7] = static_cast<float>(std::strlen(text));
  alignas(float) unsigned char storage[sizeof(float)];
  out[8] = *new (storage) float(x + 5);
  auto [low, high] = std::make_tuple(x, 1.0F);
  std::swap(low, high);
  out[9] = std::strcmp(text, "aa") == 0 ? low : high;
}
