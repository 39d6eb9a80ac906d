// Numbers in [0, 1) that look random, and are the same in every run and on every machine.
#pragma once

#include <cstdint>

#include "linalg/matrix.h"

namespace coregp {

inline double lot_of(const std::uint64_t ticket) {
  std::uint64_t bits = ticket + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29U) * 0x9E3779B97F4A7C15U;
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

class Lots {
 public:
  explicit Lots(const std::uint64_t seed) : ticket_(seed << 20U) {}

  double uniform() { return lot_of(++ticket_); }
  Index below(const Index count) {
    return static_cast<Index>(uniform() * static_cast<double>(count));
  }

 private:
  std::uint64_t ticket_;
};

}  // namespace coregp
