#include "inference/pair_sums.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp {
namespace {

constexpr int kHalvings = 3;  // from one level to the next
constexpr Index kLargestLastPatch = 256;
constexpr Index kFewestTaken = 24;

// What one repeat of a level samples.
struct Effort {
  Index items;    // from a patch; fewer at each further level, so that levels cost alike
  Index patches;  // at most
};
constexpr Effort kFirstEffort{768, 32};
constexpr Effort kFirstEffortAlongLine{256, 8};

struct Patch {
  Index start;
  Index size;
};

// As a k-d tree cuts.
std::vector<Patch> parts_of(const Patch& patch) {
  std::vector<Patch> parts{patch};
  for (int k = 0; k < kHalvings; ++k) {
    std::vector<Patch> halves;
    for (const auto& [start, size] : parts) {
      halves.push_back({start, size / 2});
      halves.push_back({start + size / 2, size - size / 2});
    }
    parts = std::move(halves);
  }
  return parts;
}

// Items in increasing order, with weights whose expectation is 1 for every item of the patch.
struct Sample {
  void add(const Index item, const double weight) {
    if (items.empty() || items.back() != item) {
      items.push_back(item);
      weights.push_back(0);
    }
    weights.back() += weight;
  }

  Indices items;
  std::vector<double> weights;
};

class Sampler {
 public:
  explicit Sampler(const PairSum& sum)
      : sum_(sum), cumulative_(sum.sizes.size() + 1, 0), random_(sum.seed) {
    // The floor bounds the weight of an item whose size is misleading.
    const double floor = sum.sizes.mean() / 4 + 1e-300;
    for (Index i = 0; i < sum.sizes.size(); ++i) {
      cumulative_[i + 1] = cumulative_[i] + sum.sizes[i] + floor;
    }
  }

  // Over the pairs in different parts of a patch, whose samples are independent.
  double between_parts(const Patch& patch, const Index count) {
    const std::vector<Patch> parts = parts_of(patch);
    Sample sample;
    Indices ends;
    for (const Patch& part : parts) {
      std::vector<double> shares(count / length(parts));
      for (Index k = 0; k < length(shares); ++k) {
        shares[k] = (static_cast<double>(k) + uniform()) / static_cast<double>(shares.size());
      }
      take(part, shares, sample);
      ends.resize(sample.items.size(), length(sample.items));
    }
    return total(sample, ends);
  }

  // Over all the pairs in a patch. A pair is only had from two different draws.
  double within(const Patch& patch, const Index count) {
    std::vector<double> shares(count);
    for (double& share : shares) share = uniform();
    std::sort(shares.begin(), shares.end());
    Sample sample;
    take(patch, shares, sample);
    Indices ends(sample.items.size());
    std::iota(ends.begin(), ends.end(), 1);
    const auto draws = static_cast<double>(count);
    return total(sample, ends) * (patch.size <= count ? 1 : draws / (draws - 1));
  }

  double size_of(const Patch& patch) const {
    return cumulative_[patch.start + patch.size] - cumulative_[patch.start];
  }
  double uniform() { return std::ldexp(static_cast<double>(random_() >> 11), -53); }
  Index n_taken() const { return n_taken_; }

 private:
  // The items at these shares of the patch's total size, or all of a patch that has no more.
  void take(const Patch& patch, const std::vector<double>& shares, Sample& sample) const {
    if (patch.size <= length(shares)) {
      for (Index i = 0; i < patch.size; ++i) sample.add(patch.start + i, 1);
      return;
    }
    const auto first = cumulative_.begin() + patch.start;
    const double whole = first[patch.size] - first[0];
    for (const double share : shares) {
      const auto end = std::upper_bound(first + 1, first + patch.size, first[0] + share * whole);
      const double expected = static_cast<double>(shares.size()) * (end[0] - end[-1]) / whole;
      sample.add(end - 1 - cumulative_.begin(), 1 / expected);
    }
  }

  // Item j of the sample is paired with those from ends[j] on, in both orders.
  double total(const Sample& sample, const Indices& ends) {
    check_interrupt();
    const Index size = length(sample.items);
    n_taken_ += size;
    const Matrix terms = sum_.terms(sample.items);
    double result = 0;
    for (Index j = 0; j < size; ++j) {
      double column = 0;
      for (Index i = ends[j]; i < size; ++i) column += terms(i, j) * sample.weights[i];
      result += 2 * sample.weights[j] * column;
    }
    return result;
  }

