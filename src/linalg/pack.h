// Four doubles in vector registers, through the vector extension of GCC and Clang. It is for
// loops too small for Eigen's expressions, which the compiler stops inlining.
#pragma once

#include "linalg/routines.h"

#define COREGP_INLINE inline __attribute__((always_inline))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREGP_EACH_PACK(i, size) \
  _Pragma("GCC unroll 4") for (Size i = 0, i##_end = (size); i < i##_end; i += kPack)
// NOLINTEND(bugprone-macro-parentheses)

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

#if defined(COREGP_TARGET_AVX2) || defined(COREGP_TARGET_AVX512)
using Pack = double __attribute__((vector_size(kPack * sizeof(double))));
using Lanes = long long __attribute__((vector_size(kPack * sizeof(long long))));

#ifdef __clang__
#define COREGP_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define COREGP_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, Lanes{__VA_ARGS__})
#endif

// A pack at any address. Only as a packed member does every compiler know it may be unaligned.
struct __attribute__((packed, may_alias)) Unaligned {
  Pack pack;
};
#else
// Two registers of SSE2 or NEON. GCC would keep a single vector of this size in memory.
struct __attribute__((packed, may_alias)) Pack {
  using Half = double __attribute__((vector_size(2 * sizeof(double))));
  COREGP_INLINE double operator[](const int i) const { return i < 2 ? low[i] : high[i - 2]; }

  Half low;
  Half high;
};

COREGP_INLINE Pack operator+(const Pack& a, const Pack& b) {
  return {a.low + b.low, a.high + b.high};
}
COREGP_INLINE Pack operator-(const Pack& a, const Pack& b) {
  return {a.low - b.low, a.high - b.high};
}
COREGP_INLINE Pack operator*(const Pack& a, const Pack& b) {
  return {a.low * b.low, a.high * b.high};
}
COREGP_INLINE Pack operator-(const Pack& a, const double b) { return {a.low - b, a.high - b}; }
COREGP_INLINE Pack operator*(const double a, const Pack& b) { return {a * b.low, a * b.high}; }
COREGP_INLINE void operator+=(Pack& a, const Pack& b) { a = a + b; }
COREGP_INLINE void operator-=(Pack& a, const Pack& b) { a = a - b; }
COREGP_INLINE void operator*=(Pack& a, const double b) { a = b * a; }

// The lanes are numbered through `a` and then `b`.
COREGP_INLINE double lane_of(const Pack& a, const Pack& b, const int i) {
  return i < kPack ? a[i] : b[i - kPack];
}
#define COREGP_SHUFFLE(a, b, i, j, k, l)                                         \
  Pack {                                                                         \
    {lane_of(a, b, i), lane_of(a, b, j)}, { lane_of(a, b, k), lane_of(a, b, l) } \
  }

struct __attribute__((may_alias)) Unaligned {
  Pack pack;
};
#endif

// No vector of AVX is passed by value, since how that is done depends on the instruction set.
COREGP_INLINE Unaligned& at(double* x) { return *reinterpret_cast<Unaligned*>(x); }
COREGP_INLINE const Unaligned& at(const double* x) {
  return *reinterpret_cast<const Unaligned*>(x);
}

COREGP_INLINE double sum_of(const Pack& x) { return (x[0] + x[2]) + (x[1] + x[3]); }

// 1 in one lane, and 0 in the others.
COREGP_INLINE const Unaligned& unit(const Size lane) {
  static constexpr double kLanes[] = {0, 0, 0, 1, 0, 0, 0};
  return at(kLanes + 3 - lane);
}

// The transpose of a 4 x 4 block of a column-major matrix.
class Transposed {
 public:
  COREGP_INLINE Transposed(const double* x, const Size stride) {
    const Pack even_left = COREGP_SHUFFLE(at(x).pack, at(x + stride).pack, 0, 4, 2, 6);
    const Pack odd_left = COREGP_SHUFFLE(at(x).pack, at(x + stride).pack, 1, 5, 3, 7);
    const Pack even_right =
        COREGP_SHUFFLE(at(x + 2 * stride).pack, at(x + 3 * stride).pack, 0, 4, 2, 6);
    const Pack odd_right =
        COREGP_SHUFFLE(at(x + 2 * stride).pack, at(x + 3 * stride).pack, 1, 5, 3, 7);
    a_ = COREGP_SHUFFLE(even_left, even_right, 0, 1, 4, 5);
    b_ = COREGP_SHUFFLE(odd_left, odd_right, 0, 1, 4, 5);
    c_ = COREGP_SHUFFLE(even_left, even_right, 2, 3, 6, 7);
    d_ = COREGP_SHUFFLE(odd_left, odd_right, 2, 3, 6, 7);
  }

  COREGP_INLINE void store(double* x, const Size stride) const {
    at(x).pack = a_;
    at(x + stride).pack = b_;
    at(x + 2 * stride).pack = c_;
    at(x + 3 * stride).pack = d_;
  }

 private:
  Pack a_, b_, c_, d_;
};

}  // namespace
}  // namespace coregp
