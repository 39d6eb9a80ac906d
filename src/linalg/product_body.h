// Routines::general, for routines_body.h and for the instruction sets that replace only this.
#pragma once

#include "linalg/eigen.h"
#include "linalg/routines.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

using InputMap = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using OutputMap = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

struct ProductBody {
  static InputMap map(const Input& a) {
    return {a.data, a.rows, a.cols, Eigen::OuterStride<>(a.stride)};
  }
  static OutputMap map(const Output& a) {
    return {a.data, a.rows, a.cols, Eigen::OuterStride<>(a.stride)};
  }

  template <typename Left, typename Right>
  static void accumulate(const double scale, const Left& a, const Right& b, OutputMap c) {
    if (c.cols() == 1) {
      c.col(0).noalias() += scale * a * b.col(0);
    } else if (c.rows() == 1) {
      c.row(0).noalias() += scale * a.row(0) * b;
    } else {
      c.noalias() += scale * a * b;
    }
  }

  static void general(const double scale, const Operand a, const Operand b, const Output c) {
    if (a.transpose == Transpose::yes) {
      accumulate(scale, map(a.matrix).transpose(), map(b.matrix), map(c));
    } else if (b.transpose == Transpose::yes) {
      accumulate(scale, map(a.matrix), map(b.matrix).transpose(), map(c));
    } else {
      accumulate(scale, map(a.matrix), map(b.matrix), map(c));
    }
  }
};

}  // namespace
}  // namespace coregp
