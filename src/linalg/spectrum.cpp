// Cuppen's divide and conquer, with the stable eigenvectors of Gu and Eisenstat (1995). LAPACK's
// dsyevd does the same, but on R's reference BLAS it takes twenty times as long, and it cannot be
// interrupted. Only its root finder is used here.
#include "linalg/spectrum.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "linalg/lapack.h"
#include "linalg/session.h"
#include "linalg/tridiagonal.h"

namespace coregp {
namespace {

using VectorView = Eigen::Ref<Vector>;

// Beside the largest entry. Resolving a smaller block would make the root finder underflow.
constexpr double kLeastScale = 1e-30;

Indices increasing_order(const Eigen::Ref<const Vector>& values) {
  Indices order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](const Index a, const Index b) { return values[a] < values[b]; });
  return order;
}

// The eigenvectors of diag(d) + rho z z', for d strictly increasing and z without zeros. The
// eigenvalues replace d.
Matrix solve_rank_one(Vector& d, Vector z, const double rho) {
  const Index n = d.size();
  Matrix result(n, n);
  Vector roots(n);
  parallel_for(n, flops_of(n, n, 500), [&](const Index j, int) {
    roots[j] = lapack::secular_root({n, d.data(), z.data(), rho}, j, result.col(j).data());
  });
  if (n > 2) {
    // The z for which the computed roots are exact gives orthogonal vectors.
    Vector squares = result.diagonal();
    for (Index j = 0; j < n; ++j) {
      Vector ratios = result.col(j).array() / (d.array() - d[j]);
      ratios[j] = -1;
      squares.array() *= ratios.array();
    }
    for (Index i = 0; i < n; ++i) z[i] = std::copysign(std::sqrt(std::abs(squares[i])), z[i]);
    parallel_for(n, flops_of(n, n, 100), [&](const Index j, int) {
      result.col(j) = z.cwiseQuotient(result.col(j));
      result.col(j).normalize();
    });
  }
  d = roots;
  return result;
}

// Joins the eigensystems of the two halves of a tridiagonal matrix, which `link` couples.
class Merge {
 public:
  Merge(VectorView values, MatrixView vectors, const double link)
      : values_(values),
        vectors_(vectors),
        half_(values.size() / 2),
        rho_(2 * std::abs(link)),
        z_(std::sqrt(0.5) *
           (vectors.row(half_ - 1) + std::copysign(1.0, link) * vectors.row(half_))),
        halves_(values.size(), kBottom) {
    std::fill_n(halves_.begin(), half_, kTop);
  }

  void run() {
    const Indices coupled = deflate();
    Vector d = take_rows(values_, coupled);
    const Matrix mix = solve_rank_one(d, take_rows(z_, coupled), rho_);
    for (Index k = 0; k < d.size(); ++k) values_[coupled[k]] = d[k];
    combine(vectors_.topRows(half_), kTop, coupled, mix);
    combine(vectors_.bottomRows(values_.size() - half_), kBottom, coupled, mix);
  }

 private:
  static constexpr unsigned kTop = 1;
  static constexpr unsigned kBottom = 2;

  // The vectors that the link changes, by increasing value. Of two with nearly the same value, a
  // rotation leaves only one.
  Indices deflate() {
    const double negligible = 4 * std::numeric_limits<double>::epsilon() *
                              std::max({values_.cwiseAbs().maxCoeff(), rho_, kLeastScale});
    Indices coupled;
    for (const Index b : increasing_order(values_)) {
      if (rho_ * std::abs(z_[b]) <= negligible) continue;
      if (!coupled.empty()) {
        const Index a = coupled.back();
        const double size = std::hypot(z_[a], z_[b]);
        const double c = z_[b] / size;
        const double s = z_[a] / size;
        const double gap = values_[b] - values_[a];
        if (std::abs(gap * c * s) <= negligible) {
          const Vector old = vectors_.col(a);
          vectors_.col(a) = c * old - s * vectors_.col(b);
          vectors_.col(b) = s * old + c * vectors_.col(b);
          values_[a] += s * s * gap;
          values_[b] -= s * s * gap;
          z_[b] = size;
          halves_[b] |= halves_[a];
          coupled.pop_back();
        }
      }
      coupled.push_back(b);
    }
    return coupled;
  }

  // Most vectors are zero in one half of the rows.
  void combine(MatrixView rows, const unsigned half, const Indices& coupled, const Matrix& mix) {
    Indices present;
    for (Index k = 0; k < length(coupled); ++k) {
      if ((halves_[coupled[k]] & half) != 0) present.push_back(k);
    }
    Matrix old(rows.rows(), length(present));
    for (Index k = 0; k < old.cols(); ++k) old.col(k) = rows.col(coupled[present[k]]);
    const Matrix result = product(old, take_rows(mix, present));
    for (Index k = 0; k < result.cols(); ++k) rows.col(coupled[k]) = result.col(k);
  }

  VectorView values_;
  MatrixView vectors_;
  const Index half_;
  const double rho_;
  Vector z_;
  std::vector<unsigned> halves_;  // for each vector, where it may be nonzero
};

// `values` starts as the diagonal and `vectors` as the identity. The result is in no order.
void diagonalize(VectorView values, const double* below, MatrixView vectors) {
  const Index n = values.size();
  if (n < 2) return;
  const double link = below[n / 2 - 1];
  values.segment(n / 2 - 1, 2).array() -= std::abs(link);
  parallel_for(2, n < 1500 ? flops_of(n, n, 200) : 0, [&](const Index second, int) {
    const Index start = second * (n / 2);
    const Index size = (n + second) / 2;
    diagonalize(values.segment(start, size), below + start,
                vectors.block(start, start, size, size));
  });
  Merge(values, vectors, link).run();
}

}  // namespace

Spectrum::Spectrum(Matrix a) {
  const Index n = a.rows();
  double size = std::numeric_limits<double>::min();
  for (Index j = 0; j < n; ++j) {
    a.col(j).head(j).setZero();
    if (!a.col(j).allFinite()) {
      throw std::overflow_error("A covariance is too large for double precision.");
    }
    size = std::max(size, a.col(j).cwiseAbs().maxCoeff());
  }
  a *= 1 / size;
  Tridiagonal reduced(std::move(a));
  Matrix unsorted = Matrix::Identity(n, n);
  diagonalize(reduced.diagonal, reduced.below.data(), unsorted);
  reduced.reflect(unsorted);

  const Indices order = increasing_order(reduced.diagonal);
  values = size * take_rows(reduced.diagonal, order);
  vectors.resize(n, n);
  for (Index k = 0; k < n; ++k) vectors.col(k) = unsorted.col(order[k]);
}

}  // namespace coregp
