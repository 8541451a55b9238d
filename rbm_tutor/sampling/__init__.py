"""Markov chains: Metropolis, Wolff, Glauber, block Gibbs and tempering; and exact draws."""
# ruff: noqa: F401 (everything imported here is exported)

from rbm_tutor.sampling.exact import sample_exact
from rbm_tutor.sampling.gibbs import sample, sample_at
from rbm_tutor.sampling.glauber import glauber
from rbm_tutor.sampling.metropolis import metropolis, single_site_metropolis
from rbm_tutor.sampling.recording import Recording, record
from rbm_tutor.sampling.tempering import Tempered, parallel_tempering
from rbm_tutor.sampling.wolff import wolff

__all__ = [name for name in dir() if callable(globals()[name])]
