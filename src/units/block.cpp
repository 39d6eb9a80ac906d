// The files of src/solvers/block, compiled together.
#include "solvers/block/batch.cpp"
#include "solvers/block/block.cpp"
#include "solvers/block/block_system.cpp"
#include "solvers/block/draws.cpp"
#include "solvers/block/knots.cpp"
#include "solvers/block/split.cpp"
