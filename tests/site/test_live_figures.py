import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, assert_within, bits, exact_p, random_rbm
from live_driver import Live
from rbm_tutor.figures.live import machine_data

pytestmark = pytest.mark.site


def test_the_lattice_follows_its_temperature_and_field(visit):
    live = Live(visit("book/01-ising"))
    live.press("All up")
    assert live.numbers() == [1, -2]
    live.slide("Temperature", 1.5)
    live.press("Step", 30)
    assert live.numbers()[0] > 0.95
    live.slide("Field", -0.5)
    live.press("Step", 300)
    assert np.mean(live.picture()) < 0.05
    live.slide("Field", 0)
    live.frame.get_by_role("slider", name="Temperature").press("End")
    live.press("Step", 60)
    assert abs(live.numbers()[0]) < 0.15
    live.press("Random")
    assert abs(live.numbers()[1]) < 0.1


def test_a_figure_plays_by_itself_and_rests_when_paused_or_off_screen(visit):
    page = visit("book/01-ising", reduced_motion="no-preference")
    live = Live(page)

    def moves():
        page.wait_for_timeout(500)
        before = live.picture()
        page.wait_for_timeout(700)
        return live.picture() != before

    assert moves()
    live.press("Pause")
    assert not moves()
    live.press("Play")
    assert moves()
    page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    assert not moves()


def test_wolffs_clusters_follow_the_temperature(visit):
    live = Live(visit("book/02-markov-chains"))
    for temperature, low, high in [(1.8, 5000, 96**2), (3.2, 2, 30)]:
        before = live.picture(0), live.picture(1)
        live.slide("Temperature", temperature)
        live.press("Step", 30)
        live.slide("Temperature", temperature)  # restarts the average, now in equilibrium
        live.press("Step", 30)
        assert low < live.numbers(1)[0] < high
        assert live.picture(0) != before[0] and live.picture(1) != before[1]


def test_the_histogram_fills_in_unless_the_weights_are_large(visit):
    live = Live(visit("book/03-bernoulli-rbm"))
    live.slide("Steps a frame", 3)
    live.press("Step", 50)
    steps, misplaced = live.numbers()
    assert steps == 50_000 and misplaced < 5
    live.slide("Strength", 30)
    live.press("Step", 5)
    assert live.numbers()[1] > 45
    live.press("Restart")
    assert live.numbers()[0] == 0


def test_the_machine_samples_from_a_drawing(visit):
    live = Live(visit("book/04-contrastive-divergence"))
    live.drag([(0.3, 0.27), (0.7, 0.27), (0.45, 0.82)])  # a seven, which replaces the example
    drawing = live.picture(0)
    assert 50 < sum(drawing) < 110
    live.press("Step", 2)
    assert live.numbers()[0] == 2
    assert 0.6 < np.corrcoef(drawing, live.picture(1))[0, 1] < 0.999
    live.press("Noise")
    free_energy = live.numbers()[1]
    live.slide("Steps a frame", 2)
    live.press("Step")
    assert live.numbers()[0] == 100 and live.numbers()[1] < free_energy - 100
    live.press("Example")
    assert 20 < sum(live.picture(0)) < 200


def test_the_pad_takes_keys_and_touch(visit):
    live = Live(visit("book/04-contrastive-divergence", has_touch=True))
    pad = live.frame.get_by_role("application")
    live.press("Clear")
    for key in ["Space", *["ArrowDown"] * 5]:
        pad.press(key)
    assert np.reshape(live.picture(0), (28, 28))[14:19, 14].tolist() == [1] * 5
    live.press("Clear")
    assert sum(live.picture(0)) == 0
    pad.tap()
    assert sum(live.picture(0)) >= 4


def test_each_request_gives_its_digit(visit):
    live, digits = Live(visit("book/05-conditional-rbm")), rt.data.load("mnist-10k")
    class_means = torch.stack([digits.x[digits.y == y].mean(0) for y in range(10)])
    for label in (0, 1, 7):
        live.press(str(label))
        live.press("Step", 30)
        assert live.numbers() == [label, 30]
        mean = torch.tensor([live.picture(n) for n in range(12)]).mean(0)
        assert (class_means - mean).norm(dim=1).argmin() == label
    sevens = live.picture()
    live.frame.get_by_role("checkbox").check()
    live.press("9")
    assert live.picture() == sevens
    live.press("New noise")
    assert np.mean(live.picture()) > 0.4


