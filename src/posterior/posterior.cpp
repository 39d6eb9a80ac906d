#include "posterior/posterior.h"

#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// Of the ELBO. An error this small changes a draw's probability by a few per cent.
constexpr double kSamplingAccuracy = 0.02;

}  // namespace

Posterior::Posterior(Model& model, const PriorCoordinates& coordinates, Vector held,
                     std::function<void()> report)
    : model_(model),
      coordinates_(coordinates),
      held_(std::move(held)),
      report_(std::move(report)) {}

double Posterior::log_density(const Vector& z) {
  check_interrupt();
  if (report_) report_();
  if (!coordinates_.is_within_bounds(z)) return -HUGE_VAL;
  try {
    const double objective = model_.evaluate(coordinates_.values(z, held_), kSamplingAccuracy);
    last_ = z;
    return objective + coordinates_.log_prior(z);
  } catch (const NotPositiveDefinite&) {
    return -HUGE_VAL;
  }
}

Density::Value Posterior::evaluate(const Vector& z) {
  const double value = log_density(z);
  if (!std::isfinite(value)) return {-HUGE_VAL, {}};
  try {
    return {value, coordinates_.gradient(z, model_)};
  } catch (const NotPositiveDefinite&) {
    return {-HUGE_VAL, {}};
  }
}

}  // namespace coregp
