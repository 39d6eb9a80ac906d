#include "posterior/prior.h"

#include <cmath>
#include <utility>

#include "linalg/cholesky.h"

namespace coregp {
namespace {

constexpr int kMostReweightings = 30;

double form_at(const PriorFactor& factor, const Vector& z) {
  double form = -factor.centre;
  for (Index i = 0; i < length(factor.weights); ++i) {
    form += factor.weights[i] * z[factor.coordinates[i]];
  }
  return form;
}

// The log density's slope in the form, divided by minus the form.
double local_precision(const PriorFactor& factor, const double form) {
  return (factor.df + 1) / (factor.df + form * form);
}

}  // namespace

Prior::Prior(std::vector<PriorFactor> factors) : factors_(std::move(factors)) {}

double Prior::log_density(const Vector& z) const {
  double total = 0;
  for (const PriorFactor& factor : factors_) {
    const double form = form_at(factor, z);
    total -= 0.5 * (factor.df + 1) * std::log1p(form * form / factor.df);
  }
  return total;
}

Vector Prior::gradient(const Vector& z) const {
  Vector result = Vector::Zero(size());
  for (const PriorFactor& factor : factors_) {
    const double form = form_at(factor, z);
    const double slope = -form * local_precision(factor, form);
    for (Index i = 0; i < length(factor.weights); ++i) {
      result[factor.coordinates[i]] += slope * factor.weights[i];
    }
  }
  return result;
}

Matrix Prior::precision(const Vector& z) const {
  Matrix result = Matrix::Zero(size(), size());
  for (const PriorFactor& factor : factors_) {
    const double precision = local_precision(factor, form_at(factor, z));
    for (Index j = 0; j < length(factor.weights); ++j) {
      for (Index i = 0; i < length(factor.weights); ++i) {
        result(factor.coordinates[i], factor.coordinates[j]) +=
            precision * factor.weights[i] * factor.weights[j];
      }
    }
  }
  return result;
}

// By iteratively reweighted least squares, each step of which raises the density.
Vector Prior::completed(const Vector& leading) const {
  const Index rest = size() - leading.size();
  Vector z = Vector::Zero(size());
  z.head(leading.size()) = leading;
  for (int step = 0; step < kMostReweightings && rest > 0; ++step) {
    Matrix root = precision(z).bottomRightCorner(rest, rest);
    cholesky(root);
    Matrix change = gradient(z).tail(rest);
    solve_left(root, change);
    const double gain = change.squaredNorm() / 2;
    solve_left(transposed(root), change);
    z.tail(rest) += change.col(0);
    if (gain < 1e-6 * static_cast<double>(rest)) break;
  }
  return z;
}

}  // namespace coregp
