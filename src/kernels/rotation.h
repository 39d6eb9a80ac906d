// k(x, x') = inner(A x, A x') in two or three columns: geometric anisotropy.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "kernels/leaf.h"

namespace coregp {

// The columns point east, north and up. The parameters are one or three angles in degrees, and then
// the lengths of the other axes as ratios to the first. A turns the first axis to the east, and
// then stretches the others.
//
// To the inner kernel it is both the pairs, turned, and the sink, where input derivatives become
// derivatives for these parameters.
class Rotation final : public Kernel, private Pairs, private Sink {
 public:
  Rotation(const KernelSpec& spec, const Vector& parameters)
      : spec_(spec), n_axes_(length(spec.columns)) {
    require_shape(spec, (n_axes_ == 2 || n_axes_ == 3) && spec.parts.size() == 1 &&
                            spec.n_parameters == 3 * n_axes_ - 4);
    inner_ = make_kernel(spec.parts[0], parameters);
    const Vector own = parameters.segment(spec.offset, spec.n_parameters);
    map_ = product_of_factors(own, -1);
    for (Index k = 0; k < own.size(); ++k) slopes_.push_back(product_of_factors(own, k));
  }

  void extend(Metric& metric) const override {
    Metric turned(metric.rates.size());
    inner_->extend(turned);
    Eigen::Array3d rates = Eigen::Array3d::Zero();
    for (Index i = 0; i < n_axes_; ++i) rates[i] = std::max(turned.rates[spec_.columns[i]], 0.0);
    for (Index d = 0; d < turned.rates.size(); ++d) {
      const Index j = axis_of(d);
      metric.include(d, j < 0 ? turned.rates[d] : (rates * map_.col(j).array()).matrix().norm());
    }
  }

  const Tile& evaluate(Pairs& pairs) override {
    outer_ = &pairs;
    for (Index i = 0; i < n_axes_; ++i) {
      apply(map_, i, Point::difference, differences_[i]);
      squares_[i] = differences_[i].square();
    }
    return inner_->evaluate(*this);
  }

  void differentiate(Pairs& /*pairs*/, const Tile& weight, Sink& sink) override {
    sink_ = &sink;
    inner_->differentiate(*this, weight, *this);
  }

 private:
  using Map = Eigen::Matrix3d;

  // Turns the plane of two axes; or, if `is_slope`, the derivative of that by degrees.
  static Map turn(const Index from, const Index to, const double degrees, const bool is_slope) {
    constexpr double kRadians = kPi / 180;
    const double angle = kRadians * (is_slope ? degrees + 90 : degrees);
    const double size = is_slope ? kRadians : 1;
    Map result = (is_slope ? 0 : 1) * Map::Identity();
    result(from, from) = result(to, to) = size * std::cos(angle);
    result(from, to) = size * std::sin(angle);
    result(to, from) = -result(from, to);
    return result;
  }

  static Map stretch(const Index axis, const double ratio, const bool is_slope) {
    Map result = (is_slope ? 0 : 1) * Map::Identity();
    result(axis, axis) = is_slope ? -1 / (ratio * ratio) : 1 / ratio;
    return result;
  }

  // A has one factor for each parameter. Its derivative has that of the factor `varied`.
  Map product_of_factors(const Vector& own, const Index varied) const {
    const Index n_angles = own.size() - (n_axes_ - 1);
    const auto factor = [&](const Index k) {
      // The first angle runs clockwise from north.
      if (k == 0) return turn(1, 0, own[k] - 90, k == varied);
      if (k < n_angles) return turn(k - 1, 2, own[k], k == varied);
      return stretch(k - n_angles + 1, own[k], k == varied);
    };
    Map result = Map::Identity();
    for (Index k = 0; k < own.size(); ++k) result = factor(k).lazyProduct(result).eval();
    return result;
  }

  // The position of a column among those that turn, or -1.
  Index axis_of(const Index column) const {
    const auto found = std::find(spec_.columns.begin(), spec_.columns.end(), column);
    return found == spec_.columns.end() ? -1 : found - spec_.columns.begin();
  }

  const Tile& unturned(const Index column, const Point point) const {
    if (point == Point::difference) return outer_->difference(column);
    return point == Point::left ? outer_->left(column) : outer_->right(column);
  }

  // Sets `result` to row i of the map times the points' coordinates.
  const Tile& apply(const Map& map, const Index i, const Point point, Tile& result) const {
    result = map(i, 0) * unturned(spec_.columns[0], point);
    for (Index j = 1; j < n_axes_; ++j) result += map(i, j) * unturned(spec_.columns[j], point);
    return result;
  }

  Index size() const override { return outer_->size(); }
  const Tile& left(const Index d) override {
    const Index i = axis_of(d);
    return i < 0 ? outer_->left(d) : apply(map_, i, Point::left, lefts_[i]);
  }
  const Tile& right(const Index d) override {
    const Index i = axis_of(d);
    return i < 0 ? outer_->right(d) : apply(map_, i, Point::right, rights_[i]);
  }
  const Tile& difference(const Index d) override {
    const Index i = axis_of(d);
    return i < 0 ? outer_->difference(d) : differences_[i];
  }
  const Tile& squared_difference(const Index d) override {
    const Index i = axis_of(d);
    return i < 0 ? outer_->squared_difference(d) : squares_[i];
  }
  bool is_shifted(const Index d) const override { return axis_of(d) >= 0 || outer_->is_shifted(d); }

  void add(const Index parameter, const Derivative& derivative) override {
    sink_->add(parameter, derivative);
  }

  void add_input(const Index column, const Point point, const Derivative& derivative) override {
    const Index i = axis_of(column);
    if (i < 0) return sink_->add_input(column, point, derivative);
    const Tile values = derivative.values();
    for (Index k = 0; k < length(slopes_); ++k) {
      if (slopes_[k].row(i).isZero(0)) continue;
      sink_->add(spec_.offset + k, {1, values, apply(slopes_[k], i, point, moved_)});
    }
  }

  const KernelSpec& spec_;
  const Index n_axes_;
  Map map_;                  // A
  std::vector<Map> slopes_;  // its derivative for each parameter
  std::unique_ptr<Kernel> inner_;
  Pairs* outer_ = nullptr;
  Sink* sink_ = nullptr;
  std::array<Tile, 3> lefts_, rights_, differences_, squares_;
  Tile moved_;
};

}  // namespace coregp
