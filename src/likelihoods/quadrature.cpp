#include "likelihoods/quadrature.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/spectrum.h"
// This brings in the macros of Rmath.h.
#include "likelihoods/distributions.h"

namespace coregp {
namespace {

// Golub and Welsch (1969), for a symmetric weight of unit mass whose orthonormal polynomials have
// the recurrence coefficients coupling(1), coupling(2), ...
Rule gauss_rule(const Index size, double (*coupling)(double)) {
  Matrix jacobi = Matrix::Zero(size, size);
  for (Index i = 1; i < size; ++i) jacobi(i, i - 1) = coupling(static_cast<double>(i));
  const Spectrum spectrum(jacobi);
  Rule rule;
  for (Index i = 0; i < size; ++i) {
    const double x = (spectrum.values[i] - spectrum.values[size - 1 - i]) / 2;
    // The weight is 1 / Σ p_k(x)², which unlike the eigenvector keeps its digits far in the tails.
    double squares = 1;
    double carried = 0;
    double polynomial = 1;
    for (Index k = 1; k < size; ++k) {
      const double next = (x * polynomial - carried) / jacobi(k, k - 1);
      carried = jacobi(k, k - 1) * std::exchange(polynomial, next);
      squares += next * next;
    }
    rule.push_back({x, 1 / squares});
  }
  return rule;
}

}  // namespace

Rule gauss_hermite(const Index size) {
  return gauss_rule(size, [](const double k) { return std::sqrt(k); });
}

Rule panels(const std::vector<Normal>& features) {
  static const Rule legendre =
      gauss_rule(6, [](const double k) { return k / std::sqrt(4 * k * k - 1); });
  const double range = 8 * std::sqrt(features[0].variance);
  std::vector<double> edges;
  for (const Normal& feature : features) {
    edges.push_back(feature.mean);
    const double sd = std::clamp(std::sqrt(feature.variance), 1e-12 * range, range);
    double distance = 0;
    for (int i = 0; i < 100 && distance < range; ++i) {
      distance += std::max(sd, distance / (distance < 8 * sd ? 2 : 1));
      edges.insert(edges.end(), {feature.mean - distance, feature.mean + distance});
    }
  }
  std::sort(edges.begin(), edges.end());
  Rule rule;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const double width = edges[i] - edges[i - 1];
    for (const Node& node : legendre) {
      rule.push_back({edges[i - 1] + width * (1 + node.position) / 2, width * node.weight});
    }
  }
  return rule;
}

Normal proportion_moments(double (*rise)(double), const Normal f) {
  if (f.variance == 0) return {rise(f.mean), 0};
  // The side on which the proportion is small has digits to spare.
  const double low = -std::abs(f.mean);
  const double sd = std::sqrt(f.variance);
  const double centre = rise(low);
  double first = 0;
  double second = 0;
  const auto add = [&](const double at, const double weight) {
    const double deviation = rise(at) - centre;
    first += weight * deviation;
    second += weight * deviation * deviation;
  };
  if (f.variance <= 1) {
    static const Rule rule = gauss_hermite(24);
    for (const Node& node : rule) add(low + sd * node.position, node.weight);
  } else {
    for (const Node& node : panels({{low, f.variance}, {0, 1}})) {
      add(node.position,
          node.weight * std::exp(log_normal_density((node.position - low) / sd)) / sd);
    }
  }
  return {f.mean > 0 ? 1 - centre - first : centre + first, std::max(second - first * first, 0.0)};
}

}  // namespace coregp
