// A model's kernel, lowered to the form Σ_q B_q[p, p'] k_q(x, x') that every solver works with.
#pragma once

#include <optional>
#include <vector>

#include "kernels/metric.h"
#include "kernels/spec.h"

namespace coregp {

struct Term {
  // k_q. Whatever does not factor out, such as a second coregionalization kernel, stays in here.
  KernelSpec input;
  // The coregionalization kernel that gives B_q. Without one, B_q is all ones.
  std::optional<KernelSpec> outputs;
};

struct Structure {
  // `output_column` is -1 for a model with one output and no such column.
  Structure(const KernelSpec& kernel, Index n_outputs, Index output_column);

  // Whether the input kernel is a multiple of the identity on distinct sites, be it signal or
  // noise.
  bool is_white(const KernelSpec& input) const;
  // Whether any two sites differ in some of these columns.
  bool tells_sites_apart(Indices columns) const;

  Index n_outputs;
  Index output_column;
  // The column that numbers the samples at a site, or -1 if no term is noise.
  Index replicate_column = -1;
  std::vector<Term> terms;
  // The columns that the k_q read, in increasing order. Points equal in these share a site.
  Indices site_columns;
};

// The indices of the parameters of `spec` and of its parts, in increasing order.
Indices parameters_of(const KernelSpec& spec);

// A structure with parameter values.
struct Covariance {
  Covariance(const Structure& structure, Vector parameters);

  const Structure* structure;
  Vector parameters;
  std::vector<Matrix> b;  // P x P, for each term
};

// Of all the terms together, on points with `n_columns` columns.
Metric metric_of(const Covariance& covariance, Index n_columns);

// The derivatives of a scalar with respect to a Covariance, as solvers give them.
struct CovarianceGradient {
  explicit CovarianceGradient(const Covariance& covariance);
  CovarianceGradient& operator+=(const CovarianceGradient& other);

  // With respect to every parameter, W and kappa included.
  Vector chained(const Covariance& covariance) const;

  std::vector<Matrix> b;  // with each entry of B_q taken as a variable of its own
  Vector parameters;      // through the k_q only
};

}  // namespace coregp
