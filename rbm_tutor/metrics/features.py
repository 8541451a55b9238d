"""What a machine's features tell apart, and many units seen in a plane (chapters 9 and 13).

Fachechi, Barra, Agliari and Alemanno (2022), section V; Decelle, Fissore and Furtlehner (2017).
"""

from collections.abc import Callable, Iterable, Sequence
from statistics import mode
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._pairs import as_pair, labelled, neighbour_counts
from rbm_tutor.data import Dataset
from rbm_tutor.models import TwoLayerModel

Extractor = TwoLayerModel | Callable[[Any], Any]


def knn_accuracy(
    extractor: Extractor,
    reference: Dataset,
    test: Dataset,
    *,
    k: int | Sequence[int] = 10,
    whiten: bool = False,
) -> Any:
    """The share of ``test`` whose label is the commonest among its k nearest reference points.

    Of labels that are equally common, the one with the nearest point wins.

    Args:
        extractor: A model, whose features are its hidden means, or any function of the rows.
        reference: Labelled examples to look among.
        test: Labelled examples to classify.
        k: A number of neighbours, or a list of them, which gives a list of accuracies.
        whiten: First give the reference features mean 0 and the identity as their covariance.
    """
    from sklearn.neighbors import NearestNeighbors

    (points, point_labels), (queries, truth) = features(extractor, reference, test, whiten)
    ks = neighbour_counts(k, len(points))
    search = NearestNeighbors(n_neighbors=max(ks), algorithm="brute").fit(points)
    neighbours = point_labels[search.kneighbors(queries, return_distance=False)].tolist()
    # Neighbours come nearest first, and of equally common values `mode` takes the first.
    accuracies = [float(np.mean([mode(y[:each]) for y in neighbours] == truth)) for each in ks]
    return accuracies if isinstance(k, Iterable) else accuracies[0]


def features(
    extractor: Extractor, reference: Dataset, test: Dataset, whiten: bool
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The features ``(n, d)`` and the labels ``(n,)`` of both sets, as arrays."""
    from sklearn.decomposition import PCA

    sets = [labelled(extractor, reference, "reference"), labelled(extractor, test, "test")]
    if not whiten:
        return sets
    # Directions with less of the variance than this hold only rounding errors.
    pca = PCA(1 - 1e-12, whiten=True, svd_solver="full").fit(sets[0][0].astype(float))
    return [(pca.transform(h.astype(float)).astype(h.dtype), y) for h, y in sets]


@torch.no_grad()
def project(v: Tensor, onto: Tensor | TwoLayerModel, *, directions: int = 2) -> Tensor:
    """The rows of ``v`` along a few unit vectors, ``(n, directions)``.

    If ``onto`` is data, these are its principal directions. If it is a model, they are the singular
    vectors of its weights on the visible side. The strongest comes first.
    """
    if isinstance(onto, TwoLayerModel):
        v, matrix = onto.as_rows(v), onto.get_parameter("weight").detach()
    else:
        v, data = as_pair(v, onto, names=("v", "onto"))
        matrix = data - data.mean(0)
    directions = _checks.count("directions", directions, maximum=min(matrix.shape))
    axes = torch.linalg.svd(matrix, full_matrices=False).Vh[:directions]
    # A singular vector's sign is arbitrary. Fixing it keeps a picture from flipping over.
    return v @ (axes * axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign()).T
