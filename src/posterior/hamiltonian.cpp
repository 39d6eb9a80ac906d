#include "posterior/hamiltonian.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"
#include "posterior/random.h"

namespace coregp {
namespace {

constexpr double kWarmUpShare = 0.15;
constexpr Index kMostCurvatures = 12;
constexpr double kWantedAcceptance = 0.75;
// In units in which a normal density's period is 2π. Varying the duration around a quarter of that
// keeps any one direction from returning to where it began.
constexpr double kShortestDuration = 1.2;
constexpr double kLongestDuration = 2.6;
constexpr Index kMostSteps = 8;
// A trajectory whose energy has grown by this much will be rejected, and is not worth finishing.
constexpr double kDivergence = 30;

// With the mass matrix L L', the momentum is kept as p L^-T, which is standard normal.
class Chain {
 public:
  Chain(Density& density, const Vector& mode, const ChainOptions& options)
      : density_(density),
        options_(options),
        random_(options.seed),
        z_(mode),
        value_(density.evaluate(mode)) {
    // A normal density's energy error grows as dimension * step^4.
    const double step = std::min(0.8, 1.3 * std::pow(static_cast<double>(mode.size()), -0.25));
    for (const Indices& held : options.held) turns_.push_back({held, {}, step});
    if (!std::isfinite(value_.log_density)) throw NotPositiveDefinite();
    add_curvature();
  }

  Matrix run() {
    const auto warm_up = static_cast<Index>(kWarmUpShare * static_cast<double>(budget()));
    std::vector<Vector> draws;
    for (Index trajectory = 0; evaluations_ < budget(); ++trajectory) {
      const Index round = trajectory / length(turns_);
      Turn& turn = turns_[trajectory % length(turns_)];
      const bool has_moved = move(turn, 1 / std::sqrt(1.0 + static_cast<double>(round)));
      if (evaluations_ > warm_up) {
        draws.push_back(z_);
      } else if (has_moved && evaluations_ * kMostCurvatures >= n_curvatures_ * warm_up) {
        add_curvature();
      }
    }
    Matrix result(z_.size(), length(draws));
    for (Index s = 0; s < result.cols(); ++s) result.col(s) = draws[s];
    return result;
  }

 private:
  struct Turn {
    Indices held;
    Matrix root;  // of the mass matrix
    double step;

    Vector without_held(Vector x) const {
      for (const Index k : held) x[k] = 0;
      return x;
    }

    Vector solved(const Factor& factor, const Vector& x) const {
      Matrix row = without_held(x).transpose();
      solve_right(factor, row);
      return row.transpose();
    }
  };

  Index budget() const { return options_.evaluations; }

  // The mean curvature over some draws allows for ridges that bend, which that at the mode cannot.
  void add_curvature() {
    const double share = 1 / static_cast<double>(++n_curvatures_);
    mass_ = n_curvatures_ == 1 ? density_.curvature()
                               : Matrix((1 - share) * mass_ + share * density_.curvature());
    for (Turn& turn : turns_) {
      Matrix own = mass_;
      for (const Index k : turn.held) {
        own.row(k).setZero();
        own.col(k).setZero();
        own(k, k) = 1;
      }
      turn.root = curvature_root(own);
    }
  }

  // One trajectory, and then a change of the step size that fades with `adaptation`. Returns
  // whether its end was accepted.
  bool move(Turn& turn, const double adaptation) {
    const double duration =
        kShortestDuration + (kLongestDuration - kShortestDuration) * random_.uniform();
    const double step = turn.step * (0.7 + 0.6 * random_.uniform());
    const Index n_steps = std::clamp<Index>(std::lround(duration / step), 1, kMostSteps);
    const double threshold = random_.uniform();
    Vector momentum = turn.without_held(random_.normals(z_.size()));
    const double energy = momentum.squaredNorm() / 2 - value_.log_density;

    Vector z = z_;
    Density::Value value = value_;
    Vector force = turn.solved(transposed(turn.root), value.gradient);
    double error = 0;
    for (Index k = 0; k < n_steps && error < kDivergence; ++k) {
      momentum += step / 2 * force;
      z += step * turn.solved(turn.root, momentum);
      value = density_.evaluate(z);
      ++evaluations_;
      if (!std::isfinite(value.log_density) || !value.gradient.allFinite()) {
        error = HUGE_VAL;
        break;
      }
      force = turn.solved(transposed(turn.root), value.gradient);
      momentum += step / 2 * force;
      error = momentum.squaredNorm() / 2 - value.log_density - energy;
    }
    const double acceptance = std::min(1.0, std::exp(-error));
    turn.step =
        std::min(1.0, turn.step * std::exp(0.6 * adaptation * (acceptance - kWantedAcceptance)));
    if (!(threshold < acceptance)) return false;
    z_ = std::move(z);
    value_ = std::move(value);
    return true;
  }

  Density& density_;
  const ChainOptions& options_;
  Random random_;
  Vector z_;
  Density::Value value_;
  Matrix mass_;
  std::vector<Turn> turns_;
  Index n_curvatures_ = 0;
  Index evaluations_ = 0;
};

}  // namespace

Matrix curvature_root(const Matrix& curvature) {
  constexpr double kRounding = 1e-10;
  Matrix root = curvature;
  root.diagonal() *= 1 + kRounding;
  try {
    cholesky(root);
  } catch (const NotPositiveDefinite&) {
    const Vector unit = curvature.diagonal().cwiseAbs().cwiseMax(kRounding).cwiseSqrt();
    const Spectrum spectrum(curvature.cwiseQuotient(square(unit)));
    const Vector sizes = (spectrum.values.array().abs() + kRounding).sqrt();
    root = square(Matrix(unit.asDiagonal() * spectrum.vectors * sizes.asDiagonal()));
    cholesky(root);
  }
  return root;
}

Matrix hamiltonian_draws(Density& density, const Vector& mode, const ChainOptions& options) {
  return Chain(density, mode, options).run();
}

}  // namespace coregp
