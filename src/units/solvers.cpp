// The files of src/solvers, compiled together.
#include "solvers/dense.cpp"
#include "solvers/directions.cpp"
#include "solvers/draws.cpp"
#include "solvers/low_rank_update.cpp"
#include "solvers/sequence.cpp"
#include "solvers/solver.cpp"
#include "solvers/system.cpp"
