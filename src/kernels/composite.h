// Sums and products of kernels.
#pragma once

#include "kernels/kernel.h"

namespace coregp {

class Composite : public Kernel {
 public:
  Composite(const KernelSpec& spec, const Vector& parameters) {
    for (const KernelSpec& part : spec.parts) parts_.push_back(make_kernel(part, parameters));
  }

  void extend(Metric& metric) const final {
    for (const auto& part : parts_) part->extend(metric);
  }

 protected:
  std::vector<std::unique_ptr<Kernel>> parts_;
  Tile value_;
};

class Sum final : public Composite {
 public:
  using Composite::Composite;

  static MarkovForm markov_form(const KernelSpec& spec) {
    MarkovForm form;
    for (const KernelSpec& part : spec.parts) form.add(markov_form_of(part));
    return form;
  }

  const Tile& evaluate(Pairs& pairs) override {
    value_.setZero(pairs.size());
    for (const auto& part : parts_) value_ += part->evaluate(pairs);
    return value_;
  }

  void differentiate(Pairs& pairs, const Tile& weight, Sink& sink) override {
    for (const auto& part : parts_) part->differentiate(pairs, weight, sink);
  }
};

// With no parts, it is 1.
class Product final : public Composite {
 public:
  using Composite::Composite;

  static MarkovForm markov_form(const KernelSpec& spec) {
    MarkovForm form;
    form.components.emplace_back();
    for (const KernelSpec& part : spec.parts) form.multiply(markov_form_of(part));
    return form;
  }

  const Tile& evaluate(Pairs& pairs) override {
    factors_.clear();
    value_.setOnes(pairs.size());
    for (const auto& part : parts_) {
      factors_.push_back(&part->evaluate(pairs));
      value_ *= *factors_.back();
    }
    return value_;
  }

  // A factor can be zero, so the others are multiplied up rather than the product divided by it.
  void differentiate(Pairs& pairs, const Tile& weight, Sink& sink) override {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      others_ = weight;
      for (std::size_t j = 0; j < parts_.size(); ++j) {
        if (j != i) others_ *= *factors_[j];
      }
      parts_[i]->differentiate(pairs, others_, sink);
    }
  }

 private:
  std::vector<const Tile*> factors_;
  Tile others_;
};

}  // namespace coregp
