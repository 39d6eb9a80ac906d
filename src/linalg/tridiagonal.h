// The reduction of a symmetric matrix to a tridiagonal one by Householder reflections.
#pragma once

#include "linalg/matrix.h"

namespace coregp {

// A = H T H'.
class Tridiagonal {
 public:
  // Reads the lower triangle, whose entries should be at most about 1.
  explicit Tridiagonal(Matrix a);

  // X <- H X.
  void reflect(MatrixView x) const;

  Vector diagonal;  // of T
  Vector below;     // T[k + 1, k]

 private:
  void reduce_panel(Index start, Index width);

  // H is the product over k of I - 2 v v', for the unit or zero v below the diagonal in column k.
  Matrix reflectors_;
};

}  // namespace coregp
