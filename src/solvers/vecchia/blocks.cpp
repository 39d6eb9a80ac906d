#include "solvers/vecchia/blocks.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "linalg/session.h"

namespace coregp::vecchia {
namespace {

// The time that a block takes, in kernel entries: a fixed part, the entries, and the arithmetic of
// the factor and of the members' gradient.
double block_cost(const std::size_t size, const std::size_t members) {
  const auto u = static_cast<double>(size);
  return 1500 + u * u * (1 + u / 400 + static_cast<double>(members) / 50);
}

}  // namespace

std::vector<Block> make_blocks(const Neighbours& neighbours, const Index count) {
  const Index n_units = neighbours.n_units();
  std::vector<Block> blocks(n_units);  // with `members` as positions, for now
  std::vector<Positions> nearest(n_units);
  Indices leader(neighbours.first(n_units));  // for each position, its unit's block
  // Neighbours in memory, as far as the leading input can make them; the order itself jumps about.
  Indices units(n_units);
  std::iota(units.begin(), units.end(), 0);
  const auto lead_point = [&](const Index unit) {
    return neighbours.order()[neighbours.first(unit)];
  };
  std::sort(units.begin(), units.end(),
            [&](const Index a, const Index b) { return lead_point(a) < lead_point(b); });
  constexpr Index kBatch = 256;
  parallel_for((n_units + kBatch - 1) / kBatch, [&](const Index batch, int) {
    for (Index k = batch * kBatch; k < std::min(n_units, (batch + 1) * kBatch); ++k) {
      const Index unit = units[k];
      Block& block = blocks[unit];
      block.positions = neighbours.of_unit(unit, count, nearest[unit]);
      const Index size = neighbours.first(unit + 1) - neighbours.first(unit);
      block.members.assign(block.positions.end() - size, block.positions.end());
      for (const Index position : block.members) leader[position] = unit;
    }
  });

  Positions merged;
  for (std::size_t rank = 0; rank < kMergeCandidates; ++rank) {
    for (const Index unit : units) {
      if (unit % 4096 == 0) check_interrupt();
      if (rank >= nearest[unit].size()) continue;
      const Index target = leader[nearest[unit][rank]];
      Block& a = blocks[target];
      Block& b = blocks[leader[neighbours.first(unit)]];
      if (&a == &b) continue;
      merged.clear();
      std::set_union(a.positions.begin(), a.positions.end(), b.positions.begin(), b.positions.end(),
                     std::back_inserter(merged));
      if (block_cost(merged.size(), a.members.size() + b.members.size()) >
          block_cost(a.positions.size(), a.members.size()) +
              block_cost(b.positions.size(), b.members.size())) {
        continue;
      }
      a.positions = merged;
      for (const Index position : b.members) leader[position] = target;
      a.members.insert(a.members.end(), b.members.begin(), b.members.end());
      b = Block();
    }
  }

  std::vector<Block> result;
  for (const Index unit : units) {
    if (!blocks[unit].members.empty()) result.push_back(std::move(blocks[unit]));
  }
  for (Block& block : result) {
    std::sort(block.members.begin(), block.members.end());
    for (std::int32_t& member : block.members) {
      member = static_cast<std::int32_t>(
          std::lower_bound(block.positions.begin(), block.positions.end(), member) -
          block.positions.begin());
    }
  }
  return result;
}

}  // namespace coregp::vecchia
