// Four doubles in one vector register, through the vector extension of GCC and Clang. It is for
// loops too small for Eigen's expressions, which the compiler stops inlining.
#pragma once

#include "linalg/routines.h"

#define COREGP_INLINE inline __attribute__((always_inline))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREGP_EACH_PACK(i, size) \
  _Pragma("GCC unroll 4") for (Size i = 0, i##_end = (size); i < i##_end; i += kPack)
// NOLINTEND(bugprone-macro-parentheses)

#ifdef __clang__
#define COREGP_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define COREGP_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, Lanes{__VA_ARGS__})
#endif

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

using Pack = double __attribute__((vector_size(kPack * sizeof(double))));
using Lanes = long long __attribute__((vector_size(kPack * sizeof(long long))));

// A pack at any address. Only as a packed member does every compiler know it may be unaligned.
struct __attribute__((packed, may_alias)) Unaligned {
  Pack pack;
};

// No pack is passed by value, since how that is done depends on the instruction set.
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
