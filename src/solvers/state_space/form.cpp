#include "solvers/state_space/form.h"

#include <algorithm>
#include <cmath>

#include "kernels/leaf.h"

namespace coregp::state_space {
namespace {

Index slots_of(const Component& component) {
  return component.order * (component.period < 0 ? 1 : 2);
}

bool is_held_at_zero(const KernelSpec& spec, const Index parameter) {
  return spec.held_value(parameter - spec.offset) == 0.0;
}

}  // namespace

Mixing::Mixing(const Term& term, const Index n_outputs) {
  bool has_kappa = !term.outputs;
  for (Index p = 0; p < n_outputs; ++p) {
    bool has_part = !term.outputs || !is_held_at_zero(*term.outputs, term.outputs->kappa_index(p));
    has_kappa = has_kappa || has_part;
    for (Index r = 0; !has_part && r < term.outputs->rank; ++r) {
      has_part = !is_held_at_zero(*term.outputs, term.outputs->w_index(p, r));
    }
    if (has_part) outputs.push_back(p);
  }
  // The state is never empty.
  if (outputs.empty()) outputs = {0};
  n_processes = length(outputs);
  if (!has_kappa && term.outputs->rank > 0 && term.outputs->rank < n_processes) {
    factors = &*term.outputs;
    n_processes = factors->rank;
  }
}

Form::Form(const Structure& structure, const Vector* parameters) {
  for (Index q = 0; q < length(structure.terms); ++q) {
    mixings.emplace_back(structure.terms[q], structure.n_outputs);
    const MarkovForm term = markov_form_of(structure.terms[q].input);
    if (!term.obstacle.empty()) obstacle = term.obstacle;
    for (const MarkovComponent& component : term.components) {
      add({component, q, {}}, parameters);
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

void Form::add(const Component& component, const Vector* parameters) {
  if (!component.spectrum) {
    components.push_back(component);
    return;
  }
  for (const Overtone& overtone : component.spectrum(parameters)) {
    Component& own = components.emplace_back(component);
    own.overtone = overtone;
    if (overtone.multiple == 0) own.period = -1;
  }
}

Index Form::size() const {
  Index total = 0;
  for (const Component& component : components) {
    total += slots_of(component) * mixings[component.term].n_processes;
  }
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
  const Index d = form.size();
  const Vector& parameters = covariance.parameters;
  Index n_slots = 0;
  for (const Component& component : form.components) n_slots += slots_of(component);
  b_.setZero(padded(d), d);
  masks_.setZero(padded(d), n_slots);
  for (Index k = 0, slot = 0, entry = 0; k < length(form.components); ++k) {
    const Component& component = form.components[k];
    const Index size = mixing(k).n_processes;
    Block block{
        component.kind, component.order, component.period < 0 ? 1 : 2, slot, entry, size, 0, 0};
    if (component.length_scale >= 0) {
      block.rate = std::sqrt(2 * component.order - 1) / parameters[component.length_scale];
    }
    if (component.period >= 0) {
      block.frequency = 2 * kPi * component.overtone.multiple / parameters[component.period];
    }
    blocks_.push_back(block);
    double& variance = variances_.emplace_back(component.overtone.share);
    for (const Index index : component.variances) variance *= parameters[index];
    const Index slots = slots_of(component);
    b_.block(entry, entry, slots * size, slots * size) =
        variance * process_covariance(k).replicate(slots, slots);
    for (Index s = 0; s < slots; ++s, ++slot, entry += size)
      masks_.col(slot).segment(entry, size).setOnes();
  }
  for (Index p = 0; p < covariance.structure->n_outputs; ++p) add_loadings(p);
}

Matrix Dynamics::process_covariance(const Index k) const {
  const Mixing& own = mixing(k);
  if (own.factors != nullptr) return Matrix::Identity(own.n_processes, own.n_processes);
  return take_rows(take_rows(covariance_.b[form_.components[k].term], own.outputs).transpose(),
                   own.outputs);
}

void Dynamics::add_loadings(const Index output) {
  Index n_loaded = 0;
  for (Index k = 0; k < length(blocks_); ++k) {
    const Block& block = blocks_[k];
    const Mixing& own = mixing(k);
    const Index observed = block.first_entry + (block.order - 1) * block.n_processes;
    const Index place =
        std::find(own.outputs.begin(), own.outputs.end(), output) - own.outputs.begin();
    if (place == length(own.outputs)) continue;
    if (own.factors == nullptr) {
      loadings_.push_back({observed + place, 1, block.kind, -1});
      continue;
    }
    for (Index r = 0; r < own.n_processes; ++r, ++n_loaded) {
      const Index parameter = own.factors->w_index(output, r);
      loadings_.push_back({observed + r, covariance_.parameters[parameter], block.kind, parameter});
    }
  }
  first_loading_.push_back(length(loadings_));
  most_loaded_ = std::max(most_loaded_, n_loaded);
}

Chain Dynamics::chain() const {
  return {blocks_.data(),   length(blocks_),       masks_.cols(), size(),
          loadings_.data(), first_loading_.data(), b_.data(),     masks_.data()};
}

Dynamics::Sums Dynamics::zero_sums() const {
  return {Matrix::Zero(b_.rows(), b_.cols()), Vector::Zero(2 * length(blocks_)),
          Vector::Zero(covariance_.parameters.size())};
}

CovarianceGradient Dynamics::gradient(const Sums& sums) const {
  const Vector& parameters = covariance_.parameters;
  CovarianceGradient result(covariance_);
  result.parameters = sums.by_parameter;
  for (Index k = 0; k < length(blocks_); ++k) {
    const Component& component = form_.components[k];
    const Block& block = blocks_[k];
    const Index size = block.n_processes;
    const Index end = block.first_entry + slots_of(component) * size;
    Matrix own = Matrix::Zero(size, size);
    for (Index s = block.first_entry; s < end; s += size) {
      for (Index t = block.first_entry; t < end; t += size) {
        own += 0.5 * variances_[k] * sums.by_b.block(s, t, size, size);
      }
    }
    const Indices& outputs = mixing(k).outputs;
    for (Index j = 0; j < size && mixing(k).factors == nullptr; ++j) {
      for (Index i = 0; i < size; ++i)
        result.b[component.term](outputs[i], outputs[j]) += own(i, j);
    }
    const auto add_by_log = [&](const Index index, const double value) {
      if (index >= 0) result.parameters[index] += value / parameters[index];
    };
    const double by_log_variance = own.cwiseProduct(process_covariance(k)).sum();
    for (const Index index : component.variances) add_by_log(index, by_log_variance);
    add_by_log(component.shape, component.overtone.elasticity * by_log_variance);
    add_by_log(component.length_scale, -block.rate * sums.by_blocks[2 * k]);
    add_by_log(component.period, -block.frequency * sums.by_blocks[2 * k + 1]);
  }
  return result;
}

}  // namespace coregp::state_space
