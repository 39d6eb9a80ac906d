// The files of src/solvers/factor, compiled together.
#include "solvers/factor/decomposition.cpp"
#include "solvers/factor/factor.cpp"
