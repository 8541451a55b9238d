import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, exact_p, log_weights, random_rbm


@pytest.mark.parametrize("backend", ["reference", "compiled"])
def test_the_cold_replicas_and_the_swap_rates_match_enumeration(backend):
    model, betas = random_rbm(5, 3, scale=1.5), [0.0, 0.3, 0.6, 1.0]
    run = rt.parallel_tempering(model, 4000, steps=120, betas=betas, backend=backend, seed=0)
    assert_follows(run.v, exact_p(model))
    log_w = log_weights(model).detach()
    for i, rate in enumerate(run.swap_rates):
        hot, cold = ((beta * log_w).logsumexp(1).softmax(0) for beta in betas[i : i + 2])
        before = torch.outer(hot, cold)  # the pair's weight, which a swap transposes
        assert rate == pytest.approx(float(torch.minimum(before, before.T).sum()), abs=0.015)


def test_tempering_crosses_a_barrier_that_stops_gibbs(device):
    model = rt.BernoulliRBM(12, 1).requires_grad_(False)
    model.weight[:], model.visible_bias[:], model.hidden_bias[:] = 8, -4, -47
    model, start = model.to(device), torch.zeros(1000, 12)
    assert rt.sample(model, start, steps=300, seed=0).mean() < 0.03
    run = rt.parallel_tempering(model, start, steps=300, betas=torch.linspace(0, 1, 10), seed=0)
    assert (run.v.mean(1) > 0.5).float().mean().item() == pytest.approx(0.731, abs=0.06)
    assert run.renewed > 0.97 and not start.any()
    with pytest.warns(UserWarning, match="not forgotten"):
        assert rt.parallel_tempering(model, start, steps=4, betas=[0, 1], seed=0).renewed < 0.05


def test_a_ladder_whose_top_is_too_cold_warns_although_every_state_is_renewed():
    model = rt.BernoulliRBM(12, 1).requires_grad_(False)
    model.weight[:], model.visible_bias[:], model.hidden_bias[:] = 12, -6, -71
    with pytest.warns(UserWarning, match="not forgotten"):
        run = rt.parallel_tempering(model, 200, steps=40, betas=[0.9, 1], seed=0)
    assert run.renewed > 0.95 and run.v.mean() < 0.63  # in equilibrium, 0.73


@pytest.mark.parametrize("betas", [[1], [1, 0.5], [0, 0.5], [-1, 1], [0.5, 0.5, 1], 3, [[0, 1]]])
def test_a_bad_ladder_is_refused(betas):
    with pytest.raises(ValueError, match="betas must rise"):
        rt.parallel_tempering(random_rbm(), 3, steps=2, betas=betas)


def test_a_students_own_conditionals_are_not_bypassed():
    class Lazy(rt.BernoulliRBM):
        def visible_mean(self, h):
            return super().visible_mean(h) / 2

    with pytest.raises(TypeError, match="Lazy has others"):
        rt.parallel_tempering(Lazy(3, 2), 3, steps=2, betas=[0, 1])
