#include "solvers/kronecker/kronecker.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/contraction.h"
#include "kernels/tiles.h"
#include "linalg/products.h"
#include "linalg/session.h"
#include "solvers/kronecker/curvature.h"
#include "solvers/kronecker/grid.h"

namespace coregp {
namespace {

constexpr Index kPredictionSites = 192;

Indices smooth_terms(const Structure& structure) {
  Indices terms;
  for (Index q = 0; q < length(structure.terms); ++q) {
    if (!structure.is_white(structure.terms[q].input)) terms.push_back(q);
  }
  return terms;
}

class KroneckerSolver final : public Solver {
 public:
  KroneckerSolver(const Workload& workload, std::unique_ptr<SiteSystems> systems)
      : Solver(workload.points),
        structure_(workload.structure),
        grid_(workload.points, structure_.n_outputs, std::move(systems)),
        first_point_(structure_.n_outputs, -1) {
    const Indices smooth = smooth_terms(structure_);
    main_ = smooth.empty() ? 0 : smooth[0];
    for (Index i = points().size() - 1; i >= 0; --i) first_point_[points().output[i]] = i;
  }

  // Contracts G = (α α' + Z Z' - S^-1) / 2 with K ⊗ ·, I ⊗ · and · ⊗ B. No eigenvector is
  // differentiated, so repeated eigenvalues do no harm.
  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    SiteSystems& systems = grid_.systems();
    const Matrix traces = systems.traces();
    Matrix by_b = -Matrix(traces.col(0).asDiagonal());
    Matrix by_sigma = -Matrix(traces.col(1).asDiagonal());
    Matrix by_k = Matrix::Zero(n_sites(), n_sites());
    // A few vectors are cheaper to take out of the basis than their sum of squares is.
    const bool few = (mix.cols() + grid_.n_missing()) * n_outputs() < 2 * n_sites();
    const auto add = [&](Stack vectors) {
      const Stack smoothed(systems.times_kernel(vectors.blocks), n_outputs());
      parallel_for(2, flops_of(vectors.blocks.size(), n_outputs(), 1), [&](const Index which, int) {
        add_product(1, transposed(vectors.flat()),
                    (which == 0 ? smoothed : std::as_const(vectors)).flat(),
                    which == 0 ? by_b : by_sigma);
      });
      for (Index j = 0; j < n_outputs(); ++j) vectors.block(j) *= std::sqrt(grid_.c()[j]);
      if (few) vectors.blocks = systems.from_basis(std::move(vectors.blocks));
      add_square(1, vectors.blocks, by_k);
    };
    Stack alpha(n_sites(), 1, n_outputs());
    const Index width = columns_at_a_time(n_sites() * n_outputs());
    for (Index start = 0; start < mix.cols(); start += width) {
      Stack solved = solve(mix.middleCols(start, std::min(width, mix.cols() - start)));
      for (Index j = 0; start == 0 && j < n_outputs(); ++j) alpha.block(j) = solved.block(j).col(0);
      add(std::move(solved));
    }
    grid_.for_each_correction(add);
    if (!few) {
      mirror_lower(by_k);
      by_k = systems.from_basis(systems.from_basis(std::move(by_k)).transpose());
    }
    systems.subtract_inverses(by_k);
    const Matrix& u = grid_.rotation();
    Gradient result = chain(by_k, 0.5 * product(u, product(by_b, transposed(u))),
                            0.5 * product(u, product(by_sigma, transposed(u))));
    if (free.count > 0) {
      result.curvature =
          kronecker_curvature(system(), grid_, free.at(first_point_), {alpha, *data_});
    }
    return result;
  }

  Matrix solved(const Matrix& mix) override { return grid_.leave(solve(mix)); }

