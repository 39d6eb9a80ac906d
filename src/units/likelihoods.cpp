// The files of src/likelihoods, compiled together.
#include "likelihoods/likelihood.cpp"
#include "likelihoods/normal_mixture.cpp"
#include "likelihoods/predictive.cpp"
#include "likelihoods/quadrature.cpp"
#include "likelihoods/tweedie.cpp"
