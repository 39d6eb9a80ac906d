#include "solvers/replicates/pools.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace coregp::replicates {
namespace {

// Whether site s differs from the one before in more than the number of its sample.
bool is_new_place(const Structure& structure, const Points& points, const Index s) {
  const Indices& columns = structure.site_columns;
  return s == 0 || std::any_of(columns.begin(), columns.end(), [&](const Index d) {
           return d != structure.replicate_column && points.sites(s, d) != points.sites(s - 1, d);
         });
}

// The distinct pairs of a place and an output.
Index fewest_means(const Structure& structure, const Points& points) {
  Indices last_place(structure.n_outputs, -1);
  Index count = 0;
  for (Index s = 0, place = 0; s < points.n_sites(); ++s) {
    if (is_new_place(structure, points, s)) place = s;
    for (Index i = points.first[s]; i < points.first[s + 1]; ++i) {
      count += std::exchange(last_place[points.output[i]], place) != place ? 1 : 0;
    }
  }
  return count;
}

// Weights many orders of magnitude apart would lose the contrasts to rounding, so they are pooled
// apart. So are values whose noise can be zero.
double magnitude_of(const double known_variance) {
  return known_variance > 0 ? std::round(std::log10(known_variance) / 8) : -1000;
}

// Takes the samples in order, and puts each in a pool.
class Sorter {
 public:
  Sorter(const Points& points, const Vector& known_variance, Pools& pools)
      : points_(points), known_variance_(known_variance), pools_(pools) {
    pools.mean_of.resize(points.size());
  }

  void add(const Index place, const Index first, const Index size) {
    if (pools_.nugget && known_variance_.segment(first, size).hasNaN()) {
      open_pool(first, size);
      return;
    }
    key_.clear();
    for (Index i = first; i < first + size; ++i) {
      key_.emplace_back(points_.output[i],
                        pools_.nugget ? known_variance_[i] : magnitude_of(known_variance_[i]));
    }
    Latest& latest = latest_[key_];
    if (std::exchange(latest.place, place) != place) {
      latest.mean = open_pool(first, size);
      return;
    }
    if (latest.pattern < 0) {
      latest.pattern = length(pools_.patterns);
      const auto outputs = points_.output.begin() + first;
      pools_.patterns.emplace_back().outputs.assign(outputs, outputs + size);
    }
    Pattern& pattern = pools_.patterns[latest.pattern];
    if (pools_.means[latest.mean].count == 1) {
      ++pattern.n_pools;
      add_sample(pattern, leaders[latest.mean]);
    }
    add_sample(pattern, first);
    for (Index a = 0; a < size; ++a) {
      Mean& mean = pools_.means[latest.mean + a];
      mean = {mean.count + 1, latest.pattern, a};
      pools_.mean_of[first + a] = latest.mean + a;
    }
  }

  Indices leaders;  // the first point of each mean

 private:
  // The last pool of one kind of sample.
  struct Latest {
    Index place = -1;
    Index mean = -1;
    Index pattern = -1;
  };
  using Key = std::vector<std::pair<Index, double>>;

  Index open_pool(const Index first, const Index size) {
    for (Index i = first; i < first + size; ++i) {
      pools_.mean_of[i] = length(leaders);
      pools_.means.emplace_back();
      leaders.push_back(i);
    }
    return pools_.mean_of[first];
  }

  void add_sample(Pattern& pattern, const Index first) const {
    pattern.samples.push_back(first);
    if (known_variance_[first] != known_variance_[pattern.samples[0]]) pattern.is_weighted = true;
    if (!std::isnan(known_variance_[first])) pattern.is_all_pseudo = false;
  }

  const Points& points_;
  const Vector& known_variance_;
  Pools& pools_;
  Key key_;
  std::map<Key, Latest> latest_;
};

}  // namespace

std::optional<Pools> Pools::find(const Structure& structure, const Points& points,
                                 const Vector& known_variance, const double least_share) {
  const auto saves_enough = [&](const Index n_means) {
    const auto n = static_cast<double>(points.size());
    return n_means < points.size() && n - static_cast<double>(n_means) >= least_share * n;
  };
  if (!saves_enough(fewest_means(structure, points))) return std::nullopt;
  Pools pools;
  pools.nugget = Nugget::of(structure, points);
  const Index column = structure.replicate_column;
  if (column >= 0 && (!pools.nugget || column != structure.site_columns.back()))
    return std::nullopt;

  Sorter sorter(points, known_variance, pools);
  for (Index s = 0, place = 0; s < points.n_sites(); ++s) {
    if (is_new_place(structure, points, s)) place = s;
    const Index size = pools.nugget ? points.first[s + 1] - points.first[s] : 1;
    for (Index i = points.first[s]; i < points.first[s + 1]; i += size) sorter.add(place, i, size);
  }
  if (!saves_enough(length(sorter.leaders))) return std::nullopt;

  pools.points = points.subset(sorter.leaders);
  for (Index s = 0; pools.nugget && s < pools.points.n_sites(); ++s) {
    double& number = pools.points.sites(s, column);
    number = number_of_mean(number, pools.means[pools.points.first[s]].count);
  }
  return pools;
}

bool Pools::is_balanced() const {
  std::map<Index, Index> counts;
  for (Index k = 0; k < points.size(); ++k) {
    const Index count = means[k].count;
    if (counts.try_emplace(nugget ? 0 : points.output[k], count).first->second != count)
      return false;
  }
  return true;
}

}  // namespace coregp::replicates
