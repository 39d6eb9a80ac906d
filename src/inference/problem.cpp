#include "inference/problem.h"

namespace coregp {

Likelihoods make_likelihoods(const std::vector<LikelihoodSpec>& specs, const Vector& parameters) {
  Likelihoods result;
  for (const LikelihoodSpec& spec : specs) result.push_back(make_likelihood(spec, parameters));
  return result;
}

Indices nonconjugate(const Likelihoods& likelihoods, const std::vector<Datum>& data,
                     const Indices& output) {
  Indices result;
  for (Index i = 0; i < length(data); ++i) {
    if (!likelihoods[output[i]]->is_conjugate(data[i])) result.push_back(i);
  }
  return result;
}

}  // namespace coregp
