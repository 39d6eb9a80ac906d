// The files of src/solvers/stations, compiled together.
#include "solvers/stations/derivatives.cpp"
#include "solvers/stations/filter.cpp"
#include "solvers/stations/network.cpp"
#include "solvers/stations/prediction.cpp"
#include "solvers/stations/separation.cpp"
#include "solvers/stations/state.cpp"
#include "solvers/stations/stations.cpp"
#include "solvers/stations/time_kernel.cpp"
