// The vectors ∂S/∂θ α behind the average information.
//
// Spread α over a matrix A with a row per site and a column per output. A solver supplies the
// products K_q A and ∂K_q/∂θ A; the chain rule through B_q, W and kappa is done here.
#pragma once

#include "solvers/solver.h"

namespace coregp {

// For each term, the free parameters of k_q.
std::vector<Indices> free_inputs(const Structure& structure, const FreeParameters& free);

class Directions {
 public:
  Directions(const Covariance& covariance, const Points& points, const FreeParameters& free);

  // `products` has a row per site from `first_site` on, and P columns for K_q A followed by P for
  // each of inputs[q]. Threads may add different sites at once.
  void add_term(Index q, Index first_site, const ConstMatrixView& products);
  void add_noise(const Vector& alpha);

  const std::vector<Indices> inputs;  // from free_inputs()
  Matrix values;                      // D', m x n

 private:
  const Covariance& covariance_;
  const Points& points_;
  const FreeParameters& free_;
};

// Called for each term and each block of sites with the products that add_term() takes.
using ProductsVisitor = std::function<void(Index q, Index first_site, const Matrix& products)>;

// Forms those products from the kernels, in O(N n).
void visit_kernel_products(const Covariance& covariance, const Points& points, const Vector& alpha,
                           const std::vector<Indices>& inputs, const ProductsVisitor& visit);

// D' from those products.
Matrix kernel_directions(const Covariance& covariance, const Points& points,
                         const FreeParameters& free, const Vector& alpha);

}  // namespace coregp
