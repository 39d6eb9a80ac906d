// As many doubles as the widest vector register of the including unit's instruction set holds.
#pragma once

#include <cmath>
#include <cstdint>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "linalg/pack.h"

// Unrolls a loop of fixed length, so that the arrays which it indexes can live in registers.
#define COREGP_UNROLLED _Pragma("GCC unroll 8")

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

#if defined(COREGP_TARGET_AVX512)
constexpr Size kWide = 8;
#elif defined(COREGP_TARGET_AVX2)
constexpr Size kWide = 4;
#else
constexpr Size kWide = 2;
#endif

using Wide = double __attribute__((vector_size(kWide * sizeof(double))));
using WideBits = std::uint64_t __attribute__((vector_size(kWide * sizeof(double))));

struct __attribute__((packed, may_alias)) UnalignedWide {
  Wide lanes;
};

COREGP_INLINE Wide load(const double* x) {
  return reinterpret_cast<const UnalignedWide*>(x)->lanes;
}

COREGP_INLINE void store(const Wide value, double* x) {
  reinterpret_cast<UnalignedWide*>(x)->lanes = value;
}

// The same where only `count` values are left. Any other lanes are loaded as zero.
COREGP_INLINE Wide load(const double* x, const Size count) {
  if (count >= kWide) return load(x);
#if defined(COREGP_TARGET_AVX512)
  return _mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << count) - 1), x);
#else
  Wide result = {};
  COREGP_UNROLLED for (Size i = 0; i < kWide - 1; ++i) result[i] = i < count ? x[i] : 0;
  return result;
#endif
}

COREGP_INLINE void store(const Wide value, double* x, const Size count) {
  if (count >= kWide) return store(value, x);
#if defined(COREGP_TARGET_AVX512)
  _mm512_mask_storeu_pd(x, static_cast<__mmask8>((1U << count) - 1), value);
#else
  COREGP_UNROLLED for (Size i = 0; i < kWide - 1; ++i) {
    if (i < count) x[i] = value[i];
  }
#endif
}

COREGP_INLINE double sum_of_lanes(const Wide x) {
  double sum = 0;
  COREGP_UNROLLED for (Size k = 0; k < kWide; k += 2) sum += x[k] + x[k + 1];
  return sum;
}

// These two leave a NaN as it is.
COREGP_INLINE Wide at_most(const Wide x, const double most) { return x > most ? Wide{} + most : x; }
COREGP_INLINE Wide at_least(const Wide x, const double least) {
  return x < least ? Wide{} + least : x;
}

COREGP_INLINE Wide square_root(const Wide x) {
#if defined(COREGP_TARGET_AVX512)
  return _mm512_maskz_sqrt_pd(0xFF, x);
#elif defined(COREGP_TARGET_AVX2)
  return _mm256_sqrt_pd(x);
#elif defined(__SSE2__)
  return _mm_sqrt_pd(x);
#elif defined(__aarch64__)
  return vsqrtq_f64(x);
#else
  return Wide{std::sqrt(x[0]), std::sqrt(x[1])};
#endif
}

// e^x = 2^k e^r, with |r| <= log(2) / 2, where the series to r^13 is exact to rounding. The result
// is 0 below about 1e-308.
COREGP_INLINE Wide exponential(const Wide unbounded) {
  // Adding this rounds to a whole number k, and leaves the exponent of 2^k in the lowest bits.
  constexpr double kRounder = 0x1.8p52 + 1023;
  // log 2 in two parts, of which the first times k is exact.
  constexpr double kLogTwo[] = {0x1.62e42feep-1, 0x1.a39ef35793c76p-33};
  const Wide x = at_most(at_least(unbounded, -709), 710);
  const Wide rounded = x * 1.4426950408889634 + kRounder;
  const Wide k = rounded - kRounder;
  const Wide r = (x - k * kLogTwo[0]) - k * kLogTwo[1];
  const Wide r2 = r * r;
  const Wide r4 = r2 * r2;
  // Four terms at a time, from r^2, r^6 and r^10 on, so that they need not wait for each other.
  const Wide low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const Wide middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const Wide high =
      (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const Wide series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
  return series * reinterpret_cast<Wide>(reinterpret_cast<WideBits>(rounded) << 52);
}

}  // namespace
}  // namespace coregp
