// The conditionals that stand in for all of them, where an estimate will do.
#pragma once

#include <map>
#include <vector>

#include "solvers/solver.h"
#include "solvers/vecchia/blocks.h"

namespace coregp::vecchia {

// Both samples are densest early in each output's order, where a few coarse points tell about the
// long ranges.
class Sample {
 public:
  Sample(const std::vector<Block>& all, const Neighbours& neighbours, const Points& points,
         const System& system);

  // For the information: a member of a block, and how many conditionals it stands for.
  struct Probe {
    std::int32_t member;
    double weight;
  };
  const std::vector<Probe>& probes(Index block) const;

  // For the objective: some blocks, and how many each stands for. They hold every probe.
  Indices blocks;
  std::vector<double> weights;

 private:
  std::map<Index, std::vector<Probe>> probes_;
};

}  // namespace coregp::vecchia
