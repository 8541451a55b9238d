"""The playground: its arithmetic against the package's, and its page against its own words."""

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, bits, exact_p, log_weights, random_rbm
from live_driver import Live

pytestmark = pytest.mark.site
NAMES = {"W": "weight", "b": "visible_bias", "c": "hidden_bias"}
SMALL = {"hidden": 3, "batchSize": 10_000, "samples": 10_000, "times": [1, 3]}
UPRIGHT, LEVEL = [(0.5, 0.15), (0.5, 0.85)], [(0.15, 0.5), (0.85, 0.5)]
# Each test starts the numbers afresh. In a typed array, xorshift is as fast as the browser's own.
RESEED = """() => {
    const s = Int32Array.of(123456789, 362436069, 521288629, 88675123);
    Math.random = () => {
        const t = s[0] ^ (s[0] << 11);
        s[0] = s[1]; s[1] = s[2]; s[2] = s[3];
        s[3] ^= (s[3] >>> 19) ^ t ^ (t >>> 8);
        return s[3] / 2 ** 32 + 0.5;
    };
}"""


class Playground(Live):
    def choose(self, name, value):
        self.frame.get_by_role("combobox", name=name).select_option(str(value))

    def finish(self):
        """Train without frames and measure only at the end, to save time. Gives the errors."""
        self.frame.evaluate("""() => {
            settings.ages.splice(0, settings.ages.length - 1);
            while (!finished()) job.next();
            draw();
        }""")
        return self.errors()

    def errors(self, age=-1):
        points = self.frame.evaluate(f"run.curves.at({age}).points.map((p) => [p.t, p.error])")
        return dict(points)

    def best_time(self):
        """As the line of text gives it."""
        return self.numbers()[2]

    def pictures(self, name):
        red = self.frame.get_by_role("img", name=name).evaluate_all(
            "all => all.map((c) => [...c.getContext('2d').getImageData(0, 0, 12, 12).data])"
        )
        return (238 - np.array(red)[:, ::4]) / 211


@pytest.fixture(scope="module")
def shared(visitor):
    """One page, from a folder and with no network."""
    with visitor() as visit:
        yield Playground(visit("book/playground", folder=True, offline=True))


@pytest.fixture
def live(shared):
    """That page, at its first settings."""
    shared.frame.evaluate(RESEED)
    for name, value in [("Data", "All digits"), ("Scheme", "Rdm"), ("Steps", 5), ("Hidden", 32)]:
        shared.choose(name, value)
    return shared


def with_training(live, code, model, images, **settings):
    """Evaluate ``code``, in which ``training`` is a Training and ``machine`` equals ``model``."""
    live.frame.evaluate(RESEED)
    parameters = {short: getattr(model, name).tolist() for short, name in NAMES.items()}
    return live.frame.evaluate(
        f"""([parameters, images, settings]) => {{
            const training = new Training(images, settings);
            const machine = Object.assign(training.machine, parameters);
            const text = (rows) => rows.flat().join("");
            {code}
        }}""",
        [parameters, images.tolist(), SMALL | settings],
    )


def rows(text):
    return torch.tensor(list(map(int, text))).view(-1, 5)


def after_steps(model, p, steps):
    """The exact distribution of chains that start with the distribution ``p``."""
    log_joint = log_weights(model).detach()
    return p @ torch.linalg.matrix_power(log_joint.softmax(1) @ log_joint.softmax(0).T, steps)


def test_long_chains_follow_the_exact_distribution(shared):
    model = random_rbm()
    code = "return text(repeat(10000, () => machine.gibbs(machine.noise(), 40)))"
    assert_follows(rows(with_training(shared, code, model, bits(5))), exact_p(model))


@pytest.mark.parametrize(("scheme", "steps"), [("CD", 1), ("PCD", 2), ("Rdm", 1)])
def test_each_scheme_starts_its_chains_where_it_should(shared, scheme, steps):
    model, image = random_rbm(scale=2), bits(5)[9:10]
    code = "training.update(0); training.update(0); return text(training.chains)"
    chains = rows(with_training(shared, code, model, image, scheme=scheme, k=1))
    start = torch.full((32,), 1 / 32) if scheme == "Rdm" else torch.eye(32)[9]
    assert_follows(chains, after_steps(model, start.double(), steps))


def test_the_curve_is_measured_at_the_times_that_it_names(shared):
    model = random_rbm(scale=2)
    code = """const seen = [];
        training.error = (chains) => seen.push(text(chains));
        Array.from(training.measure());
        return seen;"""
    for t, chains in zip(SMALL["times"], with_training(shared, code, model, bits(5)), strict=True):
        assert_follows(rows(chains), after_steps(model, torch.full((32,), 1 / 32).double(), t))


def test_an_update_follows_the_packages_gradient(shared):
    model, images = random_rbm().double(), bits(5)[[1, 3, 3, 9, 14, 22, 31, 4, 5, 17]]
    code = """machine.ascend(machine.gradient(images.slice(0, 6), images.slice(6)), 0.3);
        return { ...machine };"""
    moved = with_training(shared, code, model, images)
    gradient = model.gradient(images[:6], images[6:], centered=True)
    for short, name in NAMES.items():
        expected = getattr(model, name).detach() + 0.3 * gradient[name]
        np.testing.assert_allclose(moved[short], expected, atol=1e-12)


