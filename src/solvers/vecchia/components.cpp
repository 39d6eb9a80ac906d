#include "solvers/vecchia/components.h"

namespace coregp::vecchia {

Components::Components(const Structure& whole) {
  for (Index term = 0; term < length(whole.terms); ++term)
    add(whole, term, whole.terms[term].input);
}

void Components::add(const Structure& whole, const Index term, const KernelSpec& input) {
  if (input.type == "sum") {
    for (const KernelSpec& part : input.parts) add(whole, term, part);
    return;
  }
  structures_.emplace_back(whole).terms = {{input, whole.terms[term].outputs}};
  terms_.push_back(term);
}

std::vector<Covariance> Components::at(const Vector& parameters) const {
  std::vector<Covariance> result;
  result.reserve(structures_.size());
  for (const Structure& structure : structures_) result.emplace_back(structure, parameters);
  return result;
}

}  // namespace coregp::vecchia
