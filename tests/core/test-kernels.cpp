#include "kernels/tiles.h"
#include "models.h"
#include "oracle.h"

namespace coregp::test {
namespace {

TEST_CASE("tiles give each kernel's formula and its derivatives") {
  const Matrix left = uniform(131, kColumns, 1);
  Matrix right = uniform(135, kColumns, 2);
  right.row(0) = left.row(0);
  const Grid grid{left, right, Part::whole};
  for (const std::string type : {"rbf", "matern12", "matern32", "matern52"}) {
    CAPTURE(type);
    Builder builder;
    const KernelSpec spec =
        composite("product", {builder.leaf(type, {kTime, kPlace}, {1.5, 0.4, 0.7}),
                              builder.leaf("rbf", {kPlace}, {0.8, 2})});
    const Vector values = builder.values();
    Matrix found(left.rows(), right.rows());
    fill_kernel(spec, values, grid, found);
    CHECK(error(found, naive_covariance(spec, values, left, right)) < 1e-14);

    const std::vector<Matrix> derivatives = kernel_derivatives(spec, values, grid);
    for (Index k = 0; k < values.size(); ++k) {
      const Vector step = 1e-5 * Vector::Unit(values.size(), k);
      const Matrix change = naive_covariance(spec, values + step, left, right) -
                            naive_covariance(spec, values - step, left, right);
      CHECK(error(derivatives[k], change / 2e-5) < 1e-7);
    }
  }
}

TEST_CASE("the most deeply nested kernel that R passes fits a worker's stack") {
  Builder builder;
  KernelSpec spec = builder.leaf("matern32", {kTime}, {1, 0.5});
  for (int depth = 0; depth < 200; ++depth) {
    spec = composite(depth % 2 == 0 ? "sum" : "product", {std::move(spec)});
  }
  const Matrix x = uniform(200, kColumns, 1);
  const Matrix by_variance = kernel_derivatives(spec, builder.values(), {x, x, Part::whole})[0];
  CHECK(error(by_variance, naive_covariance(spec, builder.values(), x, x)) < 1e-14);
}

}  // namespace
}  // namespace coregp::test
