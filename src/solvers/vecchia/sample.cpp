#include "solvers/vecchia/sample.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "linalg/lots.h"

namespace coregp::vecchia {
namespace {

constexpr double kLeastSpread = 24;  // of the data that are spread evenly
constexpr Index kLeastProbes = 16;
// Of the probes of an outer cell, this share lies beyond the data, by up to their span.
constexpr double kShareOutside = 0.3;
// An output's probes together have this many times the precision of its data in the cell, since
// predictions there also draw on the cells around.
constexpr double kProbePrecision = 10;
constexpr double kMostImportance = 30;

// How many of the nearest `rank` are sampled, if the chance falls as the square of the rank.
double expected_among(const Index rank, const double n_near) {
  const auto count = static_cast<double>(rank);
  return count <= n_near ? count : n_near * (2 - n_near / count);
}

}  // namespace

void Sample::append(const Sample& more) {
  points.append(more.points);
  noise.insert(noise.end(), more.noise.begin(), more.noise.end());
  weights.insert(weights.end(), more.weights.begin(), more.weights.end());
  importance.insert(importance.end(), more.importance.begin(), more.importance.end());
}

Sampler::Sampler(const Space& space, const Points& points, const Vector& noise,
                 const Index n_outputs)
    : space_(space), points_(points), noise_(noise), mean_precision_(Vector::Zero(n_outputs)) {
  Vector counts = Vector::Zero(n_outputs);
  for (Index i = 0; i < points.size(); ++i) {
    ++counts[points.output[i]];
    mean_precision_[points.output[i]] += 1 / noise[i];
  }
  mean_precision_ = mean_precision_.cwiseQuotient(counts.cwiseMax(1));
  importance_ = (counts.maxCoeff() / counts.array().max(1)).sqrt().min(kMostImportance);
}

// In single precision, so that rounding does not rank points that are equally far.
float Sampler::distance(const Index point, const Region& walls) const {
  double least = 1e30;
  for (const Index column : space_.columns()) {
    if (space_.rate(column) == 0) continue;
    const double x = space_.position(points_, point, column);
    least = std::min(least,
                     space_.rate(column) * std::min(x - walls.low[column], walls.high[column] - x));
  }
  return static_cast<float>(least);
}

// Each output is ranked by itself, so that a rare one is not crowded out.
Vector Sampler::chances(const Region& walls, const Indices& members, const double n_near) const {
  const Index n = length(members);
  Vector result = Vector::Ones(n);
  if (static_cast<double>(n) <= 2 * n_near + kLeastSpread) return result;
  struct Entry {
    Index output;
    float distance;
    Index member;
  };
  std::vector<Entry> ranked(n);
  for (Index k = 0; k < n; ++k)
    ranked[k] = {points_.output[members[k]], distance(members[k], walls), k};
  std::sort(ranked.begin(), ranked.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.output, a.distance) < std::tie(b.output, b.distance);
  });
  for (Index first = 0, end = 0; first < n; first = end) {
    while (end < n && ranked[end].output == ranked[first].output) ++end;
    const auto count = static_cast<double>(end - first);
    const double share = std::sqrt(count / static_cast<double>(n));
    const double even = share * std::max(kLeastSpread, n_near / 2) / count;
    // Points equally far, as on a lattice, share their ranks.
    for (Index tie = first, next = first; tie < end; tie = next) {
      while (next < end && ranked[next].distance == ranked[tie].distance) ++next;
      const double expected = expected_among(next - first, share * n_near) -
                              expected_among(tie - first, share * n_near);
      const double chance = std::min(1.0, even + expected / static_cast<double>(next - tie));
      for (Index k = tie; k < next; ++k) result[ranked[k].member] = chance;
    }
  }
  // With many outputs the shares would add up to too much.
  return result * std::min(1.0, (5 * n_near + 2 * kLeastSpread) / result.sum());
}

// A site draws the same lot in every cell, so that the samples of a cell and of its parts overlap,
// and its outputs come together. Replicates draw their own.
Sample Sampler::data(const Region& walls, const Indices& members, const double n_near) const {
  const Vector chance = chances(walls, members, n_near);
  Sample sample;
  Indices chosen;
  for (Index k = 0; k < length(members); ++k) {
    const Index i = members[k];
    const bool is_replicate = i > 0 && points_.site[i - 1] == points_.site[i] &&
                              points_.output[i - 1] == points_.output[i];
    if (lot_of(is_replicate ? points_.size() + i : points_.site[i]) >= chance[k]) continue;
    chosen.push_back(i);
    sample.noise.push_back(noise_[i]);
    sample.weights.push_back(1 / chance[k]);
    sample.importance.push_back(importance_[points_.output[i]]);
  }
  sample.points = points_.subset(chosen);
  return sample;
}

Sample Sampler::probes(const Region& region, const Indices& members, const Index n_data) const {
  const Index n_outputs = mean_precision_.size();
  const Index count = std::max({kLeastProbes, n_data / 4, std::min(4 * n_outputs, n_data)});
  const Vector low = region.low.cwiseMax(space_.low());
  const Vector high = region.high.cwiseMin(space_.high());
  std::vector<std::pair<Index, double>> exits;  // a column, and a direction
  for (const Index column : space_.columns()) {
    if (space_.rate(column) > 0 && std::isinf(region.low[column])) exits.emplace_back(column, -1);
    if (space_.rate(column) > 0 && std::isinf(region.high[column])) exits.emplace_back(column, 1);
  }

  Lots lots(members.front() + members.back());
  Matrix positions(count, points_.sites.cols());
  Indices outputs(count);
  for (Index k = 0; k < count; ++k) {
    outputs[k] = (members.front() + k) % n_outputs;
    positions.row(k) = points_.sites.row(points_.site[members[lots.below(length(members))]]);
    for (const Index column : space_.columns()) {
      if (space_.rate(column) > 0)
        positions(k, column) = low[column] + lots.uniform() * (high[column] - low[column]);
    }
    if (exits.empty() || lots.uniform() >= kShareOutside) continue;
    const auto [column, direction] = exits[lots.below(length(exits))];
    const double span = space_.high()[column] - space_.low()[column];
    positions(k, column) =
        (direction < 0 ? low : high)[column] + direction * span * std::pow(lots.uniform(), 3);
  }

  Vector precision = Vector::Zero(n_outputs);
  for (const Index i : members) precision[points_.output[i]] += 1 / noise_[i];
  precision = kProbePrecision * precision.cwiseMax(mean_precision_).cwiseMax(1e-100);
  const double weight =
      std::max(1.0, static_cast<double>(members.size()) / static_cast<double>(count));
  const double for_each_output =
      std::max(1.0, static_cast<double>(count) / static_cast<double>(n_outputs));
  Sample sample{
      space_.points_at(std::move(positions), outputs), {}, std::vector(count, weight), {}};
  for (const Index p : sample.points.output) {
    sample.noise.push_back(weight * for_each_output / precision[p]);
    sample.importance.push_back(importance_[p]);
  }
  return sample;
}

}  // namespace coregp::vecchia
