#include "kernels/markov.h"

#include <utility>

namespace coregp {
namespace {

constexpr std::size_t kMostComponents = 64;

template <typename Values>
void append(Values& to, const Values& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// A constant scales any component, and a Matérn one damps a cycle.
MarkovComponent times(MarkovComponent a, MarkovComponent b, std::string& obstacle) {
  if (a.is_constant() || (a.is_cycle() && b.kind == MarkovKind::matern)) std::swap(a, b);
  if (a.kind == MarkovKind::matern && a.period < 0 && b.is_cycle() &&
      a.is_delayed == b.is_delayed) {
    a.period = b.period;
    a.shape = b.shape;
    a.spectrum = b.spectrum;
  } else if (!b.is_constant()) {
    obstacle = "it has a product other than a Matern kernel times a cycle";
  }
  append(a.variances, b.variances);
  append(a.columns, b.columns);
  return a;
}

}  // namespace

MarkovForm MarkovForm::leaf(const KernelSpec& spec, const MarkovKind kind) {
  MarkovForm form;
  MarkovComponent& component = form.components.emplace_back();
  component.kind = kind;
  component.variances = {spec.offset};
  component.columns = spec.columns;
  return form;
}

MarkovForm MarkovForm::matern(const KernelSpec& spec, const Index order) {
  MarkovForm form = leaf(spec, MarkovKind::matern);
  form.components[0].order = order;
  form.components[0].length_scale = spec.offset + 1;
  return form;
}

MarkovForm MarkovForm::cycle(const KernelSpec& spec, Overtones spectrum) {
  MarkovForm form = leaf(spec, MarkovKind::constant);
  form.components[0].shape = spec.offset + 1;
  form.components[0].period = spec.offset + spec.n_parameters - 1;
  form.components[0].spectrum = std::move(spectrum);
  return form;
}

MarkovForm MarkovForm::none(const KernelSpec& spec) {
  MarkovForm form = leaf(spec, MarkovKind::constant);
  form.obstacle = "`" + spec.type + "_kernel()` has no state-space form here";
  return form;
}

void MarkovForm::add(const MarkovForm& other) {
  append(components, other.components);
  append(delays, other.delays);
  if (!other.obstacle.empty()) obstacle = other.obstacle;
}

void MarkovForm::multiply(const MarkovForm& other) {
  append(delays, other.delays);
  if (!other.obstacle.empty()) obstacle = other.obstacle;
  std::vector<MarkovComponent> products;
  if (components.size() * other.components.size() > kMostComponents) {
    obstacle = "the kernel has too many terms once multiplied out";
  } else {
    for (const MarkovComponent& b : other.components) {
      for (const MarkovComponent& a : components) products.push_back(times(a, b, obstacle));
    }
  }
  components = std::move(products);
}

}  // namespace coregp
