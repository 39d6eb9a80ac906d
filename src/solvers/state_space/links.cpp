#include "solvers/state_space/links.h"

#include <cmath>
#include <map>

#include "linalg/cholesky.h"

namespace coregp::state_space {

std::vector<Matrix> linked_blocks(const Links& links, const Membership& membership) {
  std::vector<Matrix> blocks = membership.zero_blocks();
  // The members met so far of each unfinished group, and their vectors.
  struct Open {
    Indices places;
    Matrix vectors;
  };
  std::map<Index, Open> open;
  links([&](const Link& link) {
    const Index g = membership.group[link.point];
    const Index place = membership.place[link.point];
    Open& own = open[g];
    Matrix& block = blocks[g];
    if (own.places.empty()) own.vectors.resize(link.gain.size(), block.rows());
    block(place, place) = link.own;
    for (Index a = 0; a < length(own.places); ++a) {
      block(own.places[a], place) = block(place, own.places[a]) =
          link.readout.dot(own.vectors.col(a));
    }
    for (auto& entry : open) {
      MatrixView met = entry.second.vectors.leftCols(length(entry.second.places));
      met = product(link.transfer, met);
    }
    own.vectors.col(length(own.places)) = link.gain;
    own.places.push_back(place);
    if (length(own.places) == block.rows()) open.erase(g);
  });
  return blocks;
}

double linked_sum(const Links& links, const Vector& weights) {
  double total = 0;
  Vector carried;  // the weighted sum of the vectors so far
  Vector next;
  links([&](const Link& link) {
    if (carried.size() == 0) carried.setZero(link.gain.size());
    const double weight = weights[link.point];
    total += weight * (weight * link.own + 2 * link.readout.dot(carried));
    next = weight * link.gain;
    add_product(1, link.transfer, carried, next);
    carried.swap(next);
  });
  return total;
}

// Column i of the factor is, below the diagonal, the readouts of one carried vector ω_i. So it is
// enough to carry Σ ω ω' and Σ ω z'.
Matrix linked_draws(const Links& links, const Vector& jitter, Matrix draws) {
  Matrix spread;
  Matrix carried;  // draws x d
  links([&](const Link& link) {
    if (spread.size() == 0) {
      spread.setZero(link.gain.size(), link.gain.size());
      carried.setZero(draws.cols(), link.gain.size());
    }
    const Vector explained = product(spread, link.readout);
    const double pivot = link.own + jitter[link.point] - link.readout.dot(explained);
    if (!(pivot > 0.1 * jitter[link.point])) throw NotPositiveDefinite();
    const Vector omega = (link.gain - product(link.transfer, explained)) / std::sqrt(pivot);
    const Vector z = draws.row(link.point);
    draws.row(link.point) = (product(carried, link.readout) + std::sqrt(pivot) * z).transpose();
    spread = product(link.transfer, product(spread, transposed(link.transfer)));
    carried = product(carried, transposed(link.transfer));
    for (Index j = 0; j < omega.size(); ++j) {
      spread.col(j) += omega[j] * omega;
      carried.col(j) += omega[j] * z;
    }
  });
  return draws;
}

}  // namespace coregp::state_space
