"""What test_gibbs.py, whose machines fit in one block, cannot show about the kernel."""

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, log_weights, random_rbm
from rbm_tutor.kernels.backend import numba_problem

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

from rbm_tutor.kernels import gibbs, layout, threads
from rbm_tutor.kernels.gibbs import compiled_gibbs

CHAINS = 20_000


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("others", [-1, 0, 1], ids=["off", "tossed", "on"])
@pytest.mark.parametrize(("scale", "steps"), [(1, 30), (4, 7), (30, 3)])
def test_a_machine_strewn_over_several_blocks_follows_enumeration(others, scale, steps):
    """Idle units that stay on force the sums to be updated; with them off, most start afresh."""
    small, large = random_rbm(7, 5, scale=scale), random_rbm(131, 67, scale=0)
    visible, hidden = (
        torch.tensor([0, 31, 63, 64, 127, 128, 130]),
        torch.tensor([0, 32, 63, 64, 66]),
    )
    with torch.no_grad():
        large.visible_bias.fill_(100 * others)[visible] = small.visible_bias
        large.hidden_bias.fill_(100 * others)[hidden] = small.hidden_bias
        large.weight[hidden[:, None], visible] = small.weight
    joint = log_weights(small).detach()
    expected = torch.linalg.matrix_power(joint.softmax(1) @ joint.softmax(0).T, steps).mean(0)
    v = rt.sample(large, CHAINS, steps=steps, backend="compiled", seed=0)
    assert_follows(v[:, visible], expected)


def test_a_chain_takes_the_shorter_of_two_lists():
    def listed(now, before):
        words = [layout.as_bits(np.isin(np.arange(100), on)[None])[0] for on in (now, before)]
        afresh, n_added, n = gibbs.list_changes.py_func(*words, units := np.zeros(100, int))
        return afresh, units[:n_added].tolist(), units[n_added:n].tolist()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gibbs, "count_ones", lambda word: int(word).bit_count())
        patch.setattr(gibbs, "lowest_one", lambda word: (int(word) & -int(word)).bit_length() - 1)
        assert listed([1, 2, 3, 70], [1, 2, 3, 99]) == (False, [70], [99])
        assert listed([1, 70], [1, 2, 3, 99]) == (True, [1, 70], [])


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("clamped", [False, True])
@pytest.mark.parametrize(
    ("n_visible", "n_hidden", "n_labels", "scale"),
    [(1, 1, 0, 1), (64, 128, 0, 0.01), (197, 65, 3, 0.3), (63, 130, 0, 10)],
)
def test_every_draw_is_the_one_that_double_precision_makes(
    n_visible, n_hidden, n_labels, scale, clamped, grey, kernel_numbers
):
    """With the kernel's own random numbers, the equations must give the kernel's own bits."""
    model, generator, chains = random_rbm(n_visible, n_hidden, n_labels, scale), seeded(1), 150
    start = torch.rand(chains, n_visible, generator=generator)
    clamp = torch.rand(start.shape, generator=generator) < 0.3 * clamped
    start = start if grey else torch.where(clamp, start, start.round())
    labels = torch.arange(chains) % n_labels if n_labels else None
    beta = torch.linspace(0, 1.5, chains)
    exact = random_rbm(n_visible, n_hidden, n_labels, scale).double().requires_grad_(False)

    def assert_drawn(state, field, time, free=True):
        blocks = layout.n_blocks(state.shape[1])
        u = torch.from_numpy(kernel_numbers(0, chains, blocks, time)[:, : state.shape[1]] / 2**32)
        p = torch.sigmoid(beta[:, None] * field)
        assert not ((state != (u < p)) & ((u - p).abs() > 1e-5) & free).any()

    before = start
    for step in range(5):
        mask = clamp if clamped else None
        v, h = compiled_gibbs(model, start, step + 1, seeded(), labels, mask, beta)
        assert_drawn(h, exact.hidden_field(before, labels), 2 * step)
        assert_drawn(v, exact.visible_field(h), 2 * step + 1, ~clamp)
        assert torch.equal(v[clamp], start[clamp])
        before = v


def test_the_sigmoid_is_as_accurate_as_float32():
    import numba

    from rbm_tutor.kernels.lanes import load, store

    @numba.njit
    def powers(x):
        for i in range(0, len(x), 64):
            store(x, (i,), gibbs.exp2(load(x, (i,))))
        return x

    x = np.linspace(-64, 64, 64_000, dtype=np.float32)
    np.testing.assert_allclose(powers(x.copy()), np.exp2(x.astype(float)), rtol=3e-7)


