"""Measurements of chains and of models, with their error bars."""
# ruff: noqa: F401 (every function and class imported here is exported)

from rbm_tutor.metrics.diagnosis import Diagnosis, diagnose
from rbm_tutor.metrics.error_bars import (
    Estimate,
    autocorrelation,
    autocorrelation_time,
    jackknife,
    mean_with_error,
)
from rbm_tutor.metrics.features import knn_accuracy, project
from rbm_tutor.metrics.generation import Generation, follow_chains, log_times
from rbm_tutor.metrics.labels import classify, fit_label_offsets
from rbm_tutor.metrics.likelihood import log_likelihood, log_partition, pseudo_likelihood
from rbm_tutor.metrics.moments import (
    energy_error,
    second_moment_error,
    spectrum_error,
    third_moment_error,
)
from rbm_tutor.metrics.relaxation import (
    Timescale,
    mixing_time,
    thermalization_time,
    two_time_autocorrelation,
)
from rbm_tutor.metrics.resemblance import (
    AdversarialAccuracy,
    adversarial_accuracy,
    entropy_gap,
    frechet_distance,
)
from rbm_tutor.metrics.thermodynamics import (
    binder_crossing,
    binder_cumulant,
    energy,
    magnetization,
    specific_heat,
    susceptibility,
)
from rbm_tutor.networks import ImageClassifier, inception_extractor, train_classifier

__all__ = [name for name in dir() if callable(globals()[name])]
