#include "inference/parameter_map.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "linalg/spectrum.h"

namespace coregp {
namespace {

// The weighted square of a term's coordinates, Σ w z², is about the number of standard errors by
// which its B differs from zero. Well above this, B is scaled multiplicatively.
constexpr double kFaintTerm = 0.3;
// At this weighted square, a column of W counts as half determined by the data.
constexpr double kDeterminedColumn = 10;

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

// A value, and its derivative in z.
struct Transformed {
  Transformed(const Parameter& parameter, const double z) {
    if (parameter.role == Role::positive) {
      value = slope = std::exp(z);
    } else if (parameter.role == Role::variance) {
      value = parameter.lower + parameter.unit * z * z;
      slope = 2 * parameter.unit * z;
    } else {
      value = parameter.unit * z;
      slope = parameter.unit;
    }
  }
  double value = 0;
  double slope = 0;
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
  informed_ = indices_;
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
      variance_of_[k] = std::find(informed_.begin(), informed_.end(), kappa) - informed_.begin();
      if (variance_of_[k] == length(informed_)) informed_.push_back(kappa);
    }
    if (std::find(b_coordinates_.begin(), b_coordinates_.end(), members) == b_coordinates_.end()) {
      b_coordinates_.push_back(std::move(members));
    }
  }
}

Vector ParameterMap::coordinates(const Vector& values) const {
  Vector z(size());
  for (Index k = 0; k < size(); ++k) z[k] = coordinate_of(free_[k], values[indices_[k]]);
  return z.cwiseMax(lowest_).cwiseMin(highest_);
}

Vector ParameterMap::values(const Vector& z, Vector values) const {
  for (Index k = 0; k < size(); ++k) values[indices_[k]] = Transformed(free_[k], z[k]).value;
  return values;
}

// The data often fix only the ratio of a term's variance to a power of its length scale. That ridge
// is straight if both move on the log scale, so the part of a step that scales B as a whole is
// taken multiplicatively.
Vector ParameterMap::move(const Quadratic& from, const Vector& step) const {
  Vector result = from.z + step;
  for (const Indices& members : b_coordinates_) {
    const double growth = growth_rate(from, members).dot(step);
    for (const Index k : members) result[k] = std::exp(growth) * (result[k] - growth * from.z[k]);
  }
  return result.cwiseMax(lowest_).cwiseMin(highest_);
}

// The weighted least-squares coefficient of δ on z. It is shrunk to zero for a term that the data
// barely notice: multiplicative steps could never take such a term to B = 0.
Vector ParameterMap::growth_rate(const Quadratic& at, const Indices& members) {
  Vector result = Vector::Zero(at.z.size());
  for (const Index k : members) result[k] = at.quartic_weights[k] * at.z[k];
  return result / (result.dot(at.z) + kFaintTerm);
}

Vector ParameterMap::slopes(const Vector& z) const {
  Vector result(size());
  for (Index k = 0; k < size(); ++k) result[k] = Transformed(free_[k], z[k]).slope;
  return result;
}

// By the chain rule, minus the Hessian in z is J' I J - Σ_θ (∂ℓ/∂θ) ∂²θ/∂z², with J = ∂θ/∂z. The
// second part is kept for the variances and B, where it is all the curvature there is at z = 0. On
// the log scale it vanishes at the optimum, and is left out.
Quadratic ParameterMap::quadratic(const Vector& z, Model& model) const {
  const Derivatives derivatives = model.differentiate(informed_);
  const Vector slope = slopes(z);
  Quadratic result(z, slope.cwiseProduct(take_rows(derivatives.gradient, indices_)),
                   slope.asDiagonal() * derivatives.information.topLeftCorner(size(), size()) *
                       slope.asDiagonal());
  result.lowest_step = lowest_ - z;
  result.highest_step = highest_ - z;
  for (Index k = 0; k < size(); ++k) {
    if (!is_variance(k)) continue;
    result.second_order(k, k) = -2 * free_[k].unit * derivatives.gradient[indices_[k]];
    result.scale[k] = std::max(1.0, std::abs(z[k]));
  }
  for (const Indices& members : b_coordinates_) {
    const double scale = std::max(1.0, take_rows(z, members).norm() / 2);
    for (const Index k : members) result.scale[k] = scale;
  }
  add_quartic(derivatives, model.problem().points.size(), result);
  add_second_order_of_w(derivatives, result);
  return result;
}

