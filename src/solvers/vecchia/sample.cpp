#include "solvers/vecchia/sample.h"

#include <algorithm>

namespace coregp::vecchia {
namespace {

// An output's first conditionals are all in the objective's sample. The chance then falls, as one
// over the place in the order, to the least.
constexpr double kAlwaysSampled = 200;
constexpr double kLeastChance = 0.1;
// A rare level of a factor must be in it too, so a row's chance is at least this times its
// leverage.
constexpr double kRowsPerCoefficient = 50;

// The columns of the trend are orthogonal.
Vector leverages(const Design& design) {
  const Index n = design.values.rows();
  Vector result = Vector::Zero(n);
  for (Index a = 0; a < design.values.cols(); ++a) {
    const Vector squares = design.values.col(a).cwiseAbs2();
    Vector totals = Vector::Zero(length(design.first));
    for (Index i = 0; i < n; ++i) totals[design.output[i]] += squares[i];
    for (Index i = 0; i < n; ++i) result[i] += squares[i] / (totals[design.output[i]] + 1e-300);
  }
  return result;
}

}  // namespace

Sample::Sample(const std::vector<Block>& all, const Neighbours& neighbours, const Points& points,
               const System& system) {
  const Index n_outputs = system.covariance.structure->n_outputs;
  const Index probes_per_e_fold = n_outputs <= 4 ? 30 : 12;
  Indices place(points.size());  // within the point's output
  Indices stands_for(points.size(), 0);
  Indices seen(n_outputs, 0);
  Indices next(n_outputs, 0);
  Indices last_probe(n_outputs, 0);
  for (const Index i : neighbours.order()) {
    const Index p = points.output[i];
    place[i] = seen[p]++;
    if (place[i] == next[p]) {
      next[p] += 1 + next[p] / probes_per_e_fold;
      last_probe[p] = i;
    }
    ++stands_for[last_probe[p]];
  }

  const Vector leverage = leverages(system.design);
  double due = 0.5;
  for (Index k = 0; k < length(all); ++k) {
    double chance = kLeastChance;
    for (const std::int32_t member : all[k].members) {
      const Index i = all[k].points[member];
      chance = std::max({chance, kAlwaysSampled / static_cast<double>(place[i] + 1),
                         kRowsPerCoefficient * leverage[i]});
      if (stands_for[i] == 0) continue;
      probes_[k].push_back({member, static_cast<double>(stands_for[i])});
      chance = 1;
    }
    chance = std::min(chance, 1.0);
    due += chance;
    if (due < 1) continue;
    due -= 1;
    blocks.push_back(k);
    weights.push_back(1 / chance);
  }
}

const std::vector<Sample::Probe>& Sample::probes(const Index block) const {
  static const std::vector<Probe> none;
  const auto found = probes_.find(block);
  return found == probes_.end() ? none : found->second;
}

}  // namespace coregp::vecchia
