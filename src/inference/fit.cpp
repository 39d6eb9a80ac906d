#include "inference/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// Jitter rises from the least to the most, as a share of each output's prior variance.
constexpr double kLeastJitter = 1e-13;
constexpr double kMostJitter = 1e-6;
// With less, rounding makes the objective too rough to search.
constexpr double kSmoothJitter = 1e-11;
// No rounding error takes a pivot from this share of its diagonal entry to the smallest.
constexpr double kSafePivot = 300 * kSmallestPivot;
// A first, cheap stage finds the length scales in which neighbours are then chosen.
constexpr Index kFirstNeighbours = 10;
constexpr Index kSmallProblem = 1000;
// For each observation: better neighbours will move the objective by more than this anyway.
constexpr double kRoughTolerance = 1e-4;
// The last steps on the sample teach the curvature to those on the whole data.
constexpr double kPilotTolerance = 0.01;
// This is a twentieth of a standard error, less than the approximation moves the estimates.
constexpr double kApproximateTolerance = 1e-3;
constexpr double kLargeChangeOfScale = 0.3;

class Search {
 public:
  Search(Model& model, const ParameterMap& map, const FitOptions& options)
      : model_(model), map_(map), options_(options) {}

  Fit run(const std::vector<Vector>& candidates) {
    const bool is_staged = options_.neighbours > 0 && map_.size() > 0;
    const bool is_large = is_staged && model_.problem().points.size() > kSmallProblem;
    const Stopping fine = at_least(is_large ? kApproximateTolerance : 0);
    Optimum best = is_large ? pilot(candidates) : search(candidates, options_.neighbours, fine);
    if (is_large) {
      solver().set_effort(Effort::steering);
      best = climb_again(best, fine);
      solver().set_effort(Effort::full);
    } else if (is_staged) {
      best = refresh_neighbours(std::move(best), fine);
    }
    best = add_jitter(std::move(best), fine);
    if (model_.has_sites() && map_.size() > 0) {
      model_.start = best.sites;
      best.value = model_.evaluate(best.parameters);
      best.sites = model_.sites();
    } else if (!is_at(best.parameters)) {
      model_.evaluate(best.parameters);
    }
    return {std::move(best), evaluations_, adapted_at_};
  }

 private:
  Solver& solver() { return model_.regression().solver(); }

  Stopping at_least(const double tolerance) const {
    return {options_.stopping.max_iterations, std::max(tolerance, options_.stopping.tolerance)};
  }

  Optimum search(const std::vector<Vector>& candidates, const Index neighbours,
                 const Stopping& stopping) {
    adapt(candidates.front(), neighbours);
    return from_best_of(screen(candidates), stopping);
  }

  // Most steps of a large approximate fit are taken on a sample of the data, and the first of them
  // with few neighbours. The sample's optimum is then only a few steps from the whole's at any
  // size, so that the time is nearly linear in the data.
  Optimum pilot(const std::vector<Vector>& candidates) {
    solver().set_effort(Effort::sampling);
    const auto n = static_cast<double>(model_.problem().points.size());
    const Index neighbours = std::min(kFirstNeighbours, options_.neighbours);
    return refresh_neighbours(search(candidates, neighbours, at_least(kRoughTolerance * n)),
                              at_least(kPilotTolerance));
  }

  Optimum refresh_neighbours(Optimum best, const Stopping& stopping) {
    for (int refresh = 0; refresh < 2; ++refresh) {
      if (refresh > 0 && model_.drift(best.parameters) < kLargeChangeOfScale) break;
      adapt(best.parameters, options_.neighbours);
      best = climb_again(best, stopping);
    }
    return best;
  }

  // After a change in the objective that leaves its curvature much as it was.
  Optimum climb_again(const Optimum& from, const Stopping& stopping) {
    Optimum start = screen({from.parameters})[0];
    start.secants = from.secants;
    return climb(std::move(start), stopping);
  }

  void adapt(const Vector& parameters, const Index neighbours) {
    if (neighbours == 0) return;
    model_.adapt(parameters, neighbours);
    adapted_at_ = parameters;
  }

  double evaluate(const Vector& parameters, const double accuracy) {
    check_interrupt();
    ++evaluations_;
    double value = -HUGE_VAL;
    last_.resize(0);
    try {
      value = model_.evaluate(parameters, accuracy);
      last_ = parameters;
    } catch (const NotPositiveDefinite&) {
      has_failed_ = true;
    }
    highest_ = std::max(highest_, value);
    if (options_.report) options_.report(highest_);
    return value;
  }

