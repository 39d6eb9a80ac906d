#include "solvers/stations/time_kernel.h"

#include <algorithm>
#include <cmath>

#include "kernels/leaf.h"

namespace coregp::stations {
namespace {

std::vector<Overtone> waves_of(const MarkovComponent& component, const Vector* parameters) {
  return component.spectrum ? component.spectrum(parameters) : std::vector<Overtone>(1);
}

Index slots_per_wave(const MarkovComponent& component) {
  return component.order * (component.period < 0 ? 1 : 2);
}

}  // namespace

Index TimeKernel::typical_slots(const MarkovComponent& component) {
  return slots_per_wave(component) * length(waves_of(component, nullptr));
}

TimeKernel::TimeKernel(const MarkovComponent& component, const Vector& parameters)
    : observed(component.order - 1), order_(component.order) {
  const std::vector<Overtone> waves = waves_of(component, &parameters);
  const Index width = slots_per_wave(component);
  const Index slots = width * length(waves);
  // With u = rate × lag, a Matérn kernel is e^-u times 1, 1 + u or 1 + u + u² / 3.
  Vector matern = Vector::Ones(order_);
  if (order_ == 3) matern[0] = 2.0 / 3;
  for (const Index index : component.variances) matern *= parameters[index];

  // Below are derivatives for the logs of the parameters.
  const Vector none = Vector::Zero(slots);
  const Matrix still = Matrix::Zero(slots, slots);
  stationary = none;
  Vector by_shape = none;
  Matrix by_period = still;
  for (Index w = 0; w < length(waves); ++w) {
    stationary.segment(w * width, order_) = waves[w].share * matern;
    by_shape.segment(w * width, order_) = waves[w].elasticity * waves[w].share * matern;
    if (component.period < 0) continue;
    frequencies_.push_back(2 * kPi * waves[w].multiple / parameters[component.period]);
    MatrixView own = by_period.block(w * width, w * width, width, width);
    own.diagonal(-order_).setConstant(-frequencies_.back());
    own.diagonal(order_).setConstant(frequencies_.back());
  }
  const auto add_slope = [&](const Index index, const Matrix& generator, const Vector& scales) {
    if (index < 0) return;
    slopes.push_back(
        {index, summed_map(generator) / parameters[index], summed(scales) / parameters[index]});
  };
  for (const Index index : component.variances) add_slope(index, still, stationary);
  add_slope(component.shape, still, by_shape);
  add_slope(component.period, by_period, none);
  if (component.length_scale >= 0) {
    rate_ = std::sqrt(2 * order_ - 1) / parameters[component.length_scale];
    Matrix by_length = rate_ * Matrix::Identity(slots, slots);
    for (Index s = 0; s < slots; ++s) {
      if (s % order_ > 0) by_length(s, s - 1) = -rate_;
    }
    add_slope(component.length_scale, by_length, none);
  }
  stationary = summed(stationary);
}

Matrix TimeKernel::transition(const double step) const {
  // Beyond this nothing is left, and products of what there is would be subnormal, which is slow.
  constexpr double kForgotten = 100;
  const double u = std::min(rate_ * step, kForgotten);
  Matrix cascade = Matrix::Zero(order_, order_);
  double entry = std::exp(-u);
  for (Index k = 0; k < order_; ++k) {
    cascade.diagonal(-k).setConstant(entry);
    entry *= u / static_cast<double>(k + 1);
  }
  if (frequencies_.empty()) return cascade;
  Matrix result = Matrix::Zero(n_slots(), n_slots());
  for (Index w = 0; w < length(frequencies_); ++w) {
    const double cosine = std::cos(frequencies_[w] * step);
    const double sine = std::sin(frequencies_[w] * step);
    result.block(2 * order_ * w, 2 * order_ * w, 2 * order_, 2 * order_) << cosine * cascade,
        -sine * cascade, sine * cascade, cosine * cascade;
  }
  return summed_map(result);
}

Vector TimeKernel::summed(Vector x) const {
  for (Index s = observed + 2 * order_; s < x.size(); s += 2 * order_) x[observed] += x[s];
  return x;
}

Matrix TimeKernel::summed_map(Matrix a) const {
  for (Index s = observed + 2 * order_; s < a.rows(); s += 2 * order_) {
    a.row(observed) += a.row(s);
    a.col(s) -= a.col(observed);
  }
  return a;
}

}  // namespace coregp::stations
