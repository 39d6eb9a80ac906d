// The model's objective plus the log prior, as the optimizer sees it.
#pragma once

#include <algorithm>
#include <cmath>

#include "inference/fit.h"
#include "linalg/session.h"

namespace coregp {

// Of the ELBO: enough to rank the starts, and the least that any step is judged with.
constexpr double kScreeningAccuracy = 0.1;

class SearchObjective final : public Objective {
 public:
  SearchObjective(Model& model, const Coordinates& coordinates, const FitOptions& options)
      : model_(model), coordinates_(coordinates), options_(options) {}

  double value(const Vector& z, const double accuracy) override {
    check_interrupt();
    ++evaluations;
    const Vector parameters = coordinates_.values(z, held);
    double value = -HUGE_VAL;
    last_.resize(0);
    try {
      value = model_.evaluate(parameters, std::clamp(accuracy, kFullAccuracy, kScreeningAccuracy)) +
              coordinates_.log_prior(z);
      last_ = parameters;
    } catch (const NotPositiveDefinite&) {
      has_failed = true;
    }
    highest_ = std::max(highest_, value);
    if (options_.report) options_.report(highest_);
    return value;
  }

  Quadratic quadratic(const Vector& z) override {
    accepted = model_.pseudo_observations();
    return coordinates_.quadratic(z, model_);
  }

  Vector move(const Quadratic& from, const Vector& step) const override {
    return coordinates_.move(from, step);
  }

  Index n_observations() const override { return model_.problem().points.size(); }

  // Whether the last evaluation was at these parameters, and succeeded.
  bool is_at(const Vector& parameters) const { return last_.size() > 0 && last_ == parameters; }

  Vector held;                  // gives the parameters that z does not
  PseudoObservations accepted;  // at the last point that the optimizer accepted
  Index evaluations = 0;
  bool has_failed = false;  // whether S has lacked a factor since the jitter last changed

 private:
  Model& model_;
  const Coordinates& coordinates_;
  const FitOptions& options_;
  double highest_ = -HUGE_VAL;
  Vector last_;
};

}  // namespace coregp
