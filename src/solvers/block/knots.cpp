#include "solvers/block/knots.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/contraction.h"
#include "kernels/tiles.h"
#include "solvers/directions.h"

namespace coregp::block {
namespace {

// The knots along one column, of which each value is interpolated from `order` neighbours.
struct Axis {
  Axis(const SharedTerms& part, const Index d, Levels& levels, const Index intervals)
      : column(part.structure.site_columns[d]), values(levels.of(column)) {
    const bool is_affine = part.dependence[d] == Dependence::affine;
    const Index steps = is_affine ? 1 : intervals;
    if ((!is_affine && column != curve_column(part)) || length(values) <= steps + 1) return;
    order = is_affine ? 2 : 4;
    const double lowest = values.front();
    const double step = (values.back() - lowest) / static_cast<double>(steps);
    values.resize(steps + 1);
    for (Index k = 0; k <= steps; ++k) values[k] = lowest + step * static_cast<double>(k);
  }

  // The first of the knots that `x` is interpolated from.
  Index first_knot(const double x) const {
    const Index above = std::lower_bound(values.begin(), values.end(), x) - values.begin();
    return std::clamp<Index>(above - order / 2, 0, length(values) - order);
  }

  // Lagrange's polynomial for the k-th of them.
  double weight(const double x, const Index first, const Index k) const {
    double result = 1;
    for (Index j = first; j < first + order; ++j) {
      if (j != first + k) result *= (x - values[j]) / (values[first + k] - values[j]);
    }
    return result;
  }

  Index column;
  std::vector<double> values;
  Index order = 1;
};

// Replaces keys below `range` by their ranks, and returns the distinct keys in increasing order.
Indices rank_keys(Indices& keys, const Index range) {
  Indices distinct;
  if (range <= 4 * length(keys)) {
    Indices rank(range, 0);
    for (const Index key : keys) rank[key] = 1;
    for (Index key = 0; key < range; ++key) {
      if (std::exchange(rank[key], length(distinct)) > 0) distinct.push_back(key);
    }
    for (Index& key : keys) key = rank[key];
    return distinct;
  }
  distinct = keys;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (Index& key : keys) {
    key = std::lower_bound(distinct.begin(), distinct.end(), key) - distinct.begin();
  }
  return distinct;
}

// For each site, `width` knots and their weights: the product of those along each axis so far.
struct Stencils {
  explicit Stencils(const Matrix& sites)
      : places(sites.topRows(1)), knots(sites.rows(), 0), weights(sites.rows(), 1) {}

  void extend(const Axis& axis, const Matrix& sites) {
    Indices keys;
    std::vector<double> products;
    keys.reserve(knots.size() * axis.order);
    products.reserve(keys.capacity());
    const Index count = length(axis.values);
    for (Index s = 0; s < sites.rows(); ++s) {
      const double x = sites(s, axis.column);
      const Index first = axis.first_knot(x);
      for (Index k = 0; k < axis.order; ++k) {
        const double own = axis.weight(x, first, k);
        for (Index entry = s * width; entry < (s + 1) * width; ++entry) {
          keys.push_back(knots[entry] * count + first + k);
          products.push_back(weights[entry] * own);
        }
      }
    }
    places = expanded(rank_keys(keys, places.rows() * count), axis.column, axis.values);
    knots = std::move(keys);
    weights = std::move(products);
    width *= axis.order;
  }

  // For keys that count through `values` within each place, that place with that value in a column.
  Matrix expanded(const Indices& keys, const Index column,
                  const std::vector<double>& values) const {
    Matrix result(length(keys), places.cols());
    for (Index k = 0; k < length(keys); ++k) {
      result.row(k) = places.row(keys[k] / length(values));
      if (column >= 0) result(k, column) = values[keys[k] % length(values)];
    }
    return result;
  }

