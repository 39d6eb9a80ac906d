// Small models, put together as R would.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "inference/model.h"
#include "solvers/solver_type.h"

namespace coregp::test {

// The columns of every model's inputs. Subjects and outputs are numbered from 1.
enum Column { kTime, kPlace, kSubject, kOutput, kColumns };

// Lays out the parameters of the kernels and likelihoods that it makes.
class Builder {
 public:
  // From the variance, and then a length scale for each column if the type has them.
  KernelSpec leaf(std::string type, Indices columns, const std::vector<double>& own) {
    KernelSpec spec;
    spec.type = std::move(type);
    spec.columns = std::move(columns);
    spec.offset = append(own);
    spec.n_parameters = length(own);
    for (Index d = 0; d + 1 < length(own); ++d) spec.scale_of_column.push_back(d);
    return spec;
  }

  // Of rank 1, from W and then kappa.
  KernelSpec outputs(const std::vector<double>& own) {
    KernelSpec spec = leaf("coregionalization", {kOutput}, own);
    spec.scale_of_column.clear();
    spec.rank = 1;
    return spec;
  }

  LikelihoodSpec likelihood(std::string family, const std::vector<double>& own) {
    return {std::move(family), append(own)};
  }

  Vector values() const { return Eigen::Map<const Vector>(values_.data(), length(values_)); }

 private:
  Index append(const std::vector<double>& own) {
    values_.insert(values_.end(), own.begin(), own.end());
    return length(values_) - length(own);
  }

  std::vector<double> values_;
};

// A "sum" or a "product".
inline KernelSpec composite(std::string type, std::vector<KernelSpec> parts) {
  KernelSpec spec;
  spec.type = std::move(type);
  spec.parts = std::move(parts);
  return spec;
}

inline Design empty_design(const Points& points, const Index n_outputs) {
  return {Matrix(points.size(), 0), points.output, Indices(n_outputs + 1, 0)};
}

// A model with zero mean and even noise, and a likelihood for each output.
struct Example {
  Problem problem() const {
    const Structure structure(kernel, length(likelihoods), kOutput);
    const Points points(x, structure);
    std::vector<Datum> data;
    for (const Index row : points.row) data.push_back({y[row]});
    const Indices approximated =
        nonconjugate(make_likelihoods(likelihoods, values), data, points.output);
    return {structure,
            points,
            data,
            Vector::Zero(y.size()),
            empty_design(points, length(likelihoods)),
            Vector(),
            likelihoods,
            approximated,
            Method::ml,
            empty_design(points, length(likelihoods))};
  }

  Workload workload(const Problem& own) const {
    constexpr Index kNeighbours = 30;
    return {{1, values.size(), false, !own.approximated.empty(), kNeighbours, 1e9},
            own.structure,
            own.points};
  }

  KernelSpec kernel;
  std::vector<LikelihoodSpec> likelihoods;
  Vector values;
  Matrix x;
  Vector y;
};

}  // namespace coregp::test
