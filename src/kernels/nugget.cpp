#include "kernels/nugget.h"

#include <algorithm>
#include <numeric>

#include "kernels/contraction.h"
#include "kernels/tiles.h"

namespace coregp {
namespace {

Index count_noise(const KernelSpec& spec) {
  Index count = spec.is_noise ? 1 : 0;
  for (const KernelSpec& part : spec.parts) count += count_noise(part);
  return count;
}

}  // namespace

std::optional<Nugget> Nugget::of(const Structure& whole, const Points& points) {
  if (whole.replicate_column < 0) return std::nullopt;
  Nugget nugget(whole);
  for (Index q = 0; q < length(whole.terms); ++q) {
    if (!nugget.add_noise_of(whole, q, whole.terms[q].input)) return std::nullopt;
  }
  Points& sample = nugget.sample_;
  sample.sites = points.sites.topRows(1);
  sample.sites(0, whole.replicate_column) = 1;
  sample.first = {0, whole.n_outputs};
  sample.site.assign(whole.n_outputs, 0);
  sample.output.resize(whole.n_outputs);
  std::iota(sample.output.begin(), sample.output.end(), 0);
  sample.row = sample.output;
  return nugget;
}

bool Nugget::add_noise_of(const Structure& whole, const Index term, const KernelSpec& input) {
  if (count_noise(input) == 0) return true;
  if (input.type == "sum") {
    return std::all_of(input.parts.begin(), input.parts.end(),
                       [&](const KernelSpec& part) { return add_noise_of(whole, term, part); });
  }
  structure_.terms.push_back({input, whole.terms[term].outputs});
  terms_.push_back(term);
  return count_noise(input) == 1 && whole.is_white(input);
}

Matrix Nugget::matrix(const Vector& parameters) const {
  return prior_covariance(covariance(parameters), sample_);
}

void Nugget::add_gradient(const Vector& parameters, const Matrix& by_matrix,
                          CovarianceGradient& total) const {
  const CovarianceGradient own = contract_covariance(
      covariance(parameters), sample_, Matrix(sample_.size(), 0), Matrix(-2 * by_matrix));
  total.parameters += own.parameters;
  for (Index q = 0; q < length(terms_); ++q) total.b[terms_[q]] += own.b[q];
}

}  // namespace coregp
