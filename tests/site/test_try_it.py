"""Carries out the "Try it" boxes of the chapters whose figure is a running simulation.

Each test quotes the words that it holds the figure to, so it fails if they are reworded. The
machines are trained anew by every build, so the margins are wide.
"""

import numpy as np
import pytest

import rbm_tutor as rt
from live_driver import Live
from rbm_tutor import theory

pytestmark = pytest.mark.site


def cosine(a, b):
    return np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def spins(live, index=0):
    return 2 * np.round(live.picture(index)) - 1


def test_1_patches_grow_one_colour_wins_and_a_wrong_phase_lasts(visit):
    live = Live(visit("book/01-ising"))

    def likeness(distance):
        s = spins(live).reshape(96, 96)
        return np.mean([s * np.roll(s, distance, axis) for axis in (0, 1)])

    live.promises("The patches grow", "one colour takes over", "go back to 2.2 and wait")
    live.press("Random")
    live.run(100)
    assert abs(likeness(6)) < 0.1
    for temperature in (2.8, 2.6, 2.4, 2.3):
        live.slide("Temperature", temperature)
        live.run(200)
    assert likeness(6) > 0.2
    live.slide("Temperature", 2.2)
    live.run_until("Math.abs(lattice.magnetization()) > 0.7", most=100_000)
    live.slide("Temperature", 1.5)
    live.run(500)
    assert abs(live.numbers()[0]) > 0.9

    live.promises("yet the lattice stays up", "swallows the rest")
    live.press("All up")
    for field, energy in [(-0.5, -1.5), (0.5, -2.5), (-0.05, -1.95)]:  # paused, e = -2 - B
        live.slide("Field", field)
        assert live.numbers() == [1, energy]
    live.run(600)
    assert live.numbers()[0] > 0.95
    live.slide("Field", -0.5)
    live.run(300)
    assert live.numbers()[0] < -0.95


def test_2_islands_last_under_metropolis_but_only_near_the_transition(visit):
    live = Live(visit("book/02-markov-chains"))

    def left_after(steps):
        """The correlation of the pattern of islands, in blocks of 8 x 8, on either side."""

        def islands():
            return [spins(live, n).reshape(12, 8, 12, 8).mean((1, 3)).ravel() for n in (0, 1)]

        before = islands()
        live.run(steps)
        return [np.corrcoef(a, b)[0, 1] for a, b in zip(before, islands(), strict=True)]

    live.promises("see how long you can follow it")
    local, cluster = np.mean([left_after(10) for _ in range(4)], axis=0)
    assert local > 0.6 and cluster < 0.3

    live.promises("shrink to a few spins", "both pictures change", "nearly the whole lattice")
    for temperature, low, high in [(3.2, 2, 30), (1.8, 0.75 * 96**2, 96**2)]:
        for _ in range(2):  # the second time, the average starts in equilibrium
            live.slide("Temperature", temperature)
            live.run(100)
        assert low < live.numbers(1)[0] < high
        if temperature > 3:
            assert max(left_after(20)) < 0.5
    assert spins(live, 1).mean() > 0.9


def test_3_a_unit_shows_its_bar_and_a_sharper_chain_is_slower(visit):
    live = Live(visit("book/03-bernoulli-rbm"))
    bars = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]])

    def follow(steps):
        read = "n => Array.from({length: n}, () => (step(), [...chain.v, ...chain.h].join('')))"
        states = np.array(list("".join(live.frame.evaluate(read, steps))), int).reshape(-1, 8)
        return states[:, :4], states[:, 4:]

    live.promises("the visible layer shows its bar", "the pixels are random")
    live.slide("Steps a frame", 0)
    v, h = follow(10_000)
    one, none = h.sum(1) == 1, h.sum(1) == 0
    assert (v[one] == h[one] @ bars).all(1).mean() > 0.95
    assert abs(v[none].mean() - 0.5) < 5 * 0.5 / v[none].size ** 0.5

    live.promises("settles on the exact probabilities")
    live.slide("Steps a frame", 3)
    live.run(50)
    assert live.numbers()[1] < 5

    live.promises("a quarter for each bar", "A sharper model has a slower chain")
    live.slide("Strength", 20)
    assert sorted(live.frame.evaluate("exact"))[-4:] == pytest.approx([0.25] * 4, abs=1e-3)
    live.run(3)
    assert live.numbers()[1] > 20
    live.slide("Strength", 8)
    live.slide("Steps a frame", 0)
    on = follow(20_000)[1].any(1)
    assert np.exp(8 / 2) / 1.5 < on.sum() / (on[:-1] & ~on[1:]).sum() < 1.5 * np.exp(8 / 2)


