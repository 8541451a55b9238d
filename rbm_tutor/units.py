"""The kinds of unit of which an :class:`rbm_tutor.RBM` is made."""

from rbm_tutor.models.layers import Binary, Categorical, Gaussian, Layer, ReLU, Spin

__all__ = ["Binary", "Categorical", "Gaussian", "Layer", "ReLU", "Spin"]
