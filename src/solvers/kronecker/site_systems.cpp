#include "solvers/kronecker/site_systems.h"

#include <optional>
#include <utility>
#include <vector>

#include "linalg/cholesky.h"
#include "linalg/session.h"
#include "linalg/spectrum.h"

namespace coregp {
namespace {

class SpectralSystems final : public SiteSystems {
 public:
  double decompose(Matrix k, const Vector& c, const Vector& d) override {
    const double typical = k.diagonal().mean();
    by_site_.resize(0, 0);
    spectrum_.reset();
    spectrum_.emplace(std::move(k));
    c_ = c;
    precisions_.resize(values().size(), c.size());
    double log_determinant = 0;
    for (Index j = 0; j < c.size(); ++j) {
      const Vector pivots = c[j] * values().array() + d[j];
      if (!(pivots.minCoeff() > kSmallestPivot * (c[j] * typical + d[j]))) {
        throw NotPositiveDefinite();
      }
      log_determinant += pivots.array().log().sum();
      precisions_.col(j) = pivots.cwiseInverse();
    }
    roots_ = precisions_.cwiseSqrt();
    return log_determinant;
  }

  Matrix to_basis(Matrix x) const override { return product(transposed(basis()), x); }
  Matrix from_basis(Matrix x) const override { return product(basis(), x); }
  Matrix units(const Indices& sites) const override {
    if (!sites.empty() && by_site_.size() == 0) by_site_ = basis().transpose();
    Matrix result(basis().rows(), length(sites));
    for (Index a = 0; a < length(sites); ++a) result.col(a) = by_site_.col(sites[a]);
    return result;
  }

  void whiten(const Index j, MatrixView x) const override { x = roots_.col(j).asDiagonal() * x; }
  void finish_solve(const Index j, MatrixView x) const override { whiten(j, x); }
  Matrix times_kernel(const ConstMatrixView& x) const override { return values().asDiagonal() * x; }

  Matrix traces() override {
    Matrix weights = Matrix::Ones(values().size(), 2);
    weights.col(0) = values();
    return product(transposed(precisions_), weights);
  }

  Matrix inverse_diagonals() override { return product(Matrix(basis().cwiseAbs2()), precisions_); }

  Matrix inverse_block(const Vector& weights, const Indices& rows, const Indices& cols) override {
    const Vector diagonal = product(precisions_, weights);
    const Matrix left = diagonal.asDiagonal() * units(rows);
    return product(transposed(left), units(cols));
  }

  void subtract_inverses(Matrix& g) override {
    const Vector root = product(precisions_, c_).cwiseSqrt();
    add_square(-1, Matrix(basis() * root.asDiagonal()), g);
  }

 private:
  const Matrix& basis() const { return spectrum_->vectors; }
  const Vector& values() const { return spectrum_->values; }

  std::optional<Spectrum> spectrum_;
  Vector c_;
  Matrix precisions_;  // N x P: the eigenvalues of each C_j^-1
  Matrix roots_;
  mutable Matrix by_site_;  // the basis transposed, once a missing cell needs it
};

class FactoredSystems final : public SiteSystems {
 public:
  double decompose(Matrix k, const Vector& c, const Vector& d) override {
    k_ = std::move(k);
    mirror_lower(k_);
    c_ = c;
    has_inverses_ = false;
    factors_.resize(c.size());
    Vector log_determinants(c.size());
    for_each_system([&](const Index j) {
      factors_[j].resize(size(), size());
      factors_[j].triangularView<Eigen::Lower>() = c[j] * k_;
      factors_[j].diagonal().array() += d[j];
      log_determinants[j] = cholesky(factors_[j]);
    });
    return log_determinants.sum();
  }

  Matrix to_basis(Matrix x) const override { return x; }
  Matrix from_basis(Matrix x) const override { return x; }
  Matrix units(const Indices& sites) const override {
    Matrix result = Matrix::Zero(size(), length(sites));
    for (Index a = 0; a < length(sites); ++a) result(sites[a], a) = 1;
    return result;
  }

  void whiten(const Index j, MatrixView x) const override { solve_left(factors_[j], x); }
  void finish_solve(const Index j, MatrixView x) const override {
    solve_left(transposed(factors_[j]), x);
  }
  Matrix times_kernel(const ConstMatrixView& x) const override { return product(k_, x); }

  Matrix traces() override {
    Matrix result = Matrix::Zero(c_.size(), 2);
    for (Index j = 0; j < c_.size(); ++j) {
      const Matrix& inverse = inverses()[j];
      for (Index s = 0; s < size(); ++s) {
        result(j, 0) +=
            2 * routines().dot(size() - s, &inverse(s, s), &k_(s, s)) - inverse(s, s) * k_(s, s);
      }
      result(j, 1) = inverse.trace();
    }
    return result;
  }

  Matrix inverse_diagonals() override {
    Matrix result(size(), c_.size());
    for (Index j = 0; j < c_.size(); ++j) result.col(j) = inverses()[j].diagonal();
    return result;
  }

  Matrix inverse_block(const Vector& weights, const Indices& rows, const Indices& cols) override {
    Matrix result = Matrix::Zero(length(rows), length(cols));
    for (Index j = 0; j < c_.size(); ++j) {
      const Matrix& inverse = inverses()[j];
      for (Index b = 0; b < length(cols); ++b) {
        for (Index a = 0; a < length(rows); ++a) {
          const auto [low, high] = std::minmax(rows[a], cols[b]);
          result(a, b) += weights[j] * inverse(high, low);
        }
      }
    }
    return result;
  }

  void subtract_inverses(Matrix& g) override {
    for (Index j = 0; j < c_.size(); ++j) g.triangularView<Eigen::Lower>() -= c_[j] * inverses()[j];
  }

 private:
  Index size() const { return k_.rows(); }

  // A thread takes a whole system while there are enough to go round, and they are small.
  template <typename Action>
  void for_each_system(const Action& action) const {
    const Index whole = size() > 1500 ? 0 : c_.size() - c_.size() % concurrency();
    parallel_for(whole, flops_of(size(), size(), size() * whole),
                 [&](const Index j, int) { action(j); });
    for (Index j = whole; j < c_.size(); ++j) action(j);
  }

  const std::vector<Matrix>& inverses() {
    if (!has_inverses_) {
      inverses_.resize(factors_.size());
      for_each_system([&](const Index j) {
        inverses_[j].resize(size(), size());
        inverses_[j].triangularView<Eigen::Lower>() = factors_[j];
        invert_triangle(inverses_[j]);
        square_triangle(inverses_[j]);
      });
      has_inverses_ = true;
    }
    return inverses_;
  }

  Matrix k_;
  Vector c_;
  std::vector<Matrix> factors_;
  std::vector<Matrix> inverses_;
  bool has_inverses_ = false;
};

}  // namespace

std::unique_ptr<SiteSystems> make_spectral_systems() { return std::make_unique<SpectralSystems>(); }
std::unique_ptr<SiteSystems> make_factored_systems() { return std::make_unique<FactoredSystems>(); }

}  // namespace coregp
