"""The machines that the benchmarks sample."""

import os
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import rbm_tutor as rt

BRIEFLY = {"batch_size": 100, "lr": 0.05, "seed": 0, "progress": False}


@cache
def digits(device: str = "cpu") -> Tensor:
    return rt.data.load("mnist-10k").binarize().x.to(device)


@cache
def trained_machine(device: str = "cpu", n_hidden: int = 500) -> tuple[rt.BernoulliRBM, str]:
    """An RBM of digits, and a sentence on where it came from."""
    model, name = rt.BernoulliRBM(784, n_hidden, seed=0).to(device), f"The 784×{n_hidden} machine"
    folder = os.environ.get("RBM_TUTOR_DATA")
    if folder and (path := Path(folder, "reference_rbm", f"cd25_{n_hidden}.npz")).exists():
        with np.load(path) as saved:
            model.load_state_dict({name: torch.tensor(saved[name]) for name in model.state_dict()})
        return model, f"{name} is the CD-25 RBM of Salakhutdinov and Murray (2008)."
    rt.train(model, digits(device), rt.PCD(10), updates=2000, **BRIEFLY)
    return model, f"{name} was trained here, by 2,000 updates of PCD-10."


@torch.no_grad()
def in_spins(model: rt.BernoulliRBM) -> rt.RBM:
    """The same distribution, in the units 2v - 1 and 2h - 1."""
    spins = rt.RBM(rt.units.Spin(model.n_visible), rt.units.Spin(model.n_hidden)).to(model.device)
    spins.weight.copy_(model.weight / 4)
    spins.visible_bias.copy_(model.visible_bias / 2 + spins.weight.sum(0))
    spins.hidden_bias.copy_(model.hidden_bias / 2 + spins.weight.sum(1))
    return spins


def protein_machine(device: str) -> tuple[rt.RBM, Tensor]:
    """An RBM of 53 sites with 21 letters, and the sequences that it was trained on."""
    generator = torch.Generator().manual_seed(0)
    families = (3 * torch.randn(10 * 53, 21, generator=generator)).softmax(1)
    letters = torch.multinomial(families, 500, True, generator=generator).T.reshape(-1, 53)
    data = torch.eye(21)[letters].flatten(1).to(device)
    model = rt.RBM(rt.units.Categorical(53, 21), rt.units.Binary(100), seed=0).to(device)
    with warnings.catch_warnings(action="ignore"):  # its chains freeze in their families
        rt.train(model, data, rt.PCD(2), updates=1000, **BRIEFLY)
    return model, data


def spin_glass(n: int) -> rt.BoltzmannMachine:
    """Gaussian couplings of variance 1/n. At T = 1 about a quarter of the spins flip in a sweep."""
    upper = torch.randn(n, n, generator=torch.Generator().manual_seed(0)).triu(1) / n**0.5
    return rt.BoltzmannMachine.from_couplings(upper + upper.T, torch.zeros(n))
