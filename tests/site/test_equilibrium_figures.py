import numpy as np
import pytest

from live_driver import Live
from rbm_tutor.experiments import load_record

pytestmark = pytest.mark.site


def test_the_three_sliders_show_the_recorded_samples_and_errors(visit):
    record, live = load_record("memory-mnist"), Live(visit("book/11-memory"))
    live.frame.wait_for_function("readout.textContent && all.every((run) => run.bytes)")
    ages = sorted({run["age"] for run in record.runs})
    for machine, k, age, at in [(0, 10, 10_000, 5), (2, 100, 1000, 11), (1, 50, 5000, 23)]:
        live.slide("Machine", machine)
        live.slide("Age", ages.index(age))
        live.slide("Generation time", at)
        where = {"scheme": "Rdm", "k": k, "age": age}
        [times], [errors] = (record.values(name, **where) for name in ("times", "second_moment"))
        assert live.numbers() == pytest.approx([-k, age, times[at], 1e5 * errors[at]], abs=0.051)
        samples = record.load("samples_from_noise", **where)[at] / 255
        for n in (0, 7):
            np.testing.assert_allclose(live.picture(n), samples[n], atol=0.01)


def test_the_sliders_offer_only_what_was_recorded_and_name_what_is_shown(visit):
    live = Live(visit("book/11-memory"))
    live.frame.wait_for_function("readout.textContent && all.every((run) => run.bytes)")

    def shown():
        age, time = (int(live.value(name).replace(",", "")) for name in ("Age", "Generation time"))
        assert live.numbers()[1:3] == [age, time]
        return age, time

    live.frame.get_by_role("slider", name="Generation time").press("End")
    assert shown() == (10_000, 10_000)
    live.move_to("Machine", "Rdm-100")
    live.frame.get_by_role("slider", name="Age").press("End")
    assert shown() == (5000, 10_000)
    live.move_to("Age", "300")
    assert shown() == (300, 1000)


@pytest.mark.parametrize("page", ["10-judging", "12-mixing", "13-beyond-digits"])
def test_the_slider_changes_the_picture_by_keyboard(visit, page):
    frame = Live(visit(f"book/{page}")).frame
    shown = []
    for key in ("Home", "ArrowRight", "End"):
        frame.get_by_role("slider").press(key)
        shown.append(frame.locator("img").get_attribute("src"))
    assert len(set(shown)) == 3
