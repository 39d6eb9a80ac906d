// The files of src/solvers/state_space, compiled together.
#include "solvers/state_space/convolution.cpp"
#include "solvers/state_space/forecaster.cpp"
#include "solvers/state_space/form.cpp"
#include "solvers/state_space/links.cpp"
#include "solvers/state_space/pass.cpp"
#include "solvers/state_space/reduced.cpp"
#include "solvers/state_space/state_space.cpp"
#include "solvers/state_space/timeline.cpp"
