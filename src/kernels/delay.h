// k(x, x') = inner(x - delay[p], x' - delay[q]) in one column, for outputs p and q.
#pragma once

#include "kernels/coregionalization.h"

namespace coregp {

// To the inner kernel it is both the pairs, shifted, and the sink, where input derivatives turn
// into derivatives for the delays.
class Delay final : public Kernel, private Pairs, private Sink {
 public:
  Delay(const KernelSpec& spec, const Vector& parameters)
      : spec_(spec), delays_(parameters.segment(spec.offset, spec.n_parameters)) {
    require_shape(spec, spec.columns.size() == 2 && spec.parts.size() == 1);
    inner_ = make_kernel(spec.parts[0], parameters);
  }

  static MarkovForm markov_form(const KernelSpec& spec) {
    MarkovForm form = markov_form_of(spec.parts[0]);
    form.delays.push_back(&spec);
    for (MarkovComponent& component : form.components) component.is_delayed = true;
    return form;
  }

  void extend(Metric& metric) const override {
    inner_->extend(metric);
    metric.delayed_column = shifted();
    metric.delays = delays_;
  }

  const Tile& evaluate(Pairs& pairs) override {
    outer_ = &pairs;
    const Tile left_delay = delays_at(pairs.left(spec_.columns[1]));
    const Tile right_delay = delays_at(pairs.right(spec_.columns[1]));
    left_ = pairs.left(shifted()) - left_delay;
    right_ = pairs.right(shifted()) - right_delay;
    difference_ = pairs.difference(shifted()) - (left_delay - right_delay);
    square_ = difference_.square();
    return inner_->evaluate(*this);
  }

  void differentiate(Pairs& /*pairs*/, const Tile& weight, Sink& sink) override {
    sink_ = &sink;
    inner_->differentiate(*this, weight, *this);
  }

 private:
  Index shifted() const { return spec_.columns[0]; }

  Tile delays_at(const Tile& outputs) const {
    return outputs.unaryExpr([&](const double p) { return delays_[output_at(p, delays_.size())]; });
  }

  Index size() const override { return outer_->size(); }
  const Tile& left(const Index d) override { return d == shifted() ? left_ : outer_->left(d); }
  const Tile& right(const Index d) override { return d == shifted() ? right_ : outer_->right(d); }
  const Tile& difference(const Index d) override {
    return d == shifted() ? difference_ : outer_->difference(d);
  }
  const Tile& squared_difference(const Index d) override {
    return d == shifted() ? square_ : outer_->squared_difference(d);
  }
  bool is_shifted(const Index d) const override { return d == shifted() || outer_->is_shifted(d); }

  void add(const Index parameter, const Derivative& derivative) override {
    sink_->add(parameter, derivative);
  }

  void add_input(const Index column, const Point point, const Derivative& derivative) override {
    sink_->add_input(column, point, derivative);
    if (column != shifted()) return;
    const double by_left = point == Point::right ? 0 : -1;
    const double by_right = point == Point::left ? 0 : (point == Point::right ? -1 : 1);
    const Tile values = derivative.values();
    const Tile& left_output = outer_->left(spec_.columns[1]);
    const Tile& right_output = outer_->right(spec_.columns[1]);
    for (Index p = 0; p < delays_.size(); ++p) {
      const auto label = static_cast<double>(p + 1);
      const Tile moved = by_left * (left_output == label).cast<double>() +
                         by_right * (right_output == label).cast<double>();
      sink_->add(spec_.offset + p, {1, values, moved});
    }
  }

  const KernelSpec& spec_;
  const Vector delays_;
  std::unique_ptr<Kernel> inner_;
  Pairs* outer_ = nullptr;
  Sink* sink_ = nullptr;
  Tile left_, right_, difference_, square_;
};

}  // namespace coregp
