"""The programs that the samplers are timed against, each driven through its own functions.

Every function here prepares its work and returns a function that does it. That one returns its
result, so that the benchmark can check that the work really was done.
"""

from collections.abc import Callable

import numpy as np
import torch
from rbms.bernoulli_bernoulli.classes import BBRBM
from rbms.partition_function.ais import compute_partition_function_ais
from rbms.potts_bernoulli.classes import PBRBM
from rbms.sampling.pt import swap_configurations
from rbms.training.pcd import fit_batch_pcd
from sklearn.neural_network import BernoulliRBM
from torch import Tensor

import rbm_tutor as rt

Work = Callable[[], Tensor]


def as_rbms(model: rt.RBM) -> BBRBM | PBRBM:
    """A copy of ``model``."""
    parameters = model.weight.T, model.visible_bias, model.hidden_bias
    w, b, c = (p.detach().clone(memory_format=torch.contiguous_format) for p in parameters)
    if isinstance(model.visible, rt.units.Categorical):
        sites = model.visible.n, model.visible.q
        return PBRBM(w.unflatten(0, sites), b.view(sites), c)
    return BBRBM(w, b, c)


def rbms_gibbs(model: rt.RBM, v: Tensor, steps: int) -> Work:
    machine = as_rbms(model)
    if isinstance(machine, BBRBM):
        chains = machine.init_chains(len(v), start_v=v)
        return lambda: machine.sample_state(chains=chains, n_steps=steps)["visible"]
    # Here a state is the numbers of the letters.
    one_hot = torch.eye(model.visible.q, device=v.device)
    chains = machine.init_chains(len(v), start_v=v.view(len(v), -1, len(one_hot)).argmax(2).to(v))
    return lambda: one_hot[machine.sample_state(chains, steps)["visible"].long()].flatten(1)


def sklearn_gibbs(model: rt.BernoulliRBM, v: Tensor, steps: int) -> Work:
    machine = BernoulliRBM(model.n_hidden, random_state=0)
    machine.components_ = model.weight.detach().numpy()
    machine.intercept_visible_ = model.visible_bias.detach().numpy()
    machine.intercept_hidden_ = model.hidden_bias.detach().numpy()

    def work() -> Tensor:
        state = v.numpy()
        for _ in range(steps):
            state = machine.gibbs(state)
        return torch.from_numpy(state).float()

    return work


def rbms_training(
    model: rt.BernoulliRBM,
    data: Tensor,
    scheme: rt.Scheme,
    updates: int,
    batch_size: int,
    lr: float,
) -> Work:
    """The updates of ``rbms``'s own loop, without the file that it rewrites after each."""

    @torch.no_grad()
    def work() -> Tensor:
        machine = as_rbms(model)
        machine.init_grad()
        optimizer = torch.optim.SGD(machine.parameters(), lr=lr, maximize=True)
        chains = machine.init_chains(batch_size, start_v=data[:batch_size])
        equal = torch.ones(batch_size, device=data.device)
        for _ in range(updates):
            batch = data[torch.randperm(len(data))[:batch_size]], equal
            if isinstance(scheme, rt.Rdm):
                chains = machine.init_chains(batch_size)
            optimizer.zero_grad(set_to_none=False)
            chains, _ = fit_batch_pcd(batch, chains, machine, gibbs_steps=scheme.k, beta=1.0)
            optimizer.step()
        return machine.weight_matrix.T

    return work


def rbms_ais(model: rt.BernoulliRBM, chains: int, n_temperatures: int) -> Callable[[], float]:
    machine = as_rbms(model)
    # It counts β = 0 among its temperatures.
    return lambda: compute_partition_function_ais(chains, n_temperatures + 1, machine)


def rbms_tempering(model: rt.BernoulliRBM, v: Tensor, steps: int, betas: Tensor) -> Work:
    """The loop of ``pt_sampling``, on the given ladder instead of one that it searches for."""
    machine = as_rbms(model)
    first = machine.init_chains(len(v), start_v=v)

    def work() -> Tensor:
        levels = [first] * len(betas)
        for _ in range(steps):
            pairs = zip(levels, betas.tolist(), strict=True)
            levels = [machine.sample_state(chains, 1, beta) for chains, beta in pairs]
            levels, _, _ = swap_configurations(levels, machine, betas)
        return levels[-1]["visible"]

    return work


def numpy_checkerboard(spins: Tensor, temperature: float, sweeps: int) -> Work:
    """Metropolis on an even square lattice, written for speed.

    The spins are bytes, the exponentials come from a table, and each quarter of the lattice is an
    array of its own, so that nothing is computed for a site whose turn it is not.
    """
    chance = np.exp(-2 * np.arange(5, dtype=np.float32) / temperature)  # by s · Σ neighbours

    def work() -> Tensor:
        rng = np.random.Generator(np.random.SFC64(0))
        lattice = spins.cpu().numpy().astype(np.int8)
        quarters = {(y, x): lattice[:, y::2, x::2].copy() for y in (0, 1) for x in (0, 1)}
        for _ in range(sweeps):
            for y, x in (0, 0), (1, 1), (0, 1), (1, 0):
                s, above, beside = quarters[y, x], quarters[1 - y, x], quarters[y, 1 - x]
                around = above + np.roll(above, 1 - 2 * y, 1)
                around += beside + np.roll(beside, 1 - 2 * x, 2)
                around *= s
                flip = rng.random(s.shape, np.float32) < chance.take(around, mode="clip")
                s *= 1 - 2 * flip.view(np.int8)
        for (y, x), s in quarters.items():
            lattice[:, y::2, x::2] = s
        return torch.from_numpy(lattice).float()

    return work
