#include "solvers/state_space/reduced.h"

#include <optional>

#include "solvers/state_space/form.h"
#include "solvers/state_space/state_space.h"

namespace coregp {
namespace {

// A workload with no word of what is held in any B.
struct Whole {
  explicit Whole(const Workload& given)
      : structure(given.structure), workload(given.on(structure, given.points)) {
    for (Term& term : structure.terms) {
      if (term.outputs) term.outputs->held.clear();
    }
  }
  Whole(const Whole&) = delete;
  Whole& operator=(const Whole&) = delete;

  Structure structure;
  const Workload workload;
};

Index work_of(const Structure& structure) {
  const Index d = state_space::padded(state_space::Form(structure).size());
  return d * d;
}

class ReducedSolver final : public Solver {
 public:
  explicit ReducedSolver(const Workload& workload)
      : Solver(workload.points),
        whole_(workload),
        with_all_(state_space_solver().make(whole_.workload)) {
    // Fewer states cost each step of a search a further pass, so they must save much elsewhere.
    if (2 * work_of(workload.structure) <= work_of(whole_.structure)) {
      with_few_ = state_space_solver().make(workload);
    }
  }

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    if (free.count == 0) return usual().differentiate(mix, free);
    if (with_few_) factorize_whole();
    return with_all_->differentiate(mix, free);
  }

  Matrix solved(const Matrix& mix) override { return usual().solved(mix); }
  Vector inverse_diagonal() override { return usual().inverse_diagonal(); }
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    return usual().inverse_blocks(groups);
  }
  Marginals predict(const Points& at) override { return usual().predict(at); }
  Matrix covariance(const Points& at) override { return usual().covariance(at); }
  std::optional<double> sum_variance(const Points& at, const Vector& weights) override {
    return usual().sum_variance(at, weights);
  }
  Matrix draw(const Points& at, const Index count, const NormalSource& normal) override {
    return usual().draw(at, count, normal);
  }

 private:
  Factorization decompose() override {
    return with_few_ ? with_few_->factorize(system()) : factorize_whole();
  }

  Factorization factorize_whole() {
    whole_system_.emplace(system()).covariance.structure = &whole_.structure;
    return with_all_->factorize(*whole_system_);
  }

  Solver& usual() { return with_few_ ? *with_few_ : *with_all_; }

  const Whole whole_;
  std::optional<System> whole_system_;
  const std::unique_ptr<Solver> with_all_;
  std::unique_ptr<Solver> with_few_;
};

}  // namespace

SolverType reduced_state_space_solver() {
  SolverType type = state_space_solver();
  type.estimate = [](const Workload& workload) {
    return state_space_solver().estimate(Whole(workload).workload);
  };
  type.make = [](const Workload& workload) -> std::unique_ptr<Solver> {
    const bool has_fewer = state_space::Form(workload.structure).size() <
                           state_space::Form(Whole(workload).structure).size();
    if (has_fewer) return std::make_unique<ReducedSolver>(workload);
    return state_space_solver().make(workload);
  };
  return type;
}

}  // namespace coregp
