#include "solvers/state_space/form.h"

#include <cmath>
#include <map>
#include <utility>

#include "kernels/leaf.h"

namespace coregp::state_space {
namespace {

constexpr std::size_t kMostComponents = 64;

Index slots_of(const Component& component) {
  return component.order * (component.period < 0 ? 1 : 2);
}

bool is_constant(const Component& component) {
  return component.kind == Kind::constant && component.period < 0;
}

}  // namespace

Form::Form(const Structure& structure) : structure_(structure) {
  for (Index q = 0; q < length(structure.terms); ++q) {
    for (Component& component : expand(structure.terms[q].input)) {
      component.term = q;
      components.push_back(std::move(component));
    }
  }
  if (time_column < 0 && !structure.site_columns.empty()) time_column = structure.site_columns[0];
  if (!obstacle.empty()) return;
  if (time_column < 0) obstacle = "the kernel has no input";
  if (delays >= 0) check_delays();
}

Index Form::n_slots() const {
  Index total = 0;
  for (const Component& component : components) total += slots_of(component);
  return total;
}

std::vector<Component> Form::expand(const KernelSpec& spec) {
  std::vector<Component> result;
  if (spec.type == "sum" || spec.type == "delay") {
    for (const KernelSpec& part : spec.parts) {
      const std::vector<Component> more = expand(part);
      result.insert(result.end(), more.begin(), more.end());
    }
  } else if (spec.type == "product") {
    result = {Component()};
    for (const KernelSpec& part : spec.parts) {
      std::vector<Component> products;
      for (const Component& b : expand(part)) {
        for (const Component& a : result) products.push_back(multiply(a, b));
      }
      result = std::move(products);
      if (result.size() > kMostComponents) {
        obstacle = "the kernel has too many terms once multiplied out";
        return {};
      }
    }
  } else {
    result = {leaf(spec)};
  }
  if (spec.type == "delay") {
    use_column(spec.columns[0]);
    if ((delays >= 0 && delays != spec.offset) || spec.columns[1] != structure_.output_column ||
        spec.n_parameters != structure_.n_outputs) {
      obstacle = "the terms do not all share one delay per output";
    }
    delays = spec.offset;
    for (Component& component : result) component.is_delayed = true;
  }
  return result;
}

Component Form::leaf(const KernelSpec& spec) {
  static const std::map<std::string, Index> orders{
      {"matern12", 1}, {"matern32", 2}, {"matern52", 3}};
  Component component;
  component.variances = {spec.offset};
  if (spec.type == "constant") return component;
  if (spec.type == "white_noise") {
    component.kind = Kind::nugget;
    if (!structure_.is_nugget(spec)) obstacle = "a nugget is combined with delays or other inputs";
    return component;
  }
  if (const auto found = orders.find(spec.type); found != orders.end()) {
    component.kind = Kind::matern;
    component.order = found->second;
    component.length_scale = spec.offset + 1;
  } else if (spec.type == "cosine") {
    component.period = spec.offset + 1;
  } else if (spec.type == "linear") {
    component.kind = Kind::linear;
  } else {
    obstacle = "`" + spec.type + "_kernel()` has no state-space form here";
  }
  for (const Index column : spec.columns) use_column(column);
  if (spec.columns.size() != 1) obstacle = "the kernel has more than one input";
  return component;
}

Component Form::multiply(Component a, const Component& b) {
  if (is_constant(a) && !is_constant(b)) return multiply(b, a);
  const auto is_cycle = [](const Component& c) {
    return c.kind == Kind::constant && c.period >= 0;
  };
  if (is_cycle(a) && b.kind == Kind::matern) return multiply(b, a);
  if (a.kind == Kind::matern && a.period < 0 && is_cycle(b) && a.is_delayed == b.is_delayed) {
    a.period = b.period;
  } else if (!is_constant(b)) {
    obstacle = "it has a product other than a Matern kernel times a cosine";
  }
  a.variances.insert(a.variances.end(), b.variances.begin(), b.variances.end());
  return a;
}

void Form::use_column(const Index column) {
  if (time_column >= 0 && time_column != column) obstacle = "the kernel has more than one input";
  time_column = column;
}

void Form::check_delays() {
  for (const Component& component : components) {
    if (component.kind == Kind::linear || component.kind == Kind::nugget) {
      obstacle = "delays are combined with a linear term or a nugget";
    } else if (!component.is_delayed && !is_constant(component)) {
      obstacle = "the terms do not all share one delay per output";
    }
  }
}

Dynamics::Dynamics(const Form& form, const Covariance& covariance)
    : form_(form), covariance_(covariance) {
  const Index outputs = covariance.structure->n_outputs;
  const Index d = form.n_slots() * outputs;
  const Vector& parameters = covariance.parameters;
  b_.setZero(padded(d), d);
  masks_.setZero(padded(d), form.n_slots());
  Index slot = 0;
  for (const Component& component : form.components) {
    Block block{component.kind, component.order, component.period < 0 ? 1 : 2, slot, 0, 0};
    if (component.length_scale >= 0) {
      block.rate = std::sqrt(2 * component.order - 1) / parameters[component.length_scale];
    }
    if (component.period >= 0) block.frequency = 2 * kPi / parameters[component.period];
    blocks_.push_back(block);
    double& variance = variances_.emplace_back(1);
    for (const Index index : component.variances) variance *= parameters[index];
    const Index slots = slots_of(component);
    b_.block(slot * outputs, slot * outputs, slots * outputs, slots * outputs) =
        variance * covariance.b[component.term].replicate(slots, slots);
    slot += slots;
  }
  for (Index s = 0; s < slot; ++s) masks_.col(s).segment(s * outputs, outputs).setOnes();
}

Chain Dynamics::chain() const {
  return {blocks_.data(), length(blocks_), covariance_.structure->n_outputs,
          masks_.cols(),  b_.data(),       masks_.data()};
}

CovarianceGradient Dynamics::gradient(const Matrix& by_b, const Vector& by_blocks) const {
  const Index outputs = covariance_.structure->n_outputs;
  const Vector& parameters = covariance_.parameters;
  CovarianceGradient result(covariance_);
  for (Index k = 0; k < length(blocks_); ++k) {
    const Component& component = form_.components[k];
    const Block& block = blocks_[k];
    Matrix own = Matrix::Zero(outputs, outputs);
    for (Index s = block.first_slot; s < block.first_slot + slots_of(component); ++s) {
      for (Index t = block.first_slot; t < block.first_slot + slots_of(component); ++t) {
        own += 0.5 * variances_[k] * by_b.block(s * outputs, t * outputs, outputs, outputs);
      }
    }
    result.b[component.term] += own;
    const auto add_by_log = [&](const Index index, const double value) {
      if (index >= 0) result.parameters[index] += value / parameters[index];
    };
    for (const Index index : component.variances) {
      add_by_log(index, own.cwiseProduct(covariance_.b[component.term]).sum());
    }
    add_by_log(component.length_scale, -block.rate * by_blocks[2 * k]);
    add_by_log(component.period, -block.frequency * by_blocks[2 * k + 1]);
  }
  return result;
}

}  // namespace coregp::state_space
