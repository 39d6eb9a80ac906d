// The routines that work element by element, for routines_body.h.
#pragma once

#include "linalg/wide.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

struct ElementwiseBody {
  static void exp(const Size n, const double scale, const double* x, double* y) {
    for (Size i = 0; i < n; i += kWide)
      store(exponential(scale * load(x + i, n - i)), y + i, n - i);
  }

  static void sqrt(const Size n, const double scale, const double* x, double* y) {
    for (Size i = 0; i < n; i += kWide)
      store(square_root(scale * load(x + i, n - i)), y + i, n - i);
  }

  template <int TwoNu>
  static void matern_of(const Size n, const double scale, const double* x, double* y,
                        double* slope) {
    // Each root is started a round early, so that the divider works beside the other units.
    Wide next = n > 0 ? square_root(TwoNu * load(x, n)) : Wide{};
    for (Size i = 0; i < n; i += kWide) {
      const Wide s = next;
      if (i + kWide < n) next = square_root(TwoNu * load(x + i + kWide, n - i - kWide));
      const Wide decay = scale * exponential(-s);
      if constexpr (TwoNu == 1) {
        store(decay, y + i, n - i);
        store(-0.5 * decay / (s + kTinyDistance), slope + i, n - i);
      } else if constexpr (TwoNu == 3) {
        store((1 + s) * decay, y + i, n - i);
        store(-1.5 * decay, slope + i, n - i);
      } else {
        store((1 + s * (1 + s * (1.0 / 3))) * decay, y + i, n - i);
        store(-5.0 / 6 * (1 + s) * decay, slope + i, n - i);
      }
    }
  }

  static void matern(const int two_nu, const Size n, const double scale, const double* x, double* y,
                     double* slope) {
    (two_nu == 1 ? matern_of<1> : two_nu == 3 ? matern_of<3> : matern_of<5>)(n, scale, x, y, slope);
  }

  static void multiply(const Size n, const double scale, const double* a, const double* b,
                       double* y) {
    for (Size i = 0; i < n; i += kWide) {
      store(scale * load(a + i, n - i) * load(b + i, n - i), y + i, n - i);
    }
  }

  static void weighted_sum(const Size n, const Summands summands, const double most, double* y) {
    const Summand* const end = summands.first + summands.count;
    Size i = 0;
    for (; i + 4 * kWide <= n; i += 4 * kWide) {
      Wide sums[4] = {};
      for (const Summand* one = summands.first; one != end; ++one) {
        COREGP_UNROLLED for (int k = 0; k < 4; ++k) {
          sums[k] += one->weight * load(one->values + i + k * kWide);
        }
      }
      COREGP_UNROLLED for (int k = 0; k < 4; ++k) store(at_most(sums[k], most), y + i + k * kWide);
    }
    for (; i < n; i += kWide) {
      Wide sum = {};
      for (const Summand* one = summands.first; one != end; ++one) {
        sum += one->weight * load(one->values + i, n - i);
      }
      store(at_most(sum, most), y + i, n - i);
    }
  }

  static void axpy(const Size n, const double scale, const double* x, double* y) {
    Size i = 0;
    for (; i + kPack <= n; i += kPack) at(y + i).pack += scale * at(x + i).pack;
    for (; i < n; ++i) y[i] += scale * x[i];
  }

  static void squared_difference(const Size n, const double from, const double* x, double* y) {
    for (Size i = 0; i < n; i += kWide) {
      const Wide difference = load(x + i, n - i) - from;
      store(difference * difference, y + i, n - i);
    }
  }

  static double dot(const Size n, const double* x, const double* y) {
    Wide sums[4] = {};
    Size i = 0;
    for (; i + 4 * kWide <= n; i += 4 * kWide) {
      COREGP_UNROLLED for (int k = 0; k < 4; ++k) {
        sums[k] += load(x + i + k * kWide) * load(y + i + k * kWide);
      }
    }
    Wide total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; i < n; i += kWide) total += load(x + i, n - i) * load(y + i, n - i);
    return sum_of_lanes(total);
  }
};

}  // namespace
}  // namespace coregp
