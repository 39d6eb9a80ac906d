// What the kernels of the form variance * shape(x, x') share.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "kernels/kernel.h"

namespace coregp {

inline void require_shape(const KernelSpec& spec, const bool holds) {
  if (!holds) throw std::invalid_argument("The " + spec.type + " kernel is malformed.");
}

inline void assign_exp(Tile& result, const double scale, const Tile& x) {
  result.resize(x.size());
  routines().exp(x.size(), scale, x.data(), result.data());
}

inline void assign_sqrt(Tile& result, const double scale, const Tile& x) {
  result.resize(x.size());
  routines().sqrt(x.size(), scale, x.data(), result.data());
}

inline void assign_product(Tile& result, const double scale, const Tile& a, const Tile& b) {
  result.resize(a.size());
  routines().multiply(a.size(), scale, a.data(), b.data(), result.data());
}

// Its parameters are the variance, then any length scales, then `n_extra` others.
class Leaf : public Kernel {
 public:
  void differentiate(Pairs& pairs, const Tile& weight, Sink& sink) final {
    sink.add(spec_.offset, {1 / variance(), weight, value_});
    differentiate_shape(pairs, weight, sink);
  }

  void extend(Metric& metric) const final {
    if (reads_of(spec_) == Reads::nothing || reads_of(spec_) == Reads::equality) return;
    for (Index d = 0; d < n_columns(); ++d) metric.include(column(d), decay_rate(d));
  }

 protected:
  enum class Scales { none, per_column };

  Leaf(const KernelSpec& spec, const Vector& parameters, const Scales scales, const Index n_extra)
      : spec_(spec), own_(parameters.segment(spec.offset, spec.n_parameters)) {
    const Index n_scales = spec.n_parameters - 1 - n_extra;
    const auto exists = [&](const Index scale) { return scale >= 0 && scale < n_scales; };
    const Indices& used = spec.scale_of_column;
    require_shape(spec, scales == Scales::none
                            ? n_scales == 0
                            : n_scales > 0 && used.size() == spec.columns.size() &&
                                  std::all_of(used.begin(), used.end(), exists));
  }

  // The derivatives other than that for the variance.
  virtual void differentiate_shape(Pairs& /*pairs*/, const Tile& /*weight*/, Sink& /*sink*/) {}
  // One over the distance along column d in which the kernel dies away, or 0 if it does not.
  virtual double decay_rate(Index /*d*/) const { return 0; }

  double variance() const { return own_[0]; }
  // Below, d counts the kernel's own columns.
  Index n_columns() const { return length(spec_.columns); }
  Index column(const Index d) const { return spec_.columns[d]; }
  double length_scale(const Index d) const { return own_[1 + spec_.scale_of_column[d]]; }
  Index length_scale_index(const Index d) const {
    return spec_.offset + 1 + spec_.scale_of_column[d];
  }
  // The last parameter: a period or a shape.
  double extra() const { return own_[own_.size() - 1]; }
  Index extra_index() const { return spec_.offset + own_.size() - 1; }

  Tile value_;

 private:
  const KernelSpec& spec_;
  const Vector own_;
};

}  // namespace coregp
