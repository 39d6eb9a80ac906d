#include "inference/natural_gradient.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp {
namespace {

constexpr int kMostUpdates = 300;
constexpr std::size_t kMemory = 5;

// Pseudo-observations as one vector: the precisions, then the shifts.
struct Iterate {
  Vector position;
  Vector step;  // a full natural-gradient step from there
};

double away_from_zero(const double precision, const double least) {
  return std::abs(precision) < least ? least : precision;
}

Iterate iterate_at(const Approximation& at) {
  const Index n = at.pseudo.size();
  Iterate result{Vector(2 * n), Vector(2 * n)};
  result.position << at.pseudo.precision, at.pseudo.shift;
  for (Index i = 0; i < n; ++i) {
    const double precision = away_from_zero(-2 * at.scores[i].by_variance, at.least_precision[i]);
    result.step[i] = precision;
    result.step[n + i] = at.scores[i].by_mean + precision * at.mean[i];
  }
  result.step -= result.position;
  return result;
}

// A change of position, scaled so that half its squared norm is the divergence of the marginals.
Vector scaled(const Vector& change, const Approximation& at) {
  const Index n = at.pseudo.size();
  Vector result(2 * n);
  result.head(n) = std::sqrt(0.5) * change.head(n).cwiseProduct(at.metric);
  result.tail(n) =
      (change.tail(n) - change.head(n).cwiseProduct(at.mean)).cwiseProduct(at.metric.cwiseSqrt());
  return result;
}

PseudoObservations pseudo_at(const Vector& position, const Approximation& near) {
  const Index n = near.pseudo.size();
  PseudoObservations pseudo{position.head(n), position.tail(n)};
  for (Index i = 0; i < n; ++i) {
    const double precision = away_from_zero(pseudo.precision[i], near.least_precision[i]);
    pseudo.shift[i] += (precision - std::exchange(pseudo.precision[i], precision)) * near.mean[i];
  }
  return pseudo;
}

// The damped step from the mixture of past iterates whose own step is shortest.
Vector extrapolate(const std::deque<Iterate>& history, const Approximation& at,
                   const double damping) {
  const Iterate& last = history.back();
  Vector position = last.position + damping * last.step;
  const Index depth = length(history) - 1;
  if (depth == 0) return position;
  Matrix changes(position.size(), depth);
  for (Index k = 0; k < depth; ++k) changes.col(k) = scaled(history[k].step - last.step, at);
  Matrix normal = square(transposed(changes));
  normal.diagonal() = normal.diagonal().array() * (1 + 1e-8) + 1e-300;
  const Matrix weights =
      product(inverse(normal), product(transposed(changes), scaled(last.step, at)));
  for (Index k = 0; k < depth; ++k) {
    position -= weights(k, 0) *
                (history[k].position - last.position + damping * (history[k].step - last.step));
  }
  return position;
}

}  // namespace

Approximation maximize_elbo(Approximation start, const Approximator& approximate,
                            const double accuracy) {
  Approximation best = std::move(start);
  std::deque<Iterate> history{iterate_at(best)};
  best.gap = 0.5 * scaled(history.back().step, best).squaredNorm();
  const double rounding = 1e-12 * (std::abs(best.elbo) + static_cast<double>(best.pseudo.size()));
  double damping = 1;
  bool is_current = true;
  for (int update = 0; update < kMostUpdates && best.gap > accuracy && damping > 1e-6; ++update) {
    check_interrupt();
    std::optional<Approximation> trial;
    try {
      trial = approximate(pseudo_at(extrapolate(history, best, damping), best));
    } catch (const NotPositiveDefinite&) {
      trial.reset();
    }
    is_current = false;
    if (trial) {
      Iterate next = iterate_at(*trial);
      trial->gap = 0.5 * scaled(next.step, *trial).squaredNorm();
      // Near the optimum the ELBO cannot resolve a gain, but the gap can.
      const double slack = trial->gap < best.gap ? std::max(rounding, 1e-7) : -rounding;
      is_current = trial->elbo > best.elbo - slack;
      if (is_current) {
        best = std::move(*trial);
        history.push_back(std::move(next));
        if (history.size() > kMemory + 1) history.pop_front();
        damping = std::min(1.0, 1.3 * damping);
        continue;
      }
    }
    if (history.size() == 1 && best.gap < 100 * rounding) break;
    damping *= history.size() > 1 ? 0.7 : 0.35;
    history.erase(history.begin(), history.end() - 1);
  }
  if (!is_current) approximate(best.pseudo);
  return best;
}

}  // namespace coregp