  bool is_at(const Vector& parameters) const { return last_.size() > 0 && last_ == parameters; }

  // The candidates that can be evaluated, best first.
  std::vector<Optimum> screen(const std::vector<Vector>& candidates) {
    const double accuracy = map_.size() == 0 ? Model::kFullAccuracy : 0.1;
    std::vector<Optimum> result;
    do {
      for (const Vector& candidate : candidates) {
        const Vector start = map_.values(map_.coordinates(candidate), candidate);
        const double value = evaluate(start, accuracy);
        if (std::isfinite(value))
          result.push_back({start, value, Outcome::converged, model_.sites(), {}});
      }
    } while (result.empty() && raise_jitter(10));
    if (result.empty()) throw NotPositiveDefinite();
    std::stable_sort(result.begin(), result.end(),
                     [](const Optimum& a, const Optimum& b) { return a.value > b.value; });
    return result;
  }

  Optimum climb(Optimum start, const Stopping& stopping) {
    if (map_.size() == 0) return start;
    if (model_.has_sites() || !is_at(start.parameters)) {
      model_.start = start.sites;
      start.value = evaluate(start.parameters, 1e-4);
      // More jitter since the screening changes the rounding, and a marginal start can then fail.
      if (!std::isfinite(start.value)) return start;
    }
    return maximize(
        model_, map_,
        [this](const Vector& at, const double accuracy) { return evaluate(at, accuracy); }, start,
        stopping);
  }

  Optimum from_best_of(const std::vector<Optimum>& starts, Stopping stopping) {
    Optimum best = add_jitter(climb(starts[0], stopping), stopping);
    for (Index k = 1; k < std::min(options_.n_starts, length(starts)); ++k) {
      const bool is_sound = best.outcome <= Outcome::precision_limit;
      // The same optimum found twice should not displace the first finding by rounding.
      stopping.incumbent = best.value + (is_sound ? 1e-2 : -1e-2);
      Optimum other = climb(starts[k], stopping);
      if (other.value > stopping.incumbent) best = std::move(other);
    }
    return best;
  }

  // With next to no noise, S can be too ill-conditioned for the objective to be smooth, or the
  // search can end at the very edge of where S, or the trend's X' S^-1 X, has a factor.
  bool needs_more_jitter(const Optimum& best) {
    const bool is_stalled = best.outcome == Outcome::stalled;
    if (map_.size() == 0 || model_.has_sites() || !(has_failed_ || is_stalled)) return false;
    if (!is_at(best.parameters)) evaluate(best.parameters, 0);
    if (model_.regression().least_trend_pivot() < kSafePivot) return true;
    const double least = is_stalled ? kMostJitter / 100 : kSafePivot;
    const Vector prior = model_.jitter.prior_variances(model_.regression().system().covariance);
    const Indices& output = model_.problem().points.output;
    for (Index i = 0; i < length(output); ++i) {
      if (std::abs(model_.noise()[i]) < least * prior[output[i]]) return true;
    }
    return false;
  }

  bool raise_jitter(const double factor) {
    has_failed_ = false;
    const double share =
        std::max(map_.size() == 0 ? kLeastJitter : kSmoothJitter, model_.jitter.share * factor);
    if (share > 1.01 * kMostJitter) return false;
    model_.jitter.share = share;
    return true;
  }

  Optimum add_jitter(Optimum best, const Stopping& stopping) {
    while (needs_more_jitter(best) && raise_jitter(100)) best = climb_again(best, stopping);
    return best;
  }

  Model& model_;
  const ParameterMap& map_;
  const FitOptions& options_;
  Index evaluations_ = 0;
  double highest_ = -HUGE_VAL;
  bool has_failed_ = false;  // since the jitter last changed
  Vector last_;              // where the model was last evaluated, if that succeeded
  Vector adapted_at_;
};

}  // namespace

Fit fit(Model& model, const ParameterMap& map, const std::vector<Vector>& candidates,
        const FitOptions& options) {
  return Search(model, map, options).run(candidates);
}

void resume(Model& model, const Vector& parameters) {
  for (const double jitter : {kLeastJitter, 10 * kLeastJitter, 100 * kLeastJitter}) {
    try {
      return model.restore(parameters);
    } catch (const NotPositiveDefinite&) {
      model.jitter.share += jitter;
    }
  }
  model.restore(parameters);
}

}  // namespace coregp