def test_4_a_drawing_drifts_a_letter_is_redrawn_and_a_corner_is_wiped(visit):
    live = Live(visit("book/04-contrastive-divergence"))
    digits = rt.data.load("mnist-10k").binarize().x.numpy()
    digits = digits / np.linalg.norm(digits, axis=1, keepdims=True)

    def draw(*strokes):
        live.press("Clear")
        for stroke in strokes:
            live.drag(stroke)
        return live.picture(0)

    def chains(steps, start="Restart"):
        """The last pictures of five chains, and the mean of their free energies."""
        ends = []
        for _ in range(5):
            live.press(start)
            live.run(steps)
            ends.append((live.picture(1), live.numbers()[1]))
        return [picture for picture, _ in ends], np.mean([energy for _, energy in ends])

    def digit_like(picture):
        return (digits @ picture).max() / np.linalg.norm(picture)

    live.promises("redraws it in its own hand", "far more than the 10 steps")
    seven = draw([(0.3, 0.27), (0.7, 0.27), (0.45, 0.82)])
    early, late = (np.mean([cosine(seven, x) for x in chains(t)[0]]) for t in (10, 300))
    assert 0.6 < early < 0.97 and late < early - 0.1

    live.promises("something that it knows", "may rise as well as fall", "in the same range")
    letter = draw([(0.2, 0.15), (0.2, 0.85)], [(0.8, 0.15), (0.8, 0.85)], [(0.2, 0.5), (0.8, 0.5)])
    pictures, from_letter = chains(300)
    assert np.mean([digit_like(x) for x in pictures]) > digit_like(letter) + 0.1
    energies = live.frame.evaluate(
        "Array.from({length: 20}, () => (step(), rbm.freeEnergy(chain.v)))"
    )
    assert np.diff(energies).min() < 0 < np.diff(energies).max()
    live.press("Noise")
    plunge = live.numbers()[1] - (from_noise := chains(300, "Noise")[1])
    assert plunge > 500 and abs(from_letter - from_noise) < 0.1 * plunge

    live.promises("has never seen ink there")
    small = draw([(0.04, 0.05), (0.22, 0.05), (0.1, 0.28)])
    assert sum(small) > 15 and max(cosine(small, x) for x in chains(3)[0]) < 0.2


def test_5_requests_are_met_lose_their_variety_and_turn_noise_sooner(visit):
    live, digits = Live(visit("book/05-conditional-rbm")), rt.data.load("mnist-10k")
    means = np.stack([digits.x[digits.y == y].mean(0) for y in range(10)])

    def ask(label, steps):
        live.press(str(label))
        live.run(steps)
        return live.pictures()

    def reading(pictures):
        """The digit whose mean image is the most like theirs."""
        return np.argmax([np.corrcoef(mean, pictures.mean(0))[0, 1] for mean in means])

    live.promises("Ask for each digit")
    assert sum(reading(ask(label, 30)) == label for label in range(10)) >= 8

    live.promises("Do the twelve stay as varied")
    early, late = (sum(ask(label, t).var(0).sum() for label in (2, 7)) for t in (30, 300))
    assert late < 0.8 * early

    live.promises("The zeros give way, but step by step", "the shape of a 1 almost at once")
    assert reading(ask(1, 3)) == 1
    assert reading(ask(0, 30)) == 0
    live.frame.get_by_role("checkbox").check()
    assert reading(ask(1, 2)) == 0
    assert reading(ask(1, 30)) == 1


def test_6_damage_is_mended_thin_drawings_blend_and_load_dissolves(visit):
    page = visit("book/06-hopfield")
    live, shapes = Live(page), rt.data.shapes().numpy()

    def recalled(sweeps=4):
        live.run(8 * sweeps)
        return spins(live)

    def store(*points):
        live.press("Clear")
        live.drag(points)
        live.press("Store")
        return spins(live)

    live.promises("recall the damaged ring", "How much damage can it take?")
    assert (recalled() == shapes[0]).all()
    live.press("Picture 2")
    live.press("Damage", 2)
    assert (recalled() == shapes[1]).all()

    live.drag([(0.5, 0.1)])  # a click adds a dot, and leaves the rest
    added = spins(live) - shapes[1]
    assert added.min() == 0 and 0 < np.count_nonzero(added) < 12

    live.promises("draw something bold", "the network blends them")
    bold = store((0.1, 0.1), (0.9, 0.1), (0.9, 0.3), (0.1, 0.3), (0.1, 0.45), (0.9, 0.45))
    live.press("Damage")
    assert (recalled() == bold).all()
    assert live.numbers()[2] == int(live.button("Picture 6").inner_text()) == 6
    thin = [store((x, 0.65), (x, 0.85)) for x in (0.2, 0.5, 0.8)]
    blend = recalled()
    assert all(0.5 < np.mean(blend * drawing) < 0.95 for drawing in thin)

    live.promises("For a long time nothing happens", "beyond 30 or 40 of them")
    page.reload()
    live, overlaps = Live(page), {}
    live.press("Picture 4")
    for extra in (10, 20, 40, 60, 90):
        live.slide("Random patterns", extra)
        overlaps[extra] = np.mean(recalled(10) * shapes[3])
    assert overlaps[20] > 0.95 and overlaps[90] < 0.7


def test_8_dreaming_restores_the_ring_but_falls_short_of_the_theory(visit):
    live = Live(visit("book/08-dreaming"))

    def works(time, load):
        """For most of three sets of patterns."""
        live.move_to("Dreaming time", str(time))
        live.slide("Load", f"{round(20 * load) / 20:g}")
        overlaps = []
        for _ in range(3):
            live.press("New patterns")
            live.frame.wait_for_function("!waiting")
            overlaps.append(live.numbers()[2])
        return np.median(overlaps) > 0.9

    live.promises("the ring is lost", "until it comes back")
    assert not works(0, 0.5) and works(10, 0.5)

    live.promises("At short times it follows the theory", "At long times it stays clearly below")
    short, long = theory.dreaming_capacity([1, 100])
    assert works(1, short - 0.1) and not works(1, short + 0.25)
    assert works(100, 0.6) and not works(100, long - 0.05)
