#include "kernels/layers.h"

#include <algorithm>
#include <cmath>

namespace coregp {
namespace {

// Their layers take a third of a megabyte, and should stay in the second-level cache.
constexpr Index kMostOutputs = 12;
// One cache line more than a tile, so that the layers do not compete for the same lines.
constexpr Index kLayerStride = kTileSize + 8;

Index n_layers(const Index n_outputs) { return n_outputs * (n_outputs + 1) / 2; }

}  // namespace

bool Layers::are_worthwhile(const Structure& structure, const Points& left, const Points& right) {
  // About so many values of a layer cost as much as one pair of points taken term by term.
  const Index break_even = std::min<Index>(4 * length(structure.terms), 12);
  return structure.n_outputs <= kMostOutputs &&
         n_layers(structure.n_outputs) * left.n_sites() * right.n_sites() <=
             break_even * left.size() * right.size();
}

Layers::Layers(const Index n_outputs)
    : n_outputs_(n_outputs), values_(kLayerStride, n_layers(n_outputs)) {
  starts_.reserve(n_outputs * n_outputs);
  for (Index p = 0; p < n_outputs; ++p) {
    for (Index other = 0; other < n_outputs; ++other) {
      starts_.push_back(kLayerStride * (n_layers(std::max(p, other)) + std::min(p, other)));
    }
  }
}

void Layers::set_zero(const Index size) {
  for (Index k = 0; k < values_.cols(); ++k) std::fill_n(&values_(0, k), size, 0.0);
}

void Layers::mix(const std::vector<Matrix>& b, const std::vector<const Tile*>& k) {
  for (Index p = 0; p < n_outputs_; ++p) {
    for (Index other = 0; other <= p; ++other) {
      for (Index q = 0; q < length(b); ++q) {
        if (b[q](p, other) != 0) summands_.push_back({b[q](p, other), k[q]->data()});
      }
      add_up(k[0]->size(), layer(p, other));
    }
  }
}

void Layers::unmix(const Matrix& b, const Tile& k, Tile& by_k, Matrix& by_b) {
  const auto dot = routines().dot;
  for (Index p = 0; p < n_outputs_; ++p) {
    for (Index other = 0; other <= p; ++other) {
      by_b(p, other) += dot(k.size(), layer(p, other), k.data());
      if (b(p, other) != 0) summands_.push_back({b(p, other), layer(p, other)});
    }
  }
  by_k.resize(k.size());
  add_up(k.size(), by_k.data());
}

void Layers::add_up(const Index size, double* result) {
  routines().weighted_sum(size, {summands_.data(), length(summands_)}, HUGE_VAL, result);
  summands_.clear();
}

}  // namespace coregp
