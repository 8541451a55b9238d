import copy

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from rbm_tutor.experiments.dreaming.network import Network


def test_the_network_learns_as_scikit_learns_does():
    rng, y = np.random.default_rng(0), np.arange(250) % 3  # the last batch is a short one
    x = (rng.normal(size=(250, 5)) + np.eye(5)[y]).astype(np.float32)
    network = Network(5, 3, rng)
    options = {"solver": "sgd", "learning_rate_init": 0.01, "momentum": 0.9, "batch_size": 100}
    peer = MLPClassifier([40], alpha=0, nesterovs_momentum=False, shuffle=False, **options)
    peer.partial_fit(x, y, classes=[0, 1, 2])  # makes its arrays, which are then set to ours
    ours = [network.w1, network.w2, network.b1, network.b2]
    for theirs, parameter in zip(peer.coefs_ + peer.intercepts_, ours, strict=True):
        theirs[:] = parameter.detach().numpy()
    del peer._optimizer  # with the velocity of that first epoch

    for _ in range(20):
        order = copy.deepcopy(rng).permutation(250)
        peer.partial_fit(x[order], y[order])
        with torch.no_grad():  # as in an experiment
            network.learn(torch.tensor(x), torch.tensor(y))
    expected = {"accuracy": peer.score(x, y), "loss": log_loss(y, peer.predict_proba(x))}
    assert network.score(torch.tensor(x), torch.tensor(y)) == pytest.approx(expected, rel=1e-4)
