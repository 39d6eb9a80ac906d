// The files of src/optimizer, compiled together.
#include "optimizer/step.cpp"
#include "optimizer/trust_region.cpp"
