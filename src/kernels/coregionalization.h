// k(p, q) = B[p, q], with B = W W' + diag(kappa).
#pragma once

#include <optional>
#include <vector>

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

// The derivatives of B, as sums of outer products of the columns g of G = [I, W]:
//   ∂B/∂W[p, r] = e_p w_r' + w_r e_p',   ∂B/∂kappa[p] = e_p e_p'.
struct CoregionalizationDerivatives {
  // ∂B/∂parameter has the term g_left g_right'.
  struct OuterProduct {
    Index parameter;
    Index left;
    Index right;
  };

  CoregionalizationDerivatives(const KernelSpec& spec, const Vector& parameters)
      : w(loadings(spec, parameters)) {
    terms.reserve(2 * w.size() + w.rows());
    for (Index r = 0; r < w.cols(); ++r) {
      for (Index p = 0; p < w.rows(); ++p) {
        terms.push_back({spec.w_index(p, r), p, w.rows() + r});
        terms.push_back({spec.w_index(p, r), w.rows() + r, p});
      }
    }
    for (Index p = 0; p < w.rows(); ++p) terms.push_back({spec.kappa_index(p), p, p});
  }

  // G[p, column].
  double entry(const Index p, const Index column) const {
    return column < w.rows() ? static_cast<double>(p == column) : w(p, column - w.rows());
  }

  // X G.
  Matrix times(const ConstMatrixView& x) const {
    Matrix result = Matrix::Zero(x.rows(), w.rows() + w.cols());
    result.leftCols(w.rows()) = x;
    add_product(1, x, w, result.rightCols(w.cols()));
    return result;
  }

  Matrix w;
  std::vector<OuterProduct> terms;
};

// The output that a coordinate names, counted from 0.
inline Index output_at(const double coordinate, const Index n_outputs) {
  if (!(coordinate >= 1 && coordinate <= static_cast<double>(n_outputs))) {
    throw std::out_of_range("An output index is out of range.");
  }
  return static_cast<Index>(coordinate) - 1;
}

class Coregionalization final : public Kernel {
 public:
  static constexpr Reads kReads = Reads::index;

  Coregionalization(const KernelSpec& spec, const Vector& parameters) : spec_(spec) {
    require_shape(spec, spec.columns.size() == 1 && spec.rank >= 0 && spec.n_outputs() > 0 &&
                            spec.n_parameters % (spec.rank + 1) == 0);
    derivatives_.emplace(spec, parameters);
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
    for (const auto& term : derivatives_->terms) {
      for (Index i = 0; i < pairs.size(); ++i) {
        slope[i] = derivatives_->entry(output(left[i]), term.left) *
                   derivatives_->entry(output(right[i]), term.right);
      }
      sink.add(term.parameter, {1, weight, slope});
    }
  }

 private:
  Index output(const double coordinate) const { return output_at(coordinate, b_.rows()); }

  const KernelSpec& spec_;
  std::optional<CoregionalizationDerivatives> derivatives_;
  Matrix b_;
  Tile value_;
};

}  // namespace coregp
