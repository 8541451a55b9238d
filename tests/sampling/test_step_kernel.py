"""The compiled update: its gradient against the model's in double precision, and its step."""

import copy

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_same_model, random_rbm
from rbm_tutor import units
from rbm_tutor.kernels.backend import CannotServe, numba_problem, run
from rbm_tutor.training.optimizer import DivergenceError, GradientAscent

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

from rbm_tutor.kernels import optimizer
from rbm_tutor.kernels.gibbs import block_gibbs
from rbm_tutor.kernels.step import contrast


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def assert_contrast(model, n, m, labels=None, centered=True):
    """Half the batch is grey. The chains must be the Gibbs kernel's, and the gradient theirs."""
    batch, start = model.random_visible(n, seeded(1)), model.random_visible(m, seeded(2))
    batch[::2] = model.visible.mean(torch.randn(batch[::2].shape, generator=seeded(3)))
    chains, gradient = contrast(model, batch, start, 3, seeded(), labels, centered, "compiled")
    assert torch.equal(chains, block_gibbs(model, start, 3, seeded(), labels)[0])
    expected = copy.deepcopy(model).double().gradient(batch, chains, labels, centered=centered)
    assert gradient.keys() == expected.keys()
    for name, exact in expected.items():
        tolerance = 3e-6 * max(1, exact.abs().max())
        if centered and "bias" in name:  # a sum over a row of the weights' gradient
            tolerance *= max(model.weight.shape) ** 0.5
        torch.testing.assert_close(gradient[name].double(), exact, rtol=0, atol=tolerance)


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (10, 54), (150, 70)])
@pytest.mark.parametrize(
    ("visible", "hidden"),
    [
        (units.Binary(1), units.Binary(1)),
        (units.Binary(128), units.Binary(64)),
        (units.Binary(197), units.Binary(131)),
        (units.Spin(70), units.Spin(67)),
        (units.Spin(9), units.Binary(70)),
        (units.Categorical(66, 3), units.Spin(13)),
    ],
    ids=repr,
)
def test_the_gradient_is_the_models(visible, hidden, n, m, centered, random_machine):
    assert_contrast(random_machine(visible, hidden, 0.2), n, m, centered=centered)


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("fixed", [None, "weight", "visible_bias", "hidden_bias", "label_weight"])
def test_labels_and_fixed_parameters_are_heeded(fixed, centered):
    model = random_rbm(62, 70, n_labels=3, scale=0.3)
    if fixed:
        getattr(model, fixed).requires_grad_(False)
    assert_contrast(model, 50, 50, torch.arange(50) % 3, centered)


def test_threads_groups_and_pieces_change_nothing(cut_up):
    model, batch = random_rbm(450, 140, scale=0.2), torch.randn(90, 450, generator=seeded(1))
    batch = batch.clamp(0, 1)
    chains, gradient = contrast(model, batch, batch[:70], 4, seeded(), None, True, "compiled")
    cut_up()
    result = contrast(model, batch, batch[:70], 4, seeded(), None, True, "compiled")
    torch.testing.assert_close(result, (chains, gradient), rtol=0, atol=0)


def test_a_refusal_leaves_the_generator_where_it_was():
    model, generator, batch = random_rbm(n_labels=2), seeded(), torch.eye(5)
    for start in batch[:3], 2 * batch:
        with pytest.raises(CannotServe):
            contrast(model, batch, start, 1, generator, torch.arange(5) % 2, True, "compiled")
    assert torch.equal(generator.get_state(), seeded().get_state())


def test_a_large_batch_without_zeros_is_left_to_dense_products():
    batch = torch.full((50, 5), 0.5)
    with pytest.raises(CannotServe, match="dense products"):
        contrast(random_rbm(), batch, batch, 1, seeded(), None, True, "compiled")


def test_a_resumed_run_has_the_same_bits():
    data = torch.rand(40, 150, generator=seeded()).round()
    whole, halves = (rt.BernoulliRBM(150, 70, seed=0) for _ in range(2))
    options = {"batch_size": 8, "lr": 0.1, "seed": 0, "progress": False, "backend": "compiled"}
    rt.train(whole, data, rt.PCD(2), updates=10, **options)
    history = rt.train(halves, data, rt.PCD(2), updates=4, **options)
    rt.train(halves, data, rt.PCD(2), updates=10, resume=history, **options)
    assert_same_model(whole, halves)


def ascent(model, **options):
    parameters = dict(model.named_parameters())
    rates = dict.fromkeys(parameters, 0.1) | {"hidden_bias": lambda update: 1 / update}
    return GradientAscent(parameters, rates, **{"max_steps": {}} | options)


@torch.no_grad()
@pytest.mark.parametrize("weight_decay", [0, 0.03])
def test_the_step_has_the_bits_of_torchs(weight_decay):
    ours, torchs = random_rbm(131, 67), random_rbm(131, 67)
    gradient = dict(random_rbm(131, 67, seed=1).named_parameters())
    optimizer.step(ascent(ours, weight_decay=weight_decay), gradient, 3, {})
    ascent(torchs, weight_decay=weight_decay).step(gradient, 3, {})
    assert_same_model(ours, torchs)


@torch.no_grad()
@pytest.mark.parametrize(
    "options", [{"momentum": 0.5}, {"adam": True}, {"max_steps": {"weight": 0.01}}]
)
def test_other_steps_are_left_to_torch(options):
    gradient, models = dict(random_rbm(seed=1).named_parameters()), []
    for backend in "compiled", "reference":
        models.append(random_rbm())
        memory = (steps := ascent(models[-1], **options)).first_memory()
        for update in 1, 2:
            run(backend, GradientAscent.step, steps, gradient, update, memory, insist=False)
    assert_same_model(*models)


@torch.no_grad()
@pytest.mark.parametrize("value", [1e6, -torch.inf, torch.nan])
def test_a_step_that_would_diverge_moves_nothing(value):
    model, gradient = random_rbm(), dict(random_rbm(seed=1).named_parameters())
    gradient["hidden_bias"][-1] = value
    with pytest.raises(DivergenceError, match="update 2"):
        run("compiled", GradientAscent.step, ascent(model), gradient, 2, {}, insist=False)
    assert_same_model(model, random_rbm())
