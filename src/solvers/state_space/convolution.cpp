#include "solvers/state_space/convolution.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp::state_space {

Convolution::Convolution(const Form& form, const Dynamics& dynamics, const Covariance& covariance,
                         const Timeline& timeline, const Vector& alpha)
    : form_(form),
      dynamics_(dynamics),
      covariance_(covariance),
      timeline_(timeline),
      alpha_(alpha),
      n_outputs_(covariance.structure->n_outputs),
      past_(form.components.size()),
      future_(form.components.size()) {
  parallel_for(length(past_), flops_of(alpha.size(), 200, 1), [&](const Index k, int) {
    past_[k].setZero(n_outputs_, dynamics.block(k).phases * n_moments(k));
    future_[k].assign(timeline.n_segments(), past_[k]);
    for (Index segment = timeline.n_segments() - 1; segment > 0; --segment) {
      future_[k][segment - 1] = future_[k][segment];
      sweep(k, segment, false, future_[k][segment - 1], nullptr);
    }
  });
}

void Convolution::advance(const Index k, const double step, Sums& sums) {
  const Block& block = dynamics_.block(k);
  if (block.kind == Kind::white || std::isinf(step)) {
    sums.setZero();
    return;
  }
  const Index moments = n_moments(k);
  const double decay = std::exp(-block.rate * step);
  const std::array<double, 4> shift{decay, decay * step, decay * step * step / 2,
                                    decay * step * step * step / 6};
  for (Index phase = 0; phase < block.phases; ++phase) {
    for (Index p = 0; p < n_outputs_; ++p) {
      double* const x = &sums(p, phase * moments);
      const Index stride = n_outputs_;
      if (moments > 3) {
        x[3 * stride] = shift[0] * x[3 * stride] + shift[1] * x[2 * stride] + shift[2] * x[stride] +
                        shift[3] * x[0];
      }
      if (moments > 2)
        x[2 * stride] = shift[0] * x[2 * stride] + shift[1] * x[stride] + shift[2] * x[0];
      x[stride] = shift[0] * x[stride] + shift[1] * x[0];
      x[0] *= shift[0];
    }
  }
  if (block.phases == 1) return;
  const double cosine = std::cos(block.frequency * step);
  const double sine = std::sin(block.frequency * step);
  double* const real = sums.data();
  double* const imaginary = real + sums.size() / 2;
  for (Index i = 0; i < sums.size() / 2; ++i) {
    const double turned = cosine * real[i] - sine * imaginary[i];
    imaginary[i] = sine * real[i] + cosine * imaginary[i];
    real[i] = turned;
  }
}

// A site's own values count as its past.
void Convolution::sweep(const Index k, const Index segment, const bool forwards, Sums& sums,
                        Matrix* record) {
  const std::vector<Event>& events = timeline_.events();
  const Index begin = timeline_.first(segment);
  const Index end = timeline_.first(segment + 1);
  const Kind kind = dynamics_.block(k).kind;
  const auto loading_at = [&](const Index i) {
    if (kind == Kind::white) return events[i].nugget;
    return kind == Kind::linear ? events[i].time : 1;
  };
  const auto save = [&](const Index i, const Index site) {
    if (record == nullptr || (i + 1 < end && events[i + 1].step < 0)) return;
    const double loading = loading_at(i);
    for (Index j = 0; j < sums.size(); ++j) (*record)(site, j) = loading * sums.data()[j];
  };
  const auto take_in = [&](const Index i) {
    sums(events[i].output, 0) += alpha_[i] * loading_at(i);
  };
  if (forwards) {
    for (Index i = begin, site = -1; i < end; ++i) {
      if (events[i].step >= 0) {
        advance(k, events[i].step, sums);
        ++site;
      }
      take_in(i);
      save(i, site);
    }
    return;
  }
  for (Index i = end - 1, site = record == nullptr ? 0 : record->rows() - 1; i >= begin; --i) {
    save(i, site);
    take_in(i);
    if (events[i].step >= 0) {
      advance(k, events[i].step, sums);
      --site;
    }
  }
}

std::vector<Convolution::Readout> Convolution::readouts(const Index k,
                                                        const Indices& inputs) const {
  const Component& component = form_.components[k];
  const Block& block = dynamics_.block(k);
  const Index moments = n_moments(k);
  const Vector& parameters = covariance_.parameters;
  const std::array<double, 3> matern{1, block.rate, 2.0 / 3 * block.rate * block.rate};
  Vector value = Vector::Zero(block.phases * moments);
  for (Index j = 0; j < block.order; ++j) value[j] = dynamics_.variance(k) * matern[j];
  // The derivatives in the lag of the envelope, and of the cycle.
  Vector fading = -block.rate * value;
  fading.head(block.order) += value.segment(1, block.order);
  Vector turning = Vector::Zero(value.size());
  if (block.phases == 2) turning.tail(moments) = -block.frequency * value.head(moments);
  const auto times_lag = [&](const Vector& weights) {
    Vector result = Vector::Zero(weights.size());
    for (Index j = 1; j < weights.size(); ++j) {
      result[j] = static_cast<double>(j % moments) * weights[j - 1];
    }
    return result;
  };

  std::vector<Readout> result{{0, value, false}};
  for (Index position = 0; position < length(inputs); ++position) {
    const Index index = inputs[position];
    const auto add = [&](const Vector& by_log) {
      result.push_back({1 + position, by_log / parameters[index], false});
    };
    if (index == component.length_scale) add(-times_lag(fading));
    if (index == component.shape) add(component.overtone.elasticity * value);
    if (index == component.period) add(-times_lag(turning));
    if (std::count(component.variances.begin(), component.variances.end(), index) > 0) add(value);
    if (component.is_delayed && index >= form_.delays && index < form_.delays + n_outputs_) {
      result.push_back({1 + position, fading + turning, true});
    }
  }
  return result;
}

void Convolution::add_segment(const Index segment, const Points& points, Directions& directions) {
  const Index sites = points.n_sites();
  for (Index q = 0; q < length(covariance_.b); ++q) {
    const Indices& inputs = directions.inputs[q];
    Matrix products = Matrix::Zero(sites, n_outputs_ * (1 + length(inputs)));
    for (Index k = 0; k < length(past_); ++k) {
      if (form_.components[k].term != q) continue;
      Matrix past(sites, past_[k].size());
      Matrix future(sites, past_[k].size());
      sweep(k, segment, true, past_[k], &past);
      sweep(k, segment, false, future_[k][segment], &future);
      const auto read = [&](const Matrix& sums, const Vector& weights, MatrixView total) {
        for (Index j = 0; j < weights.size(); ++j) {
          if (weights[j] == 0) continue;
          routines().axpy(total.size(), weights[j], &sums(0, j * n_outputs_), total.data());
        }
      };
      Matrix by_lag;
      for (const Readout& readout : readouts(k, inputs)) {
        MatrixView total = products.middleCols(readout.block * n_outputs_, n_outputs_);
        if (!readout.is_lag_derivative) {
          read(past, readout.weights, total);
          read(future, readout.weights, total);
          continue;
        }
        if (by_lag.size() == 0) {
          by_lag.setZero(sites, n_outputs_);
          read(past, readout.weights, by_lag);
          read(future, -readout.weights, by_lag);
        }
        const Index p = inputs[readout.block - 1] - form_.delays;
        total.col(p) += by_lag.col(p);
        for (Index s = 0; s < sites; ++s) {
          if (points.output[points.first[s]] == p) total.row(s) -= by_lag.row(s);
        }
      }
    }
    directions.add_term(q, 0, products);
  }
}

}  // namespace coregp::state_space
