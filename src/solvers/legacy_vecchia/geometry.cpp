#include "solvers/legacy_vecchia/geometry.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/kd_tree.h"

namespace coregp::legacy_vecchia {

Geometry::Geometry(const Covariance& covariance, const Points& training)
    : metric_(metric_of(covariance, training.sites.cols())) {
  const Structure& structure = *covariance.structure;
  const Vector& rates = metric_.rates;
  Matrix total = Matrix::Zero(structure.n_outputs, structure.n_outputs);
  for (Index q = 0; q < length(structure.terms); ++q) {
    const KernelSpec& input = structure.terms[q].input;
    total += kernel_diagonal(input, covariance.parameters, training.sites.topRows(1))[0] *
             covariance.b[q].cwiseAbs();
  }
  for (const Index column : structure.site_columns) {
    if (rates[column] >= 0 || structure.site_columns.size() == 1) columns_.push_back(column);
  }
  if (columns_.empty())
    columns_.push_back(structure.site_columns.empty() ? 0 : structure.site_columns[0]);
  rates_.resize(length(columns_));
  origins_.resize(length(columns_));
  for (Index d = 0; d < length(columns_); ++d) {
    const auto values = training.sites.col(columns_[d]);
    const double range = values.maxCoeff() - values.minCoeff();
    rates_[d] = rates[columns_[d]] > 0 ? rates[columns_[d]] : 1 / (range > 0 ? range : 1);
    origins_[d] = values[0];
  }
  const Vector inverse_sd = total.diagonal().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
  // The floor lets a fit discover a correlation that its start does not have.
  affinity_ = (inverse_sd.asDiagonal() * total * inverse_sd.asDiagonal()).cwiseAbs2();
  affinity_ = (affinity_.array() > 0.05).select(affinity_.cwiseMin(1), 0.05);
}

Matrix Geometry::coordinates(const Points& points) const {
  Matrix result(length(columns_), points.n_sites());
  for (Index s = 0; s < points.n_sites(); ++s) {
    const Index p = points.output[points.first[s]];
    for (Index d = 0; d < result.rows(); ++d) {
      const bool is_delayed = columns_[d] == metric_.delayed_column && p < metric_.delays.size();
      const double delay = is_delayed ? metric_.delays[p] : 0;
      const double scaled = (points.sites(s, columns_[d]) - origins_[d] - delay) * rates_[d];
      result(d, s) = std::isnan(scaled) ? 0 : std::clamp(scaled, -1e100, 1e100);
    }
  }
  return result;
}

Orders::Orders(const Matrix& coordinates) {
  const KdTree tree(coordinates, KdTree::Cut::median);
  sweep = tree.sweep();
  const std::vector<int> depths = tree.depths();
  // Within a depth, a fixed shuffle: a sweep would give each point neighbours on one side only.
  std::mt19937 shuffle(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<std::pair<std::uint64_t, Index>> keys;
  keys.reserve(coordinates.cols());
  for (Index i = 0; i < coordinates.cols(); ++i) {
    keys.emplace_back(static_cast<std::uint64_t>(depths[i]) << 32U | shuffle(), i);
  }
  std::sort(keys.begin(), keys.end());
  coarse_to_fine.reserve(keys.size());
  for (const auto& key : keys) coarse_to_fine.push_back(key.second);
}

}  // namespace coregp::legacy_vecchia
