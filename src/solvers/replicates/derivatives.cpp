// As S^-1 = A' T^-1 A + Q, the information D' S^-1 D is that of the means for the directions A D,
// plus D' Q D. Only the noise and the nugget have directions that Q does not take to zero.
#include "solvers/replicates/derivatives.h"

#include <algorithm>
#include <utility>

#include "solvers/directions.h"

namespace coregp::replicates {
namespace {

using Flat = Eigen::Map<Matrix>;

// The contrasts' share of the derivatives.
class Share {
 public:
  Share(const Contrasts& contrasts, const Matrix& mix, const FreeParameters& free)
      : noise(Vector::Zero(contrasts.weight().size())),
        nugget(Matrix::Zero(contrasts.nugget().rows(), contrasts.nugget().rows())),
        curvature{Matrix::Zero(free.count, free.count), Matrix::Zero(free.count, mix.rows())},
        of_means(free.at(free.count > 0 ? contrasts.pools().points.row : Indices())),
        contrasts_(contrasts),
        pools_(contrasts.pools()),
        mix_(mix),
        mix_square_(square(mix)),
        free_(free) {
    if (free.count == 0) return;
    of_means.noise_slope = take_rows(contrasts.weight(), pools_.points.row);
    of_means.noise_shift.setZero(pools_.points.size());
    if (!pools_.nugget) return;
    const Points& sample = pools_.nugget->sample();
    const Covariance covariance =
        pools_.nugget->covariance(contrasts.means().covariance.parameters);
    const FreeParameters without_noise = free.at(Indices(sample.size(), -1));
    for (Index p = 0; p < sample.size(); ++p) {
      nugget_slopes_.push_back(
          kernel_directions(covariance, sample, without_noise, Vector::Unit(sample.size(), p)));
    }
  }

  // The contrasts are independent draws with covariance R, so their sums of squares are enough.
  void add_unweighted(const Index k) {
    const Pattern& pattern = pools_.patterns[k];
    const Matrix& precision = contrasts_.precision(k);
    const auto& [column, slot, sums] = contrasts_.scatter(k);
    const Index size = pattern.n_outputs();
    Matrix squares = Matrix::Zero(size, size);
    for (Index f = 0; f < sums.cols(); ++f) {
      for (Index e = 0; e < sums.rows(); ++e) {
        squares(slot[e], slot[f]) += mix_square_(column[e], column[f]) * sums(e, f);
      }
    }
    const Matrix by_errors = 0.5 * (product(precision, product(squares, precision)) -
                                    static_cast<double>(pattern.n_contrasts()) * precision);
    noise.segment(pattern.samples[0], size) += by_errors.diagonal();
    for (Index b = 0; pools_.nugget && b < size; ++b) {
      for (Index a = 0; a < size; ++a) {
        nugget(pattern.outputs[a], pattern.outputs[b]) += by_errors(a, b);
      }
    }
    if (free_.count > 0) add_unweighted_curvature(k);
  }

  // Here the means too depend on the noise. The arguments are T^-1 A V mix and Q V mix.
  void add_weighted(const Pattern& pattern, const Matrix& solved_means, const Matrix& solved) {
    const Vector& weight = contrasts_.weight();
    Index position = -1;
    for (const Index i : pattern.samples) {
      const auto own = solved.row(i);
      noise[i] += weight[i] * own.dot(solved_means.row(pools_.mean_of[i])) +
                  0.5 * (own.squaredNorm() - contrasts_.inverse(i, i));
      if (free_.count > 0) position = std::max(position, free_.noise_position[i]);
    }
    if (position < 0) return;

    const auto direction = [&](const Index i) {
      const double alpha = weight[i] * solved_means(pools_.mean_of[i], 0) + solved(i, 0);
      return free_.noise_position[i] < 0 ? 0 : alpha;
    };
    for (const Index i : pattern.samples) {
      const Index k = pools_.mean_of[i];
      of_means.noise_position[k] = position;
      of_means.noise_slope[k] = 0;
      of_means.noise_shift[k] += weight[i] * direction(i);
    }
    const System& deviations = contrasts_.deviations();
    const Design& design = deviations.design;
    const Index p = pattern.outputs[0];
    auto cross = curvature.cross.row(position);
    for (const Index i : pattern.samples) {
      const double deviation = direction(i) - of_means.noise_shift[pools_.mean_of[i]];
      const double weighted = contrasts_.relative_precision()[i] * deviation;
      curvature.information(position, position) += weighted * deviation;
      cross[0] += weighted * deviations.response[i];
      cross.segment(1 + design.first[p], design.n_coefficients(p)) +=
          weighted * design.values.row(i).head(design.n_coefficients(p));
    }
  }

