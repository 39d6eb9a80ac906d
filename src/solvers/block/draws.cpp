// Draws in linear time. The posterior is a sum of independent parts: that of u, which has few
// entries; what u leaves open of the shared terms; and the local terms given u, block by block.
#include <algorithm>
#include <utility>

#include "linalg/session.h"
#include "solvers/block/block_system.h"
#include "solvers/draws.h"

namespace coregp::block {
namespace {

// Beyond this many distinct points, the remainder is drawn jointly only through kFewer of them.
constexpr Index kMostJoint = 2000;
constexpr Index kFewer = 512;

Matrix normal_draws(const Index rows, const Index count, const NormalSource& normal) {
  Matrix result(rows, count);
  normal(result);
  return result;
}

// Draws with the covariance K - W W', for the `loadings` W.
Matrix draw_remainder(const Covariance& covariance, const Points& points, const Matrix& loadings,
                      const Index count, const NormalSource& normal) {
  const Index n = points.size();
  Indices rows(n <= kMostJoint ? n : kFewer);
  for (Index k = 0; k < length(rows); ++k) {
    rows[k] = k * (n - 1) / std::max<Index>(1, length(rows) - 1);
  }
  const Points chosen = points.subset(rows);
  const Matrix own = take_rows(loadings, rows);
  const Matrix root = jittered_root(prior_covariance(covariance, chosen) - square(own),
                                    prior_variance(covariance, chosen));
  const Matrix z = normal_draws(chosen.size(), count, normal);
  if (chosen.size() == n) return product(root, z);

  Matrix draws = normal_draws(n, count, normal);
  parallel_for((n + kFewer - 1) / kFewer, [&](const Index k, int) {
    const Points part = points.range(k * kFewer, std::min(kFewer, n - k * kFewer));
    const auto known = loadings.middleRows(k * kFewer, part.size());
    Matrix cross(part.size(), chosen.size());
    fill_covariance(covariance, part, chosen, Part::whole, cross);
    add_product(-1, known, transposed(own), cross);
    solve_right(transposed(root), cross);
    const Vector rest = prior_variance(covariance, part) - known.rowwise().squaredNorm() -
                        cross.rowwise().squaredNorm();
    auto block = draws.middleRows(k * kFewer, part.size());
    block.array().colwise() *= rest.array().max(0).sqrt();
    add_product(1, cross, z, block);
  });
  return draws;
}

}  // namespace

void Knots::add_remainders(const Covariance& whole, const Points& at, const Matrix& loadings,
                           const NormalSource& normal, Matrix& draws) const {
  const Matrix x = at.written_out(*whole.structure);
  for (Index r = 0; r < length(parts_); ++r) {
    const Points sorted(x, parts_[r].structure);
    Indices distinct;
    Indices source(at.size());
    for (Index i = 0; i < sorted.size(); ++i) {
      if (i == 0 || sorted.site[i] != sorted.site[i - 1] ||
          sorted.output[i] != sorted.output[i - 1]) {
        distinct.push_back(i);
      }
      source[sorted.row[i]] = length(distinct) - 1;
    }
    const Points own = sorted.subset(distinct);
    for (Index& i : distinct) i = sorted.row[i];
    const Matrix known = take_rows(loadings.middleCols(first_[r], points_[r].size()), distinct);
    draws += take_rows(
        draw_remainder(parts_[r].covariance(whole), own, known, draws.cols(), normal), source);
  }
}

Index BlockSystem::largest_block(const Points& at) const {
  const Blocks blocks(split_, at);
  Index largest = 0;
  for (Index block = 0; block < blocks.count(); ++block) {
    largest = std::max(largest, blocks.size(block));
  }
  return largest;
}

Matrix BlockSystem::draw(const Points& at, const Index count, const NormalSource& normal) const {
  const Projection projection = project(at);
  Matrix draws = product(projection.uncertainty, normal_draws(knots().size(), count, normal));
  knots().add_remainders(system_->covariance, at, projection.loadings, normal, draws);
  if (split_.local.is_empty()) return draws;

  std::vector<const Visit*> visit_of(at.size(), nullptr);
  for (const Visit& visit : projection.visits) visit_of[visit.rows.front()] = &visit;
  const Covariance local = split_.local.covariance(system_->covariance);
  const Blocks blocks(split_, at);
  for (Index block = 0; block < blocks.count(); ++block) {
    check_interrupt();
    const auto begin = blocks.order.begin() + blocks.first[block];
    const Indices rows(begin, begin + blocks.size(block));
    Matrix covariance = prior_covariance(local, at.subset(rows));
    const Vector prior = covariance.diagonal();
    if (const Visit* const visit = visit_of[rows.front()]) {
      add_product(-1, visit->solved, transposed(visit->cross), covariance);
    }
    const Matrix own = product(jittered_root(std::move(covariance), prior),
                               normal_draws(length(rows), count, normal));
    for (Index a = 0; a < length(rows); ++a) draws.row(rows[a]) += own.row(a);
  }
  return draws;
}

}  // namespace coregp::block
