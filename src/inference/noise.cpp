#include "inference/noise.h"

#include <cmath>

namespace coregp {

double noise_ratio(const Problem& problem, const Vector& parameters, const Index point) {
  const Index p = problem.points.output[point];
  const Index count = problem.noise_design.n_coefficients(p);
  if (count == 0) return 1;
  const auto effects = parameters.segment(problem.likelihoods[p].offset + 1, count);
  return std::exp(problem.noise_design.values.row(point).head(count).dot(effects));
}

void NoiseDerivatives::add(const Vector& by_noise, Vector& gradient, Matrix& information) const {
  const Design& design = problem.noise_design;
  if (design.n_coefficients() == 0) return;
  Vector score(1 + design.values.cols());
  for (Index i = 0; i < by_noise.size(); ++i) {
    const Index p = problem.points.output[i];
    if (!has_varying_noise(problem, p)) continue;
    const Index offset = problem.likelihoods[p].offset;
    const Index size = 1 + design.n_coefficients(p);
    score[0] = by_noise[i] * noise_ratio(problem, parameters, i);
    score.tail(design.values.cols()) = score[0] * parameters[offset] * design.values.row(i);
    gradient.segment(offset, size) += score.head(size);
    for (Index b = 0; b < size; ++b) {
      const Index col = position[offset + b];
      for (Index a = 0; a < size && col >= 0; ++a) {
        const Index row = position[offset + a];
        if (row >= 0) information(row, col) += score[a] * score[b];
      }
    }
  }
}

}  // namespace coregp
