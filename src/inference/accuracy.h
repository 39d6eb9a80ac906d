// How accurate an approximate solver is, as judged by the predictions of two of its levels.
#pragma once

#include "inference/model.h"

namespace coregp {

// What the coarser level would cost if the finer were exact. Since the finer is the one kept, and
// has about half the errors, these overstate its own.
struct Accuracy {
  double rmse = 0;       // the share by which the error of the latent mean would grow
  double sd = 0;         // the mean share by which the latent sd would be off
  double objective = 0;  // how far that would be off

  // Whether to keep a level whose evaluation takes `flops`, for `n` observations.
  bool is_enough(double flops, Index n) const;
};

// Of the model's last evaluation, which gave `objective`.
class Snapshot {
 public:
  Snapshot(Model& model, double objective, const Points& at);

  Accuracy beside(const Snapshot& finer) const;

 private:
  double objective_;
  Marginals marginals_;
  Vector residual_mix_;  // (1, -β)
};

}  // namespace coregp
