// The files of src/solvers/legacy_vecchia, compiled together.
#include "solvers/legacy_vecchia/blocks.cpp"
#include "solvers/legacy_vecchia/geometry.cpp"
#include "solvers/legacy_vecchia/legacy_vecchia.cpp"
#include "solvers/legacy_vecchia/local.cpp"
#include "solvers/legacy_vecchia/neighbours.cpp"
