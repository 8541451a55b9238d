"""A sampler or a sum follows a reader's subclass, or refuses it."""

import math

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, bits, random_rbm


class Reversed(rt.Ising):
    def energy(self, spins):
        return -super().energy(spins)


class Antiferromagnet(Reversed):
    def flip_cost(self, spins):
        return -super().flip_cost(spins)


class Shifted(rt.Ising):
    def energy(self, spins):
        return super().energy(spins) + 7


class Biased(rt.Hopfield):
    def energy(self, spins):
        return super().energy(spins) - spins.sum(-1)


def tempering(model, start, temperature, sweeps, seed):
    betas = [0, 1 / temperature]
    return rt.parallel_tempering(model, start, steps=sweeps, betas=betas, check=False, seed=seed).v


@pytest.mark.parametrize(
    ("model", "sampler"),
    [
        (Antiferromagnet(2), rt.metropolis),
        (Antiferromagnet(2), tempering),
        (Shifted(2), rt.wolff),
        (rt.Ising(2, coupling=0.0), rt.single_site_metropolis),
    ],
)
def test_an_energy_is_followed(model, sampler):
    spins = sampler(model, torch.ones(4000, 2, 2), temperature=4.0, sweeps=60, seed=0)
    energy = model.energy((2 * bits(4) - 1).view(-1, 2, 2)).double()
    assert_follows(spins.flatten(1), (-energy / 4).softmax(0))


@pytest.mark.parametrize(
    ("model", "sampler"),
    [
        (Reversed(3), rt.metropolis),
        (Reversed(3), rt.single_site_metropolis),
        (Antiferromagnet(3), rt.wolff),
        (Biased(torch.ones(1, 4)), rt.glauber),
        (Biased(torch.ones(1, 4)), tempering),
    ],
)
def test_an_energy_that_would_be_ignored_is_refused(model, sampler):
    with pytest.raises(TypeError, match=f"would not follow the energy of a {type(model).__name__}"):
        sampler(model, 2, temperature=1.0, sweeps=2, seed=0)


@pytest.mark.parametrize("method", ["exact", "ais"])
@pytest.mark.parametrize(
    "draw",
    [
        lambda n, g: torch.eye(3)[torch.randint(3, (n, 2), generator=g)].flatten(1),
        lambda n, g: torch.randint(3, (n, 6), generator=g) - 1,
        lambda n, g: torch.randn(n, 6, generator=g),
    ],
)
def test_log_z_is_refused_for_other_visible_states(draw, method):
    class Other(rt.BernoulliRBM):
        def sample_visible(self, h, generator):
            return draw(len(h), generator)

    with pytest.raises(TypeError, match="other visible states"):
        rt.metrics.log_partition(Other(6, 2), method=method)


def test_log_z_is_given_for_another_sampler_of_the_same_states():
    class MeanField(rt.BernoulliRBM):
        def sample_visible(self, h, generator):
            return self.visible_mean(h)

    model = MeanField(6, 2)
    model.weight.data.zero_()
    assert rt.metrics.log_partition(model).value == pytest.approx(8 * math.log(2))


@pytest.mark.parametrize(
    "call",
    [
        lambda m: rt.sample(m, 2, steps=1),
        lambda m: rt.sample_exact(m, 2),
        lambda m: rt.parallel_tempering(m, 2, steps=2, betas=[0, 1]),
        lambda m: rt.metrics.log_likelihood(m, bits(5)),
        lambda m: rt.metrics.pseudo_likelihood(m, bits(5)),
    ],
)
def test_a_nan_parameter_is_refused(call):
    model = random_rbm()
    model.weight.data[1, 2] = math.nan
    with pytest.raises(ValueError, match="weight contains NaN"):
        call(model)


def test_grey_rows_are_said_to_have_no_likelihood():
    with pytest.warns(UserWarning, match="no log-likelihood") as caught:
        rt.metrics.log_likelihood(random_rbm(), bits(5) / 2)
    assert caught[0].filename == __file__
