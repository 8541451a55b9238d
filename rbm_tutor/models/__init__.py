"""Layers, energies and conditional distributions, one model a file."""
# ruff: noqa: F401 (everything imported here is exported)

from rbm_tutor.models.base import Machine, Model
from rbm_tutor.models.boltzmann import BoltzmannMachine
from rbm_tutor.models.conditional import ConditionalRBM
from rbm_tutor.models.dreaming import DreamingBM
from rbm_tutor.models.gaussian import GaussianHiddenRBM
from rbm_tutor.models.hopfield import Hopfield
from rbm_tutor.models.ising import Ising
from rbm_tutor.models.rbm import RBM, BernoulliRBM
from rbm_tutor.models.two_layer import TwoLayerModel

__all__ = [name for name in dir() if callable(globals()[name])]