  const PairSum& sum_;
  std::vector<double> cumulative_;
  std::mt19937_64 random_;
  Index n_taken_ = 0;
};

// The repeats of one level's estimate, stratum by stratum. A stratum is one patch, or else a run of
// them from which each repeat draws one, with a chance that goes as the square of its size.
class Level {
 public:
  Level(std::vector<Patch> patches, const Effort& effort, const Sampler& sampler)
      : patches_(std::move(patches)),
        effort_(effort),
        cumulative_{0},
        means_(Vector::Zero(std::min(length(patches_), effort.patches))) {
    const double whole = sampler.size_of({0, patches_.back().start + patches_.back().size});
    for (const Patch& patch : patches_) {
      cumulative_.push_back(cumulative_.back() + std::pow(sampler.size_of(patch) / whole, 2));
    }
  }

  bool is_last() const {
    return patches_.back().size <= std::max(kLargestLastPatch, effort_.items);
  }
  Level next(const Sampler& sampler) const {
    std::vector<Patch> parts;
    for (const Patch& patch : patches_) {
      for (const Patch& part : parts_of(patch)) parts.push_back(part);
    }
    return {
        std::move(parts), {std::max(kFewestTaken, effort_.items / 3), effort_.patches}, sampler};
  }

  void repeat(Sampler& sampler) {
    ++repeats_;
    for (Index k = 0; k < means_.size(); ++k) {
      const auto [patch, weight] = choose(k, sampler);
      const double value = weight * (is_last() ? sampler.within(patch, effort_.items)
                                               : sampler.between_parts(patch, effort_.items));
      const double surprise = value - means_[k];
      means_[k] += surprise / repeats_;
      squares_ += surprise * (value - means_[k]);
    }
  }

  // Whether there are enough repeats to judge the error by.
  bool is_known() const { return (repeats_ - 1) * static_cast<double>(means_.size()) >= 3; }
  double value() const { return means_.sum(); }
  double variance() const { return squares_ / (repeats_ * (repeats_ - 1)); }
  // What one more repeat would take from the variance, for its cost.
  double gain() const {
    return variance() / (repeats_ + 1) /
           flops_of(means_.size(), effort_.items, effort_.items + kFirstEffort.items);
  }

 private:
  // A patch for a stratum, and the weight that makes it stand for the stratum.
  std::pair<Patch, double> choose(const Index stratum, Sampler& sampler) const {
    if (means_.size() == length(patches_)) return {patches_[stratum], 1};
    const double width = cumulative_.back() / static_cast<double>(means_.size());
    const double place = (static_cast<double>(stratum) + sampler.uniform()) * width;
    const auto end = std::upper_bound(cumulative_.begin() + 1, cumulative_.end() - 1, place);
    return {patches_[end - 1 - cumulative_.begin()], width / (end[0] - end[-1])};
  }

  std::vector<Patch> patches_;
  Effort effort_;
  std::vector<double> cumulative_;  // of the patches' squared sizes
  double repeats_ = 0;
  Vector means_;
  double squares_ = 0;
};

}  // namespace

SumEstimate estimate_sum(const PairSum& sum, const bool is_along_a_line) {
  const Index n = sum.sizes.size();
  const Index most_taken = 300000 + 3 * n;
  Sampler sampler(sum);
  std::vector<Level> levels{
      Level({{0, n}}, is_along_a_line ? kFirstEffortAlongLine : kFirstEffort, sampler)};
  while (!levels.back().is_last()) levels.push_back(levels.back().next(sampler));
  for (Level& level : levels) {
    while (!level.is_known()) level.repeat(sampler);
  }
  for (;;) {
    double value = sum.known;
    double variance = 0;
    for (const Level& level : levels) {
      value += level.value();
      variance += level.variance();
    }
    const double error = std::sqrt(variance);
    if (!(error > sum.tolerance * value) || error == 0 || sampler.n_taken() > most_taken) {
      return {value, error};
    }
    std::max_element(levels.begin(), levels.end(), [](const Level& a, const Level& b) {
      return a.gain() < b.gain();
    })->repeat(sampler);
  }
}

}  // namespace coregp
