#include "inference/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "inference/pilot.h"
#include "inference/search_objective.h"
#include "linalg/cholesky.h"

namespace coregp {
namespace {

// Jitter rises from the least to the most, as a share of each output's prior variance.
constexpr double kLeastJitter = 1e-13;
constexpr double kMostJitter = 1e-6;
// With less, rounding makes the objective too rough to search.
constexpr double kSmoothJitter = 1e-11;
// No rounding error takes a pivot from this share of its diagonal entry to the smallest.
constexpr double kSafePivot = 300 * kSmallestPivot;
// A probe whose value is within this of the optimum's is searched from.
constexpr double kNearlyAsGood = 5;
// Two searches whose values end within this have found one optimum.
constexpr double kSameOptimum = 1e-2;
// An optimum that is better by less than this is not probed in its turn.
constexpr double kNewOptimum = 0.5;
constexpr int kMostProbeRounds = 8;
// An approximate solver searches first at its coarsest level, to this tolerance for each
// observation. A finer level will move the objective by more anyway.
constexpr double kRoughTolerance = 1e-4;
// This is a seventh of a standard error, less than the approximation moves the estimates.
constexpr double kApproximateTolerance = 0.01;
// Nor is a gain worth a step if it is below this share of the objective's change between levels.
constexpr double kShareOfLevelGap = 0.01;
// Nor if it is below this for each observation beyond the first many.
constexpr double kLeastGainEach = 2e-5;
constexpr double kFreeObservations = 2e4;
// An approximation is chosen again if the search then gains more than this for each observation.
constexpr double kLargeGain = 1e-3;
constexpr int kMostAdaptations = 3;
// Beyond this many observations, it is kept for no more than this many steps.
constexpr Index kVeryLarge = 50000;
constexpr Index kShortLeg = 4;
// Those gain nothing real unless they gain this share of the objective's change between levels.
constexpr double kLeastLegShare = 0.25;
// Of the last ELBO on an approximate solver.
constexpr double kApproximateAccuracy = 1e-6;
// In the first search: the steps of its first leg, and the gain, in tolerances, that earns another.
constexpr Index kFirstLeg = 3;
constexpr double kLeastLegGain = 5;

// A point of the search, with what the model needs to return to it.
struct Estimate : Optimum {
  Vector parameters;
  PseudoObservations pseudo;
};

class Search {
 public:
  Search(Model& model, const Coordinates& coordinates, const FitOptions& options)
      : model_(model),
        coordinates_(coordinates),
        options_(options),
        objective_(model, coordinates, options),
        approximate_(model.approximate_solver()),
        may_adapt_(approximate_ != nullptr &&
                   (has_free() || model.adaptation().parameters.size() == 0)) {}

  Fit run(const std::vector<Vector>& candidates) {
    const Stopping fine = at_least(is_staged() ? kApproximateTolerance : 0);
    Estimate best = is_staged() ? rough_search(candidates) : first_search(candidates, fine);
    if (is_staged()) {
      const bool is_very_large = objective_.n_observations() > kVeryLarge && has_free();
      best = is_very_large ? fine_search_in_legs(std::move(best)) : fine_search(std::move(best));
    }
    best = add_jitter(std::move(best), fine);

    const double log_prior = coordinates_.log_prior(best.z);
    double value = best.value - log_prior;
    if (model_.is_variational() && (goes_on() || !objective_.is_at(best.parameters))) {
      model_.start = best.pseudo;
      value = model_.evaluate(best.parameters, is_staged() ? kApproximateAccuracy : kFullAccuracy);
    } else if (!objective_.is_at(best.parameters)) {
      model_.evaluate(best.parameters);
    }
    return {best.z,       best.parameters,        value,    log_prior,
            best.outcome, objective_.evaluations, accuracy_};
  }

 private:
  bool has_free() const { return coordinates_.size() > 0; }
  bool is_staged() const { return may_adapt_ && approximate_->has_levels(); }
  // Whether more evaluations follow those of the starts.
  bool goes_on() const { return has_free() || is_staged(); }

  Stopping at_least(const double tolerance) const {
    return {options_.stopping.max_iterations, std::max(tolerance, options_.stopping.tolerance)};
  }

