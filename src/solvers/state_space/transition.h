// How one block of the state moves over a step of time. Part of recursion_body.h.
#pragma once

#include <cmath>

#include "linalg/pack.h"
#include "solvers/state_space/recursion.h"

namespace coregp::state_space {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

// With u = rate * step, A[i, j] = e^-u u^(i-j) / (i-j)! and Q[i, j] = P∞[i, j] γ(i + j + 1, 2u),
// where γ is the regularized incomplete gamma function. That form keeps its digits at tiny steps,
// where P∞ - A P∞ A' loses them all.
struct Transition {
  // The intensity of the driving noise that gives the observed slot unit variance.
  static double intensity(const Size order) { return order == 1 ? 2 : (order == 2 ? 4 : 16.0 / 3); }

  COREGP_INLINE void set(const Block& block, const double step) {
    const bool is_start = std::isinf(step);
    if (block.phases == 2) {
      cosine = is_start ? 1 : std::cos(block.frequency * step);
      sine = is_start ? 0 : std::sin(block.frequency * step);
    }
    if (block.kind != Kind::matern) {
      a[0] = is_start || block.kind == Kind::white ? 0 : 1;
      q[0][0] = 1 - a[0];
      return;
    }
    const double u = block.rate * step < 400 ? block.rate * step : 400;
    if (block.order == 1) set_matern<1>(u);
    if (block.order == 2) set_matern<2>(u);
    if (block.order == 3) set_matern<3>(u);
  }

  template <int Order>
  COREGP_INLINE void set_matern(const double u) {
    constexpr int kTop = 2 * Order - 1;
    // P∞[i, j] = intensity * choose(i + j, i) / 2^(i + j + 1).
    constexpr double kShare[3][3] = {
        {0.5, 0.25, 0.125}, {0.25, 0.25, 0.1875}, {0.125, 0.1875, 0.1875}};
    a[0] = std::exp(-u);
    a[1] = a[0] * u;
    a[2] = a[1] * u / 2;
    const double x = 2 * u;
    double poisson[kTop + 1] = {a[0] * a[0]};
    double gamma[kTop + 1];
    gamma[kTop] = 1;
#pragma GCC unroll 5
    for (int k = 1; k <= kTop; ++k) {
      poisson[k] = poisson[k - 1] * (x * (1.0 / k));
      gamma[kTop] -= poisson[k - 1];
    }
    if (x < 0.25) {
      double series = 1;
#pragma GCC unroll 11
      for (int k = kTop + 11; k > kTop; --k) series = 1 + series * (x * (1.0 / k));
      gamma[kTop] = poisson[kTop] * series;
    }
#pragma GCC unroll 5
    for (int k = kTop - 1; k >= 1; --k) gamma[k] = gamma[k + 1] + poisson[k];
#pragma GCC unroll 9
    for (int k = 0; k < Order * Order; ++k) {
      const int i = k / Order;
      const int j = k % Order;
      q[i][j] = intensity(Order) * kShare[i][j] * gamma[i + j + 1];
    }
  }

  // X <- X A', or X A if `Back`, on the block's columns of `rows` values each.
  template <bool Back>
  COREGP_INLINE void apply(const Block& block, double* x, const Size rows) const {
    x += block.first_entry * rows;
    const Size size = block.n_processes * rows;
    const Size half = block.order * size;
    const Size next = Back ? -size : size;
    const double a0 = a[0];
    const double a1 = a[1];
    const double a2 = a[2];
    // A first-order cycle decays and turns in one pass.
    const bool is_fused = block.order == 1 && block.phases == 2;
    for (Size phase = 0; !is_fused && phase < block.phases; ++phase) {
      double* x0 = x + phase * half + (Back ? half - size : 0);
      const double* const end = x0 + size;
      if (block.order == 1) {
        for (; x0 < end; x0 += kPack) at(x0).pack *= a0;
      } else if (block.order == 2) {
        for (; x0 < end; x0 += kPack) {
          const Pack first = at(x0).pack;
          at(x0 + next).pack = a0 * at(x0 + next).pack + a1 * first;
          at(x0).pack = a0 * first;
        }
      } else {
        for (; x0 < end; x0 += kPack) {
          const Pack first = at(x0).pack;
          const Pack second = at(x0 + next).pack;
          at(x0 + 2 * next).pack = a0 * at(x0 + 2 * next).pack + a1 * second + a2 * first;
          at(x0 + next).pack = a0 * second + a1 * first;
          at(x0).pack = a0 * first;
        }
      }
    }
    if (block.phases == 1) return;
    const double keep = cosine * (is_fused ? a0 : 1);
    const double turn = (Back ? -sine : sine) * (is_fused ? a0 : 1);
    for (Size i = 0; i < half; i += kPack) {
      const Pack real = at(x + i).pack;
      const Pack imaginary = at(x + half + i).pack;
      at(x + i).pack = keep * real - turn * imaginary;
      at(x + half + i).pack = turn * real + keep * imaginary;
    }
  }

  double a[3] = {};
  double q[3][3] = {};
  double cosine = 1;
  double sine = 0;
};

}  // namespace
}  // namespace coregp::state_space
