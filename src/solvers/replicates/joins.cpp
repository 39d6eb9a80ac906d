#include "solvers/replicates/joins.h"

#include <numeric>

namespace coregp::replicates {

Joins::Joins(const Contrasts& contrasts, const Points& data, const Points& at)
    : contrasts_(contrasts), at_(at), sample_(at.size(), -1) {
  const Pools& pools = contrasts.pools();
  const Structure& structure = *contrasts.means().covariance.structure;
  const Index column = structure.replicate_column;
  points = at;
  std::iota(points.row.begin(), points.row.end(), 0);
  for (Index s = 0; pools.nugget && s < at.n_sites(); ++s) {
    const Index site = data.find_site(at, s, structure);
    if (site < 0) continue;
    const Index pool = pools.mean_of[data.first[site]];
    const Index pattern = pools.means[pool].pattern;
    if (pattern < 0) continue;
    points.sites(s, column) = pools.points.sites(pools.points.site[pool], column);
    for (Index i = at.first[s]; i < at.first[s + 1]; ++i) {
      sample_[i] = data.first[site];
      by_pool[pool].push_back(i);
    }
    if (regressions_.count(pattern) == 0) {
      const Matrix shared = take_rows(contrasts.nugget(), pools.patterns[pattern].outputs);
      const Matrix slopes = product(transposed(shared), contrasts.precision(pattern));
      regressions_[pattern] = {slopes, contrasts.nugget() - product(slopes, shared)};
    }
  }
  if (!by_pool.empty()) points = Points(points.written_out(structure), structure);
}

Matrix Joins::mean(const Index i) const {
  const Matrix& slopes = regressions_.at(mean_of(i).pattern).slopes;
  Indices sample(slopes.cols());
  std::iota(sample.begin(), sample.end(), sample_[i]);
  return product(Matrix(slopes.row(at_.output[i])), contrasts_.deviations().rows(sample));
}

double Joins::covariance(const Index i, const Index j) const {
  const double same_sample = sample_[i] == sample_[j] ? 1 : 0;
  return (same_sample - contrasts_.weight()[sample_[i]]) *
         regressions_.at(mean_of(i).pattern).residual(at_.output[i], at_.output[j]);
}

Matrix Joins::covariance(const Indices& group) const {
  Matrix result(length(group), length(group));
  for (Index b = 0; b < length(group); ++b) {
    for (Index a = 0; a < length(group); ++a) result(a, b) = covariance(group[a], group[b]);
  }
  return result;
}

}  // namespace coregp::replicates
