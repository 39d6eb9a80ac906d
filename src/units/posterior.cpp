// The files of src/posterior, compiled together.
#include "posterior/hamiltonian.cpp"
#include "posterior/normal_draws.cpp"
#include "posterior/posterior.cpp"
#include "posterior/prior.cpp"
#include "posterior/prior_coordinates.cpp"
