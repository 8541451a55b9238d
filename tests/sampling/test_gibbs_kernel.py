"""What test_gibbs.py, whose machines fit in one block, cannot show about the kernel."""

import copy

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, log_weights, random_rbm
from rbm_tutor import units
from rbm_tutor.kernels.backend import CannotServe, numba_problem

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

from rbm_tutor.kernels import layers, layout, tables
from rbm_tutor.kernels.gibbs import block_gibbs, gibbs_steps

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
    def keeps_its_sums(now, before):
        v = [torch.isin(torch.arange(100), torch.tensor(on))[None].float() for on in (now, before)]
        hidden, _ = layout.Chains(layout.Machine(random_rbm(100, 3, scale=0)), v[1]).layers(0, 1)
        hidden.sums[:] = 7
        layers.add_up(hidden, tables.pack(v[0].numpy())[0])
        return hidden.sums.any()

    assert keeps_its_sums([1, 2, 3, 70], [1, 2, 3, 99])
    assert not keeps_its_sums([1, 70], [1, 2, 3, 99])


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
    exact = random_rbm(n_visible, n_hidden, n_labels, scale).double().requires_grad_(False)

    def assert_drawn(state, field, time, free=True):
        blocks = tables.n_blocks(state.shape[1])
        u = torch.from_numpy(kernel_numbers(0, chains, blocks, time)[:, : state.shape[1]] / 2**32)
        p = torch.sigmoid(field)
        assert not ((state != (u < p)) & ((u - p).abs() > 1e-5) & free).any()

    before = start
    for step in range(5):
        mask = clamp if clamped else None
        v, h = block_gibbs(model, start, step + 1, seeded(), labels, mask)
        assert_drawn(h, exact.hidden_field(before, labels), 2 * step)
        assert_drawn(v, exact.visible_field(h), 2 * step + 1, ~clamp)
        assert torch.equal(v[clamp], start[clamp])
        before = v


@pytest.mark.parametrize("clamped", [False, True])
@pytest.mark.parametrize("hidden", [units.Binary(70), units.Spin(70)], ids=repr)
@pytest.mark.parametrize(
    "visible",
    [units.Binary(130), units.Spin(130), units.Categorical(70, 3), units.Categorical(5, 21)],
    ids=repr,
)
def test_every_kind_of_unit_is_drawn_as_double_precision_draws_it(
    visible, hidden, clamped, kernel_numbers, random_machine
):
    model, chains, q = random_machine(visible, hidden, 0.2), 150, visible.width // visible.n
    exact = copy.deepcopy(model).double().requires_grad_(False)
    start = visible.mean(torch.randn(chains, visible.width, generator=seeded(1)))
    start[::2] = model.random_visible(chains // 2, seeded(2))
    clamp = torch.rand(chains, visible.n, generator=seeded(3)) < 0.3 * clamped

    def assert_drawn(layer, state, field, time, free=True):
        colours = layer.width // layer.n
        u = kernel_numbers(0, chains, colours * tables.n_blocks(layer.n), time) / 2**32
        u = torch.from_numpy(u).view(chains, -1, colours, 64)[:, :, 0].flatten(1)[:, : layer.n]
        low, shape = layer.values[0], (chains, layer.n, colours)
        p, state = ((x.view(shape) - low) / (1 - low) for x in (layer.mean(field), state))
        reached = u[..., None] < p.cumsum(-1)
        wrong = (state != (reached.cumsum(-1) == 1)).any(-1)
        assert not (wrong & ((u[..., None] - p.cumsum(-1)).abs() > 2e-5).all(-1) & free).any()

    before, mask = start, clamp.repeat_interleave(q, 1)
    for step in range(3):
        v, h = block_gibbs(model, start, step + 1, seeded(), None, mask if clamped else None)
        assert_drawn(hidden, h, exact.hidden_field(before), 2 * step)
        assert_drawn(visible, v, exact.visible_field(h), 2 * step + 1, ~clamp)
        assert torch.equal(v[mask], start[mask])
        before = v


def test_states_outside_the_units_range_are_left_to_torch():
    generator = seeded()
    for value in -0.5, 2.0, torch.nan:
        with pytest.raises(CannotServe, match="outside the range"):
            block_gibbs(random_rbm(), torch.full((2, 5), value), 1, generator)
    assert torch.equal(generator.get_state(), seeded().get_state())


@pytest.mark.parametrize(
    ("name", "reason"), [("weight", "add up to"), ("hidden_bias", "not finite")]
)
def test_a_parameter_that_is_not_a_number_is_left_to_torch(name, reason):
    model = random_rbm(70, 3)
    getattr(model, name).data.view(-1)[1] = torch.nan
    with pytest.raises(CannotServe, match=reason):
        block_gibbs(model, torch.zeros(2, 70), 1, seeded())


def test_the_sigmoid_is_as_accurate_as_float32():
    import numba

    from rbm_tutor.kernels.lanes import load, store

    @numba.njit
    def powers(x):
        for i in range(0, len(x), 64):
            store(x, (i,), layers.exp2(load(x, (i,))))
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


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (64, 128), (70, 131), (200, 63)])
def test_both_tables_hold_the_rounded_weights_and_then_zeros(shape):
    weight = torch.randn(shape, generator=seeded()).numpy()
    into_hidden, into_visible, quantum = layout.integer_weights(weight)
    for table, w in (into_hidden, weight.T), (into_visible, weight):
        expected = np.pad(np.rint(w / quantum), [(0, 0), (0, -w.shape[1] % 64)])
        np.testing.assert_array_equal(table.swapaxes(0, 1).reshape(len(w), -1), expected)


