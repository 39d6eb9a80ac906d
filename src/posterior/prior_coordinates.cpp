#include "posterior/prior_coordinates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/spectrum.h"

namespace coregp {
namespace {

// Below this, a value on the log scale cannot be told from its lower bound.
constexpr double kLowestLog = -16;
// An sd that starts much smaller than this has no slope to grow by.
constexpr double kLowestStart = -9;

double power_of(const Link link) { return link == Link::variance ? 2 : 1; }

double floor_of(const LinkedParameter& parameter) {
  return parameter.link == Link::pivot ? 0 : parameter.lower;
}

double log_coordinate(const LinkedParameter& parameter, const double value) {
  const double excess = std::max(value - floor_of(parameter), 1e-300);
  return std::log(excess / parameter.unit) / power_of(parameter.link);
}

}  // namespace

PriorCoordinates::PriorCoordinates(std::vector<LinkedParameter> free, Prior prior,
                                   Vector output_scales)
    : free_(std::move(free)),
      prior_(std::move(prior)),
      output_scales_(std::move(output_scales)),
      lowest_(Vector::Constant(size(), -HUGE_VAL)),
      highest_(Vector::Constant(size(), HUGE_VAL)) {
  for (Index k = 0; k < n_free(); ++k) {
    indices_.push_back(free_[k].index);
    if (free_[k].link == Link::real) continue;
    lowest_[k] = kLowestLog;
    highest_[k] = log_coordinate(free_[k], free_[k].upper);
  }
}

double PriorCoordinates::value_at(const Vector& z, const Index k) const {
  const LinkedParameter& own = free_[k];
  if (own.link != Link::real) return floor_of(own) + own.unit * std::exp(power_of(own.link) * z[k]);
  return own.unit * z[k] * (own.pivot < 0 ? 1 : free_[own.pivot].unit * std::exp(z[own.pivot]));
}

Vector PriorCoordinates::values(const Vector& z, Vector values) const {
  for (Index k = 0; k < n_free(); ++k) values[indices_[k]] = value_at(z, k);
  return values;
}

Vector PriorCoordinates::coordinates(const Vector& values) const {
  Vector u(n_free());
  for (Index k = 0; k < n_free(); ++k) {
    if (free_[k].link == Link::real) continue;
    const double coordinate = log_coordinate(free_[k], values[indices_[k]]);
    const double lowest = free_[k].link == Link::positive ? kLowestLog : kLowestStart;
    u[k] = std::min(std::max(coordinate, lowest), highest_[k]);
  }
  for (Index k = 0; k < n_free(); ++k) {
    if (free_[k].link != Link::real) continue;
    u[k] = 1;
    u[k] = values[indices_[k]] / value_at(u, k);
  }
  return prior_.completed(u);
}

bool PriorCoordinates::is_within_bounds(const Vector& z) const {
  return (z.array() >= lowest_.array() - 1e-9 && z.array() <= highest_.array() + 1e-9).all();
}

Matrix PriorCoordinates::pulled_back(const Vector& z, const Matrix& x) const {
  Vector by_own(n_free());
  Vector by_pivot = Vector::Zero(n_free());
  for (Index k = 0; k < n_free(); ++k) {
    const LinkedParameter& own = free_[k];
    if (own.link != Link::real) {
      by_own[k] = power_of(own.link) * own.unit * std::exp(power_of(own.link) * z[k]);
    } else if (own.pivot < 0) {
      by_own[k] = own.unit;
    } else {
      by_own[k] = own.unit * value_at(z, own.pivot);
      by_pivot[k] = by_own[k] * z[k];
    }
  }
  Matrix result = by_own.asDiagonal() * x;
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index k = 0; k < n_free(); ++k) {
      if (free_[k].pivot >= 0) result(free_[k].pivot, j) += by_pivot[k] * x(k, j);
    }
  }
  return result;
}

Vector PriorCoordinates::gradient(const Vector& z, Model& model) const {
  Vector result = prior_.gradient(z);
  result.head(n_free()) += pulled_back(z, take_rows(model.differentiate({}).gradient, indices_));
  return result;
}

// B is quadratic in W, so with G the gradient over B, each column of W has the further curvature
// -(G + G'). The average information holds about half of that where the column explains the data,
// as in ParameterMap. Without the other half, steps overshoot twofold whenever an output is nearly
// a combination of others. Only the positive part is added, to keep the sum positive.
void PriorCoordinates::add_loading_curvature(const Structure& structure,
                                             Derivatives& derivatives) const {
  Indices position(derivatives.gradient.size(), -1);
  for (Index k = 0; k < n_free(); ++k) position[indices_[k]] = k;
  for (Index q = 0; q < length(structure.terms); ++q) {
    const auto& spec = structure.terms[q].outputs;
    if (!spec || spec->rank == 0 || !derivatives.by_b[q].allFinite()) continue;
    const Matrix whole = -(derivatives.by_b[q] + derivatives.by_b[q].transpose());
    const Spectrum spectrum(output_scales_.asDiagonal() * whole * output_scales_.asDiagonal());
    const Matrix positive =
        square(Matrix(output_scales_.cwiseInverse().asDiagonal() * spectrum.vectors *
                      spectrum.values.cwiseMax(0).cwiseSqrt().asDiagonal()));
    for (Index r = 0; r < spec->rank; ++r) {
      for (Index b = 0; b < structure.n_outputs; ++b) {
        for (Index a = 0; a < structure.n_outputs; ++a) {
          const Index row = position[spec->w_index(a, r)];
          const Index col = position[spec->w_index(b, r)];
          if (row >= 0 && col >= 0) derivatives.information(row, col) += positive(a, b) / 2;
        }
      }
    }
  }
}

Quadratic PriorCoordinates::quadratic(const Vector& z, Model& model) const {
  Derivatives derivatives = model.differentiate(indices_);
  add_loading_curvature(model.problem().structure, derivatives);
  const Vector slope = pulled_back(z, take_rows(derivatives.gradient, indices_));
  Quadratic result(z, prior_.gradient(z), prior_.precision(z));
  result.gradient.head(n_free()) += slope;
  result.information.topLeftCorner(n_free(), n_free()) +=
      pulled_back(z, pulled_back(z, derivatives.information).transpose());
  for (Index k = 0; k < n_free(); ++k) {
    if (free_[k].link != Link::variance && free_[k].link != Link::pivot) continue;
    // S grows as exp(2u), which adds -2 slope to minus the Hessian. That is nearly all of it for a
    // variance that is far too large, where the average information vanishes. For a pivot, a
    // quarter of it is already in the curvature of W.
    result.information(k, k) +=
        std::max(0.0, (free_[k].link == Link::pivot ? -1.5 : -2) * slope[k]);
  }
  // Many coordinates may each have far to go, and the radius bounds their joint length.
  result.scale.setConstant(std::max(1.5, 0.3 * std::sqrt(static_cast<double>(size()))));
  result.lowest_step = lowest_ - z;
  result.highest_step = highest_ - z;
  return result;
}

}  // namespace coregp
