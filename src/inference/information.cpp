#include "inference/information.h"

#include <cmath>

namespace coregp {

namespace {

// Each parameter costs an evaluation. Beyond this many, the average information stands in if the
// solver has it.
constexpr Index kMostDifferenced = 100;

}  // namespace

Information observed_information(Model& model, const ParameterMap& map, const Vector& values,
                                 const Abilities& solver, const std::function<void()>& report) {
  const auto gradient_at = [&](const Vector& z) -> Vector {
    model.evaluate(map.values(z, values));
    return map.slopes(z).cwiseProduct(take_rows(model.differentiate({}).gradient, map.indices()));
  };
  const Vector centre = map.coordinates(values);
  model.evaluate(map.values(centre, values));
  const Quadratic local = map.quadratic(centre, model);
  const auto scale = local.scale.asDiagonal();
  const Vector slopes = scale * map.slopes(centre);
  // At a zero variance the curvature can vanish although the objective falls, as z⁴. A quarter of
  // the curvature that would match that fall at the 95% level leaves room for trade-offs.
  Matrix result = Matrix::Zero(map.size(), map.size());
  for (Index k = 0; k < map.size(); ++k) {
    if (map.is_variance(k) && local.information(k, k) < 0.01 * local.quartic_weights[k]) {
      result(k, k) = 0.5 * local.quartic_weights[k];
    }
  }
  if (map.size() > kMostDifferenced && !model.is_variational() && solver.has_exact_curvature) {
    return {scale * (result + local.information + local.second_order) * scale, slopes};
  }
  // A step is a small share of a standard error. One-sided differences halve the work on large
  // data, where the objective is nearly quadratic over that distance.
  const bool is_central = model.is_variational() || model.problem().points.size() < 1500;
  const double share = model.is_variational() ? 2e-2 : 1e-3;
  for (Index k = 0; k < map.size(); ++k) {
    const double curvature = std::abs(local.information(k, k)) + std::abs(local.second_order(k, k));
    const Vector step = Vector::Unit(map.size(), k) * share / std::sqrt(curvature + 10);
    const Vector before = is_central ? gradient_at(centre - step) : local.gradient;
    result.col(k) += (before - gradient_at(centre + step)) / (is_central ? 2 * step[k] : step[k]);
    if (report) report();
  }
  return {0.5 * (scale * (result + result.transpose()) * scale), slopes};
}

}  // namespace coregp