  Matrix places;  // a row for each knot, laid out like x
  Indices knots;
  std::vector<double> weights;
  Index width = 1;
};

}  // namespace

const std::vector<double>& Levels::of(const Index column) {
  std::vector<double>& values = values_[column];
  if (values.empty()) {
    const double* const data = points_.sites.col(column).data();
    values.assign(data, data + points_.n_sites());
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
  return values;
}

Index curve_column(const SharedTerms& part) {
  const std::vector<Dependence>& all = part.dependence;
  if (std::count(all.begin(), all.end(), Dependence::any) != 1) return -1;
  return part.structure
      .site_columns[std::find(all.begin(), all.end(), Dependence::any) - all.begin()];
}

KnotCount count_knots(const Split& split, const Points& points, Levels& levels,
                      const Index intervals) {
  KnotCount total;
  for (const SharedTerms& part : split.shared) {
    KnotCount own{static_cast<double>(part.structure.n_outputs), 1};
    for (Index d = 0; d < length(part.dependence); ++d) {
      const Axis axis(part, d, levels, intervals);
      if (axis.column == part.structure.output_column) continue;
      own.size *= static_cast<double>(axis.values.size());
      own.width *= static_cast<double>(axis.order);
    }
    total.size += std::min(own.size, own.width * static_cast<double>(points.size()));
    total.width += own.width;
  }
  return total;
}

Knots::Knots(const Split& split, const Points& points, Levels& levels, const Indices& intervals)
    : parts_(split.shared), knots_(0, points.size()), weights_(0, points.size()) {
  for (Index r = 0; r < length(parts_); ++r) {
    const Structure& structure = parts_[r].structure;
    Stencils stencils(points.sites);
    for (Index d = 0; d < length(structure.site_columns); ++d) {
      stencils.extend(Axis(parts_[r], d, levels, intervals[r]), points.sites);
    }

    // A knot has an entry in u for each output that uses it.
    const Index above = width();
    knots_.conservativeResize(above + stencils.width, points.size());
    weights_.conservativeResize(above + stencils.width, points.size());
    Indices keys;
    keys.reserve(stencils.width * points.size());
    for (Index i = 0; i < points.size(); ++i) {
      for (Index k = 0; k < stencils.width; ++k) {
        const Index entry = points.site[i] * stencils.width + k;
        keys.push_back(stencils.knots[entry] * structure.n_outputs + points.output[i]);
        weights_(above + k, i) = stencils.weights[entry];
      }
    }
    std::vector<double> outputs(structure.n_outputs);
    for (Index p = 0; p < structure.n_outputs; ++p) outputs[p] = static_cast<double>(p + 1);
    const Indices used = rank_keys(keys, stencils.places.rows() * structure.n_outputs);
    const Points& own =
        points_.emplace_back(stencils.expanded(used, structure.output_column, outputs), structure);
    Indices place(own.size());
    for (Index j = 0; j < own.size(); ++j) place[own.row[j]] = size() + j;
    for (Index entry = 0; entry < length(keys); ++entry) {
      knots_(above + entry % stencils.width, entry / stencils.width) =
          static_cast<int>(place[keys[entry]]);
    }
    first_.push_back(size() + own.size());
  }
}

void Knots::scatter(const Indices& rows, const ConstMatrixView& x, MatrixView total) const {
  for (Index a = 0; a < length(rows); ++a) {
    for (Index k = 0; k < width(); ++k)
      total.col(knot(k, rows[a])) += weight(k, rows[a]) * x.col(a);
  }
}

void Knots::subtract(const Indices& rows, const Matrix& u, MatrixView x) const {
  for (Index a = 0; a < length(rows); ++a) {
    for (Index k = 0; k < width(); ++k) x.col(a) -= weight(k, rows[a]) * u.col(knot(k, rows[a]));
  }
}

Matrix Knots::prior(const Covariance& whole) const {
  Matrix result = Matrix::Zero(size(), size());
  for (Index r = 0; r < length(parts_); ++r) {
    result.block(first_[r], first_[r], points_[r].size(), points_[r].size()) =
        prior_covariance(parts_[r].covariance(whole), points_[r]);
  }
  return result;
}

Matrix Knots::covariance_with(const Covariance& whole, const Points& at) const {
  Matrix result(at.size(), size());
  for (Index r = 0; r < length(parts_); ++r) {
    fill_covariance(parts_[r].covariance(whole), at, points_[r], Part::whole,
                    result.middleCols(first_[r], points_[r].size()));
  }
  return result;
}

void Knots::add_gradient(const Covariance& whole, const Matrix& alpha, const Matrix& m,
                         CovarianceGradient& total) const {
  for (Index r = 0; r < length(parts_); ++r) {
    const Index count = points_[r].size();
    parts_[r].add_gradient(contract_covariance(parts_[r].covariance(whole), points_[r],
                                               alpha.middleCols(first_[r], count).transpose(),
                                               m.block(first_[r], first_[r], count, count)),
                           total);
  }
}

Matrix Knots::directions(const Covariance& whole, const FreeParameters& free,
                         const Vector& alpha) const {
  Matrix result(free.count, size());
  for (Index r = 0; r < length(parts_); ++r) {
    const Index count = points_[r].size();
    result.middleCols(first_[r], count) =
        kernel_directions(parts_[r].covariance(whole), points_[r], free.at(Indices(count, -1)),
                          alpha.segment(first_[r], count));
  }
  return result;
}

}  // namespace coregp::block
