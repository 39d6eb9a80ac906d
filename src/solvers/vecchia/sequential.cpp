#include "solvers/vecchia/sequential.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"

namespace coregp::vecchia {
namespace {

// New points that are far apart beside the data share no neighbours among them, and would only
// make one large factorization of several small ones.
constexpr Index kLargestUnion = 8;  // times the number of neighbours

}  // namespace

Sequential::Sequential(const Training& training, const Points& at, const Vector& jitter)
    : conditionals_(at.size()) {
  const Neighbours among_new(training.geometry, at,
                             training.system.covariance.structure->n_outputs);
  // With all the data as neighbours the draws are exact, while that is affordable.
  const bool is_complete = training.count + 1 >= training.points.size() && at.size() <= 2000;
  const std::vector<Block> blocks =
      make_blocks(among_new, is_complete ? at.size() : training.count);
  const Matrix coordinates = training.geometry.coordinates(at);
  order_ = among_new.order();

  parallel_for(length(blocks), [&](const Index k, int) {
    const Positions& points = blocks[k].points;
    Positions near;
    Positions members;
    const auto finish = [&] {
      const Points fresh = at.subset(Indices(points.begin(), points.begin() + members.back() + 1));
      const Local data(training.system, training.points, training.neighbours.points_at(near));
      condition(data, fresh, std::exchange(members, {}), jitter);
    };
    for (const std::int32_t member : blocks[k].members) {
      const Index i = points[member];
      Positions own =
          training.neighbours.of_point(&coordinates(0, at.site[i]), at.output[i], training.count);
      Positions both;
      std::set_union(near.begin(), near.end(), own.begin(), own.end(), std::back_inserter(both));
      const bool is_full =
          !members.empty() && length(both) > std::max(length(near), kLargestUnion * training.count);
      if (is_full) finish();
      near = std::move(is_full ? own : both);
      members.push_back(member);
    }
    finish();
  });
}

void Sequential::condition(const Local& data, const Points& fresh, const Positions& members,
                           const Vector& jitter) {
  const Covariance& covariance = data.system.covariance;
  Matrix cross(fresh.size(), data.points.size());
  fill_covariance(covariance, fresh, data.points, Part::whole, cross);
  solve_right(transposed(data.factor), cross);
  Matrix factor = prior_covariance(covariance, fresh);
  add_square(-1, cross, factor);
  factor.diagonal() += fresh.sorted(jitter);
  cholesky(factor);
  const Matrix rows = inverse_rows(factor, members);
  for (Index i = 0; i < rows.rows(); ++i) {
    const Index member = members[i];
    const double sd = factor(member, member);
    conditionals_[fresh.row[member]] = {Indices(fresh.row.begin(), fresh.row.begin() + member),
                                        -sd * rows.row(i).head(member), sd};
  }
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
