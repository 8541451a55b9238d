"""A state and a step, the loop over them, and the schemes that say where the chains start."""

from rbm_tutor.storage import load, save
from rbm_tutor.training.history import History
from rbm_tutor.training.loop import train
from rbm_tutor.training.optimizer import DivergenceError
from rbm_tutor.training.schemes import CD, PCD, Rdm, Scheme

__all__ = ["CD", "PCD", "DivergenceError", "History", "Rdm", "Scheme", "load", "save", "train"]