  std::vector<Estimate> starts_at(const std::vector<Vector>& candidates) const {
    std::vector<Estimate> starts;
    for (const Vector& candidate : candidates) {
      const Vector z = coordinates_.coordinates(candidate);
      starts.push_back({{z, 0, Outcome::converged, {}}, coordinates_.values(z, candidate), {}});
    }
    return starts;
  }

  Estimate first_search(const std::vector<Vector>& candidates, const Stopping& stopping) {
    if (may_adapt_) model_.adapt({candidates.front(), 0});
    return search(candidates, stopping);
  }

  // At the coarsest level. On large data, all but the last steps are taken on a part of them.
  Estimate rough_search(const std::vector<Vector>& candidates) {
    const auto n = static_cast<double>(objective_.n_observations());
    const Stopping stopping = at_least(std::max(kRoughTolerance * n, kApproximateTolerance));
    const std::optional<Problem> pilot =
        has_free() ? pilot_problem(model_, candidates.front()) : std::nullopt;
    is_rough_ = true;
    Estimate best =
        pilot ? after_pilot(*pilot, candidates, stopping) : first_search(candidates, stopping);
    is_rough_ = false;
    return best;
  }

  Estimate after_pilot(const Problem& pilot, const std::vector<Vector>& candidates,
                       const Stopping& stopping) {
    Model model(pilot, approximate_->for_points(pilot.points));
    Search search(model, coordinates_, options_);
    search.is_rough_ = true;
    const Estimate found = search.first_search(
        candidates, search.at_least(kRoughTolerance * static_cast<double>(pilot.points.size())));
    objective_.evaluations += search.objective_.evaluations;
    model_.adapt({found.parameters, 0});
    const Estimate start{{found.z, 0, Outcome::converged, {}}, found.parameters, {}};
    return climb(screen({start})[0],
                 {std::min(kFirstLeg, stopping.max_iterations), stopping.tolerance});
  }

  // For the approximation that refine() last chose.
  Stopping fine_stopping() const {
    const auto n = static_cast<double>(objective_.n_observations());
    return at_least(std::max({kApproximateTolerance, kShareOfLevelGap * accuracy_.objective,
                              kLeastGainEach * (n - kFreeObservations)}));
  }

  double large_gain() const {
    return std::max(1.0, kLargeGain * static_cast<double>(objective_.n_observations()));
  }

  // At a level that is accurate enough.
  Estimate fine_search(Estimate at) {
    for (int round = 0; round < kMostAdaptations; ++round) {
      at = refine(std::move(at));
      const double before = at.value;
      at = optimize(std::move(at), fine_stopping());
      if (!(at.value > before + large_gain())) break;
    }
    return at;
  }

  // On very large data, a long search under one approximation would come to fit its errors. So the
  // steps come in short legs, for as long as a leg gains more than those errors could explain, and
  // the next approximation confirms it.
  Estimate fine_search_in_legs(Estimate at) {
    const Index most = options_.stopping.max_iterations;
    double enough = -HUGE_VAL;
    for (Index taken = 0;; taken += kShortLeg) {
      at = refine(std::move(at));
      if (!(at.value > enough)) break;
      const Stopping leg{std::min(kShortLeg, most - taken), fine_stopping().tolerance};
      const double least_gain = std::max(static_cast<double>(kShortLeg) * leg.tolerance,
                                         kLeastLegShare * accuracy_.objective);
      const double before = at.value;
      enough = before + std::min(least_gain, large_gain());
      at = optimize(std::move(at), leg);
      if (taken + kShortLeg >= most) return at;
      if (at.outcome != Outcome::iteration_limit && !(at.value > before + large_gain())) return at;
      if (!(at.value > enough)) break;
    }
    at.outcome = Outcome::precision_limit;
    return at;
  }

  // Chooses the approximation for the estimate, at the first level that predicts much as the one
  // before it does, and evaluates the estimate there.
  Estimate refine(Estimate at) {
    const Points points = approximate_->check_points();
    const auto snapshot_at = [&](const int level) {
      model_.adapt({at.parameters, level});
      model_.start = at.pseudo;
      at = screen({at})[0];
      return Snapshot(model_, at.value, points);
    };
    Snapshot coarser = snapshot_at(std::max(model_.adaptation().level - 1, 0));
    do {
      Snapshot finer = snapshot_at(model_.adaptation().level + 1);
      accuracy_ = coarser.beside(finer);
      coarser = std::move(finer);
    } while (!accuracy_.is_enough(approximate_->flops(), objective_.n_observations()) &&
             model_.adaptation().level < kFinestLevel);
    return at;
  }

