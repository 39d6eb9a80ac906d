#include "likelihoods/quadrature.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/spectrum.h"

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

}  // namespace coregp
