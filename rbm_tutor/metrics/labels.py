"""A conditional RBM read backwards, as a classifier (chapter 5)."""

import torch
from torch import Tensor

from rbm_tutor import _pairs
from rbm_tutor._inputs import Data
from rbm_tutor.models import TwoLayerModel


def classify(model: TwoLayerModel, v: Data, offsets: Tensor) -> Tensor:
    """The label y with the smallest F(v | y) + offsets[y], for each row of ``v``.

    ``v`` is ``(n, n_visible)``. By Bayes' rule ``offsets``, ``(n_labels,)``, are log Z_y - log p(y)
    up to a constant. Take them from :func:`log_partition` or :func:`fit_label_offsets`.
    """
    table = free_energy_table(model, _pairs.machine(model, conditional=True).as_rows(v))
    return (table + _pairs.offsets(offsets, table)).argmin(1)


def fit_label_offsets(model: TwoLayerModel, v: Data, labels: Tensor | None = None) -> Tensor:
    """The offsets ``(n_labels,)``, with mean zero, under which ``labels`` are most probable.

    If the model is right, they estimate log Z_y - log p(y). If it is not, they also make up for
    some of its faults. Fit them on training data, never on the data that you score. By default the
    labels are the data set's own.
    """
    from scipy.optimize import minimize

    v, labels = _pairs.machine(model, conditional=True).as_examples(v, labels)
    table, shares = free_energy_table(model, v).cpu().double(), _pairs.shares(model, labels, len(v))

    def loss_and_slope(offsets: object) -> tuple[float, object]:
        u = torch.as_tensor(offsets)  # the mean of -log p(y | v) is this, up to a constant
        loss = shares @ u + (-table - u).logsumexp(1).mean()
        return float(loss), (shares - (-table - u).softmax(1).mean(0)).numpy()

    offsets = torch.as_tensor(minimize(loss_and_slope, -table.mean(0).numpy(), jac=True).x)
    return (offsets - offsets.mean()).to(v)


@torch.no_grad()
def free_energy_table(model: TwoLayerModel, v: Tensor) -> Tensor:
    """F(v | y) for every row and every label, ``(n, n_labels)``."""
    labels = (model.as_labels(y, len(v)) for y in range(model.n_labels))
    return torch.stack([model.free_energy(v, y) for y in labels], 1)