  double evaluate(const Estimate& at, const double accuracy) {
    objective_.held = at.parameters;
    return objective_.value(at.z, accuracy);
  }

  // The starts that can be evaluated, with their values, best first.
  std::vector<Estimate> ranked(const std::vector<Estimate>& starts) {
    std::vector<Estimate> result;
    for (Estimate start : starts) {
      start.value = evaluate(start, goes_on() ? kScreeningAccuracy : kFullAccuracy);
      start.outcome = Outcome::converged;
      start.pseudo = model_.pseudo_observations();
      if (std::isfinite(start.value)) result.push_back(std::move(start));
    }
    std::stable_sort(result.begin(), result.end(),
                     [](const Estimate& a, const Estimate& b) { return a.value > b.value; });
    return result;
  }

  // The same, with as much jitter as it takes for there to be one.
  std::vector<Estimate> screen(const std::vector<Estimate>& starts) {
    do {
      std::vector<Estimate> result = ranked(starts);
      if (!result.empty()) return result;
    } while (raise_jitter(10));
    throw NotPositiveDefinite();
  }

  Estimate optimize(Estimate start, const Stopping& stopping) {
    if (!has_free()) return start;
    return is_rough_ ? climb_in_legs(std::move(start), stopping)
                     : climb(std::move(start), stopping);
  }

  // An approximation is worse for shorter length scales than those that chose it, and so holds the
  // search back from them. Far from the optimum it is therefore chosen again every few steps.
  // A leg's own gain includes some from fitting the approximation's errors, so the next choice has
  // to confirm it.
  Estimate climb_in_legs(Estimate at, const Stopping& stopping) {
    const double least_gain = kLeastLegGain * stopping.tolerance;
    Stopping leg = stopping;
    double before = -HUGE_VAL;
    for (Index taken = 0; taken < stopping.max_iterations; taken += leg.max_iterations) {
      leg.max_iterations = std::min(kFirstLeg + taken / 2, stopping.max_iterations - taken);
      if (model_.adaptation().parameters != at.parameters) {
        model_.adapt({at.parameters, 0});
        model_.start = at.pseudo;
        at.value = evaluate(at, kScreeningAccuracy);
        if (!(at.value > before + least_gain)) break;
        at.pseudo = model_.pseudo_observations();
      }
      before = at.value;
      at = climb(std::move(at), leg);
      if (!(at.value > before + least_gain)) break;
    }
    return at;
  }

  Estimate climb(Estimate start, const Stopping& stopping) {
    const bool is_too_rough = model_.is_variational() && stopping.tolerance < kScreeningAccuracy;
    if (is_too_rough || !objective_.is_at(start.parameters)) {
      model_.start = start.pseudo;
      start.value = evaluate(start, 1e-4);
      // More jitter since the screening changes the rounding, and a marginal start can then fail.
      if (!std::isfinite(start.value)) return start;
    }
    const Optimum optimum = maximize(objective_, start, stopping);
    return {optimum, coordinates_.values(optimum.z, start.parameters), objective_.accepted};
  }

  // After a change in the objective that leaves its curvature much as it was, so that the secant
  // pairs still hold.
  Estimate optimize_again(const Estimate& from, const Stopping& stopping) {
    return optimize(screen({from})[0], stopping);
  }

  Estimate search(const std::vector<Vector>& candidates, const Stopping& stopping) {
    const std::vector<Estimate> starts = screen(starts_at(candidates));
    Estimate best = add_jitter(optimize(starts[0], stopping), stopping);
    bool all_agree = true;
    for (Index k = 1; k < std::min(options_.n_starts, length(starts)); ++k) {
      if (all_agree && k >= options_.enough_agreeing) break;
      all_agree = challenge(best, starts[k], stopping) && all_agree;
    }
    explore(best, stopping);
    if (try_probes(best, {options_.earlier, length(options_.earlier)}, stopping)) {
      explore(best, stopping);
    }
    return best;
  }