def test_units_with_enormous_biases_never_stray():
    model = random_rbm(100, 70)
    model.visible_bias.data = torch.tensor([3e38, -3e38, 1e4, -1e4]).repeat(25)
    v = rt.sample(model, 1000, steps=5, backend="compiled", seed=0)
    assert torch.equal(v, (model.visible_bias > 0).float().expand_as(v))


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("reach", [0.9, 1, 255.9, 256, layout.LARGEST_REACH])
def test_sums_do_not_overflow(reach, sign):
    weight = np.full((64, 100), sign * reach / 100, np.float32)
    into_hidden, _, quantum = layout.integer_weights(weight)
    assert quantum <= 2**-19
    np.testing.assert_allclose(into_hidden.sum(1, dtype=np.int32) * quantum, sign * reach, 1e-6)


def test_each_chain_may_have_its_own_temperature():
    model, ladder = random_rbm(4, 3), torch.tensor([0.0, 0.4, 1.0, 1.7])
    start, beta = model.random_visible(4 * CHAINS, seeded(1)), ladder.repeat(CHAINS)
    v, h = compiled_gibbs(model, start, 80, seeded(), beta=beta)
    for rung in ladder:
        joint = (rung * log_weights(model).detach()).flatten().softmax(0)
        assert_follows(torch.cat([v, h], 1)[beta == rung], joint)


@pytest.mark.parametrize("beta", [torch.ones(3), float("nan")])
def test_a_bad_beta_is_named(beta):
    with pytest.raises(ValueError, match="beta must be one finite number or 2 of them"):
        compiled_gibbs(random_rbm(), torch.zeros(2, 5), 1, seeded(), beta=beta)


def test_fields_are_exact_after_a_hundred_thousand_steps(monkeypatch):
    model, layers, layer_of = random_rbm(70, 66, scale=0.2), [], gibbs.layer_of
    for bias in model.visible_bias, model.hidden_bias:
        bias.data[::2] += 100  # so many stay on that the sums never start afresh
    monkeypatch.setattr(gibbs, "layer_of", lambda *a: layers.append(layer_of(*a)) or layers[-1])
    _, h = compiled_gibbs(model, torch.zeros(1, 70), 100_000, seeded())
    quantum = layout.integer_weights(model.weight.detach().numpy())[2]
    hidden, visible = layers
    for layer, weight in (hidden, model.weight.T), (visible, model.weight):
        weight = weight.detach().double()
        on = layout.as_floats(layer.counted, len(weight)).double()
        kept = torch.from_numpy(layer.sums).flatten()[: weight.shape[1]].double()
        assert torch.equal(kept, on[0] @ (weight / quantum).round())
        assert (kept * quantum - on @ weight).abs().max() < 2e-7
    assert torch.equal(layout.as_floats(visible.counted, 66), h)


def test_coins_are_independent_between_units_layers_chains_steps_and_calls():
    model, start, generator = random_rbm(130, 130, scale=0), torch.zeros(CHAINS, 130), seeded()
    v, h = compiled_gibbs(model, start, 1, generator)
    next_call, _ = compiled_gibbs(model, start, 1, generator)
    next_step, next_h = compiled_gibbs(model, start, 2, seeded())
    fair = torch.full((512,), 1 / 512)
    units = v[:, [0, 1, 2, 16, 32, 33, 64, 128, 129]]
    assert_follows(units, fair)
    same_unit = torch.stack([x[:, 0] for x in (v, h, next_call, next_step, next_h)], 1)
    assert_follows(torch.cat([same_unit[0::2], same_unit[1::2, :4]], 1), fair)
    assert_follows(v[:, 5].view(5, -1).T, torch.full((32,), 1 / 32))


@pytest.mark.parametrize("n_threads", [2, 3, 7])
def test_threads_groups_and_pieces_change_nothing(n_threads, set_threads, monkeypatch):
    model, labels = random_rbm(100, 70, n_labels=3, scale=0.3), torch.arange(201) % 3
    start, beta = model.random_visible(201, seeded()), torch.linspace(0, 1, 201)
    set_threads(1)
    expected = compiled_gibbs(model, start, 40, seeded(), labels, beta=beta)
    set_threads(n_threads)
    monkeypatch.setattr(threads, "SHORTEST_JOB", 1e-9)
    monkeypatch.setattr(threads, "LONGEST_PIECE", 5e-5)
    result = compiled_gibbs(model, start, 40, seeded(), labels, beta=beta)
    assert all(map(torch.equal, result, expected))


def test_weights_edited_in_place_are_noticed():
    model = random_rbm(scale=0)
    rt.sample(model, 100, steps=2, backend="compiled", seed=0)
    model.weight.detach().numpy()[:] = 50  # torch's version counter does not see this
    assert rt.sample(model, torch.ones(100, 5), steps=2, backend="compiled", seed=0).all()


def test_tensors_need_not_be_contiguous():
    model, start = random_rbm(70, 9), torch.rand(70, 30, generator=seeded()).round().T
    expected = compiled_gibbs(model, start.contiguous(), 3, seeded())
    model.weight.data = model.weight.data.T.contiguous().T
    assert all(map(torch.equal, compiled_gibbs(model, start, 3, seeded()), expected))
