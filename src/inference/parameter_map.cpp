#include "inference/parameter_map.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace coregp {
namespace {
double knob(const char* name, double fallback) { const char* v = std::getenv(name); return v ? std::atof(v) : fallback; }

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
  for (const Term& term : structure.terms) {
    if (!term.outputs) continue;
    Indices members;
    for (Index k = 0; k < size(); ++k) {
      const Index own = indices_[k] - term.outputs->offset;
      if (own >= 0 && own < term.outputs->n_parameters) members.push_back(k);
    }
    if (std::find(amplitudes_.begin(), amplitudes_.end(), members) == amplitudes_.end()) {
      amplitudes_.push_back(std::move(members));
    }
  }
  if (knob("AMP", 1) == 0) amplitudes_.clear();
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
Vector ParameterMap::move(const Vector& z, const Vector& step) const {
  Vector result = z + step;
  for (const Indices& members : amplitudes_) {
    const Vector own = take_rows(z, members);
    const double growth = own.dot(Vector(take_rows(step, members))) / (own.squaredNorm() + 1e-2);
    for (const Index k : members) result[k] = std::exp(growth) * (result[k] - growth * z[k]);
  }
  return result.cwiseMax(lowest_).cwiseMin(highest_);
}

Vector ParameterMap::slopes(const Vector& z) const {
  Vector result(size());
  for (Index k = 0; k < size(); ++k) result[k] = Curve(free_[k], z[k]).slope;
  return result;
}

Quadratic ParameterMap::quadratic(const Vector& z, const Derivatives& derivatives) const {
  Vector slopes(size());
  Quadratic result{Vector(size()), {}, Matrix::Zero(size(), size())};
  const double up = knob("UP", 1), down = knob("DOWN", 1), lg = knob("LG", 0);
  for (Index k = 0; k < size(); ++k) {
    const Curve curve(free_[k], z[k]);
    const double by_value = derivatives.gradient[indices_[k]];
    slopes[k] = curve.slope;
    result.gradient[k] = by_value * curve.slope;
    if (free_[k].role == Role::variance) result.bending(k, k) = -by_value * curve.bend * (by_value > 0 ? up : down);
    else result.bending(k, k) = -by_value * curve.bend * lg;
  }
  result.information = slopes.asDiagonal() * derivatives.information * slopes.asDiagonal();
  bend_loadings(derivatives, result.bending);
  return result;
}

// B is quadratic in W, which contributes the derivative for B between entries of one column.
void ParameterMap::bend_loadings(const Derivatives& derivatives, Matrix& bending) const {
  for (Index q = 0; q < length(structure_.terms); ++q) {
    const auto& spec = structure_.terms[q].outputs;
    if (!spec) continue;
    const Index n_outputs = spec->n_outputs();
    const Matrix& by_b = derivatives.by_b[q];
    const auto begin = std::lower_bound(indices_.begin(), indices_.end(), spec->offset);
    const auto end = std::lower_bound(begin, indices_.end(), spec->kappa_index(0));
    for (Index j = begin - indices_.begin(); j < end - indices_.begin(); ++j) {
      for (Index k = begin - indices_.begin(); k < end - indices_.begin(); ++k) {
        const auto a = std::div(indices_[j] - spec->offset, n_outputs);
        const auto b = std::div(indices_[k] - spec->offset, n_outputs);
        if (a.quot != b.quot) continue;
        bending(j, k) -= (by_b(a.rem, b.rem) + by_b(b.rem, a.rem)) * free_[j].unit * free_[k].unit;
      }
    }
  }
}

bool ParameterMap::is_blocked(const Index k, const Vector& z, const Vector& gradient) const {
  return (z[k] <= lowest_[k] && gradient[k] <= 0) || (z[k] >= highest_[k] && gradient[k] >= 0);
}

}  // namespace coregp
