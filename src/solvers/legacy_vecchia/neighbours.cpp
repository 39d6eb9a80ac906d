#include "solvers/legacy_vecchia/neighbours.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace coregp::legacy_vecchia {
namespace {

// An output is rare beside one with this many times as many values.
constexpr double kTierRatio = 4;
constexpr Index kMostCompanions = 12;
constexpr Index kMostAccompanied = 30;

}  // namespace

Neighbours::Neighbours(const Geometry& geometry, const Points& points, const Index n_outputs)
    : geometry_(geometry),
      points_(points),
      coordinates_(geometry.coordinates(points)),
      positions_(n_outputs) {
  std::vector<double> counts(n_outputs);
  for (const Index p : points.output) ++counts[p];
  const double most = *std::max_element(counts.begin(), counts.end());
  for (const double count : counts) {
    tiers_.push_back(
        static_cast<Index>(std::log(most / std::max(count, 1.0)) / std::log(kTierRatio)));
  }
  for (Index tier = 0; length(order_) < points.size(); ++tier) {
    Indices sites;
    for (Index i = 0; i < points.size(); ++i) {
      if (tiers_[points.output[i]] != tier) continue;
      if (sites.empty() || sites.back() != points.site[i]) sites.push_back(points.site[i]);
    }
    const Orders orders(take_rows(coordinates_.transpose(), sites).transpose());
    std::vector<std::pair<Index, Index>> units(sites.size());  // of each site, as a range
    for (const Index k : orders.coarse_to_fine) {
      units[k].first = length(first_);
      for (Index i = points.first[sites[k]], size = 0; i < points.first[sites[k] + 1]; ++i) {
        if (tiers_[points.output[i]] != tier) continue;
        // A site with very many replicates is split.
        if (size++ % std::max<Index>(64, n_outputs) == 0) first_.push_back(length(order_));
        positions_[points.output[i]].push_back(static_cast<std::int32_t>(order_.size()));
        order_.push_back(i);
      }
      units[k].second = length(first_);
    }
    for (const Index k : orders.sweep) {
      for (Index unit = units[k].first; unit < units[k].second; ++unit) sweep_.push_back(unit);
    }
  }
  first_.push_back(points.size());
  for (const Positions& positions : positions_) {
    Matrix own(coordinates_.rows(), length(positions));
    for (Index k = 0; k < own.cols(); ++k) {
      std::copy_n(coordinates_at(positions[k]), own.rows(), &own(0, k));
    }
    searches_.emplace_back(own);
  }
}

Positions Neighbours::points_at(Positions positions) const {
  for (std::int32_t& entry : positions) entry = static_cast<std::int32_t>(order_[entry]);
  return positions;
}

// The query's own outputs get `count` each, or fewer when several share them. The other outputs
// share as many again, by their affinity.
Indices Neighbours::quotas(const Query& query) const {
  const Index n_outputs = length(positions_);
  if (query.count + 1 >= points_.size()) return Indices(n_outputs, points_.size());
  Vector worth = Vector::Zero(n_outputs);
  for (const Index p : query.outputs) {
    for (Index q = 0; q < n_outputs; ++q) {
      if (!positions_[q].empty()) worth[q] = std::max(worth[q], geometry_.affinity(p, q));
    }
  }
  for (const Index p : query.outputs) worth[p] = 0;
  const double each = static_cast<double>(query.count) / std::sqrt(query.outputs.size());
  const double total = std::max(worth.sum(), std::sqrt(worth.sum()));
  Indices result(n_outputs, 0);
  for (Index q = 0; q < n_outputs; ++q) {
    if (worth[q] > 0) result[q] = static_cast<Index>(std::ceil(each * worth[q] / total));
  }
  for (const Index p : query.outputs) result[p] = static_cast<Index>(std::ceil(each));
  return result;
}

void Neighbours::append(const Index output, const Query& query, Positions& result) const {
  const Positions& own = positions_[output];
  const Index limit = std::lower_bound(own.begin(), own.end(), query.limit) - own.begin();
  for (const Index k : searches_[output].nearest(query.coordinates, query.count, limit)) {
    result.push_back(own[k]);
  }
}

Positions Neighbours::search(const Query& query, Positions& nearest) const {
  const Indices quota = quotas(query);
  const Index lead = query.outputs[0];
  Positions result;
  append(lead, {query.coordinates, {}, quota[lead], query.limit}, result);
  const Index n_lead = length(result);
  nearest.assign(result.begin(), result.begin() + std::min<Index>(n_lead, kMergeCandidates));
  Index n_denser = 0;
  for (Index q = 0; q < length(quota); ++q) {
    if (q != lead) append(q, {query.coordinates, {}, quota[q], query.limit}, result);
    n_denser += static_cast<Index>(tiers_[q] < tiers_[lead]);
  }
  if (nearest.empty() && !result.empty()) nearest = {result[0]};
  // A rare output's neighbours tell little without the dense outputs' values beside them.
  for (Index q = 0; q < length(quota) && query.count + 1 < points_.size(); ++q) {
    if (tiers_[q] >= tiers_[lead] || n_lead == 0) continue;
    const double ratio =
        static_cast<double>(positions_[q].size()) / static_cast<double>(positions_[lead].size());
    const Index companions = std::min(kMostCompanions, static_cast<Index>(std::sqrt(ratio)));
    // The nearest get the most.
    for (Index k = 0; k < std::min(n_lead, kMostAccompanied); ++k) {
      const Index count = 1 + companions * 4 / (4 + k) / n_denser;
      append(q, {coordinates_at(result[k]), {}, count, query.limit}, result);
    }
  }
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

Positions Neighbours::of_unit(const Index unit, const Index count, Positions& nearest) const {
  Query query{coordinates_at(first(unit)), {}, count, first(unit)};
  for (Index k = first(unit); k < first(unit + 1); ++k) {
    const Index p = points_.output[order_[k]];
    if (query.outputs.empty() || query.outputs.back() != p) query.outputs.push_back(p);
  }
  Positions result = search(query, nearest);
  result.reserve(result.size() + first(unit + 1) - first(unit));
  for (Index k = first(unit); k < first(unit + 1); ++k)
    result.push_back(static_cast<std::int32_t>(k));
  return result;
}

Positions Neighbours::of_point(const double* coordinates, const Index output,
                               const Index count) const {
  Positions nearest;
  return search({coordinates, {output}, count, points_.size()}, nearest);
}

}  // namespace coregp::legacy_vecchia
