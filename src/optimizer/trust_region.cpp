#include "optimizer/trust_region.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "linalg/products.h"

namespace coregp {
namespace {

// These thresholds are gains in the objective, a log density.
constexpr double kLeastSaddleGain = 1e-3;
constexpr double kRoughlyConverged = 1e-3;
constexpr double kLostInRounding = 1e-2;
// The curvature is steady enough for BFGS only where steps gain less than the first of these, or
// the second for each observation.
constexpr double kNearOptimum = 3;
constexpr double kNearOptimumEach = 1e-3;
// On a flat ridge the predicted gain can stay this small for a long time without falling further.
constexpr double kFlat = 1e-4;
constexpr int kFlatIterations = 8;

constexpr std::size_t kSecantsKept = 5;
constexpr double kLargestRadius = 2;

class TrustRegion {
 public:
  TrustRegion(Objective& objective, Optimum start)
      : objective_(objective), best_(std::move(start)) {
    update_local_model();
  }

  Optimum run(const Stopping& stopping) {
    std::optional<Outcome> outcome;
    for (Index iteration = 0; !outcome; ++iteration) {
      outcome = iterate(stopping, iteration == stopping.max_iterations);
    }
    best_.outcome = *outcome;
    return std::move(best_);
  }

 private:
  // Tries one step, or says why the search ends.
  std::optional<Outcome> iterate(const Stopping& stopping, const bool is_last) {
    if (!local_) return Outcome::stalled;
    // An accepted step replaces local_, but the model from before the step is needed after it.
    const std::shared_ptr<const LocalModel> local = local_;
    const Matrix corrected = local->corrected(best_.secants);
    const Matrix& curvature = prefers_secants_ ? corrected : local->curvature();
    const Step step = local->step(curvature, region_);
    const bool is_full = region_.radius >= 1 && region_.quartic_factor <= 1;
    // Convergence is judged by what a step could gain if the region had not shrunk.
    const double remaining = is_full ? step.gain : local->step(curvature, Region()).gain;
    flat_iterations_ = remaining < kFlat ? flat_iterations_ + 1 : 0;

    const Step off_saddle = local->saddle_step(saddle_region_);
    const bool is_saddle = off_saddle.gain > std::max(kLeastSaddleGain, 3 * remaining);
    if (!is_saddle && is_settled(remaining, stopping)) return Outcome::converged;
    if (is_last) return Outcome::iteration_limit;
    if (is_saddle) {
      if (!(attempt(off_saddle) > 0.1))
        saddle_region_ = {off_saddle.length / 4, saddle_region_.quartic_factor * 10};
      best_.secants.clear();
      return std::nullopt;
    }
    if (region_.radius < 1e-9 || step.gain < 1e-3 * std::min(stopping.tolerance, 1e-7)) {
      return remaining < kLostInRounding ? Outcome::precision_limit : Outcome::stalled;
    }

    const Quadratic& before = local->at();
    const double ratio = attempt(step);
    resize_region(step, ratio, before);
    if (local_ && ratio > 0 && ratio * step.gain < near_optimum()) {
      add_secant({local_->at().z - before.z, before.gradient - local_->at().gradient},
                 local->curvature(), corrected);
    } else {
      best_.secants.clear();
    }
    return std::nullopt;
  }

  double near_optimum() const {
    return std::max(kNearOptimum,
                    kNearOptimumEach * static_cast<double>(objective_.n_observations()));
  }

  bool is_settled(const double remaining, const Stopping& stopping) const {
    return remaining < stopping.tolerance || flat_iterations_ > kFlatIterations ||
           (remaining < kRoughlyConverged && best_.value < stopping.incumbent);
  }

  // Accepts the step if it gains. Returns the ratio of the actual gain to the predicted one.
  double attempt(const Step& step) {
    Vector z = objective_.move(local_->at(), step.change);
    const double value = objective_.value(z, 1e-3 * step.gain);
    const double ratio = (value - best_.value) / step.gain;
    if (ratio > 0) {
      best_.z = std::move(z);
      best_.value = value;
      update_local_model();
    }
    return ratio;
  }

  void update_local_model() {
    Quadratic at = objective_.quadratic(best_.z);
    const bool is_finite =
        (at.information + at.second_order).allFinite() && at.gradient.allFinite();
    local_ = is_finite ? std::make_shared<const LocalModel>(std::move(at)) : nullptr;
  }

  void resize_region(const Step& step, const double ratio, const Quadratic& from) {
    if (ratio > 0.7) {
      region_ = {std::clamp(2 * step.length, region_.radius, kLargestRadius),
                 std::max(1.0, region_.quartic_factor / 4)};
    } else if (!(ratio > 0) && prefers_secants_ && !best_.secants.empty()) {
      // The BFGS updates may be at fault. The caller drops them, so the same length is tried again.
      region_.radius = std::min(region_.radius, step.length);
    } else if (!(ratio > 0.25)) {
      // After a loss, shrink to the top of the parabola through the slope and the new value.
      const double shrink = ratio > 0 ? 0.5 : (ratio > -2 ? 1 / (2 - ratio) : 0.25);
      const double form = step.change.dot(Vector(product(from.quartic, step.change)));
      // The quartic term is strengthened only if it played a part in this step.
      if (region_.quartic_factor * form * form > 0.04 * step.gain) region_.quartic_factor /= shrink;
      region_.radius = step.length * shrink;
    }
  }

  // The next step uses whichever curvature would have predicted this one better.
  void add_secant(Secant secant, const Matrix& plain, const Matrix& corrected) {
    const auto misfit = [&](const Matrix& curvature) {
      return std::abs(
          secant.step.dot(secant.gradient_change - Vector(product(curvature, secant.step))));
    };
    if (!best_.secants.empty()) prefers_secants_ = misfit(corrected) < misfit(plain);
    best_.secants.push_back(std::move(secant));
    if (best_.secants.size() > kSecantsKept) best_.secants.pop_front();
  }

  Objective& objective_;
  Optimum best_;
  std::shared_ptr<const LocalModel> local_;  // at the best point; null if it is not finite
  Region region_;
  Region saddle_region_;
  bool prefers_secants_ = true;
  int flat_iterations_ = 0;
};

}  // namespace

Optimum maximize(Objective& objective, Optimum start, const Stopping& stopping) {
  return TrustRegion(objective, std::move(start)).run(stopping);
}

}  // namespace coregp
