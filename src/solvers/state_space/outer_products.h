// A few outer products, added to a matrix in one pass over it. Part of recursion_body.h.
#pragma once

#include <vector>

#include "linalg/pack.h"
#include "solvers/state_space/recursion.h"

namespace coregp::state_space {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

// Σ weight x x', for vectors x of `rows` entries, a whole number of packs.
class OuterProducts {
 public:
  explicit OuterProducts(const Size rows) : rows_(rows), vectors_(kMost * rows) {}

  Size count() const { return count_; }
  bool is_full() const { return count_ == kMost; }
  const double* vector(const Size k) const { return vectors_.data() + k * rows_; }
  double weight(const Size k) const { return weights_[k]; }

  // Returns the new x, for the caller to fill.
  double* append(const double weight) {
    weights_[count_] = weight;
    return vectors_.data() + rows_ * count_++;
  }

  // target <- sign source + the sum, which then starts again from zero.
  COREGP_INLINE void flush(const double sign, const double* source, double* target) {
    if (count_ == 1) add<1>(sign, source, target);
    if (count_ == 2) add<2>(sign, source, target);
    if (count_ == 3) add<3>(sign, source, target);
    if (count_ == 4) add<4>(sign, source, target);
    count_ = 0;
  }

 private:
  static constexpr Size kMost = 4;

  // Two columns at a time share the loads of x.
  template <int Count>
  void add(const double sign, const double* source, double* target) const {
    const Size rows = rows_;
    const double* const x = vectors_.data();
    for (Size j = 0; j < rows; j += 2, source += 2 * rows, target += 2 * rows) {
      double factors[Count][2];
#pragma GCC unroll 4
      for (int k = 0; k < Count; ++k) {
        factors[k][0] = weights_[k] * x[k * rows + j];
        factors[k][1] = weights_[k] * x[k * rows + j + 1];
      }
      for (Size i = 0; i < rows; i += kPack) {
        Pack first = sign * at(source + i).pack;
        Pack second = sign * at(source + rows + i).pack;
#pragma GCC unroll 4
        for (int k = 0; k < Count; ++k) {
          const Pack own = at(x + k * rows + i).pack;
          first += factors[k][0] * own;
          second += factors[k][1] * own;
        }
        at(target + i).pack = first;
        at(target + rows + i).pack = second;
      }
    }
  }

  const Size rows_;
  Size count_ = 0;
  std::vector<double> vectors_;
  double weights_[kMost] = {};
};

}  // namespace
}  // namespace coregp::state_space
