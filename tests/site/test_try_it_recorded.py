"""Carries out the "Try it" boxes of the chapters whose figure shows prepared results.

These tests read the pictures themselves. The numbers printed in them have claims in the chapters.
"""

import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import rbm_tutor as rt
from live_driver import Live, decode
from rbm_tutor.figures.style import COLOURS

pytestmark = pytest.mark.site


def tiles(photo, rows, columns, side):
    """Red less blue in each pixel of a grid of signed images, ``(rows, columns, side²)``."""
    warmth = photo[..., 0] - photo[..., 2]
    # The grid spans what is tinted, to the right of the names. Its gaps are 8% of an image.
    tinted = (np.abs(warmth) > 0.15) | (np.abs(photo - 0.957).max(2) < 0.02)
    ys, xs = (np.flatnonzero(tinted.mean(axis) > 0.3) for axis in (1, 0))

    def centres(span, count):
        offsets = 1.08 * np.arange(count)[:, None] + (np.arange(side) + 0.5) / side
        return (span[0] + offsets * (np.ptp(span) + 1) / (1.08 * count - 0.08)).astype(int)

    y, x = centres(ys, rows), centres(xs, columns)
    return warmth[y[:, None, :, None], x[None, :, None, :]].reshape(rows, columns, -1)


def curve(photo, colour, panel):
    """The pixels (x, y) in one of the book's colours, in the left (0) or right (1) panel."""
    below_legend = photo[len(photo) // 5 :]
    y, x = np.nonzero(np.abs(below_legend - to_rgb(COLOURS[colour])).max(2) < 0.12)
    inside = (x > photo.shape[1] / 2) == panel
    return x[inside], y[inside]


def test_7_the_signs_of_the_weights_end_cleaner_than_the_examples(visit):
    live, shapes = Live(visit("book/07-duality")), rt.data.shapes().numpy()
    live.promises("The weights begin as noise", "their signs are cleaner than any example")
    _, _, signs = np.sign(tiles(live.photo(), 3, 5, 16))
    assert (signs == shapes).mean() < 0.85
    live.move_to("Updates", "500")
    examples, _, signs = np.sign(tiles(live.photo(), 3, 5, 16))
    assert (signs == shapes).mean() > 0.99
    assert 0.7 < (examples[:, None] == shapes).mean(2).max() < 0.92


def test_9_the_two_machines_start_alike_and_part(visit):
    live = Live(visit("book/09-features"))

    def likeness():
        return np.corrcoef(tiles(live.photo(), 2, 7, 28).reshape(2, -1))[0, 1]

    live.promises("start from the same pretrained filters")
    at_first = likeness()
    live.move_to("Updates", "3000")
    assert at_first > 0.8 and likeness() < at_first - 0.1


def test_10_speckle_fools_one_accuracy_and_never_the_other(visit):
    live = Live(visit("book/10-judging"))

    def other_kind_is_nearer(share):
        live.move_to("Pixels flipped", share)
        middles = [[np.median(curve(live.photo(), c, p)[0]) for c in (0, 1)] for p in (0, 1)]
        return [other < own for own, other in middles]

    live.promises("pass one half", "stay at zero")
    assert other_kind_is_nearer("2%") == [True, True]
    assert other_kind_is_nearer("12%") == [False, True]


def test_11_the_dip_follows_k_and_a_young_machine_has_none(visit):
    live = Live(visit("book/11-memory"))
    live.frame.wait_for_function("readout.textContent && all.every((run) => run.bytes)")

    def errors(machine):
        """By generation time, as the line under the graph gives them."""
        live.move_to("Machine", machine)
        lines = live.frame.get_by_role("slider", name="Generation time").evaluate(
            """slider => Array.from({ length: +slider.max + 1 }, (_, i) => {
                slider.value = i;
                slider.dispatchEvent(new Event("input"));
                return readout.textContent;
            })"""
        )
        found = (re.search(r"after (\d+) steps?: error (.*)", line) for line in lines)
        return {int(match[1]): float(match[2]) for match in found}

    live.promises("through the dip", "Does the dip follow")
    for k in (10, 50, 100):
        error = errors(f"Rdm-{k}")
        assert error[k] == min(error.values()) < min(error[1], error[10_000]) / 1.3

    live.promises("the oldest CD and PCD machines")
    for name in ("PCD-10", "CD-10", "PCD-100", "CD-100"):
        assert errors(name)[10] > 3 * errors("Rdm-10")[10]

    live.promises("back to age 100", "the error stays nearly level")
    live.move_to("Age", "100")
    level = [error for t, error in errors("Rdm-100").items() if t >= 10]
    assert max(level) < 1.3 * min(level) and level[-1] < level[0]


def test_12_the_two_starts_merge_and_the_correlations_slow_down_and_fan_out(visit):
    page = visit("book/12-mixing")
    live = Live(page)

    def gap_at_the_end():
        """Between the two starts over the last third of the axis, as a share of the height."""
        (x, noise), (other_x, data) = (curve(live.photo(), c, panel=0) for c in (0, 1))
        late = other_x.max() - np.ptp(other_x) / 3
        if len(x) and x.max() <= late:  # the curve from noise lies hidden under the other
            return 0
        return abs(noise[x > late].mean() - data[other_x > late].mean()) / len(live.photo())

    def half_lives():
        """Where each of the three curves is half way down, as a share of the width."""
        curves = [curve(live.photo(), c, panel=1) for c in (2, 3, 4)]
        middle = 0.3 * len(live.photo())
        return np.array([x[np.abs(y - middle).argmin()] for x, y in curves]) / live.photo().shape[1]

    live.promises("fail to merge", "move to the right", "fan out")
    assert gap_at_the_end() < 0.02
    young = half_lives()
    live.move_to("Age", "100")
    assert gap_at_the_end() < 0.03
    live.move_to("Age", "2,000")
    old = half_lives()
    assert np.ptp(young) < 0.02 < np.ptp(old) and old[-1] > young[-1] + 0.1

    # The figure above it gives the three waits the same colours.
    above = page.request.get(page.locator("#fig-ageing img").evaluate("img => img.src"))
    drawn = [len(curve(decode(above.body()), c, panel=1)[0]) > 0 for c in range(5)]
    assert drawn == [False, False, True, True, True]


def test_13_the_clothes_lose_their_variety(visit):
    live = Live(visit("book/13-beyond-digits"))

    def share_of_two_commonest(steps):
        live.move_to("Gibbs steps", steps)
        return sum(map(int, re.findall(r"(\d+)%", live.value("Gibbs steps"))))

    live.promises("Which kinds survive?")
    assert share_of_two_commonest("1,000") > share_of_two_commonest("10") + 15
