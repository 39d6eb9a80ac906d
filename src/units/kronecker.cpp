// The files of src/solvers/kronecker, compiled together.
#include "solvers/kronecker/curvature.cpp"
#include "solvers/kronecker/factored_columns.cpp"
#include "solvers/kronecker/grid.cpp"
#include "solvers/kronecker/kronecker.cpp"
#include "solvers/kronecker/site_systems.cpp"