  Vector noise;
  Matrix nugget;  // with respect to N
  Curvature curvature;
  FreeParameters of_means;

 private:
  // A sample has α = R^-1 M' z, and its directions are Σ_j α_j D_j, with D_j = ∂R e_j.
  void add_unweighted_curvature(const Index k) {
    const Pattern& pattern = pools_.patterns[k];
    const Matrix& precision = contrasts_.precision(k);
    const auto& [column, slot, sums] = contrasts_.scatter(k);
    const Index size = pattern.n_outputs();
    const Index m = free_.count;
    Matrix to_alpha(size, sums.rows());  // R^-1 M'
    for (Index e = 0; e < sums.rows(); ++e)
      to_alpha.col(e) = mix_(column[e], 0) * precision.col(slot[e]);
    const Matrix alpha_by_z = product(to_alpha, sums);

    Matrix slopes = Matrix::Zero(m, size * size);  // D_j', side by side
    Matrix solved(m, size * size);                 // D_j' R^-1
    for (Index j = 0; j < size; ++j) {
      auto own = slopes.middleCols(j * size, size);
      for (Index a = 0; pools_.nugget && a < size; ++a) {
        own.col(a) = nugget_slopes_[pattern.outputs[j]].col(pattern.outputs[a]);
      }
      const Index position = free_.noise_position[pattern.samples[0] + j];
      if (position >= 0) own(position, j) += 1;
      solved.middleCols(j * size, size) = product(own, precision);
      for (Index e = 0; e < sums.rows(); ++e) {
        curvature.cross.col(column[e]) += alpha_by_z(j, e) * solved.col(j * size + slot[e]);
      }
    }
    Matrix mixed =
        product(Flat(slopes.data(), m * size, size), product(alpha_by_z, transposed(to_alpha)));
    add_product(1, solved, transposed(Flat(mixed.data(), m, size * size)), curvature.information);
  }

  const Contrasts& contrasts_;
  const Pools& pools_;
  const Matrix& mix_;
  const Matrix mix_square_;
  const FreeParameters& free_;
  std::vector<Matrix> nugget_slopes_;  // (∂N e_p)' for each output p
};

}  // namespace

Gradient differentiate(const Contrasts& contrasts, Solver& inner, const Matrix& mix,
                       const FreeParameters& free) {
  const Pools& pools = contrasts.pools();
  Share share(contrasts, mix, free);
  Matrix solved_means;
  Matrix solved;
  for (Index k = 0; k < length(pools.patterns); ++k) {
    const Pattern& pattern = pools.patterns[k];
    if (!pattern.is_weighted) {
      share.add_unweighted(k);
    } else if (!pattern.is_all_pseudo) {
      if (solved.size() == 0) {
        solved_means = inner.solved(mix);
        solved = contrasts.solved(mix);
      }
      share.add_weighted(pattern, solved_means, solved);
    }
  }

  Gradient result = inner.differentiate(mix, share.of_means);
  const Vector& weight = contrasts.weight();
  for (Index i = 0; i < weight.size(); ++i) {
    share.noise[i] += weight[i] * weight[i] * result.noise[pools.mean_of[i]];
  }
  result.noise = std::move(share.noise);
  if (pools.nugget) {
    pools.nugget->add_gradient(contrasts.means().covariance.parameters, share.nugget,
                               result.covariance);
  }
  if (free.count > 0) {
    result.curvature.information += share.curvature.information;
    result.curvature.cross += share.curvature.cross;
  }
  return result;
}

}  // namespace coregp::replicates
