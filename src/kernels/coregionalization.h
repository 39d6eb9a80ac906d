// k(p, q) = B[p, q], with B = W W' + diag(kappa).
#pragma once

#include "kernels/leaf.h"
#include "linalg/products.h"

namespace coregp {

// W, as a view of the parameter vector.
inline Eigen::Map<const Matrix> loadings(const KernelSpec& spec, const Vector& parameters) {
  return {parameters.data() + spec.offset, spec.n_outputs(), spec.rank};
}

inline Matrix coregionalization_matrix(const KernelSpec& spec, const Vector& parameters) {
  Matrix b = square(loadings(spec, parameters));
  b.diagonal() += parameters.segment(spec.kappa_index(0), spec.n_outputs());
  return b;
}

// The output that a coordinate names, counted from 0.
inline Index output_at(const double coordinate, const Index n_outputs) {
  if (!(coordinate >= 1 && coordinate <= static_cast<double>(n_outputs))) {
    throw std::out_of_range("An output index is out of range.");
  }
  return static_cast<Index>(coordinate) - 1;
}

class Coregionalization final : public Kernel {
 public:
  Coregionalization(const KernelSpec& spec, const Vector& parameters) : spec_(spec) {
    require_shape(spec, spec.columns.size() == 1 && spec.rank >= 0 && spec.n_outputs() > 0 &&
                            spec.n_parameters % (spec.rank + 1) == 0);
    w_ = loadings(spec, parameters);
    b_ = coregionalization_matrix(spec, parameters);
  }

  const Tile& evaluate(Pairs& pairs) override {
    const Tile& left = pairs.left(spec_.columns[0]);
    const Tile& right = pairs.right(spec_.columns[0]);
    value_.resize(pairs.size());
    for (Index i = 0; i < pairs.size(); ++i) value_[i] = b_(output(left[i]), output(right[i]));
    return value_;
  }

  void differentiate(Pairs& pairs, const Tile& weight, Sink& sink) override {
    const Tile& left = pairs.left(spec_.columns[0]);
    const Tile& right = pairs.right(spec_.columns[0]);
    Tile slope(pairs.size());
    for (Index p = 0; p < b_.rows(); ++p) {
      for (Index r = 0; r < spec_.rank; ++r) {
        for (Index i = 0; i < pairs.size(); ++i) {
          const Index a = output(left[i]);
          const Index b = output(right[i]);
          slope[i] = (a == p ? w_(b, r) : 0) + (b == p ? w_(a, r) : 0);
        }
        sink.add(spec_.w_index(p, r), {1, weight, slope});
      }
      for (Index i = 0; i < pairs.size(); ++i) {
        slope[i] = output(left[i]) == p && output(right[i]) == p ? 1 : 0;
      }
      sink.add(spec_.kappa_index(p), {1, weight, slope});
    }
  }

 private:
  Index output(const double coordinate) const { return output_at(coordinate, b_.rows()); }

  const KernelSpec& spec_;
  Matrix w_;
  Matrix b_;
  Tile value_;
};

}  // namespace coregp
