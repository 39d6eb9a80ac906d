// The rates come from the variogram, and not from the shortest length scales, because a term with
// next to no variance can have any length scale.
#include "solvers/vecchia/space.h"

#include <algorithm>
#include <cmath>

#include "kernels/tiles.h"
#include "solvers/crossing_groups.h"

namespace coregp::vecchia {
namespace {

// The variogram is read at an input's whole span, and at this many halvings of it.
constexpr Index kHalvings = 30;
// The fixed amount, as a share of the most that any input changes the function.
constexpr double kChange = 0.03;

// Whether a kernel takes the column for the number of an output or a level.
bool is_index(const KernelSpec& spec, const Index column) {
  return (reads_of(spec) == Reads::index && spec.columns[0] == column) ||
         std::any_of(spec.parts.begin(), spec.parts.end(),
                     [&](const KernelSpec& part) { return is_index(part, column); });
}

// Whether a kernel that is not noise is zero between the column's values.
bool is_group(const KernelSpec& spec, const Index column) {
  return (reads_of(spec) == Reads::equality && !spec.is_noise &&
          std::count(spec.columns.begin(), spec.columns.end(), column) > 0) ||
         std::any_of(spec.parts.begin(), spec.parts.end(),
                     [&](const KernelSpec& part) { return is_group(part, column); });
}

// From the shortest distance up, summed over the outputs, and without the jump at 0.
Vector variogram(const Covariance& covariance, const Matrix& origin, const Index column,
                 const double span) {
  Matrix moved = origin.replicate(kHalvings + 1, 1);
  for (Index k = 0; k <= kHalvings; ++k) moved(k, column) += span * std::exp2(k - kHalvings);
  Vector result = Vector::Zero(moved.rows());
  Vector cross(moved.rows());
  for (Index q = 0; q < length(covariance.b); ++q) {
    const KernelSpec& input = covariance.structure->terms[q].input;
    if (is_index(input, column)) return Vector::Zero(moved.rows());
    fill_kernel(input, covariance.parameters, {moved, origin, Part::whole}, cross);
    result += covariance.b[q].trace() *
              (kernel_diagonal(input, covariance.parameters, moved) / 2 - cross);
  }
  return result.array() - result[0];
}

// In spans. Between its readings, and beyond the last, a variogram is taken for a power law.
double distance_to(const Vector& variogram, const double amount) {
  Index k = 1;
  while (k < kHalvings && variogram[k] < amount) ++k;
  const double growth = variogram[k - 1] > 0 ? variogram[k] / variogram[k - 1] : 2;
  const double power = std::log2(std::clamp(growth, 2.0, 4.0));
  return std::exp2(k - kHalvings) * std::pow(amount / variogram.head(k + 1).maxCoeff(), 1 / power);
}

}  // namespace

Space::Space(const Covariance& covariance, const Points& points)
    : structure_(*covariance.structure),
      metric_(metric_of(covariance, points.sites.cols())),
      low_(Vector::Constant(points.sites.cols(), HUGE_VAL)),
      high_(-low_),
      rates_(Vector::Zero(points.sites.cols())) {
  Matrix variograms = Matrix::Zero(kHalvings + 1, rates_.size());
  for (const Index column : columns()) {
    for (Index i = 0; i < points.size(); ++i) {
      low_[column] = std::min(low_[column], position(points, i, column));
      high_[column] = std::max(high_[column], position(points, i, column));
    }
    if (metric_.rates[column] < 0 || column == structure_.output_column) continue;
    variograms.col(column) =
        variogram(covariance, points.sites.topRows(1), column, high_[column] - low_[column]);
  }
  for (const Index column : columns()) {
    if (!(variograms.col(column).maxCoeff() > 0)) continue;
    const double spans = distance_to(variograms.col(column), kChange * variograms.maxCoeff());
    const double rate = 1 / (spans * (high_[column] - low_[column]));
    if (std::isfinite(rate)) rates_[column] = rate;
  }
  const auto has_groups = [&](const Index column) {
    const std::vector<Term>& terms = structure_.terms;
    return metric_.rates[column] < 0 &&
           std::any_of(terms.begin(), terms.end(),
                       [&](const Term& term) { return is_group(term.input, column); }) &&
           std::any_of(columns().begin(), columns().end(), [&](const Index along) {
             return rate(along) > 0 && many_groups_cross(points, column, along);
           });
  };
  const auto found = std::find_if(columns().begin(), columns().end(), has_groups);
  if (found != columns().end()) group_column_ = *found;
}

Points Space::points_at(Matrix positions, const Indices& outputs) const {
  for (Index k = 0; k < positions.rows(); ++k) {
    for (const Index column : columns()) {
      if (rate(column) > 0) positions(k, column) += delay(outputs[k], column);
    }
    if (structure_.output_column >= 0)
      positions(k, structure_.output_column) = static_cast<double>(outputs[k] + 1);
    if (structure_.replicate_column >= 0) positions(k, structure_.replicate_column) = kNoSample;
  }
  return {positions, structure_};
}

}  // namespace coregp::vecchia
