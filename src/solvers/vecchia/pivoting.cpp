#include "solvers/vecchia/pivoting.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp::vecchia {
namespace {

// Several pivots are taken from the best few candidates before all are brought up to date, so that
// most of the work is in matrix products.
constexpr Index kPanel = 24;
// A pivot must keep this share of the gain of the best candidate outside the panel.
constexpr double kGoodEnough = 0.5;
// Knots cannot resolve a variance below a small multiple of their own noise.
constexpr double kResolution = 30;
// One row may keep this many knots' worth of dependence, so that a rare output is not overlooked.
constexpr double kMostForOneRow = 3;

// Candidates whose gains differ only by rounding must rank alike on every processor.
double rounded(const double gain) {
  int exponent = 0;
  const double fraction = std::frexp(gain, &exponent);
  return std::ldexp(std::floor(300 * fraction) / 300, exponent);
}

class Component {
 public:
  Component(Residual residual, const Sample& sample)
      : residual_(std::move(residual)),
        gains_(residual_.columns.cols()),
        is_open_(gains_.size(), true),
        importance_(Vector::Ones(residual_.variance.size())) {
    importance_.tail(sample.size()) =
        Eigen::Map<const Vector>(sample.importance.data(), sample.size());
  }

  auto observed_variance(const Index count) const {
    return residual_.variance.tail(count).cwiseMax(0);
  }

  // `others` is the variance that noise and the other components add to each observed row.
  void weigh(const Vector& others) {
    floor_ = kResolution * residual_.knot_noise.array() + 1e-200;
    floor_.tail(others.size()) += others;
    update_precisions();
    for (Index j = 0; j < gains_.size(); ++j) {
      const double own = is_open_[j] ? gain(j, residual_.columns.col(j)) : 0;
      gains_[j] = std::isfinite(own) ? own : 0;
    }
    dependence = gains_.sum();
    largest = gains_.size() > 0 ? gains_.maxCoeff() : 0;
  }

  // Takes up to `most` pivots, the best and others that gain enough, and returns how many.
  Index advance(const Index most, const double least_gain) {
    Indices ranked(gains_.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    gains_ = gains_.unaryExpr(&rounded);
    const Index width = std::min(kPanel, gains_.size());
    std::partial_sort(ranked.begin(), ranked.begin() + std::min(width + 1, gains_.size()),
                      ranked.end(), [&](const Index a, const Index b) {
                        return std::pair(gains_[a], b) > std::pair(gains_[b], a);
                      });
    const double enough =
        std::max(least_gain, width < gains_.size() ? kGoodEnough * gains_[ranked[width]] : 0);

    Matrix factor(residual_.columns.rows(), std::min(width, most));
    Index count = 0;
    for (Index k = 0; k < width && count < most; ++k) {
      const Index j = ranked[k];
      if (!is_open_[j]) continue;
      const Index row = residual_.first + j;
      auto column = factor.col(count);
      column = residual_.columns.col(j);
      const Vector earlier = factor.row(row).head(count);
      add_product(-1, factor.leftCols(count), earlier, column);
      if (count > 0 && !(gain(j, column) > enough)) continue;
      column /= std::sqrt(std::max(column[row], 0.0) + residual_.knot_noise[row] + 1e-200);
      residual_.variance -= column.cwiseAbs2();
      update_precisions();
      is_open_[j] = false;
      chosen.push_back(j);
      ++count;
    }
    add_product(-1, factor.leftCols(count),
                transposed(factor.block(residual_.first, 0, gains_.size(), count)),
                residual_.columns);
    return count;
  }

  Indices chosen;
  double dependence = 0;  // the sum of the gains
  double largest = 0;

 private:
  void update_precisions() {
    precisions_ = importance_.cwiseQuotient(residual_.variance.cwiseMax(0) + floor_);
  }

  // The sum of a candidate's squared correlations with the rows across the divide.
  double gain(const Index j, const Eigen::Ref<const Vector>& column) const {
    const Index row = residual_.first + j;
    const Index start = row < residual_.divide ? residual_.divide : 0;
    const Index count = row < residual_.divide ? column.size() - start : residual_.divide;
    return precisions_[row] *
           column.segment(start, count).cwiseAbs2().dot(precisions_.segment(start, count));
  }

  Residual residual_;
  Vector gains_;
  std::vector<bool> is_open_;
  Vector importance_;
  Vector floor_;
  Vector precisions_;
};

}  // namespace

// A row that stands for many has their mean's noise. The other components count as noise too: a
// weak component can matter once they average out.
std::vector<Indices> choose_pivots(std::vector<Residual> residuals, const Sample& sample,
                                   const Stop& stop) {
  std::vector<Component> components;
  components.reserve(residuals.size());
  for (Residual& residual : residuals) components.emplace_back(std::move(residual), sample);
  const Eigen::Map<const Vector> noise(sample.noise.data(), sample.size());
  const Eigen::Map<const Vector> weights(sample.weights.data(), sample.size());
  for (Index count = std::accumulate(stop.n_earlier.begin(), stop.n_earlier.end(), Index{0});
       count < stop.most;) {
    check_interrupt();
    // The component whose next knot is worth most beside its price, if any is worth it.
    Component* best = nullptr;
    double best_worth = 0;
    double least_gain = 0;
    for (Index q = 0; q < length(components); ++q) {
      Component& component = components[q];
      Vector others = noise;
      for (const Component& other : components) {
        if (&other != &component) others += other.observed_variance(sample.size());
      }
      component.weigh(others.cwiseQuotient(weights));
      const auto n_knots = static_cast<double>(stop.n_earlier[q] + length(component.chosen));
      const double price =
          stop.tolerance * std::pow((n_knots + 2) / static_cast<double>(stop.most), 2);
      const bool is_wanted = component.dependence > price * (n_knots + 1) ||
                             component.largest > kMostForOneRow * price;
      if (!is_wanted || rounded(component.largest / price) <= best_worth) continue;
      best = &component;
      best_worth = rounded(component.largest / price);
      least_gain = std::min(component.largest / 4, kMostForOneRow * price);
    }
    const Index n_new = best == nullptr ? 0 : best->advance(stop.most - count, least_gain);
    if (n_new == 0) break;
    count += n_new;
  }
  std::vector<Indices> result;
  for (Component& component : components) {
    std::sort(component.chosen.begin(), component.chosen.end());
    result.push_back(std::move(component.chosen));
  }
  return result;
}

}  // namespace coregp::vecchia
