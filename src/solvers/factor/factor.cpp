#include "solvers/factor/factor.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/session.h"
#include "solvers/directions.h"
#include "solvers/factor/decomposition.h"

namespace coregp {
namespace factor {
namespace {

constexpr Index kFewestOutputs = 9;
// Rows predicted at a time.
constexpr Index kRowsAtATime = 96;

// X S^-1 X'.
Matrix quadratic_form(const Matrix& x, const Halves& halves) {
  Matrix result = product(halves.own, transposed(x));
  add_square(-1, halves.shared, result);
  mirror_lower(result);
  return result;
}

class FactorSolver final : public Solver {
 public:
  using Solver::Solver;

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    const Matrix alpha = solved(mix);
    Gradient result{parts().gradient(alpha),
                    0.5 * (alpha.rowwise().squaredNorm() - parts().inverse_diagonal()),
                    {}};
    if (free.count > 0) {
      const Matrix d = kernel_directions(system().covariance, points(), free, alpha.col(0));
      result.curvature = {quadratic_form(d, parts().halves(d)), product(d, solved_)};
    }
    return result;
  }

  Matrix solved(const Matrix& mix) override { return product(solved_, mix); }
  Vector inverse_diagonal() override { return parts().inverse_diagonal(); }
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    return parts().inverse_blocks(groups);
  }

  Marginals predict(const Points& at) override {
    Marginals result{Matrix(at.size(), solved_.cols()), prior_variance(system().covariance, at)};
    for_each_range(at, [&](const Index start, const Matrix& cross) {
      const Halves halves = parts().halves(cross);
      result.means.middleRows(start, cross.rows()) = product(cross, solved_);
      Vector explained = -halves.shared.rowwise().squaredNorm();
      for (Index j = 0; j < cross.cols(); ++j) {
        explained += halves.own.col(j).cwiseProduct(cross.col(j));
      }
      result.variance.segment(start, cross.rows()) -= explained;
    });
    return result;
  }

  Matrix predict_means(const Points& at) override {
    Matrix means(at.size(), solved_.cols());
    for_each_range(at, [&](const Index start, const Matrix& cross) {
      means.middleRows(start, cross.rows()) = product(cross, solved_);
    });
    return means;
  }

  Matrix covariance(const Points& at) override {
    const Matrix cross = cross_covariance(at);
    return prior_covariance(system().covariance, at) - quadratic_form(cross, parts().halves(cross));
  }

 private:
  Factorization decompose() override {
    parts_.emplace(system(), points());
    Indices all(points().size());
    std::iota(all.begin(), all.end(), 0);
    const Matrix data = system().rows(all).transpose();
    const Halves halves = parts().halves(data);
    solved_ = parts().solve(halves.own).transpose();
    return {parts().log_determinant(), quadratic_form(data, halves)};
  }

  const Decomposition& parts() const { return parts_.value(); }

  Matrix cross_covariance(const Points& at) const {
    Matrix cross(at.size(), points().size());
    fill_covariance(system().covariance, at, points(), Part::whole, cross);
    return cross;
  }

  // Runs visit(start, covariance with the data) for the points, some at a time and on all threads.
  template <typename Visit>
  void for_each_range(const Points& at, const Visit& visit) const {
    parallel_for((at.size() + kRowsAtATime - 1) / kRowsAtATime, [&](const Index k, int) {
      const Index start = k * kRowsAtATime;
      visit(start, cross_covariance(at.range(start, std::min(kRowsAtATime, at.size() - start))));
    });
  }

  std::optional<Decomposition> parts_;
  Matrix solved_;  // S^-1 V
};

Cost factor_cost(const Workload& workload) {
  const Structure& structure = workload.structure;
  Index factors = 0;
  for (const Term& term : structure.terms) factors += n_factors(term);
  if (structure.n_outputs < kFewestOutputs || factors == 0 || factors >= structure.n_outputs) {
    return {"it needs more than 8 outputs, and fewer latent factors than outputs"};
  }
  // Without noise, D can be singular where S is not.
  if (workload.has_noise_free_output) return {"it needs noise in every output"};

  Indices counts(structure.n_outputs);
  for (const Index p : workload.points.output) ++counts[p];
  const Index most = *std::max_element(counts.begin(), counts.end());
  const Index n = workload.points.size();
  const Index sites = workload.points.n_sites();
  const Index terms = length(structure.terms);
  const Index m = sites * factors;
  const Index columns = workload.n_parameters + 3 * workload.n_columns;
  const double entries = flops_of(structure.n_outputs, sites, sites);
  const auto for_entry =
      static_cast<double>(2 * (m + sites * (terms + 2) + structure.n_outputs * factors * terms) +
                          40 * factors * factors);
  return {"",
          flops_of(m, m, 2 * m + 5 * sites + 2 * columns) + entries * for_entry +
              2 * flops_of(n, most, most + 2 * columns) + 2 * flops_of(n, columns, columns) +
              3 * kFlopsPerEntry * flops_of(sites, sites, terms),
          (flops_of(m, m, 7) + entries * static_cast<double>(terms + 4) +
           flops_of(n, most + m + columns, 2)) *
              sizeof(double)};
}

std::unique_ptr<Solver> make_factor_solver(const Workload& workload) {
  return std::make_unique<FactorSolver>(workload.points);
}

}  // namespace
}  // namespace factor

SolverType factor_solver() {
  return {"factor", factor::factor_cost, factor::make_factor_solver,
          Abilities::complete(Abilities::kAnySize)};
}

}  // namespace coregp
