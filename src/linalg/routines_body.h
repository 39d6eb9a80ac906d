// The one source of the table in routines.h. Each routines_*.cpp includes it after choosing an
// instruction set.
#pragma once

#include <cmath>

#include "linalg/elementwise_body.h"
#include "linalg/product_body.h"
#include "linalg/vector_body.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

struct Body : ProductBody, VectorBody, ElementwiseBody {
  static bool cholesky(const Output a) {
    for (Size j = 0; j < a.cols; ++j) {
      double* const column = a.data + j * a.stride;
      if (!(column[j] > 0)) return false;
      column[j] = std::sqrt(column[j]);
      const double scale = 1 / column[j];
      for (Size i = j + 1; i < a.rows; ++i) column[i] *= scale;
      for (Size k = j + 1; k < a.cols; ++k) {
        axpy(a.rows - k, -column[k], column + k, a.data + k * a.stride + k);
      }
    }
    return true;
  }

  static constexpr Routines table() {
    return {general, lower,  thin,     symmetric,    triangular, substitute,         cholesky, exp,
            sqrt,    matern, multiply, weighted_sum, axpy,       squared_difference, dot};
  }
};

}  // namespace
}  // namespace coregp
