#include "solvers/state_space/form.h"

#include <cmath>

#include "kernels/leaf.h"

namespace coregp::state_space {
namespace {

Index slots_of(const Component& component) {
  return component.order * (component.period < 0 ? 1 : 2);
}

}  // namespace

Form::Form(const Structure& structure) {
  for (Index q = 0; q < length(structure.terms); ++q) {
    const MarkovForm term = markov_form_of(structure.terms[q].input);
    if (!term.obstacle.empty()) obstacle = term.obstacle;
    for (const MarkovComponent& component : term.components) {
      components.push_back({component, q});
      if (component.kind != Kind::white) {
        for (const Index column : component.columns) use_column(column);
      } else if (term.obstacle.empty() && !structure.tells_sites_apart(component.columns)) {
        obstacle = "white noise is combined with delays, or leaves out an input";
      }
    }
    for (const KernelSpec* delay : term.delays) use_delay(*delay, structure);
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

void Form::use_column(const Index column) {
  if (time_column >= 0 && time_column != column) obstacle = "the kernel has more than one input";
  time_column = column;
}

void Form::use_delay(const KernelSpec& delay, const Structure& structure) {
  use_column(delay.columns[0]);
  if ((delays >= 0 && delays != delay.offset) || delay.columns[1] != structure.output_column ||
      delay.n_parameters != structure.n_outputs) {
    obstacle = "the terms do not all share one delay per output";
  }
  delays = delay.offset;
}

void Form::check_delays() {
  for (const Component& component : components) {
    if (component.kind == Kind::linear || component.kind == Kind::white) {
      obstacle = "delays are combined with a linear term or a nugget";
    } else if (!component.is_delayed && !component.is_constant()) {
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
