// Many vectors over the grid, such as the trend's design or the directions ∂S/∂θ α, in little room.
//
// In each system, each of these columns is a weighted sum of a few factors: vectors over the sites,
// of which there are far fewer than columns times systems. Only the factors are stored and
// whitened.
#pragma once

#include <vector>

#include "solvers/kronecker/grid.h"
#include "solvers/system.h"

namespace coregp {

// Factors are in the systems' basis.
class FactoredColumns {
 public:
  FactoredColumns(const CellGrid& grid, Index count);

  // Adds factors that all systems share. Returns the index of the first.
  Index add_factors(const ConstMatrixView& factors);
  // In system j, adds weights[j] times a shared factor to a column. Ignores the column -1.
  void add(Index column, Index factor, Vector weights);
  // In system j, adds column j of `by_system` to a column.
  void add(Index column, Matrix by_system);

  // The whitened factors of system j.
  Matrix whitened(Index j) const;
  // From a matrix with a column per factor of system j, adds to one with a column per column.
  void combine(Index j, const Matrix& by_factor, Matrix& by_column) const;

  // For these columns A.
  struct Products {
    Matrix gram;        // A' S^-1 A, over the observed cells
    Matrix correction;  // A' Z, whose square the missing cells take from the full grid's gram
  };
  Products products() const;

 private:
  struct Use {
    Index column;
    Index factor;
    Vector weights;
  };
  struct Own {
    Index column;
    Matrix by_system;
  };

  const CellGrid& grid_;
  Index count_;
  Matrix shared_;
  std::vector<Use> uses_;
  std::vector<Own> own_;
};

// The data V on the grid. Outputs with the same column of the design, as with intercepts, share
// one factor for it.
class GridData {
 public:
  // The grid has been decomposed.
  GridData(const CellGrid& grid, const System& system);

  // Adds V to `columns`, from the column `first` on.
  void add_to(FactoredColumns& columns, Index first) const;
  // V mix, with a block for each output.
  Stack times(const ConstMatrixView& mix) const;

 private:
  const CellGrid& grid_;
  const Design& design_;
  Stack response_;     // with its missing cells filled
  Matrix factors_;     // N x (the distinct columns of the design)
  Indices factor_of_;  // for each coefficient
};

}  // namespace coregp
