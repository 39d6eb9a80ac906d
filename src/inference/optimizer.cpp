#include "inference/optimizer.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "inference/step.h"
#include "linalg/products.h"

namespace coregp {
namespace {

// All of these are differences of log-likelihood.
constexpr double kWorthAnEscape = 1e-3;
constexpr double kRoughlyConverged = 1e-3;
constexpr double kLostInRounding = 1e-2;
// Secants describe the curvature only where steps gain less than this, or this for each
// observation.
constexpr double kNearOptimum = 3;
constexpr double kNearOptimumEach = 1e-3;
// On a flat ridge the predicted gain can stay this small for a long time without falling further.
constexpr double kFlat = 1e-4;
constexpr int kFlatIterations = 8;

constexpr std::size_t kSecantsKept = 5;
constexpr double kLargestRadius = 2;

class Climber {
 public:
  Climber(Model& model, const ParameterMap& map, const Evaluate& evaluate, Optimum start)
      : model_(model), map_(map), evaluate_(evaluate), best_(std::move(start)) {
    arrive(map.coordinates(best_.parameters));
  }

  Optimum run(const Stopping& stopping) {
    std::optional<Outcome> outcome;
    for (Index iteration = 0; !outcome; ++iteration) {
      outcome = iterate(stopping, iteration == stopping.max_iterations);
    }
    best_.outcome = *outcome;
    // The coordinate of a variance may have turned negative, and will not start so again.
    for (Index k = 0; local_ && k < map_.size(); ++k) {
      if (!map_.is_variance(k) || local_->at().z[k] >= 0) continue;
      for (Secant& secant : best_.secants) {
        secant.step[k] *= -1;
        secant.fall[k] *= -1;
      }
    }
    return std::move(best_);
  }

 private:
  std::optional<Outcome> iterate(const Stopping& stopping, const bool is_last) {
    if (!local_) return Outcome::stalled;
    // It outlives the move away from it.
    const std::shared_ptr<const LocalModel> local = local_;
    const Matrix corrected = local->corrected(best_.secants);
    const Matrix& curvature = prefers_secants_ ? corrected : local->curvature();
    const Step step = local->step(curvature, trust_);
    const bool is_full = trust_.radius >= 1 && trust_.caution <= 1;
    const double remaining = is_full ? step.gain : local->step(curvature, Trust()).gain;
    flat_iterations_ = remaining < kFlat ? flat_iterations_ + 1 : 0;

    const Step escape = local->escape(escape_trust_);
    const bool is_saddle = escape.gain > std::max(kWorthAnEscape, 3 * remaining);
    if (!is_saddle && is_settled(remaining, stopping)) return Outcome::converged;
    if (is_last) return Outcome::iteration_limit;
    if (is_saddle) {
      if (!(attempt(escape) > 0.1)) escape_trust_ = {escape.length / 4, escape_trust_.caution * 10};
      best_.secants.clear();
      return std::nullopt;
    }
    if (trust_.radius < 1e-9 || step.gain < 1e-3 * std::min(stopping.tolerance, 1e-7)) {
      return remaining < kLostInRounding ? Outcome::precision_limit : Outcome::stalled;
    }

    const Quadratic& before = local->at();
    const double ratio = attempt(step);
    adjust_trust(step, ratio, before);
    if (local_ && ratio > 0 && ratio * step.gain < near_optimum()) {
      remember({local_->at().z - before.z, before.gradient - local_->at().gradient},
               local->curvature(), corrected);
    } else {
      best_.secants.clear();
    }
    return std::nullopt;
  }

  double near_optimum() const {
    return std::max(kNearOptimum,
                    kNearOptimumEach * static_cast<double>(model_.problem().points.size()));
  }

  bool is_settled(const double remaining, const Stopping& stopping) const {
    return remaining < stopping.tolerance || flat_iterations_ > kFlatIterations ||
           (remaining < kRoughlyConverged && best_.value < stopping.incumbent);
  }

  // Moves if the step gains. Returns the gain as a share of the predicted one.
  double attempt(const Step& step) {
    const Vector z = map_.move(local_->at(), step.change);
    Vector parameters = map_.values(z, best_.parameters);
    const double value =
        evaluate_(parameters, std::clamp(1e-3 * step.gain, Model::kFullAccuracy, 0.1));
    const double ratio = (value - best_.value) / step.gain;
    if (ratio > 0) {
      best_.parameters = std::move(parameters);
      best_.value = value;
      arrive(z);
    }
    return ratio;
  }

  // The model was last evaluated at z.
  void arrive(const Vector& z) {
    Quadratic at = map_.quadratic(z, model_);
    const bool is_finite = (at.information + at.bending).allFinite() && at.gradient.allFinite();
    local_ = is_finite ? std::make_shared<const LocalModel>(std::move(at)) : nullptr;
    best_.sites = model_.sites();
  }

  void adjust_trust(const Step& step, const double ratio, const Quadratic& from) {
    if (ratio > 0.7) {
      trust_ = {std::clamp(2 * step.length, trust_.radius, kLargestRadius),
                std::max(1.0, trust_.caution / 4)};
    } else if (!(ratio > 0) && prefers_secants_ && !best_.secants.empty()) {
      // The secants take the blame, and the same length is tried without them.
      trust_.radius = std::min(trust_.radius, step.length);
    } else if (!(ratio > 0.25)) {
      const double shrink = ratio > 0 ? 0.5 : (ratio > -2 ? 1 / (2 - ratio) : 0.25);
      const double rough = step.change.dot(Vector(product(from.roughness, step.change)));
      if (trust_.caution * rough * rough > 0.04 * step.gain) trust_.caution /= shrink;
      trust_.radius = step.length * shrink;
    }
  }

  // The next step uses whichever curvature would have predicted this one better.
  void remember(Secant secant, const Matrix& plain, const Matrix& corrected) {
    const auto misfit = [&](const Matrix& curvature) {
      return std::abs(secant.step.dot(secant.fall - Vector(product(curvature, secant.step))));
    };
    if (!best_.secants.empty()) prefers_secants_ = misfit(corrected) < misfit(plain);
    best_.secants.push_back(std::move(secant));
    if (best_.secants.size() > kSecantsKept) best_.secants.pop_front();
  }

  Model& model_;
  const ParameterMap& map_;
  const Evaluate& evaluate_;
  Optimum best_;
  std::shared_ptr<const LocalModel> local_;  // at the best point; null if it is not finite
  Trust trust_;
  Trust escape_trust_;
  bool prefers_secants_ = true;
  int flat_iterations_ = 0;
};

}  // namespace

Optimum maximize(Model& model, const ParameterMap& map, const Evaluate& evaluate,
                 const Optimum& start, const Stopping& stopping) {
  return Climber(model, map, evaluate, start).run(stopping);
}

}  // namespace coregp
