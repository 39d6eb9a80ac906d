// Includes Eigen, whose own warnings stay out of the package's build log.
#pragma once
#pragma GCC system_header

#include <Eigen/Core>