  Vector inverse_diagonal() override {
    const Matrix full = product(grid_.systems().inverse_diagonals(),
                                transposed(Matrix(grid_.rotation().cwiseAbs2())));
    Vector result(points().size());
    for (Index i = 0; i < result.size(); ++i)
      result[i] = full(points().site[i], points().output[i]);
    grid_.for_each_correction(
        [&](const Stack& z) { result -= grid_.leave(z).rowwise().squaredNorm(); });
    return result;
  }

  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    const Matrix diagonals = grid_.systems().inverse_diagonals();
    const Matrix& u = grid_.rotation();
    std::vector<Matrix> blocks;
    for (const Indices& group : groups) {
      check_interrupt();
      const Points cells = points().subset(group);
      if (cells.n_sites() == 1) {
        const Vector roots = diagonals.row(points().site[group[0]]).cwiseSqrt();
        blocks.push_back(square(Matrix(take_rows(u, cells.output) * roots.asDiagonal())));
      } else {
        Indices sites = group;
        for (Index& i : sites) i = points().site[i];
        blocks.push_back(grid_.full_inverse(sites, cells.output));
      }
    }
    grid_.for_each_correction([&](const Stack& z) {
      const Matrix columns = grid_.leave(z);
      for (Index g = 0; g < length(groups); ++g) {
        add_square(-1, take_rows(columns, groups[g]), blocks[g]);
      }
    });
    for (Matrix& block : blocks) mirror_lower(block);
    return blocks;
  }

  Marginals predict(const Points& at) override {
    Marginals result{Matrix::Zero(at.size(), system().n_columns()),
                     prior_variance(system().covariance, at)};
    const Index blocks = (at.n_sites() + kPredictionSites - 1) / kPredictionSites;
    parallel_for(blocks, [&](const Index block, int) {
      const Index start = at.first[block * kPredictionSites];
      const Index end = at.first[std::min((block + 1) * kPredictionSites, at.n_sites())];
      const Points part = at.range(start, end - start);
      auto variance = result.variance.segment(start, part.size());
      auto means = result.means.middleRows(start, part.size());
      const Matrix restored =
          project(part, [&](const Index j, const std::vector<CrossCovariance>& terms) {
            const Matrix factors = columns_->whitened(j);
            for (const CrossCovariance& a : terms) {
              Matrix by_site = Matrix::Zero(part.n_sites(), means.cols());
              columns_->combine(j, product(transposed(a.whitened), factors), by_site);
              add_at_points(part, a, by_site, means);
              for (const CrossCovariance& b : terms) {
                const Vector overlap = a.whitened.cwiseProduct(b.whitened).colwise().sum();
                for (Index i = 0; i < part.size(); ++i) {
                  const Index p = part.output[i];
                  variance[i] -= a.loading[p] * b.loading[p] * overlap[part.site[i]];
                }
              }
            }
          });
      add_product(-1, restored, transposed(correction_), means);
      variance += restored.rowwise().squaredNorm();
    });
    return result;
  }

  Matrix covariance(const Points& at) override {
    Matrix result = prior_covariance(system().covariance, at);
    const Matrix restored = project(at, [&](Index, const std::vector<CrossCovariance>& terms) {
      Matrix rows = Matrix::Zero(at.size(), n_sites());
      for (const CrossCovariance& term : terms)
        add_at_points(at, term, term.whitened.transpose(), rows);
      add_square(-1, rows, result);
    });
    add_square(1, restored, result);
    mirror_lower(result);
    return result;
  }

 private:
  // One term's covariance between one system and new points: a vector per new site, times a
  // loading per output.
  struct CrossCovariance {
    Matrix whitened;
    Vector loading;
  };