def test_fields_are_exact_after_a_hundred_thousand_steps():
    model = random_rbm(70, 66, scale=0.2)
    for bias in model.visible_bias, model.hidden_bias:
        bias.data[::2] += 100  # so many stay on that the sums never start afresh
    machine = layout.Machine(model)
    hidden, visible = layout.Chains(machine, torch.zeros(1, 70)).layers(0, 1)
    gibbs_steps(hidden, visible, np.ones(1, np.float32), 0, 0, 100_000)
    v, h = machine.visible.values(visible.state), machine.hidden.values(hidden.state)
    for layer, on, weight in (hidden, v, model.weight.T), (visible, h, model.weight):
        on, weight = on[0].double(), weight.detach().double()
        kept = torch.from_numpy(layer.sums).flatten()[: weight.shape[1]].double()
        assert torch.equal(kept, on @ (weight / layer.quantum).round())
        assert (kept * layer.quantum - on @ weight).abs().max() < 2e-7


def test_coins_are_independent_between_units_layers_chains_steps_and_calls():
    model, start, generator = random_rbm(130, 130, scale=0), torch.zeros(CHAINS, 130), seeded()
    v, h = block_gibbs(model, start, 1, generator)
    next_call, _ = block_gibbs(model, start, 1, generator)
    next_step, next_h = block_gibbs(model, start, 2, seeded())
    fair = torch.full((512,), 1 / 512)
    units = v[:, [0, 1, 2, 16, 32, 33, 64, 128, 129]]
    assert_follows(units, fair)
    same_unit = torch.stack([x[:, 0] for x in (v, h, next_call, next_step, next_h)], 1)
    assert_follows(torch.cat([same_unit[0::2], same_unit[1::2, :4]], 1), fair)
    assert_follows(v[:, 5].view(5, -1).T, torch.full((32,), 1 / 32))


def test_threads_groups_and_pieces_change_nothing(cut_up):
    model, labels = random_rbm(200, 140, n_labels=3, scale=0.3), torch.arange(201) % 3
    start = model.random_visible(201, seeded())
    expected = block_gibbs(model, start, 40, seeded(), labels)
    cut_up()
    result = block_gibbs(model, start, 40, seeded(), labels)
    assert all(map(torch.equal, result, expected))


def test_weights_edited_in_place_are_noticed():
    model = random_rbm(scale=0)
    rt.sample(model, 100, steps=2, backend="compiled", seed=0)
    model.weight.detach().numpy()[:] = 50  # torch's version counter does not see this
    assert rt.sample(model, torch.ones(100, 5), steps=2, backend="compiled", seed=0).all()


def test_tensors_need_not_be_contiguous():
    model, start = random_rbm(70, 9), torch.rand(70, 30, generator=seeded()).round().T
    expected = block_gibbs(model, start.contiguous(), 3, seeded())
    model.weight.data = model.weight.data.T.contiguous().T
    assert all(map(torch.equal, block_gibbs(model, start, 3, seeded()), expected))
