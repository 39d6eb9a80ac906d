#include "solvers/kronecker/curvature.h"

#include <utility>
#include <vector>

#include "kernels/coregionalization.h"
#include "linalg/products.h"
#include "solvers/directions.h"

namespace coregp {
namespace {

// With α spread over the N x P matrix A, the direction of a parameter is K A ∂B, ∂K A B or A ∂Σ.
// Rotating the outputs multiplies it by U.
void add_directions(const Covariance& covariance, const CellGrid& grid, const FreeParameters& free,
                    const Stack& alpha, FactoredColumns& columns) {
  const Matrix& rotation = grid.rotation();
  const Index n_outputs = rotation.rows();
  const Index of_alpha = columns.add_factors(alpha.mixed(rotation.transpose()).blocks);
  for (Index p = 0; p < n_outputs; ++p) {
    columns.add(free.noise_position[p], of_alpha + p, free.noise_direction(p, 1) * rotation.row(p));
  }

  const std::vector<Indices> inputs = free_inputs(*covariance.structure, free);
  std::vector<Matrix> products;
  products.reserve(inputs.size());
  for (const Indices& own : inputs) {
    products.emplace_back(grid.points().n_sites(), n_outputs * (1 + length(own)));
  }
  visit_kernel_products(covariance, grid.points(), grid.leave(alpha), inputs,
                        [&](const Index q, const Index first_site, const Matrix& block) {
                          products[q].middleRows(first_site, block.rows()) = block;
                        });
  for (Index q = 0; q < length(products); ++q) {
    const Matrix in_basis = grid.systems().to_basis(std::move(products[q]));
    const Matrix mix = product(covariance.b[q], rotation);
    for (Index k = 0; k < length(inputs[q]); ++k) {
      columns.add(free.position[inputs[q][k]],
                  product(in_basis.middleCols((k + 1) * n_outputs, n_outputs), mix));
    }
    const auto& spec = covariance.structure->terms[q].outputs;
    if (!spec) continue;
    const CoregionalizationDerivatives derivatives(*spec, covariance.parameters);
    const Index first = columns.add_factors(derivatives.times(in_basis.leftCols(n_outputs)));
    const Matrix rotated = derivatives.times(rotation.transpose());
    for (const auto& [parameter, left, right] : derivatives.terms) {
      columns.add(free.position[parameter], first + left, rotated.col(right));
    }
  }
}

}  // namespace

Curvature kronecker_curvature(const System& system, const CellGrid& grid,
                              const FreeParameters& free, const SolvedData& solved) {
  FactoredColumns columns(grid, free.count + system.n_columns());
  add_directions(system.covariance, grid, free, solved.alpha, columns);
  solved.data.add_to(columns, free.count);
  const Matrix gram = columns.products().gram;
  return {gram.topLeftCorner(free.count, free.count),
          gram.topRightCorner(free.count, system.n_columns())};
}

}  // namespace coregp
