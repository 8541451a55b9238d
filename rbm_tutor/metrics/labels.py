"""A conditional RBM read backwards, as a classifier (chapter 5)."""

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._door import require_machine
from rbm_tutor._inputs import Data
from rbm_tutor.models import TwoLayerModel


def classify(model: TwoLayerModel, v: Data, offsets: Tensor) -> Tensor:
    """The label y with the smallest F(v | y) + offsets[y], for each row of ``v``.

    Args:
        model: A conditional model.
        v: ``(n, n_visible)``.
        offsets: ``(n_labels,)``. By Bayes' rule these are log Z_y - log p(y), up to a constant.
            Take them from :func:`log_partition` or :func:`fit_label_offsets`.
    """
    table = free_energy_table(model, v)
    offsets = _checks.tensor("offsets", offsets).to(table)
    if offsets.shape != (model.n_labels,) or offsets.isnan().any():
        raise ValueError(
            f"offsets must have shape ({model.n_labels},) and no NaN, "
            f"but is {_checks.described(offsets)}."
        )
    return (table + offsets).argmin(1)


def fit_label_offsets(model: TwoLayerModel, v: Data, labels: Tensor | None = None) -> Tensor:
    """The offsets ``(n_labels,)``, with mean zero, under which ``labels`` are most probable.

    If the model is right, they estimate log Z_y - log p(y). If it is not, they also make up for
    some of its faults. Fit them on training data, never on the data that you score. By default the
    labels are the data set's own.
    """
    from scipy.optimize import minimize

    require_machine(model)
    v, labels = model.as_examples(v, labels)
    table = free_energy_table(model, v).cpu().double()
    model.as_labels(labels, len(table))
    y = _checks.tensor("labels", labels).cpu().long().expand(len(table))
    if absent := sorted(set(range(model.n_labels)) - set(y.tolist())):
        raise ValueError(f"An offset needs examples of its label, and labels has none of {absent}.")
    shares = torch.bincount(y) / len(y)

    def loss_and_slope(offsets: object) -> tuple[float, object]:
        log_p = torch.log_softmax(-table - torch.as_tensor(offsets), 1)
        return -float(log_p.gather(1, y[:, None]).mean()), (shares - log_p.exp().mean(0)).numpy()

    start = -table.mean(0).numpy()
    offsets = torch.as_tensor(minimize(loss_and_slope, start, jac=True).x)
    return (offsets - offsets.mean()).to(model.device, model.dtype)


@torch.no_grad()
def free_energy_table(model: TwoLayerModel, v: Data) -> Tensor:
    """F(v | y) for every row and every label, ``(n, n_labels)``."""
    require_machine(model)
    if not model.n_labels:
        raise ValueError(f"A {type(model).__name__} has no labels. Use a ConditionalRBM.")
    v = model.as_rows(v)
    columns = [model.free_energy(v, model.as_labels(y, len(v))) for y in range(model.n_labels)]
    return torch.stack(columns, 1)
