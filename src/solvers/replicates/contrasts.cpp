#include "solvers/replicates/contrasts.h"

#include <cmath>

namespace coregp::replicates {

Contrasts::Contrasts(const Pools& pools, const Design& design)
    : pools_(pools),
      mean_design_{Matrix(pools.points.size(), design.values.cols()), pools.points.output,
                   design.first},
      deviation_design_(design),
      weight_(design.values.rows()),
      relative_precision_(Vector::Ones(design.values.rows())),
      precisions_(pools.patterns.size()) {
  for (Index i = 0; i < weight_.size(); ++i) {
    weight_[i] = 1 / static_cast<double>(pools.means[pools.mean_of[i]].count);
  }
  for (const Mean& mean : pools.means) {
    if (mean.pattern < 0) continue;
    if (pools.patterns[mean.pattern].is_weighted) {
      is_weighted_ = true;
    } else {
      log_counts_ += std::log(static_cast<double>(mean.count));
    }
  }
}

Factorization Contrasts::split(const System& system) {
  if (!means_) {
    means_.emplace(System{system.covariance, {}, {}, mean_design_});
    deviations_.emplace(System{system.covariance, {}, {}, deviation_design_});
  }
  means_->covariance = system.covariance;
  deviations_->noise = system.noise;
  Factorization result{log_counts_ + weigh(system.noise),
                       Matrix::Zero(system.n_columns(), system.n_columns())};
  if (is_weighted_ || scatters_.empty() || response_ != system.response) centre(system);
  if (pools_.nugget) nugget_ = pools_.nugget->matrix(system.covariance.parameters);

  for (Index k = 0; k < length(pools_.patterns); ++k) {
    const Pattern& pattern = pools_.patterns[k];
    const Indices& outputs = pattern.outputs;
    Matrix& precision = precisions_[k];
    precision.setOnes(1, 1);
    if (!pattern.is_weighted) {
      precision = system.noise.segment(pattern.samples[0], length(outputs)).asDiagonal();
      if (pools_.nugget) precision += take_rows(take_rows(nugget_, outputs).transpose(), outputs);
      result.log_determinant += static_cast<double>(pattern.n_contrasts()) * cholesky(precision);
      invert_triangle(precision);
      square_triangle(precision);
      mirror_lower(precision);
    }
    const auto& [column, slot, sums] = scatters_[k];
    for (Index f = 0; f < sums.cols(); ++f) {
      for (Index e = 0; e < sums.rows(); ++e) {
        result.gram(column[e], column[f]) += precision(slot[e], slot[f]) * sums(e, f);
      }
    }
  }
  return result;
}

// Sets the weights and the means' noise. Returns the weighted pools' share of log |det S|.
double Contrasts::weigh(const Vector& noise) {
  const Indices& leaders = pools_.points.row;
  Vector& mean_noise = means_->noise;
  mean_noise = take_rows(noise, leaders).cwiseProduct(take_rows(weight_, leaders));
  if (!is_weighted_) return 0;
  double log_determinant = 0;
  Vector totals = Vector::Zero(mean_noise.size());
  for (const Pattern& pattern : pools_.patterns) {
    if (!pattern.is_weighted) continue;
    for (const Index i : pattern.samples) {
      relative_precision_[i] = 1 / noise[i];
      totals[pools_.mean_of[i]] += relative_precision_[i];
      log_determinant += std::log(std::abs(noise[i]));
    }
    for (const Index i : pattern.samples) {
      const Index k = pools_.mean_of[i];
      weight_[i] = relative_precision_[i] / totals[k];
      if (i != leaders[k]) continue;
      mean_noise[k] = 1 / totals[k];
      log_determinant += std::log(std::abs(totals[k]));
    }
  }
  if (!std::isfinite(log_determinant)) throw NotPositiveDefinite();
  return log_determinant;
}

void Contrasts::centre(const System& system) {
  const Indices& mean_of = pools_.mean_of;
  const auto split_columns = [&](const ConstMatrixView& values, MatrixView means,
                                 MatrixView deviations) {
    means.setZero();
    for (Index j = 0; j < values.cols(); ++j) {
      for (Index i = 0; i < values.rows(); ++i) means(mean_of[i], j) += weight_[i] * values(i, j);
      for (Index i = 0; i < values.rows(); ++i)
        deviations(i, j) = values(i, j) - means(mean_of[i], j);
    }
  };
  response_ = system.response;
  means_->response.resize(pools_.points.size());
  deviations_->response.resize(response_.size());
  split_columns(response_, means_->response, deviations_->response);
  split_columns(system.design.values, mean_design_.values, deviation_design_.values);
  scatters_.clear();
  for (const Pattern& pattern : pools_.patterns) scatters_.push_back(scatter_of(pattern));
}

Scatter Contrasts::scatter_of(const Pattern& pattern) const {
  const Design& design = deviation_design_;
  Scatter scatter;
  for (Index a = 0; a < pattern.n_outputs(); ++a) {
    const Index p = pattern.outputs[a];
    scatter.column.push_back(0);
    for (Index c = design.first[p]; c < design.first[p + 1]; ++c) scatter.column.push_back(1 + c);
    scatter.slot.resize(scatter.column.size(), a);
  }
  Matrix z(length(pattern.samples), length(scatter.column));
  for (Index e = 0; e < z.cols(); ++e) {
    const Index a = scatter.slot[e];
    const Index own = scatter.column[e] - 1 - design.first[pattern.outputs[a]];
    const double* const values =
        scatter.column[e] == 0 ? deviations_->response.data() : design.values.col(own).data();
    for (Index s = 0; s < z.rows(); ++s) z(s, e) = values[pattern.samples[s] + a];
  }
  const Vector u = take_rows(relative_precision_, pattern.samples);
  scatter.sums = product(transposed(z), Matrix(u.asDiagonal() * z));
  return scatter;
}

double Contrasts::inverse(const Index i, const Index j) const {
  const Mean& left = pools_.means[pools_.mean_of[i]];
  const Mean& right = pools_.means[pools_.mean_of[j]];
  const bool share_a_pool = pools_.mean_of[i] - left.slot == pools_.mean_of[j] - right.slot;
  if (left.pattern < 0 || !share_a_pool) return 0;
  const double same_sample = i - left.slot == j - right.slot ? 1 : 0;
  return relative_precision_[i] * (same_sample - weight_[j]) *
         precisions_[left.pattern](left.slot, right.slot);
}

Matrix Contrasts::solved(const Matrix& mix) const {
  const Matrix deviations = deviations_->times(mix);
  Matrix result = Matrix::Zero(deviations.rows(), mix.cols());
  for (Index k = 0; k < length(pools_.patterns); ++k) {
    const Index size = pools_.patterns[k].n_outputs();
    for (Index c = 0; c < mix.cols(); ++c) {
      for (const Index first : pools_.patterns[k].samples) {
        for (Index a = 0; a < size; ++a) {
          result(first + a, c) = relative_precision_[first] *
                                 precisions_[k].col(a).dot(deviations.col(c).segment(first, size));
        }
      }
    }
  }
  return result;
}

}  // namespace coregp::replicates
