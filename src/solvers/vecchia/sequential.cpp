#include "solvers/vecchia/sequential.h"

#include <algorithm>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"

namespace coregp::vecchia {

Sequential::Sequential(const Training& training, const Points& at, const Vector& jitter)
    : conditionals_(at.size()) {
  const Covariance& covariance = training.system.covariance;
  const Neighbours among_new(training.geometry, at, covariance.structure->n_outputs);
  // With all the data as neighbours the draws are exact, while that is affordable.
  const bool is_complete = training.count + 1 >= training.points.size() && at.size() <= 2000;
  const std::vector<Block> blocks =
      make_blocks(among_new, is_complete ? at.size() : training.count);
  const Matrix coordinates = training.geometry.coordinates(at);
  order_ = among_new.order();

  parallel_for(length(blocks), [&](const Index k, int) {
    const Block& block = blocks[k];
    const Points fresh = at.subset(Indices(block.points.begin(), block.points.end()));
    Positions near;
    for (const Index member : block.members) {
      const Index i = fresh.row[member];
      const Positions own =
          training.neighbours.of_point(&coordinates(0, at.site[i]), at.output[i], training.count);
      near.insert(near.end(), own.begin(), own.end());
    }
    std::sort(near.begin(), near.end());
    near.erase(std::unique(near.begin(), near.end()), near.end());
    const Local data(training.system, training.points, training.neighbours.points_at(near));

    Matrix cross(fresh.size(), data.points.size());
    fill_covariance(covariance, fresh, data.points, Part::whole, cross);
    solve_right(transposed(data.factor), cross);
    Matrix factor = prior_covariance(covariance, fresh);
    add_square(-1, cross, factor);
    factor.diagonal() += fresh.sorted(jitter);
    cholesky(factor);
    Matrix rows = Matrix::Zero(length(block.members), fresh.size());
    for (Index i = 0; i < rows.rows(); ++i) rows(i, block.members[i]) = 1;
    solve_right(factor, rows);
    for (Index i = 0; i < rows.rows(); ++i) {
      const Index member = block.members[i];
      const double sd = factor(member, member);
      conditionals_[fresh.row[member]] = {Indices(fresh.row.begin(), fresh.row.begin() + member),
                                          -sd * rows.row(i).head(member), sd};
    }
  });
}

Matrix Sequential::colour(const Matrix& draws) const {
  Matrix result = draws.transpose();
  const Pieces pieces(result.rows(), 0);
  parallel_for(pieces.count(), [&](const Index piece, int) {
    const Index start = pieces.start(piece);
    const Index size = pieces.size(piece);
    const auto axpy = routines().axpy;
    for (const Index i : order_) {
      if (i % 256 == 0) check_interrupt();
      const Conditional& conditional = conditionals_[i];
      result.col(i).segment(start, size) *= conditional.sd;
      for (Index k = 0; k < length(conditional.parents); ++k) {
        axpy(size, conditional.weights[k], &result(start, conditional.parents[k]),
             &result(start, i));
      }
    }
  });
  return result.transpose();
}

}  // namespace coregp::vecchia