  Factorization decompose() override {
    const Covariance& covariance = system().covariance;
    Matrix k(n_sites(), n_sites());
    fill_kernel(structure_.terms[main_].input, covariance.parameters,
                {points().sites, points().sites, Part::lower}, k);
    const Matrix& b = covariance.b[main_];
    Matrix sigma = Matrix::Zero(n_outputs(), n_outputs());
    for (Index p = 0; p < n_outputs(); ++p) {
      // An output with no data may have any noise.
      sigma(p, p) =
          first_point_[p] < 0 ? b(p, p) * k(0, 0) + 1e-100 : system().noise[first_point_[p]];
    }
    for (Index q = 0; q < length(structure_.terms); ++q) {
      if (q != main_) sigma += nugget_variance(q) * covariance.b[q];
    }
    const double log_determinant = grid_.decompose(std::move(k), b, sigma);
    data_.emplace(grid_, system()).add_to(columns_.emplace(grid_, system().n_columns()), 0);
    FactoredColumns::Products products = columns_->products();
    correction_ = std::move(products.correction);
    return {log_determinant, std::move(products.gram)};
  }

  double nugget_variance(const Index q) const {
    return kernel_diagonal(structure_.terms[q].input, system().covariance.parameters,
                           points().sites.topRows(1))[0];
  }

  // S^-1 V mix, rotated.
  Stack solve(const ConstMatrixView& mix) const { return grid_.solve(data_->times(mix)); }

  // `by_k` is twice the derivative for K, in its lower triangle.
  Gradient chain(const Matrix& by_k, const Matrix& by_b, const Matrix& by_sigma) const {
    const Covariance& covariance = system().covariance;
    Gradient result{CovarianceGradient(covariance), Vector::Zero(points().size()), {}};
    result.covariance.b[main_] = by_b;
    result.covariance.parameters =
        contract_kernel(structure_.terms[main_].input, covariance.parameters, points().sites, by_k);
    for (Index q = 0; q < length(structure_.terms); ++q) {
      if (q == main_) continue;
      result.covariance.b[q] = nugget_variance(q) * by_sigma;
      const Matrix weight =
          Matrix::Constant(1, 1, 2 * by_sigma.cwiseProduct(covariance.b[q]).sum());
      result.covariance.parameters += contract_kernel(
          structure_.terms[q].input, covariance.parameters, points().sites.topRows(1), weight);
    }
    for (Index p = 0; p < n_outputs(); ++p) {
      if (first_point_[p] >= 0) result.noise[first_point_[p]] = by_sigma(p, p);
    }
    return result;
  }

  // Adds to each point's row of `total` its site's row of `by_site`, times its output's loading.
  static void add_at_points(const Points& at, const CrossCovariance& term, const Matrix& by_site,
                            MatrixView total) {
    for (Index c = 0; c < total.cols(); ++c) {
      for (Index i = 0; i < at.size(); ++i) {
        total(i, c) += term.loading[at.output[i]] * by_site(at.site[i], c);
      }
    }
  }

  // Visits each system with the terms' covariances to it. Returns K* Z, whose square is the
  // variance that the missing cells give back.
  Matrix project(
      const Points& at,
      const std::function<void(Index, const std::vector<CrossCovariance>&)>& visit) const {
    const Covariance& covariance = system().covariance;
    std::vector<Matrix> kernels;
    std::vector<Matrix> loadings;
    for (Index q = 0; q < length(structure_.terms); ++q) {
      Matrix k(n_sites(), at.n_sites());
      fill_kernel(structure_.terms[q].input, covariance.parameters,
                  {points().sites, at.sites, Part::whole}, k);
      if (q != main_ && k.isZero(0)) continue;
      kernels.push_back(grid_.systems().to_basis(std::move(k)));
      loadings.push_back(product(covariance.b[q], grid_.rotation()));
    }
    Matrix restored = Matrix::Zero(at.size(), grid_.n_missing());
    std::vector<CrossCovariance> terms(kernels.size());
    for (Index j = 0; j < n_outputs(); ++j) {
      check_interrupt();
      for (Index q = 0; q < length(terms); ++q) {
        terms[q].whitened = kernels[q];
        terms[q].loading = loadings[q].col(j);
        grid_.systems().whiten(j, terms[q].whitened);
      }
      visit(j, terms);
      if (grid_.n_missing() == 0) continue;
      for (CrossCovariance& term : terms) {
        grid_.systems().finish_solve(j, term.whitened);
        add_at_points(at, term, grid_.at_missing(j, term.whitened), restored);
      }
    }
    grid_.whiten_missing(restored);
    return restored;
  }

