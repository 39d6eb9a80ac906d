#include "solvers/legacy_vecchia/blocks.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "linalg/session.h"

namespace coregp::legacy_vecchia {
namespace {

// The time that a block takes, in kernel entries: a fixed part, the entries, and the arithmetic of
// the factor and of the members' gradient.
double block_cost(const std::size_t size, const std::size_t members) {
  const auto u = static_cast<double>(size);
  return 1500 + u * u * (1 + u / 400 + static_cast<double>(members) / 50);
}

// Units merge only within a patch: a run of the sweep, which fits in one thread's cache.
constexpr Index kPatchUnits = 2048;

// Until they are finished, blocks hold positions in both of their lists.
class Patch {
 public:
  // `places` gives, for each position, its unit's place in the sweep.
  Patch(const Neighbours& neighbours, const Indices& places, const Index start)
      : neighbours_(neighbours),
        places_(places),
        start_(start),
        blocks_(std::min(kPatchUnits, neighbours.n_units() - start)),
        leaders_(blocks_.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  std::vector<Block> group(const Index count) {
    std::vector<Positions> nearest(blocks_.size());
    for (Index k = 0; k < length(blocks_); ++k) {
      if (k % 64 == 0) check_interrupt();
      const Index unit = neighbours_.sweep()[start_ + k];
      Block& block = blocks_[k];
      block.points = neighbours_.of_unit(unit, count, nearest[k]);
      const Index size = neighbours_.first(unit + 1) - neighbours_.first(unit);
      block.members.assign(block.points.end() - size, block.points.end());
    }
    // Coarse to fine, so that blocks grow round rather than along the sweep.
    Indices turns = leaders_;
    std::sort(turns.begin(), turns.end(), [&](const Index a, const Index b) {
      return neighbours_.sweep()[start_ + a] < neighbours_.sweep()[start_ + b];
    });
    for (std::size_t rank = 0; rank < kMergeCandidates; ++rank) {
      for (const Index k : turns) {
        if (rank >= nearest[k].size()) continue;
        const Index other = places_[nearest[k][rank]] - start_;
        if (other >= 0 && other < length(blocks_)) try_merge(leaders_[other], leaders_[k]);
      }
    }
    std::vector<Block> result;
    for (const Block& block : blocks_) {
      if (!block.members.empty()) result.push_back(finished(block));
    }
    return result;
  }

 private:
  void try_merge(const Index target, const Index source) {
    if (target == source) return;
    Block& a = blocks_[target];
    Block& b = blocks_[source];
    merged_.resize(a.points.size() + b.points.size());
    const auto end = std::set_union(a.points.begin(), a.points.end(), b.points.begin(),
                                    b.points.end(), merged_.begin());
    if (block_cost(end - merged_.begin(), a.members.size() + b.members.size()) >
        block_cost(a.points.size(), a.members.size()) +
            block_cost(b.points.size(), b.members.size())) {
      return;
    }
    a.points.assign(merged_.begin(), end);
    for (const Index position : b.members) leaders_[places_[position] - start_] = target;
    a.members.insert(a.members.end(), b.members.begin(), b.members.end());
    b = Block();
  }

  Block finished(Block block) const {
    std::sort(block.members.begin(), block.members.end());
    for (std::int32_t& member : block.members) {
      member = static_cast<std::int32_t>(
          std::lower_bound(block.points.begin(), block.points.end(), member) -
          block.points.begin());
    }
    return {neighbours_.points_at(std::move(block.points)), std::move(block.members)};
  }

  const Neighbours& neighbours_;
  const Indices& places_;
  const Index start_;
  std::vector<Block> blocks_;
  Indices leaders_;  // for each unit, the block that it is in
  Positions merged_;
};

}  // namespace

std::vector<Block> make_blocks(const Neighbours& neighbours, const Index count) {
  Indices places(neighbours.order().size());
  for (Index place = 0; place < neighbours.n_units(); ++place) {
    const Index unit = neighbours.sweep()[place];
    std::fill(places.begin() + neighbours.first(unit), places.begin() + neighbours.first(unit + 1),
              place);
  }
  std::vector<std::vector<Block>> patches((neighbours.n_units() + kPatchUnits - 1) / kPatchUnits);
  parallel_for(length(patches), [&](const Index k, int) {
    patches[k] = Patch(neighbours, places, k * kPatchUnits).group(count);
  });
  std::vector<Block> result;
  for (std::vector<Block>& patch : patches) {
    std::move(patch.begin(), patch.end(), std::back_inserter(result));
  }
  return result;
}

}  // namespace coregp::legacy_vecchia