@pytest.mark.parametrize(
    ("move", "size", "field"), [("sweep", 8, 0.0), ("sweep", 5, 0.3), ("wolff", 8, 0.0)]
)
def test_the_browsers_lattice_has_pythons_energy(move, size, field, visit):
    energies = Live(visit("book/01-ising")).frame.evaluate(
        """([move, size, field]) => {
            const lattice = new Lattice(size, Array(size * size).fill(1));
            return Array.from({ length: 100000 }, () => {
                lattice[move](2.4, field);
                return lattice.energy(field);
            });
        }""",
        [move, size, field],
    )
    theirs = rt.metrics.mean_with_error(energies[1000:])
    run = rt.record(
        rt.Ising(size, field=field), 256, temperature=2.4, samples=2000, burn_in=200, seed=0
    )
    ours = rt.metrics.energy(run)
    assert_within(
        rt.metrics.Estimate(theirs.value, np.hypot(theirs.stderr, ours.stderr)), ours.value
    )
    assert theirs.stderr < 0.005


@pytest.mark.parametrize("label", [None, 2])
def test_the_browsers_rbm_has_pythons_free_energy_and_distribution(label, visit):
    model = random_rbm(n_labels=0 if label is None else 3)
    free_energies, samples = Live(visit("book/03-bernoulli-rbm")).frame.evaluate(
        """([data, label, states]) => {
            const rbm = new RBM(data);
            const samples = Array.from({ length: 10000 }, () => {
                let v = rbm.noise();
                for (let t = 0; t < 40; t++) v = rbm.step(v, label).v;
                return v.join("");
            });
            return [states.map((v) => rbm.freeEnergy(v, label)), samples.join("")];
        }""",
        [machine_data(model, type(model)), label, bits(5).tolist()],
    )
    np.testing.assert_allclose(free_energies, model.free_energy(bits(5), label).detach(), atol=1e-3)
    assert_follows(torch.tensor(list(map(int, samples))).view(-1, 5), exact_p(model, label))


def test_the_network_recalls_stores_and_overloads(visit):
    live = Live(visit("book/06-hopfield"))
    assert live.numbers()[1:3] == [0.5, 1]  # the overlap, and with which picture
    live.press("Step", 24)
    assert live.numbers()[1:3] == [1, 1]

    live.press("Clear")
    live.drag([(0.1, 0.1), (0.9, 0.1), (0.9, 0.3), (0.1, 0.3), (0.1, 0.45), (0.9, 0.45)])
    drawing = live.picture()
    live.press("Store")
    live.press("Damage")
    assert live.picture() != drawing
    live.press("Step", 24)
    assert live.picture() == drawing

    live.press("Picture 4")
    live.frame.get_by_role("slider", name="Random patterns").press("End")
    live.press("Step", 200)
    load, overlap, *_ = live.numbers()
    assert load > 0.35 and abs(overlap) < 0.7
    live.press("Forget all")
    assert live.frame.get_by_role("button", name="Picture").count() == 0


def test_dreaming_brings_the_pattern_back(visit):
    live = Live(visit("book/08-dreaming"))

    def overlap_after(name, value):
        before = live.frame.evaluate("trials.size")
        live.slide(name, value)
        live.frame.wait_for_function(f"trials.size > {before}")
        return live.numbers()[2]

    assert overlap_after("Load", 0.4) < 0.8
    assert overlap_after("Dreaming time", 6) == 1
    assert overlap_after("Load", 1.2) < 0.95


@pytest.mark.parametrize("chapter", ["07-duality", "09-features"])
def test_a_slider_steps_through_its_frames(chapter, visit):
    frame = Live(visit(f"book/{chapter}")).frame
    picture, seen = frame.get_by_role("img"), set()
    for _ in range(5):
        seen.add((picture.get_attribute("src"), picture.get_attribute("alt")))
        frame.get_by_role("slider").press("ArrowRight")
    assert len({src for src, _ in seen}) == len({alt for _, alt in seen}) == 5


@pytest.mark.parametrize("t", [0, 3])
def test_the_browsers_hopfield_network_is_pythons(t, visit):
    network = rt.Hopfield(rt.data.random_patterns(3, 6, seed=0).double(), dreaming_time=t)
    couplings, samples = Live(visit("book/06-hopfield")).frame.evaluate(
        """([patterns, t]) => {
            const network = new Hopfield(6, patterns, t);
            const samples = Array.from({ length: 5000 }, () => {
                const spins = randomPattern(6);
                for (let sweep = 0; sweep < 20; sweep++) network.update(spins, 0.9);
                return [...spins];
            });
            return [network.J.map((row) => [...row]), samples];
        }""",
        [network.patterns.tolist(), t],
    )
    np.testing.assert_allclose(couplings, network.couplings, atol=1e-12)
    assert_follows(torch.tensor(samples), torch.softmax(-network.energy(2 * bits(6) - 1) / 0.9, 0))