  void explore(Estimate& best, const Stopping& stopping) {
    if (!options_.probes_around || !has_free()) return;
    for (int round = 0; round < kMostProbeRounds; ++round) {
      const std::vector<Probes> groups = options_.probes_around(best.parameters);
      const auto leads_higher = [&](const Probes& group) {
        return try_probes(best, group, stopping);
      };
      if (std::find_if(groups.begin(), groups.end(), leads_higher) == groups.end()) return;
    }
  }

  // Replaces `best` if a search from `start` ends higher. Says whether the two are one optimum.
  bool challenge(Estimate& best, const Estimate& start, Stopping stopping) {
    const bool is_sound = best.outcome <= Outcome::precision_limit;
    // The same optimum found twice should not displace the first finding by rounding.
    stopping.incumbent = best.value + (is_sound ? kSameOptimum : -kSameOptimum);
    Estimate other = optimize(start, stopping);
    const bool is_same = is_sound && std::abs(other.value - best.value) < kSameOptimum;
    if (other.value > stopping.incumbent) best = std::move(other);
    return is_same;
  }

  // Searches from the most promising probes, and says whether one led to a new optimum.
  bool try_probes(Estimate& best, const Probes& probes, const Stopping& stopping) {
    const double enough = best.value + std::max(kNewOptimum, 10 * stopping.tolerance);
    // That a far probe has no factor says nothing of the jitter that the optimum needs.
    const bool had_failed = objective_.has_failed;
    const std::vector<Estimate> starts = ranked(starts_at(probes.candidates));
    objective_.has_failed = had_failed;
    for (Index k = 0; k < length(starts) && best.value < enough; ++k) {
      const bool is_promising = starts[k].value > best.value - (k == 0 ? kNearlyAsGood : 0);
      if (k >= probes.n_searches && !is_promising) break;
      challenge(best, starts[k], stopping);
    }
    return best.value >= enough;
  }

  // With next to no noise, S can be too ill-conditioned for the objective to be smooth, or the
  // search can end at the very edge of where S, or the trend's X' S^-1 X, has a factor.
  bool needs_more_jitter(const Estimate& best) {
    const bool is_stalled = best.outcome == Outcome::stalled;
    if (!has_free() || model_.is_variational()) return false;
    if (!objective_.has_failed && !is_stalled) return false;
    if (!objective_.is_at(best.parameters)) evaluate(best, 0);
    if (model_.regression().least_trend_pivot() < kSafePivot) return true;
    const double least = is_stalled ? kMostJitter / 100 : kSafePivot;
    const Vector prior = model_.jitter().prior_variances(model_.regression().system().covariance);
    const Indices& output = model_.problem().points.output;
    for (Index i = 0; i < length(output); ++i) {
      if (std::abs(model_.noise()[i]) < least * prior[output[i]]) return true;
    }
    return false;
  }

  bool raise_jitter(const double factor) {
    objective_.has_failed = false;
    const double share =
        std::max(has_free() ? kSmoothJitter : kLeastJitter, model_.jitter().share * factor);
    if (share > 1.01 * kMostJitter) return false;
    model_.jitter().share = share;
    return true;
  }

  Estimate add_jitter(Estimate best, const Stopping& stopping) {
    while (needs_more_jitter(best) && raise_jitter(100)) best = optimize_again(best, stopping);
    return best;
  }

  Model& model_;
  const Coordinates& coordinates_;
  const FitOptions& options_;
  SearchObjective objective_;
  ApproximateSolver* const approximate_;  // null for an exact solver
  const bool may_adapt_;
  bool is_rough_ = false;  // whether the search is at the coarsest level still
  Accuracy accuracy_;
};

}  // namespace

Fit fit(Model& model, const Coordinates& coordinates, const std::vector<Vector>& candidates,
        const FitOptions& options) {
  return Search(model, coordinates, options).run(candidates);
}

void resume(Model& model, const Vector& parameters) {
  for (const double jitter : {kLeastJitter, 10 * kLeastJitter, 100 * kLeastJitter}) {
    try {
      model.restore(parameters);
      return;
    } catch (const NotPositiveDefinite&) {
      model.jitter().share += jitter;
    }
  }
  model.restore(parameters);
}

}  // namespace coregp
