// Includes Eigen's eigensolvers, as eigen.h does its core.
#pragma once
#pragma GCC system_header

#include <Eigen/Eigenvalues>
