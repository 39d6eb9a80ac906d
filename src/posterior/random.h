// Random numbers that are the same on every platform, and leave R's alone.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include "linalg/matrix.h"

namespace coregp {

// The standard library's distributions differ between platforms, but its generator does not.
class Random {
 public:
  explicit Random(const std::uint64_t seed) : generator_(seed) {}

  double uniform() { return (static_cast<double>(generator_() >> 11) + 0.5) * 0x1p-53; }

  Vector normals(const Index size) {
    Vector result(size);
    for (Index i = 0; i < size; ++i) {
      const double radius = std::sqrt(-2 * std::log(uniform()));
      result[i] = radius * std::cos(2 * kPi * uniform());
    }
    return result;
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace coregp
