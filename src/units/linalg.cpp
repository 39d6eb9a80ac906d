// The files of src/linalg, compiled together.
#include "linalg/cholesky.cpp"
#include "linalg/components.cpp"
#include "linalg/kd_tree.cpp"
#include "linalg/products.cpp"
#include "linalg/session.cpp"
#include "linalg/signed_cholesky.cpp"
#include "linalg/spectrum.cpp"
#include "linalg/tridiagonal.cpp"
