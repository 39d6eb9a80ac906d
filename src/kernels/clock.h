// k(x, x') = inner(x, x') on a clock that slows down as time goes by.
#pragma once

#include <cmath>

#include "kernels/leaf.h"

namespace coregp {

// Its two columns hold one time: in its own unit, and as z, standardized about its mean. The
// parameters are the slowing c, the z of the first time (the origin, below 0), and the `scale` that
// takes z to that unit. With v = 1 - z / origin, the inner kernel sees for z
//
//   z' = -origin (1 + c) / c log((1 + c v) / (1 + c)),
//
// and `scale` times that for the first column. So the clock is true at the mean time, and runs
// 1 + c times as fast at the first. Earlier times mirror later ones.
//
// To the inner kernel it is both the pairs, on that clock, and the sink, where input derivatives
// turn into derivatives for c. The other parameters are always held.
class Clock final : public Kernel, private Pairs, private Sink {
 public:
  Clock(const KernelSpec& spec, const Vector& parameters) : spec_(spec) {
    require_shape(spec,
                  spec.columns.size() == 2 && spec.parts.size() == 1 && spec.n_parameters == 3);
    slowing_ = parameters[spec.offset];
    origin_ = parameters[spec.offset + 1];
    scale_ = parameters[spec.offset + 2];
    inner_ = make_kernel(spec.parts[0], parameters);
  }

  void extend(Metric& metric) const override { inner_->extend(metric); }

  const Tile& evaluate(Pairs& pairs) override {
    outer_ = &pairs;
    read(pairs.left(spec_.columns[1]), left_);
    read(pairs.right(spec_.columns[1]), right_);
    return inner_->evaluate(*this);
  }

  void differentiate(Pairs& /*pairs*/, const Tile& weight, Sink& sink) override {
    sink_ = &sink;
    inner_->differentiate(*this, weight, *this);
  }

 private:
  struct Reading {
    Tile time;        // z'
    Tile by_slowing;  // its derivative
  };

  // A tile repeats each right point for a run of left ones, so the last logarithm is kept.
  void read(const Tile& z, Reading& reading) const {
    const double c = slowing_;
    const Tile v = 1 - z / origin_;
    Tile logs(z.size());
    for (Index i = 0; i < z.size(); ++i) {
      const bool repeats = i > 0 && v[i] == v[i - 1];
      logs[i] = repeats ? logs[i - 1] : std::copysign(std::log(1 + c * std::abs(v[i])), v[i]);
    }
    reading.time = -origin_ * (1 + c) / c * (logs - std::log(1 + c));
    reading.by_slowing =
        -reading.time / (c * (1 + c)) - origin_ / c * ((1 + c) * v / (1 + c * v.abs()) - 1);
  }

  bool is_time(const Index d) const { return d == spec_.columns[0] || d == spec_.columns[1]; }
  double unit(const Index d) const { return d == spec_.columns[0] ? scale_ : 1; }

  Index size() const override { return outer_->size(); }
  const Tile& left(const Index d) override {
    return is_time(d) ? (lefts_ = unit(d) * left_.time) : outer_->left(d);
  }
  const Tile& right(const Index d) override {
    return is_time(d) ? (rights_ = unit(d) * right_.time) : outer_->right(d);
  }
  const Tile& difference(const Index d) override {
    return is_time(d) ? (differences_ = unit(d) * (left_.time - right_.time))
                      : outer_->difference(d);
  }
  const Tile& squared_difference(const Index d) override {
    return is_time(d) ? (squares_ = difference(d).square()) : outer_->squared_difference(d);
  }
  bool is_shifted(const Index d) const override { return is_time(d) || outer_->is_shifted(d); }

  void add(const Index parameter, const Derivative& derivative) override {
    sink_->add(parameter, derivative);
  }

  void add_input(const Index column, const Point point, const Derivative& derivative) override {
    if (!is_time(column)) return sink_->add_input(column, point, derivative);
    Tile moved = point == Point::right ? right_.by_slowing : left_.by_slowing;
    if (point == Point::difference) moved -= right_.by_slowing;
    sink_->add(spec_.offset, {unit(column), derivative.values(), moved});
  }

  const KernelSpec& spec_;
  double slowing_;
  double origin_;
  double scale_;
  std::unique_ptr<Kernel> inner_;
  Pairs* outer_ = nullptr;
  Sink* sink_ = nullptr;
  Reading left_, right_;
  // For whichever column was last asked for. A term of the inner kernel reads only one of the two.
  Tile lefts_, rights_, differences_, squares_;
};

}  // namespace coregp
