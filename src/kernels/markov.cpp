#include "kernels/markov.h"

#include <utility>

namespace coregp {
namespace {

constexpr std::size_t kMostComponents = 64;

template <typename Values>
void append(Values& to, const Values& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// A constant scales any component, and a cosine turns a Matérn one into a damped cycle.
MarkovComponent times(MarkovComponent a, MarkovComponent b, std::string& obstacle) {
  if (a.is_constant() || (a.is_cosine() && b.kind == MarkovKind::matern)) std::swap(a, b);
  if (a.kind == MarkovKind::matern && a.period < 0 && b.is_cosine() &&
      a.is_delayed == b.is_delayed) {
    a.period = b.period;
  } else if (!b.is_constant()) {
    obstacle = "it has a product other than a Matern kernel times a cosine";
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
