#include "inference/parameter_map.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "linalg/spectrum.h"

namespace coregp {
namespace {

// A term's amplitude is taken multiplicatively once the root of its information is well above this.
constexpr double kFaintAmplitude = 0.3;
// And a column of W explains about half of what it could at this root of its information.
constexpr double kResolvedLoading = 10;

double coordinate_of(const Parameter& parameter, const double value) {
  switch (parameter.role) {
    case Role::positive:
      return std::log(value);
    case Role::variance:
      return std::sqrt(std::max(0.0, value - parameter.lower) / parameter.unit);
    default:
      return value / parameter.unit;
  }
}

// A value, and its first two derivatives in z.
struct Curve {
  Curve(const Parameter& parameter, const double z) {
    if (parameter.role == Role::positive) {
      value = slope = bend = std::exp(z);
    } else if (parameter.role == Role::variance) {
      value = parameter.lower + parameter.unit * z * z;
      slope = 2 * parameter.unit * z;
      bend = 2 * parameter.unit;
    } else {
      value = parameter.unit * z;
      slope = parameter.unit;
    }
  }
  double value = 0;
  double slope = 0;
  double bend = 0;
};

}  // namespace

ParameterMap::ParameterMap(const Structure& structure, std::vector<Parameter> free)
    : structure_(structure), free_(std::move(free)), lowest_(size()), highest_(size()) {
  for (Index k = 0; k < size(); ++k) {
    const Parameter& parameter = free_[k];
    indices_.push_back(parameter.index);
    highest_[k] = coordinate_of(parameter, parameter.upper);
    lowest_[k] =
        parameter.role == Role::variance ? -highest_[k] : coordinate_of(parameter, parameter.lower);
  }
  probed_ = indices_;
  for (Index k = 0; k < size(); ++k)
    variance_of_.push_back(free_[k].role == Role::variance ? k : -1);
  for (const Term& term : structure.terms) {
    if (!term.outputs) continue;
    Indices members;
    for (Index k = 0; k < size(); ++k) {
      const Index own = indices_[k] - term.outputs->offset;
      if (own < 0 || own >= term.outputs->n_parameters) continue;
      members.push_back(k);
      const Index kappa = term.outputs->kappa_index(own % structure.n_outputs);
      variance_of_[k] = std::find(probed_.begin(), probed_.end(), kappa) - probed_.begin();
      if (variance_of_[k] == length(probed_)) probed_.push_back(kappa);
    }
    if (std::find(amplitudes_.begin(), amplitudes_.end(), members) == amplitudes_.end()) {
      amplitudes_.push_back(std::move(members));
    }
  }
}

Vector ParameterMap::coordinates(const Vector& values) const {
  Vector z(size());
  for (Index k = 0; k < size(); ++k) z[k] = coordinate_of(free_[k], values[indices_[k]]);
  return z.cwiseMax(lowest_).cwiseMin(highest_);
}

Vector ParameterMap::values(const Vector& z, Vector values) const {
  for (Index k = 0; k < size(); ++k) values[indices_[k]] = Curve(free_[k], z[k]).value;
  return values;
}

// The data often fix only the ratio of a term's variance to a power of its length scale. That ridge
// is straight if both move on the log scale, so the part of a step that scales B as a whole is
// taken multiplicatively.
Vector ParameterMap::move(const Quadratic& from, const Vector& step) const {
  Vector result = from.z + step;
  for (const Indices& members : amplitudes_) {
    const double growth = growth_rate(from, members).dot(step);
    for (const Index k : members) result[k] = std::exp(growth) * (result[k] - growth * from.z[k]);
  }
  return result.cwiseMax(lowest_).cwiseMin(highest_);
}

// It fades out for a term that the data barely notice, which must be able to reach zero.
Vector ParameterMap::growth_rate(const Quadratic& at, const Indices& members) {
  Vector result = Vector::Zero(at.z.size());
  for (const Index k : members) result[k] = at.weights[k] * at.z[k];
  return result / (result.dot(at.z) + kFaintAmplitude);
}

Vector ParameterMap::slopes(const Vector& z) const {
  Vector result(size());
  for (Index k = 0; k < size(); ++k) result[k] = Curve(free_[k], z[k]).slope;
  return result;
}

Quadratic ParameterMap::quadratic(const Vector& z, Model& model) const {
  const Derivatives derivatives = model.differentiate(probed_);
  const Vector slope = slopes(z);
  Quadratic result{z,
                   slope.cwiseProduct(take_rows(derivatives.gradient, indices_)),
                   slope.asDiagonal() * derivatives.information.topLeftCorner(size(), size()) *
                       slope.asDiagonal(),
                   Matrix::Zero(size(), size()),
                   {},
                   Vector::Ones(size()),
                   Vector::Zero(size()),
                   lowest_ - z,
                   highest_ - z};
  const double per_output = static_cast<double>(model.problem().points.size()) /
                            static_cast<double>(structure_.n_outputs);
  for (Index k = 0; k < size(); ++k) {
    const Parameter& parameter = free_[k];
    const bool is_variance = parameter.role == Role::variance;
    if (is_variance) result.bending(k, k) = -2 * parameter.unit * derivatives.gradient[indices_[k]];
    if (is_variance) result.reach[k] = std::max(1.0, std::abs(z[k]));
    if (const Index v = variance_of_[k]; v >= 0) {
      // The average information vanishes for a variance that is far too large, but the expected
      // information is at least 2 gradient² / n.
      const double fall = std::min(0.0, derivatives.gradient[probed_[v]]);
      const double information =
          std::abs(derivatives.information(v, v)) + 2 * fall * fall / per_output;
      result.weights[k] =
          std::sqrt(information) * parameter.unit * (is_variance ? 1 : parameter.unit);
    }
  }
  bend_loadings(derivatives, result);
  result.roughness = result.weights.asDiagonal();
  for (const Indices& members : amplitudes_) {
    // The weighted square of δ - (u'δ) z.
    const Vector u = growth_rate(result, members);
    double size = 0;
    for (const Index k : members) size += result.weights[k] * z[k] * z[k];
    const double amplitude = std::max(1.0, take_rows(z, members).norm() / 2);
    for (const Index k : members) result.reach[k] = amplitude;
    add_square(-(size + 2 * kFaintAmplitude), u, result.roughness);
  }
  mirror_lower(result.roughness);
  return result;
}

// B is quadratic in W, so the derivative for B bends the objective within each column of W. Where
// a column explains the data, the average information already holds half of that bend: counting it
// twice would make steps far too short whenever the rank cannot match all of the correlations.
void ParameterMap::bend_loadings(const Derivatives& derivatives, Quadratic& at) const {
  for (Index q = 0; q < length(structure_.terms); ++q) {
    const auto& spec = structure_.terms[q].outputs;
    if (!spec) continue;
    const auto coordinate = [&](const Index parameter) -> Index {
      return std::lower_bound(indices_.begin(), indices_.end(), parameter) - indices_.begin();
    };
    const auto entry = [&](const Index k) {
      return std::div(indices_[k] - spec->offset, spec->n_outputs());
    };
    const Index begin = coordinate(spec->offset);
    const Index end = coordinate(spec->kappa_index(0));
    // W in the units that the data resolve. The share runs from I, at W = 0, to I / 2.
    Matrix resolved = Matrix::Zero(spec->rank, spec->n_outputs());
    for (Index k = begin; k < end; ++k) {
      resolved(entry(k).quot, entry(k).rem) = at.z[k] * std::sqrt(at.weights[k] / kResolvedLoading);
    }
    if (!resolved.allFinite()) continue;
    const Spectrum strength(square(resolved));
    const Vector shares = 0.5 + 0.5 / (1 + strength.values.array().abs());
    const Matrix share = square(Matrix(strength.vectors * shares.cwiseSqrt().asDiagonal()));
    const Matrix& by_b = derivatives.by_b[q];
    for (Index k = begin; k < end; ++k) {
      const auto b = entry(k);
      for (Index j = begin; j < end; ++j) {
        const auto a = entry(j);
        at.bending(j, k) -= share(a.quot, b.quot) * (by_b(a.rem, b.rem) + by_b(b.rem, a.rem)) *
                            free_[j].unit * free_[k].unit;
      }
    }
  }
}

}  // namespace coregp
