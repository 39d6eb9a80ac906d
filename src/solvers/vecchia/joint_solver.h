// An approximate solver whose covariances and draws at new points come from a Joint.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "solvers/approximate_solver.h"
#include "solvers/vecchia/joint.h"

namespace coregp::vecchia {

class JointSolver : public ApproximateSolver {
 public:
  using ApproximateSolver::ApproximateSolver;

  Matrix covariance(const Points& at) final {
    Vector variance = variance_at(at);
    if (std::optional<Matrix> local = local_covariance(at, variance)) return std::move(*local);
    return Joint(system(), points(), at, std::move(variance), resolution()).covariance();
  }

  // Growing a tree takes a pass over all the data, so the groups that need one share it.
  Matrix covariance_within(const Points& at, const Indices& labels) final {
    const Vector variance = variance_at(at);
    std::map<Index, Indices> groups;
    for (Index i = 0; i < at.size(); ++i) groups[labels[i]].push_back(i);
    Matrix result = Matrix::Zero(at.size(), at.size());
    const auto put = [&](const Matrix& block, const Indices& members) {
      for (Index j = 0; j < block.cols(); ++j)
        put_rows(block.col(j), members, result.col(members[j]));
    };
    Indices rest;
    for (const auto& [label, members] : groups) {
      if (const auto local = local_covariance(at.subset(members), take_rows(variance, members))) {
        put(*local, members);
      } else {
        rest.insert(rest.end(), members.begin(), members.end());
      }
    }
    if (rest.empty()) return result;
    std::sort(rest.begin(), rest.end());
    const Points others = at.subset(rest);
    put(Joint(system(), points(), others, take_rows(variance, rest), resolution()).covariance(),
        rest);
    return result;
  }

  CovarianceSource covariances_among(const Points& sample) final {
    const auto joint =
        std::make_shared<Joint>(system(), points(), sample, variance_at(sample), resolution());
    return [joint](const Points& at) { return joint->covariance_of(at); };
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) final {
    return Joint(system(), points(), at, variance_at(at), resolution()).draw(count, normal);
  }

 protected:
  virtual Resolution resolution() const = 0;
  // The covariance with these variances, if it can be had without a Joint.
  virtual std::optional<Matrix> local_covariance(const Points& /*at*/, const Vector& /*variance*/) {
    return std::nullopt;
  }

 private:
  Vector variance_at(const Points& at) {
    return clamp_rounding(predict(at).variance, system(), at);
  }
};

}  // namespace coregp::vecchia
