import base64
import html
import re

import matplotlib
import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import random_rbm
from rbm_tutor import figures
from rbm_tutor.figures import frame
from rbm_tutor.metrics import Estimate

AWKWARD = r"_costs $5 or $\frac </script><b>"


def test_points_carry_their_error_bars_and_labels_keep_their_colour():
    first = figures.Panel("x", "y").points([1, 2], [Estimate(3, 0.5), Estimate(4, 0.25)], "a")
    second = figures.Panel("x", "y").line([0, 1], [0, 1], "b").line([0, 1], torch.ones(2), "a")
    left, right = figures.plot(first, second).axes
    bars = left.containers[0].lines[2][0].get_segments()
    assert [bar[:, 1].tolist() for bar in bars] == [[2.5, 3.5], [3.75, 4.25]]
    assert left.lines[0].get_color() == right.lines[1].get_color() != right.lines[0].get_color()


def test_text_is_drawn_as_written_and_global_settings_stay():
    before = dict(matplotlib.rcParams)
    panel = figures.Panel(AWKWARD, "y", title=AWKWARD).line([1], [1], AWKWARD).note(1, 1, AWKWARD)
    for figure in [
        figures.plot(panel),
        figures.plot(figures.Panel("", "").bars([AWKWARD], [1])),
        figures.images({AWKWARD: torch.ones(1, 4)}, titles=[AWKWARD]),
    ]:
        assert figure._repr_png_().startswith(b"\x89PNG")  # as TeX, it would not parse
        texts = [t for t in figure.findobj(matplotlib.text.Text) if t.get_text() == AWKWARD]
        assert texts and not any(text.get_parse_math() for text in texts)
    assert dict(matplotlib.rcParams) == before


def test_images_are_row_major_and_need_a_shape_unless_square():
    figure = figures.images(torch.arange(6.0)[None], (2, 3))
    assert figure.axes[0].images[0].get_array().tolist() == [[0, 1, 2], [3, 4, 5]]
    with pytest.raises(ValueError, match="Pass its shape"):
        figures.images(torch.ones(1, 6))


def test_the_state_histogram_counts_states():
    states = torch.tensor([[0, 0, 1, 1]] * 3 + [[1, 0, 0, 0]])
    bars = figures.state_histogram(states, torch.ones(16) / 16).axes[0].patches
    assert {i: bar.get_height() for i, bar in enumerate(bars) if bar.get_height()} == {
        3: 0.75,
        8: 0.25,
    }


def test_a_live_figure_is_a_sandboxed_page_in_which_text_stays_text():
    figure = frame.build(AWKWARD, [], {"name": AWKWARD}, figures.network(2, 2), 100)
    assert figure.document.count("</script>") == 1
    assert "<b>" not in figure.document
    bundle = figure._repr_mimebundle_()
    assert 'sandbox="allow-scripts"' in bundle["text/html"]
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', bundle["text/html"])[1]) == figure.document
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")


def test_packed_weights_keep_four_digits():
    weight = random_rbm().weight.detach()
    packed = frame.pack(weight)
    unpacked = np.frombuffer(base64.b64decode(packed["base64"]), "<i2") * packed["scale"]
    np.testing.assert_allclose(unpacked, weight.flatten(), atol=2e-5 * weight.abs().max())


def test_a_live_figure_refuses_a_model_whose_formulas_it_does_not_know():
    with pytest.raises(TypeError, match="runs a BernoulliRBM"):
        figures.live_histogram(rt.ConditionalRBM(4, 2, 2))


def test_source_is_the_running_code_without_its_docstring():
    listing = figures.source(rt.BernoulliRBM.visible_mean).data
    assert listing.splitlines()[1:-1] == [
        "def visible_mean(self, h: Tensor) -> Tensor:",
        "    return self.visible.mean(self.visible_field(h))",
    ]


def test_sliders_start_at_the_defaults_and_call_the_function():
    calls = []

    @figures.explore(a=[1, 2, 3], b=["x", "y"])
    def show(a=2, b="y"):
        calls.append((a, b))

    show.widget.children[0].value = 3
    assert calls[-1] == (3, "y")


def test_a_band_spans_the_runs():
    axes = figures.plot(figures.Panel("x", "y").band([0, 1], [[1, 2], [3, 8]])).axes[0]
    assert axes.lines[0].get_ydata().tolist() == [2, 5]
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {1, 2, 3, 8}


def test_text_in_a_table_stays_text():
    markdown_it = pytest.importorskip("markdown_it", reason="the book extra is not installed")
    text = AWKWARD + " a|b *c* [d](e)"
    page = markdown_it.MarkdownIt("commonmark").enable("table")
    rendered = page.render(figures.table("name", {"row": {"value": text}}).data)
    assert re.findall("<td>(.*)</td>", rendered) == ["row", html.escape(text)]


def drawn_text(figure):
    assert figure._repr_png_().startswith(b"\x89PNG")
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text)]


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (0, "0"),
        (0.0, "0.0"),
        (np.int64(37), "37"),
        (np.float32(0.37), "0.37"),
        (torch.tensor(0), "0"),
        (torch.tensor(0.37, requires_grad=True), "0.37"),
    ],
    ids=repr,
)
def test_a_number_serves_as_any_title_or_label(number, shown):
    x, points = [1, 2], np.eye(2)
    for method in ("line", "points", "exact"):
        figure = figures.plot(getattr(figures.Panel("", ""), method)(x, x, number))
        assert [text.get_text() for text in figure.legends[0].get_texts()] == [shown]

    panel = figures.Panel(number, number, title=number).bars([number], [1]).note(0, 0, number)
    figure = figures.plot(panel.band(x, [x], number).histogram(x, number).mark(x=1, label=number))
    [axes], [entry] = figure.axes, figure.legends[0].get_texts()
    places = [axes.xaxis.label, axes.yaxis.label, axes.title, axes.get_yticklabels()[0], entry]
    assert {text.get_text() for text in [*places, axes.texts[-1]]} == {shown}
    assert shown in drawn_text(figure)

    grid = figures.images({number: torch.ones(1, 4)}, titles=[number])
    assert drawn_text(grid).count(shown) >= 2
    assert figures.projections(points, {number: points}).axes[0].get_title() == shown
    assert figures.table(number, {number: {number: number}}).data.count(f"| {shown} ") == 4
    live = figures.live_frames(number, {number: grid}, description=number)
    assert f'"name": "{shown}", "description": "{shown}", "values": ["{shown}"]' in live.document
    assert f'title="{shown}"' in live._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize("kind", [list, np.array, torch.tensor])
def test_a_data_sets_labels_serve_as_titles_and_names(kind):
    labels = kind([0, 7])
    [grid] = figures.images(torch.ones(2, 4), titles=labels).axes
    [bars] = figures.plot(figures.Panel("", "").bars(labels, [1, 2])).axes
    [first] = figures.images(torch.ones(1, 4), titles=labels[0]).axes
    ticks = [*grid.get_xticklabels(), *bars.get_yticklabels(), *first.get_xticklabels()]
    assert [tick.get_text() for tick in ticks] == ["0", "7", "0", "7", "0"]


def test_one_step_is_singular():
    run = ([1, 2, 3, 4, 5, 1000], torch.ones(6), torch.ones(6, 1, 4))
    still = figures.live_generation({"RBM": {10: run}}, perfect=0.1).still
    assert {"1 step", "1,000 steps"} <= set(drawn_text(still))
