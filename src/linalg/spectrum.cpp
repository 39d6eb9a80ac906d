#include "linalg/spectrum.h"

#include <stdexcept>
#include <utility>

#include "linalg/eigen_values.h"
#include "linalg/lapack.h"

namespace coregp {
namespace {

// A threaded LAPACK wakes its threads even for a small matrix, and they then compete with ours.
constexpr Index kLargestOwn = 128;

}  // namespace

Spectrum::Spectrum(Matrix a) : vectors(std::move(a)), values(vectors.rows()) {
  const Index n = vectors.rows();
  for (Index j = 0; j < n; ++j) {
    if (!vectors.col(j).tail(n - j).allFinite()) {
      throw std::overflow_error("A covariance is too large for double precision.");
    }
  }
  if (n == 0) return;
  if (n <= kLargestOwn) {
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(vectors);
    if (solver.info() == Eigen::Success) {
      vectors = solver.eigenvectors();
      values = solver.eigenvalues();
      return;
    }
  }
  MatrixView view = vectors;
  lapack::symmetric_eigen(output_of(view), values.data());
}

}  // namespace coregp
