#include "inference/anchors.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp {
namespace {

constexpr Index kAnchors = 400;
constexpr double kWidestWindow = 2000;

}  // namespace

Matrix nearby_correlation(const Scatter& scatter) {
  const Index n = scatter.values.size();
  Matrix x = scatter.inputs.transpose();
  const Vector low = x.rowwise().minCoeff();
  const Vector range = (x.rowwise().maxCoeff() - low).cwiseMax(1e-300);
  x = range.cwiseInverse().asDiagonal() * (x.colwise() - low);
  const auto before = [&](const Index a, const Index b) {
    for (Index d = 0; d < x.rows(); ++d) {
      if (x(d, a) != x(d, b)) return x(d, a) < x(d, b);
    }
    return scatter.values[a] < scatter.values[b];
  };
  std::vector<Indices> rows(scatter.n_outputs);
  for (Index i = 0; i < n; ++i) rows[scatter.output[i]].push_back(i);
  parallel_for(scatter.n_outputs, 500 * static_cast<double>(n), [&](const Index p, int) {
    if (!std::is_sorted(rows[p].begin(), rows[p].end(), before)) {
      std::sort(rows[p].begin(), rows[p].end(), before);
    }
  });
  Indices anchors;
  for (const Indices& own : rows) {
    const Index count = std::min(length(own), 1 + kAnchors / scatter.n_outputs);
    for (Index k = 0; k < count; ++k)
      anchors.push_back(own[(2 * k + 1) * length(own) / (2 * count)]);
  }

  Matrix weights = Matrix::Zero(length(anchors), scatter.n_outputs);
  Matrix values = weights;
  for (Index p = 0; p < scatter.n_outputs; ++p) {
    const Indices& own = rows[p];
    if (own.empty()) continue;
    const auto size = static_cast<double>(own.size());
    const double spacing = std::pow(size, -1 / static_cast<double>(x.rows()));
    // The nearest point is within about one spacing in the leading input, by which rows are sorted.
    const auto window = static_cast<Index>(std::min(1 + size * spacing, kWidestWindow));
    for (Index a = 0; a < length(anchors); ++a) {
      const Index at = std::lower_bound(own.begin(), own.end(), anchors[a], before) - own.begin();
      double nearest = HUGE_VAL;
      for (Index k = std::max<Index>(0, at - window); k < std::min(length(own), at + window); ++k) {
        const double distance = (x.col(own[k]) - x.col(anchors[a])).squaredNorm();
        if (distance >= nearest * (1 - 1e-6)) continue;
        nearest = distance;
        values(a, p) = scatter.values[own[k]];
      }
      weights(a, p) = 1 / (1 + nearest / (spacing * spacing));
    }
  }
  const Matrix gram = square(transposed(Matrix(weights.cwiseProduct(values))));
  const Vector scale = gram.diagonal().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
  Matrix result = scale.asDiagonal() * gram * scale.asDiagonal();
  result.diagonal().setOnes();
  return result;
}

}  // namespace coregp
