"""From the Ising model to restricted Boltzmann machines, in PyTorch.

``rbm_tutor.figures`` and ``rbm_tutor.classroom`` serve the notebooks and are imported separately.
"""

from rbm_tutor import _cores, data, metrics, theory, units
from rbm_tutor._device import default_device
from rbm_tutor.models import (
    RBM,
    BernoulliRBM,
    BoltzmannMachine,
    ConditionalRBM,
    DreamingBM,
    GaussianHiddenRBM,
    Hopfield,
    Ising,
    TwoLayerModel,
)
from rbm_tutor.sampling import (
    glauber,
    metropolis,
    parallel_tempering,
    record,
    sample,
    sample_at,
    sample_exact,
    single_site_metropolis,
    wolff,
)
from rbm_tutor.training import CD, PCD, DivergenceError, History, Rdm, Scheme, load, save, train

_cores.share()

__version__ = "0.1.0"

__all__ = [
    "CD",
    "PCD",
    "RBM",
    "BernoulliRBM",
    "BoltzmannMachine",
    "ConditionalRBM",
    "DivergenceError",
    "DreamingBM",
    "GaussianHiddenRBM",
    "History",
    "Hopfield",
    "Ising",
    "Rdm",
    "Scheme",
    "TwoLayerModel",
    "data",
    "default_device",
    "glauber",
    "load",
    "metrics",
    "metropolis",
    "parallel_tempering",
    "record",
    "sample",
    "sample_at",
    "sample_exact",
    "save",
    "single_site_metropolis",
    "theory",
    "train",
    "units",
    "wolff",
]


def __getattr__(name: str) -> object:
    """``rt.estimators``, which loads scikit-learn, is imported when it is first asked for."""
    if name != "estimators":
        raise AttributeError(f"module 'rbm_tutor' has no attribute {name!r}")
    from importlib import import_module

    return import_module("rbm_tutor.estimators")