// The log-likelihood is nearer to quadratic in a variance θ than in its coordinate. With gradient g
// and information I it gains gΔ - IΔ²/2 from a change Δ, and for θ = lower + unit z² a step δ makes
// Δ = unit (2zδ + δ²). The terms in δ and δ² are the quadratic model. The term in δ³ vanishes at
// z = 0, where the quadratic model is weakest, and is dropped. That leaves
//
//   -(w δ²)² / 2, with the weight w = √I unit.
//
// Likewise a step δ in a column of W changes B[p, p'] by unit_p unit_p' δ_p δ_p' at second order.
// B[p, p] has the information I_p of kappa[p], and if the outputs were uncorrelated, an entry off
// the diagonal would have 2 √(I_p I_p'). The sum over the entries is then -(Σ_p w_p δ_p²)² / 2,
// with w_p = √I_p unit_p². One square of the sum over all coordinates bounds the sum of these
// squares, so the quartic term is -(δ'Qδ)² / 2 with Q = diag(w).
//
// The part γz of a step, with γ = u'δ, only scales B. move() takes it multiplicatively, so it is
// exempt. With s = Σ w z² and u = wz / (s + kFaintTerm), what remains is
//
//   Σ w (δ - γz)² = δ'(diag(w) - (s + 2 kFaintTerm) uu')δ.
void ParameterMap::add_quartic(const Derivatives& derivatives, const Index n_observations,
                               Quadratic& at) const {
  const double per_output =
      static_cast<double>(n_observations) / static_cast<double>(structure_.n_outputs);
  for (Index k = 0; k < size(); ++k) {
    const Index v = variance_of_[k];
    if (v < 0) continue;
    // The average information vanishes for a variance that is far too large, but the expected
    // information is at least 2 gradient² / n.
    const double descent = std::min(0.0, derivatives.gradient[informed_[v]]);
    const double information =
        std::abs(derivatives.information(v, v)) + 2 * descent * descent / per_output;
    const double unit = free_[k].unit;
    at.quartic_weights[k] = std::sqrt(information) * unit * (is_variance(k) ? 1 : unit);
  }
  at.quartic = at.quartic_weights.asDiagonal();
  for (const Indices& members : b_coordinates_) {
    double s = 0;
    for (const Index k : members) s += at.quartic_weights[k] * at.z[k] * at.z[k];
    add_square(-(s + 2 * kFaintTerm), growth_rate(at, members), at.quartic);
  }
  mirror_lower(at.quartic);
}

// B is quadratic in W. With G = ∂ℓ/∂B, that adds -(G + G') to minus the Hessian within each column
// of W. For a column that the data determine, the average information already holds half of this
// term, so only the other half is added. All of it would make steps far too short whenever the rank
// cannot match every correlation, for then G stays large at the optimum.
void ParameterMap::add_second_order_of_w(const Derivatives& derivatives, Quadratic& at) const {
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
    // W', weighted. The share of the term that is added is a matrix, so that it turns with any
    // rotation of the columns. It runs from I, at W = 0, to I / 2.
    Matrix weighted = Matrix::Zero(spec->rank, spec->n_outputs());
    for (Index k = begin; k < end; ++k) {
      weighted(entry(k).quot, entry(k).rem) =
          at.z[k] * std::sqrt(at.quartic_weights[k] / kDeterminedColumn);
    }
    if (!weighted.allFinite()) continue;
    const Spectrum strength(square(weighted));
    const Vector shares = 0.5 + 0.5 / (1 + strength.values.array().abs());
    const Matrix share = square(Matrix(strength.vectors * shares.cwiseSqrt().asDiagonal()));
    const Matrix& by_b = derivatives.by_b[q];
    for (Index k = begin; k < end; ++k) {
      const auto b = entry(k);
      for (Index j = begin; j < end; ++j) {
        const auto a = entry(j);
        at.second_order(j, k) -= share(a.quot, b.quot) * (by_b(a.rem, b.rem) + by_b(b.rem, a.rem)) *
                                 free_[j].unit * free_[k].unit;
      }
    }
  }
}

}  // namespace coregp
