// The files of src/solvers/replicates, compiled together.
#include "solvers/replicates/contrasts.cpp"
#include "solvers/replicates/derivatives.cpp"
#include "solvers/replicates/joins.cpp"
#include "solvers/replicates/pooled.cpp"
#include "solvers/replicates/pools.cpp"
