"""The Python peers. `python peers.py JOB CSV [ARGUMENT]` prints numbers on one line.

The CSV has the inputs, then the output index from 1, then y.
"""

import sys
import time
from collections.abc import Callable

import celerite2
import gpytorch as gp
import numpy as np
import torch

torch.set_default_dtype(torch.float64)


def best_time(work: Callable[[], object], seconds: float = 3.0) -> float:
    """The least time over repeats that last about `seconds`, as in common.R."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def columns(table: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    x = torch.tensor(table[:, :-1])
    x[:, -1] -= 1
    return x, torch.tensor(table[:, -1])


def lmc(x: torch.Tensor, nu: float, terms: int, rank: int, ard: bool) -> gp.kernels.Kernel:
    inputs, outputs = x.shape[1] - 1, int(x[:, -1].max()) + 1
    parts = [
        gp.kernels.MaternKernel(nu, ard_num_dims=inputs if ard else None, active_dims=range(inputs))
        * gp.kernels.IndexKernel(outputs, rank, active_dims=[inputs])
        for _ in range(terms)
    ]
    return parts[0] if terms == 1 else gp.kernels.AdditiveKernel(*parts)


class Stacked(gp.Module):
    """An exact GP on stacked outputs, with one noise variance for each."""

    def __init__(self, x: torch.Tensor, y: torch.Tensor, kernel: gp.kernels.Kernel) -> None:
        super().__init__()
        self.x, self.y, self.kernel = x, y, kernel
        self.log_noise = torch.nn.Parameter(torch.full((int(x[:, -1].max()) + 1,), -2.0))

    def forward(self) -> torch.Tensor:
        covariance = self.kernel(self.x).add_diagonal(self.log_noise.exp()[self.x[:, -1].long()])
        prior = gp.distributions.MultivariateNormal(torch.zeros_like(self.y), covariance)
        return prior.log_prob(self.y)


class Grid(gp.Module):
    """GPyTorch's Kronecker model."""

    def __init__(self, table: np.ndarray, rank: int) -> None:
        super().__init__()
        outputs = int(table[:, -2].max())
        self.x = torch.tensor(table[table[:, -2] == 1, :-2])
        self.y = torch.tensor(table[:, -1].reshape(outputs, -1).T.copy())
        inputs = gp.kernels.MaternKernel(1.5, ard_num_dims=self.x.shape[1])
        self.kernel = gp.kernels.MultitaskKernel(inputs, outputs, rank)
        self.noise = gp.likelihoods.MultitaskGaussianLikelihood(outputs, has_global_noise=False)

    def forward(self) -> torch.Tensor:
        mean = torch.zeros_like(self.y)
        prior = gp.distributions.MultitaskMultivariateNormal(mean, self.kernel(self.x))
        return self.noise(prior).log_prob(self.y)


class Latent(gp.models.ApproximateGP):
    """A full-rank variational GP with its inducing points at the data."""

    def __init__(self, x: torch.Tensor, kernel: gp.kernels.Kernel) -> None:
        q = gp.variational.NaturalVariationalDistribution(len(x))
        strategy = gp.variational.VariationalStrategy(self, x, q, learn_inducing_locations=False)
        super().__init__(strategy)
        self.kernel = kernel

    def forward(self, x: torch.Tensor) -> gp.distributions.MultivariateNormal:
        return gp.distributions.MultivariateNormal(torch.zeros(len(x)), self.kernel(x))


def loss_of(model: gp.Module) -> torch.Tensor:
    model.zero_grad()
    loss = -model()
    loss.backward()
    return loss


class Reached(Exception):
    """Ends an optimization."""


def time_to_reach(model: gp.Module, target: float, limit: float = 120.0) -> list[float]:
    """Seconds of L-BFGS until the objective passes `target`, and the best objective."""
    optimizer = torch.optim.LBFGS(
        model.parameters(), max_iter=5000, tolerance_change=0, line_search_fn="strong_wolfe"
    )
    start, best = time.perf_counter(), -np.inf

    def closure() -> torch.Tensor:
        nonlocal best
        loss = loss_of(model)
        best = max(best, -loss.item())
        if best >= target or time.perf_counter() - start > limit:
            raise Reached
        return loss

    try:
        optimizer.step(closure)
    except Reached:
        pass
    return [time.perf_counter() - start, best]


def median_run(run: Callable[[], list[float]]) -> list[float]:
    results = []
    for seed in range(3):
        torch.manual_seed(seed)
        results.append(run())
    return sorted(results)[1]


def dense(table: np.ndarray) -> list[float]:
    x, y = columns(table)
    model = Stacked(x, y, lmc(x, 2.5, 1, 2, ard=True))
    return [best_time(lambda: loss_of(model))]


def jura(table: np.ndarray, target: float) -> list[float]:
    x, y = columns(table)
    return median_run(lambda: time_to_reach(Stacked(x, y, lmc(x, 1.5, 2, 2, ard=False)), target))


def kronecker(table: np.ndarray) -> list[float]:
    model = Grid(table, 3)
    return [best_time(lambda: loss_of(model))]


def kronecker_fit(table: np.ndarray, target: float) -> list[float]:
    torch.manual_seed(0)
    return time_to_reach(Grid(table, 3), target)


def mixed(table: np.ndarray, target: float, limit: float = 120.0) -> list[float]:
    """Output 1 is Gaussian, 2 Poisson and 3 probit. Natural gradients for q, Adam for the rest."""
    torch.manual_seed(0)
    x, y = columns(table)
    model, output = Latent(x, lmc(x, 1.5, 1, 1, ard=True)), x[:, -1]
    gaussian, probit = gp.likelihoods.GaussianLikelihood(), gp.likelihoods.BernoulliLikelihood()
    optimizers = [
        gp.optim.NGD(model.variational_parameters(), num_data=1, lr=0.3),
        torch.optim.Adam([*model.hyperparameters(), *gaussian.parameters()], lr=0.1),
    ]
    start, best = time.perf_counter(), -np.inf
    while best < target and time.perf_counter() - start < limit:
        f = model(x)
        rate = (f.mean + f.variance / 2).exp()
        elbo = (
            gaussian.expected_log_prob(y, f)[output == 0].sum()
            + (y * f.mean - rate - torch.lgamma(y.abs() + 1))[output == 1].sum()
            + probit.expected_log_prob((y > 0).double(), f)[output == 2].sum()
            - model.variational_strategy.kl_divergence()
        )
        best = max(best, elbo.item())
        for optimizer in optimizers:
            optimizer.zero_grad()
        (-elbo).backward()
        for optimizer in optimizers:
            optimizer.step()
    return [time.perf_counter() - start, best]


def celerite(table: np.ndarray) -> list[float]:
    t, y = table[:, 0].copy(), table[:, -1].copy()
    process = celerite2.GaussianProcess(celerite2.terms.Matern32Term(sigma=1.0, rho=50.0))

    def value() -> float:
        process.compute(t, diag=0.1, check_sorted=False)
        return process.log_likelihood(y)

    return [best_time(value), value()]


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (dense, jura, kronecker, kronecker_fit, mixed, celerite)}
    data = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1)
    # Otherwise GPyTorch estimates the likelihood stochastically above 800 points. Its Kronecker
    # model is exact as it is.
    fast = sys.argv[1].startswith("kronecker")
    with gp.settings.fast_computations(fast, fast, fast):
        print(*jobs[sys.argv[1]](data, *map(float, sys.argv[3:])))
