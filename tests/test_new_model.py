import itertools
import re

import torch

import rbm_tutor as rt
from helpers import ROOT, assert_follows, bits


def test_the_documented_kind_of_unit_learns_and_is_sampled_rightly():
    page, names = (ROOT / "docs" / "new-models.md").read_text("utf-8"), {}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    model, data = names["model"].requires_grad_(False), names["data"]
    v, h = bits(4).float(), torch.tensor(list(itertools.product([-1.0, 0, 1], repeat=2)))
    log_joint = v @ model.weight.T @ h.T + (v @ model.visible_bias)[:, None] + h @ model.hidden_bias
    log_p = log_joint.logsumexp(1).log_softmax(0)
    exact = log_p[rt.theory.state_index(data)].mean()
    assert exact > -1.7  # more than half way from ln(1/16) to ln(1/2)
    assert abs(rt.metrics.log_likelihood(model, data).value - exact) < 1e-4
    torch.testing.assert_close(model.energy(v[:, None], h), -log_joint)
    torch.testing.assert_close(model.hidden_mean(v), log_joint.softmax(1) @ h)
    step = (log_joint.softmax(1) @ log_joint.softmax(0).T).double()
    assert_follows(rt.sample(model, 5000, steps=20, seed=0), step.matrix_power(20).mean(0))