def test_the_first_biases_and_the_error_are_the_packages(live):
    images, b, error = live.frame.evaluate("""() => {
        const some = digits.slice(0, 150), training = new Training(some.slice(50), settings);
        return [some.map((v) => v.join("")), training.machine.b, training.error(some.slice(0, 50))];
    }""")
    x = torch.tensor([list(map(float, image)) for image in images]).double()
    model = rt.BernoulliRBM(144, 1).double()
    model.match_biases(x[50:])
    np.testing.assert_allclose(b, model.visible_bias.detach(), atol=1e-9)
    assert error == pytest.approx(rt.metrics.second_moment_error(x[:50], x[50:]), rel=1e-5)


def test_the_digits_are_the_bundled_ones_made_small(live):
    mnist = rt.data.load("mnist-10k")[:100]
    small = mnist.x.view(-1, 14, 2, 14, 2).mean((2, 4))[:, 1:-1, 1:-1].flatten(1).numpy()
    for data, kept in [("All digits", mnist.y < 10), ("Zeros and ones", mnist.y < 2)]:
        live.choose("Data", data)
        assert np.abs(live.pictures("Training image") - small[kept][:8]).max() < 0.61


@pytest.fixture(scope="module")
def played(visitor):
    """A page on which the first run has been played to its end, as a reader sees it."""
    with visitor() as visit:
        live = Playground(visit("book/playground"))
        live.frame.evaluate(RESEED)
        live.press("Play")
        live.frame.get_by_text("Finished").wait_for()
        yield live


def test_the_first_run_has_its_dip_at_k(played):
    errors, young, at_k = played.errors(), played.errors(0), played.pictures("Sample")
    assert played.best_time() == 5 and errors[100] > 3 * errors[5]
    assert max(young.values()) < 1.3 * min(young.values())
    played.frame.get_by_role("slider", name="Generation time").press("End")
    assert played.frame.get_by_text("t = 100").is_visible()
    assert (played.pictures("Sample") != at_k).any(1).all()


def test_training_moves_the_filters_and_can_be_paused_and_started_again(live):
    filters = live.pictures("Filter")
    live.press("Play")
    live.frame.wait_for_function("run.age > 10")
    live.press("Pause")
    age = live.frame.evaluate("run.age")
    live.page.wait_for_timeout(200)
    assert live.frame.evaluate("run.age") == age < 1000
    assert filters.shape == (32, 144) and (live.pictures("Filter") != filters).any(1).all()
    live.press("Start again")
    assert live.frame.get_by_text("age 0 of").is_visible()


def test_the_dip_follows_k_and_the_last_run_stays(live):
    for k in (2, 10):
        live.choose("Steps k", k)
        errors = live.finish()
        assert live.best_time() == k and min(errors[1], errors[100]) > 1.5 * errors[k]
    assert live.frame.get_by_text("last run: Rdm-2").is_visible()


@pytest.mark.parametrize("scheme", ["CD", "PCD"])
def test_cd_and_pcd_have_no_dip_and_are_slow(live, played, scheme):
    live.choose("Scheme", scheme)
    errors, rdm = live.finish(), played.errors()[5]
    assert live.best_time() >= 50
    assert min(errors[t] for t in errors if t < 50) > 1.5 * rdm
    assert errors[100] < 2.5 * rdm < errors[5]


def test_four_hidden_units_give_a_shallow_dip_before_k(live):
    live.choose("Hidden units", 4)
    errors = live.finish()
    least, floor = live.numbers()[3:]
    assert len(live.pictures("Filter")) == 4 and live.best_time() < 5
    assert least > 5 * floor and 1.2 < errors[100] / min(errors.values()) < 3


def test_the_machine_learns_two_drawn_bars(live):
    live.choose("Data", "My drawings")
    for stroke in (UPRIGHT, LEVEL):
        live.drag(stroke)
        live.press("Add")
    errors = live.finish()
    assert max(errors[t] for t in errors if t > 5) < errors[1] / 5
    ink = live.pictures("Sample").reshape(-1, 12, 12) > 0.5
    tall, wide = ink.sum(1).max(1) >= 7, ink.sum(2).max(1) >= 7
    assert min((tall & ~wide).sum(), (wide & ~tall).sum()) >= 2 and (tall ^ wide).sum() >= 12


def test_a_phone_draws_by_touch_and_keys_and_axe_finds_no_fault(visit):
    from axe_playwright_python.sync_playwright import Axe

    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
    live = Playground(visit("book/playground", color_scheme="null", **phone))
    live.frame.get_by_role("combobox", name="Data").press("End")
    pad, added = live.frame.get_by_role("application"), live.button("Remove this drawing")
    live.button("Add").tap()  # a blank pad adds nothing
    assert added.count() == 0 and live.frame.get_by_text("Draw a pattern").is_visible()
    pad.tap()
    live.button("Add").tap()
    for key in ["Space", *["ArrowDown"] * 3, "Tab"]:
        pad.press(key)
    live.page.keyboard.press("Enter")
    assert added.count() == 2
    assert np.reshape(live.picture(2), (12, 12))[6:10, 6].tolist() == [1] * 4
    assert live.frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for theme in ("light", "dark"):
        live.page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        live.frame.wait_for_function(f"matchMedia('(prefers-color-scheme: {theme})').matches")
        assert Axe().run(live.frame, "main").response["violations"] == []
    added.first.tap()
    added.first.press("Enter")
    assert live.frame.get_by_text("Draw a pattern").is_visible()
    assert not live.button("Play").is_visible()
