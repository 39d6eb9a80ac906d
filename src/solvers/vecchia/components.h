// The latent function as a sum of independent components: the terms, with any sum in one split up.
#pragma once

#include <vector>

#include "kernels/structure.h"

namespace coregp::vecchia {

class Components {
 public:
  explicit Components(const Structure& whole);

  Index size() const { return length(terms_); }
  // The term that a component belongs to.
  Index term(const Index q) const { return terms_[q]; }
  // A covariance of one term for each. They refer to this object.
  std::vector<Covariance> at(const Vector& parameters) const;

 private:
  void add(const Structure& whole, Index term, const KernelSpec& input);

  std::vector<Structure> structures_;
  Indices terms_;
};

}  // namespace coregp::vecchia
