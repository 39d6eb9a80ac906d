#include "solvers/factor/decomposition.h"

#include <algorithm>
#include <utility>

#include "kernels/contraction.h"
#include "kernels/coregionalization.h"
#include "kernels/tiles.h"
#include "linalg/session.h"

namespace coregp::factor {
namespace {

Matrix among(const Matrix& x, const Indices& sites) {
  return take_rows(take_columns(x, sites), sites);
}

// The same numbers, in the same order, in another shape.
Eigen::Map<const Matrix> with_rows(const ConstMatrixView& x, const Index rows) {
  return {x.data(), rows, x.size() / rows};
}

}  // namespace

template <typename Task>
void Decomposition::for_each_output(const double flops, const Task& task) const {
  parallel_for(length(blocks_), flops, [&](const Index p, int) {
    if (!blocks_[p].points.empty()) task(p);
  });
}

Decomposition::Decomposition(const System& system, const Points& points)
    : covariance_(system.covariance), points_(points), blocks_(covariance_.structure->n_outputs) {
  const std::vector<Term>& terms = covariance_.structure->terms;
  const Index n_outputs = length(blocks_);
  for (Index q = 0; q < length(terms); ++q) term_.insert(term_.end(), n_factors(terms[q]), q);
  loadings_.setOnes(n_outputs, length(term_));
  kappa_.setZero(n_outputs, length(terms));
  for (Index q = 0, first = 0; q < length(terms); first += n_factors(terms[q++])) {
    Matrix& k = kernels_.emplace_back(n_sites(), n_sites());
    fill_kernel(terms[q].input, covariance_.parameters, {points.sites, points.sites, Part::lower},
                k);
    mirror_lower(k);
    const auto& spec = terms[q].outputs;
    if (!spec) continue;
    loadings_.middleCols(first, spec->rank) = loadings(*spec, covariance_.parameters);
    kappa_.col(q) = covariance_.parameters.segment(spec->kappa_index(0), n_outputs);
  }

  for (Index i = 0; i < points.size(); ++i) {
    blocks_[points.output[i]].points.push_back(i);
    blocks_[points.output[i]].sites.push_back(points.site[i]);
  }
  precisions_.setZero(n_sites() * n_sites(), n_outputs);
  for_each_output(flops_of(points.size(), n_sites(), n_sites()),
                  [&](const Index p) { factorize_output(p, system.noise); });
  posterior_ = update_.emplace(update_for_factors()).posterior_covariance();
}

void Decomposition::factorize_output(const Index p, const Vector& noise) {
  OwnBlock& block = blocks_[p];
  Matrix own = Matrix::Zero(n_sites(), n_sites());
  for (Index q = 0; q < length(kernels_); ++q) own += kappa_(p, q) * kernels_[q];
  block.inverse =
      block.factor.emplace(among(own, block.sites), take_rows(noise, block.points)).inverse();
  for (Index b = 0; b < length(block.sites); ++b) {
    for (Index a = 0; a < length(block.sites); ++a) {
      precisions_(block.sites[b] * n_sites() + block.sites[a], p) += block.inverse(a, b);
    }
  }
}

// Block (f, g) of Z' D^-1 Z is the sum over the outputs of W[p, f] W[p, g] times their precisions.
LowRankUpdate Decomposition::update_for_factors() const {
  const Index n = n_sites();
  const Index size = n * length(term_);
  Matrix prior = Matrix::Zero(size, size);
  Matrix precision(size, size);
  for (Index g = 0; g < length(term_); ++g) {
    prior.block(g * n, g * n, n, n) = kernels_[term_[g]];
    const Matrix weights = loadings_.col(g).asDiagonal() * loadings_.leftCols(g + 1);
    const Matrix sums = product(precisions_, weights);
    precision.block(g * n, 0, n, (g + 1) * n) = with_rows(sums, n);
  }
  mirror_lower(precision);
  return {prior, std::move(precision)};
}

double Decomposition::log_determinant() const {
  double total = update_.value().log_determinant();
  for (const OwnBlock& block : blocks_) total += block.factor ? block.factor->log_determinant() : 0;
  return total;
}

Matrix Decomposition::solve_own(const Matrix& x) const {
  Matrix result(x.rows(), x.cols());
  for_each_output(2 * flops_of(x.rows(), x.cols(), n_sites()), [&](const Index p) {
    const SignedCholesky& factor = blocks_[p].factor.value();
    const Matrix own = factor.solve(factor.whiten(take_columns(x, blocks_[p].points)));
    put_columns(own, blocks_[p].points, result);
  });
  return result;
}

Matrix Decomposition::project(const Matrix& x) const {
  Matrix result = Matrix::Zero(x.rows(), posterior_.cols());
  for (Index i = 0; i < x.cols(); ++i) {
    for (Index f = 0; f < length(term_); ++f) {
      result.col(f * n_sites() + points_.site[i]) += loadings_(points_.output[i], f) * x.col(i);
    }
  }
  return result;
}

Halves Decomposition::halves(const Matrix& x) const {
  Matrix own = solve_own(x);
  Matrix shared = update_.value().whiten(project(own));
  return {std::move(own), std::move(shared)};
}

Matrix Decomposition::solve(const Matrix& own) const {
  const Matrix means = product(project(own), posterior_);
  Matrix shared = Matrix::Zero(own.rows(), own.cols());
  for (Index i = 0; i < own.cols(); ++i) {
    for (Index f = 0; f < length(term_); ++f) {
      shared.col(i) += loadings_(points_.output[i], f) * means.col(f * n_sites() + points_.site[i]);
    }
  }
  return own - solve_own(shared);
}

Matrix Decomposition::loaded(const Index p, const ConstMatrixView& x) const {
  const Vector weights = loadings_.row(p);
  return with_rows(product(with_rows(x, x.rows() * n_sites()), weights), x.rows());
}

// H is too large for the cache, so each pass over it serves several outputs.
template <typename Visit>
void Decomposition::visit_covariances(const Visit& visit) const {
  constexpr Index kMostAtATime = 8;
  const Index n_outputs = length(blocks_);
  const Index step = std::clamp<Index>(n_outputs / length(term_), 1, kMostAtATime);
  for (Index first = 0; first < n_outputs; first += step) {
    visit(first,
          product(with_rows(posterior_, posterior_.rows() * n_sites()),
                  transposed(loadings_.middleRows(first, std::min(step, n_outputs - first)))));
  }
}

Vector Decomposition::inverse_diagonal() const {
  Vector result(points_.size());
  const Index n = n_sites();
  visit_covariances([&](const Index first, const Matrix& covariances) {
    parallel_for(covariances.cols(), 2 * flops_of(covariances.cols() * n, n, n),
                 [&](const Index k, int) {
                   const OwnBlock& block = blocks_[first + k];
                   if (block.points.empty()) return;
                   const auto with_factors = with_rows(covariances.col(k), posterior_.rows());
                   Matrix shared = Matrix::Zero(n, n);
                   for (Index f = 0; f < length(term_); ++f) {
                     shared += loadings_(first + k, f) * with_factors.middleRows(f * n, n);
                   }
                   const Matrix half = product(block.inverse, among(shared, block.sites));
                   const Vector own =
                       block.inverse.diagonal() - half.cwiseProduct(block.inverse).rowwise().sum();
                   put_rows(own, block.points, result);
                 });
  });
  return result;
}

std::vector<Matrix> Decomposition::inverse_blocks(const std::vector<Indices>& groups) const {
  const Membership membership(groups, points_.size());
  std::vector<Matrix> result = membership.zero_blocks();
  Matrix projected = Matrix::Zero(points_.size(), posterior_.cols());  // D^-1 Z
  for (const OwnBlock& block : blocks_) {
    for (Index b = 0; b < length(block.points); ++b) {
      const Index j = block.points[b];
      for (Index a = 0; a < length(block.points); ++a) {
        const Index i = block.points[a];
        for (Index f = 0; f < length(term_); ++f) {
          projected(i, f * n_sites() + block.sites[b]) +=
              loadings_(points_.output[j], f) * block.inverse(a, b);
        }
        const Index group = membership.group[i];
        if (group < 0 || group != membership.group[j]) continue;
        result[group](membership.place[i], membership.place[j]) = block.inverse(a, b);
      }
    }
  }
  const Matrix shared = update_.value().whiten(projected);
  for (Index g = 0; g < length(groups); ++g) result[g] -= square(take_rows(shared, groups[g]));
  return result;
}

// Summed by site, block (p, r) of G = α α' - S^-1 is
//
//   G_pr = A_p A_r' - δ_pr E_p + Σ_f W[r, f] T_pf E_r,
//
// where A_p is output p's α, E_p its precision, and T_p is E_p times the posterior covariance
// of the output's part of the factors with u. The gradient for B_q[p, r] is ½ Σ G_pr ∘ k_q, and
// that for k_q is ½ Σ_pr B_q[p, r] G_pr.
CovarianceGradient Decomposition::gradient(const Matrix& alpha) const {
  const Index n = n_sites();
  const Index n_outputs = length(blocks_);
  const Index n_terms = length(kernels_);
  Matrix spread = Matrix::Zero(n * alpha.cols(), n_outputs);  // a column for each A_p
  for (Index c = 0; c < alpha.cols(); ++c) {
    for (Index i = 0; i < points_.size(); ++i) {
      spread(c * n + points_.site[i], points_.output[i]) += alpha(i, c);
    }
  }

  CovarianceGradient total(covariance_);
  std::vector<Matrix> weighted;  // for each term, k_q E_p side by side
  for (Index q = 0; q < n_terms; ++q) {
    const Matrix moved = product(kernels_[q], with_rows(spread, n));
    total.b[q] = product(transposed(spread), with_rows(moved, spread.rows())) / 2;
    weighted.push_back(product(kernels_[q], with_rows(precisions_, n)));
  }
  Matrix diagonal_blocks(n * n, n_outputs);  // each G_pp
  const Index n_factors = length(term_);
  visit_covariances([&](const Index first, const Matrix& covariances) {
    const Index count = covariances.cols();
    Matrix t = Matrix::Zero(n, count * n_factors * n);  // each T_p, side by side
    parallel_for(count, 2 * flops_of(t.size(), n, 1), [&](const Index k, int) {
      const Index p = first + k;
      const auto precision = with_rows(precisions_.col(p), n);
      auto own = t.middleCols(k * n_factors * n, n_factors * n);
      add_product(1, precision, transposed(with_rows(covariances.col(k), n_factors * n)), own);
      const Matrix block =
          square(with_rows(spread.col(p), n)) - precision + product(loaded(p, own), precision);
      diagonal_blocks.col(p) = with_rows(block, n * n);
    });
    for (Index q = 0; q < n_terms; ++q) {
      const Matrix sums = product(transposed(with_rows(weighted[q], n * n)), with_rows(t, n * n));
      for (Index k = 0, p = first; k < count; ++k, ++p) {
        total.b[q].col(p) +=
            sums.middleCols(k * n_factors, n_factors).cwiseProduct(loadings_).rowwise().sum() / 2;
        total.b[q](p, p) -= with_rows(precisions_.col(p), n).cwiseProduct(kernels_[q]).sum() / 2;
      }
    }
  });

  const Matrix by_kappa = product(diagonal_blocks, kappa_);
  const Matrix projected_alpha = product(spread, loadings_);
  for (Index q = 0; q < n_terms; ++q) {
    Matrix by_kernel = with_rows(by_kappa.col(q), n);
    for (Index f = 0; f < length(term_); ++f) {
      if (term_[f] != q) continue;
      by_kernel += square(with_rows(projected_alpha.col(f), n)) -
                   update_.value().projected_inverse(f * n, n);
    }
    total.parameters += contract_kernel(covariance_.structure->terms[q].input,
                                        covariance_.parameters, points_.sites, by_kernel);
  }
  return total;
}

}  // namespace coregp::factor
