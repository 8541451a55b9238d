"""The small classifier of the dreaming paper's section V: one layer of rectified units."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rbm_tutor import _checks
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.data import Dataset
from rbm_tutor.metrics.features import Extractor, features

UNITS, BATCH_SIZE, RATE, MOMENTUM = 40, 100, 0.01, 0.9


class Network(torch.nn.Module):
    """softmax(relu(x W₁ + b₁) W₂ + b₂), with Glorot's uniform weights and no biases at first."""

    def __init__(self, n_features: int, n_classes: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.rng = rng
        self.w1, self.w2 = (
            torch.nn.Parameter(
                torch.tensor(np.sqrt(6 / sum(shape)) * rng.uniform(-1, 1, shape)).float()
            )
            for shape in ((n_features, UNITS), (UNITS, n_classes))
        )
        self.b1, self.b2 = (torch.nn.Parameter(torch.zeros(n).float()) for n in (UNITS, n_classes))
        self.optimizer = torch.optim.SGD(self.parameters(), lr=RATE, momentum=MOMENTUM)

    def forward(self, x: Tensor) -> Tensor:
        """The classes' scores ``(n, n_classes)``, before the softmax."""
        return (x @ self.w1 + self.b1).relu() @ self.w2 + self.b2

    @torch.enable_grad()  # experiments run without
    def learn(self, x: Tensor, y: Tensor) -> None:
        """One epoch of gradient descent with momentum, in a new random order."""
        order = self.rng.permutation(len(x))
        for rows, labels in zip(
            x[order].split(BATCH_SIZE), y[order].split(BATCH_SIZE), strict=True
        ):
            self.optimizer.zero_grad()
            cross_entropy(self(rows), labels).backward()
            self.optimizer.step()

    def score(self, x: Tensor, y: Tensor) -> dict[str, float]:
        """The accuracy and the mean cross-entropy."""
        scores = self(x)
        right = (scores.argmax(1) == y).sum().item()
        return {"accuracy": right / len(y), "loss": cross_entropy(scores, y).item()}


def feed_forward_curves(
    extractor: Extractor,
    reference: Dataset,
    test: Dataset,
    *,
    epochs: int = 500,
    whiten: bool = False,
    seed: Seed = None,
) -> dict[str, list[float]]:
    """Train the paper's small network on the features of ``reference``, and follow its progress.

    It has 40 rectified units, and learns from batches of 100 at rate 0.01 with momentum 0.9. The
    other arguments are those of :func:`knn_accuracy`.

    Returns:
        ``"epochs"`` (1, 2, 5, 10, ..., and the last), and after each of them ``"train_accuracy"``,
        ``"test_accuracy"``, and the cross-entropies ``"train_loss"`` and ``"test_loss"``.
    """
    epochs = _checks.count("epochs", epochs)
    sets = features(extractor, reference, test, whiten)
    classes = np.union1d(sets[0][1], sets[1][1])
    known, unknown = ((torch.tensor(x), torch.tensor(classes.searchsorted(y))) for x, y in sets)
    rng = np.random.default_rng(int(torch.randint(2**62, (), generator=as_generator(seed))))
    network = Network(known[0].shape[1], len(classes), rng)
    curves: dict[str, list[float]] = {}
    for epoch in range(1, epochs + 1):
        network.learn(*known)
        if epoch == epochs or str(epoch).rstrip("0") in ("1", "2", "5"):
            curves.setdefault("epochs", []).append(epoch)
            for part, examples in (("train", known), ("test", unknown)):
                for name, value in network.score(*examples).items():
                    curves.setdefault(f"{part}_{name}", []).append(value)
    return curves