  Index n_sites() const { return points().n_sites(); }
  Index n_outputs() const { return structure_.n_outputs; }

  const Structure& structure_;
  CellGrid grid_;
  Indices first_point_;  // of each output, or -1
  Index main_ = 0;       // the term that is not a nugget
  std::optional<GridData> data_;
  std::optional<FactoredColumns> columns_;  // V, rotated
  Matrix correction_;                       // V' Z
};

const char* obstacle_to(const Workload& workload) {
  const Structure& structure = workload.structure;
  const Points& points = workload.points;
  const Indices& columns = structure.site_columns;
  if (workload.has_uneven_noise)
    return "`known_variance` or `noise` gives each value its own noise";
  if (std::binary_search(columns.begin(), columns.end(), structure.output_column)) {
    return "the input kernel differs between outputs, as it does with delays";
  }
  if (smooth_terms(structure).size() > 1) {
    return "the kernel has more than one term besides nuggets";
  }
  for (Index i = 1; i < points.size(); ++i) {
    if (points.site[i] == points.site[i - 1] && points.output[i] == points.output[i - 1]) {
      return "an output has replicates at one site";
    }
  }
  return "";
}

struct Plan {
  bool spectral;
  Cost cost;
};

Plan plan_for(const Workload& workload) {
  const auto n = static_cast<double>(workload.points.n_sites());
  const auto p = static_cast<double>(workload.structure.n_outputs);
  const double missing = n * p - static_cast<double>(workload.points.size());
  const auto columns = static_cast<double>(workload.n_parameters + 3 * workload.n_columns);
  const double shared = 4 * kFlopsPerEntry * n * n + n * p * columns * (columns + 2 * p + 400) +
                        missing * (missing * (missing + 4 * n) + n * p * (n + 6 * p + 200));
  // Stacks of a few columns of V, the Gram matrix of all columns and directions, and the missing
  // cells' share.
  const auto stacked = static_cast<double>(
      std::min(workload.n_columns,
               columns_at_a_time(workload.points.n_sites() * workload.structure.n_outputs)));
  const auto vectors = static_cast<double>(workload.n_parameters + workload.n_columns);
  const double storage = n * p * (30 + 4 * stacked) + vectors * (6 * vectors + 3 * (n + p)) +
                         2 * missing * (missing + n + vectors);
  const Cost factored{"", shared + p * n * n * (n + 2 * columns + 4 * missing + 100),
                      8 * (storage + (p + 2) * n * n)};
  // An eigendecomposition, timed against a Cholesky factorization and inverse.
  const Cost spectral{"", shared + (7 + 2000 / n) * n * n * n, 8 * (storage + 5 * n * n)};
  const bool prefer_spectral = spectral.flops < factored.flops;
  return {prefer_spectral, prefer_spectral ? spectral : factored};
}

Cost kronecker_cost(const Workload& workload) {
  Cost cost = plan_for(workload).cost;
  cost.obstacle = obstacle_to(workload);
  return cost;
}

std::unique_ptr<Solver> make_kronecker_solver(const Workload& workload) {
  return std::make_unique<KroneckerSolver>(
      workload, plan_for(workload).spectral ? make_spectral_systems() : make_factored_systems());
}

}  // namespace

SolverType kronecker_solver() {
  Abilities abilities;
  abilities.is_exact = true;
  abilities.has_exact_curvature = true;
  abilities.has_consistent_covariance = true;
  abilities.needs_one_term = true;
  abilities.largest_cheap_block = 64;
  return {"kronecker", kronecker_cost, make_kronecker_solver, abilities};
}

}  // namespace coregp
