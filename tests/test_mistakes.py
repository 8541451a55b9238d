"""Every argument of every public function, given each of the wrong things that a beginner gives."""

import copy
import inspect
import math
import re
import traceback
from functools import wraps
from itertools import pairwise
from numbers import Number
from pathlib import Path

import pytest
import torch

import rbm_tutor as rt
from helpers import ROOT, assert_same_model, bits, random_rbm
from rbm_tutor import _checks, metrics, theory, units
from rbm_tutor.experiments import load_record

X, Y = bits(4).float(), torch.arange(16) % 2
SPINS, DATA = 2 * X - 1, rt.data.Dataset(X, Y)
RBM, CONDITIONAL, DREAMER = random_rbm(4, 3), random_rbm(4, 3, 2), rt.DreamingBM(4, 2, seed=0)
GLASS = rt.BoltzmannMachine.from_couplings(0.1 * (1 - torch.eye(4)))
LETTERS = rt.RBM(units.Categorical(2, 2), units.ReLU(2), seed=0)
REAL = rt.RBM(units.Gaussian(4), units.Spin(2), seed=0)
ONE_HOT = torch.eye(2)[X[:, :2].long()].flatten(1)
LATTICE, MEMORY = rt.Ising(4), rt.Hopfield(SPINS[:2])
SERIES = torch.randn(200, generator=torch.Generator().manual_seed(0))
RUN = rt.sampling.Recording(SERIES[:, None], SERIES[:, None], None, 2.0, 16)
CHAINS = {"start": 2, "temperature": 2.0, "sweeps": 1, "seed": 0}
GIBBS = {"model": CONDITIONAL, "start": X, "labels": Y, "clamp": X[3], "backend": "reference"}
PAIR = {"generated": X, "real": X.flip(0)}
SETS = {"extractor": RBM, "reference": DATA, "test": DATA}
PLAIN = {"backend": "reference"}
TRAINING = {"updates": 1, "batch_size": 2, "lr": 0.1, "seed": 0}
SHORT = {"chains": 2, "n_temperatures": 1, "seed": 0}


@wraps(rt.train)
def train(model, **arguments):
    return rt.train(copy.deepcopy(model), **arguments, progress=False)


@wraps(rt.sample_at)
def sample_at(**arguments):
    return list(rt.sample_at(**arguments))


def fit(model=RBM, data=X, **arguments):
    return train(model, data=data, scheme=rt.PCD(1), **TRAINING | arguments)


def estimates(*values):
    return [metrics.Estimate(value, 0.01) for value in values]


CALLS = [
    (rt.Ising, {"size": 4, "dim": 2, "coupling": 1, "field": 0}),
    (rt.BernoulliRBM, {"n_visible": 4, "n_hidden": 3, "seed": 0}),
    (rt.ConditionalRBM, {"n_visible": 4, "n_hidden": 3, "n_labels": 2}),
    (rt.GaussianHiddenRBM, {"n_visible": 4, "n_hidden": 3, "temperature": 1}),
    (rt.DreamingBM, {"n_visible": 4, "n_hidden": 3, "dreaming_time": 1}),
    (rt.Hopfield, {"patterns": SPINS, "dreaming_time": 1}),
    *((kind, {"n": 4}) for kind in (units.Binary, units.Spin, units.Gaussian, units.ReLU)),
    (units.Categorical, {"n": 4, "q": 3}),
    (rt.RBM, {"visible": units.Gaussian(4), "hidden": units.Binary(3)}),
    (rt.BoltzmannMachine, {"n": 4}),
    (rt.BoltzmannMachine.from_couplings, {"couplings": 1 - torch.eye(4), "field": X[1]}),
    (rt.PCD, {"k": 1}),
    (GLASS.energy, {"spins": SPINS}),
    (REAL.free_energy, {"v": X}),
    (LATTICE.energy, {"spins": torch.ones(4, 4)}),
    (MEMORY.overlaps, {"spins": SPINS}),
    (RBM.energy, {"v": X, "h": X[:, :3]}),
    (CONDITIONAL.free_energy, {"v": X, "labels": Y}),
    (DREAMER.energy, {"v": SPINS, "h": X[:, :2]}),
    (DREAMER.start_at_class_means, {"v": SPINS, "labels": Y}),
    (rt.metropolis, {"model": LATTICE} | CHAINS | PLAIN),
    (rt.single_site_metropolis, {"model": LATTICE} | CHAINS),
    (rt.wolff, {"model": LATTICE} | CHAINS),
    (rt.glauber, {"model": MEMORY} | CHAINS | PLAIN),
    (rt.glauber, {"model": GLASS} | CHAINS | PLAIN),
    (
        rt.record,
        {"model": LATTICE, "start": 2, "temperature": 2, "samples": 1, "burn_in": 0, "thin": 1}
        | {"sampler": rt.wolff},
    ),
    (rt.sample, GIBBS | {"steps": 1, "seed": 0}),
    *(
        (rt.sample, {"model": model, "start": 2, "steps": 1} | PLAIN)
        for model in (GLASS, LETTERS, REAL)
    ),
    (rt.sample_exact, {"model": CONDITIONAL, "n": 2, "label": 0}),
    (rt.sample_exact, {"model": REAL, "n": 2}),
    (sample_at, {"model": RBM, "start": 2, "times": [1]}),
    (train, {"model": CONDITIONAL, "data": X, "labels": Y, "scheme": rt.CD(1)} | TRAINING | PLAIN),
    *(
        (train, {"model": model, "data": data, "scheme": rt.PCD(1)} | TRAINING | PLAIN)
        for model, data in ((GLASS, SPINS), (LETTERS, ONE_HOT), (REAL, X))
    ),
    (train, {"model": DREAMER, "data": SPINS, "labels": Y, "scheme": rt.CD(1)} | TRAINING),
    (rt.save, {"model": RBM, "path": "model"}),
    (rt.load, {"path": ROOT / "tests/training/formats/v1-model.safetensors"}),
    (load_record, {"name": "dreaming-capacity", "folder": None}),
    (metrics.log_partition, {"model": CONDITIONAL, "method": "exact", "label": 0}),
    (metrics.log_partition, {"model": RBM, "method": "ais", "base": X} | SHORT | PLAIN),
    (metrics.log_partition, {"model": GLASS, "method": "reverse-ais", "base": SPINS} | SHORT),
    (metrics.log_likelihood, {"model": CONDITIONAL, "v": X, "labels": Y, "seed": 0}),
    (metrics.pseudo_likelihood, {"model": CONDITIONAL, "v": X, "labels": Y, "units": 1}),
    (metrics.pseudo_likelihood, {"model": LETTERS, "v": ONE_HOT}),
    (metrics.classify, {"model": CONDITIONAL, "v": X, "offsets": [0, 0]}),
    (metrics.fit_label_offsets, {"model": CONDITIONAL, "v": X, "labels": Y}),
    (metrics.knn_accuracy, SETS | {"k": 1}),
    (metrics.second_moment_error, PAIR),
    (metrics.third_moment_error, PAIR | {"units": 3}),
    (metrics.adversarial_accuracy, PAIR),
    (metrics.entropy_gap, PAIR),
    (metrics.energy_error, PAIR | {"model": RBM}),
    (metrics.spectrum_error, PAIR | {"image_shape": (2, 2)}),
    (metrics.frechet_distance, PAIR | {"extractor": torch.tanh}),
    (metrics.train_classifier, {"data": rt.data.Dataset(X, Y, (2, 2)), "updates": 5}),
    (metrics.log_times, {"steps": 3}),
    (metrics.project, {"v": X, "onto": RBM, "directions": 1}),
    (metrics.diagnose, {"model": RBM, "data": X.repeat(2, 1), "steps": 10, "chains": 10}),
    (
        metrics.follow_chains,
        {
            "model": RBM,
            "start": 16,
            "real": X,
            "steps": 1,
            "test": X,
            "only": None,
            "log_z": 0,
            "extractor": torch.tanh,
        },
    ),
    (metrics.two_time_autocorrelation, {"model": RBM, "start": X, "waits": [1], "lags": [1]}),
    (metrics.mixing_time, {"lags": [1, 2, 3], "rho": [0.3, 0.1, 0.01]}),
    (
        metrics.thermalization_time,
        {"model": RBM, "from_noise": {1: X, 4: X}, "from_data": {1: X, 4: X}},
    ),
    (rt.parallel_tempering, {"model": RBM, "start": 2, "steps": 2, "betas": [0.5, 1]} | PLAIN),
    (rt.parallel_tempering, {"model": GLASS, "start": 2, "steps": 2, "betas": [0.5, 2]} | PLAIN),
    (rt.data.random_patterns, {"n_patterns": 2, "n_spins": 3}),
    (rt.data.noisy_copies, {"patterns": SPINS, "copies": 1, "noise": 0.1}),
    (DATA.to, {"device": "cpu"}),
    (DATA.binarize, {"method": "threshold", "threshold": 0.5}),
    (DATA.binarize, {"method": "stochastic"}),
    (rt.data.Dataset(X, Y, (2, 2)).binarize, {"method": "local-mean", "window": 3}),
    (metrics.autocorrelation, {"series": SERIES}),
    (metrics.autocorrelation_time, {"series": SERIES}),
    (metrics.mean_with_error, {"series": SERIES}),
    (metrics.jackknife, {"statistic": torch.mean, "series": SERIES}),
    (metrics.energy, {"run": RUN}),
    (metrics.magnetization, {"run": RUN}),
    (metrics.susceptibility, {"run": RUN}),
    (metrics.specific_heat, {"run": RUN}),
    (metrics.binder_cumulant, {"run": RUN}),
    (
        metrics.binder_crossing,
        {"temperatures": [1, 2, 3], "small": estimates(3, 2, 1), "large": estimates(4, 2.5, 0)},
    ),
    (theory.all_states, {"n": 2}),
    (theory.state_index, {"states": X}),
    (theory.exact_ising, {"size": 2, "dim": 2, "coupling": 1, "field": 0, "temperature": 2}),
    (theory.onsager_energy, {"temperature": 2}),
    (theory.onsager_magnetization, {"temperature": 2}),
    (theory.onsager_specific_heat, {"temperature": 2}),
    (theory.finite_lattice_energy, {"size": 4, "temperature": 2}),
    (theory.hopfield_overlap, {"load": 0.05, "temperature": 1}),
    (theory.hopfield_capacity, {"temperature": 0}),
    (theory.hopfield_first_order_load, {"temperature": 1}),
    (theory.hopfield_glass_temperature, {"load": 0.05}),
    (theory.dreaming_capacity, {"dreaming_time": 1}),
]

EMPTY, FEWER = X[:0], X[:3]
WRONG = {str(value): value for value in (0, -1, 2.5, 3.0, math.nan, math.inf, None, True)}
WRONG |= {"vast": 10**13, "text": "many", "[]": [], "ragged": [[1, 0], [1]], "dict": {"a": 1}}
WRONG |= {"row": X[0], "empty": EMPTY, "narrow": X[:3, :2], "fewer": FEWER, "nans": X * math.nan}
WRONG |= {"pixels": 255 * X, "rbm": RBM, "lattice": LATTICE, "class": rt.BernoulliRBM}
WRONG |= {"scheme": rt.CD(1)}
# A vast number of these is only a long wait, which Ctrl-C ends.
PATIENT = {"sweeps", "steps", "burn_in", "thin", "updates", "n_temperatures", "k"}
# Functions are called as they are: what goes wrong inside them is theirs to say.
FUNCTIONS = {"sampler", "monitor", "statistic", "extractor", "stop", "lr"}

# The values of WRONG that are right after all, by argument. Any other must be refused.
POSITIVE = "2.5 3.0 True vast"  # Python counts True as 1
REAL_NUMBER, TABLE = f"0 -1 {POSITIVE}", "[] row empty narrow fewer pixels"
RIGHT = {
    **dict.fromkeys(["coupling", "field", "log_z"], REAL_NUMBER),
    **dict.fromkeys(["dreaming_time", "lr", "weight_decay", "load"], f"0 {POSITIVE}"),
    **dict.fromkeys(["sweeps", "burn_in", "momentum", "threshold", "label"], "0"),
    **dict.fromkeys(["labels", "noise"], "0 True"),  # one label serves all the rows
    **dict.fromkeys(["checkpoint_every", "measure_every", "units"], "vast"),  # as an upper limit
    **dict.fromkeys(["generated", "real", "test", "start", "base", "data", "v"], "fewer"),
    **dict.fromkeys(["only", "times"], "[] empty"),
    **dict.fromkeys(["checkpoint", "path"], "text"),
    "temperature": POSITIVE,
    "seed": "0 -1 True vast",
    "clamp": "row",
    "device": "None",
    "onto": "fewer rbm",
    "scheme": "scheme",
    "series": "fewer pixels",  # one column a chain
    "snapshots": "True [] empty",
    "states": "empty narrow fewer",
}
UNREAD = " ".join(WRONG)
# More of them, for the calls whose names match.
RIGHT_IN = [
    ("metropolis|wolff|record|tempering|save", "model", "lattice"),
    ("sample|train|partition|pseudo|energy_error|diagnose|follow|time|temper|save", "model", "rbm"),
    ("^sample-", "steps", "0"),
    ("from_couplings", "field", "row"),
    ("^Hopfield$", "dreaming_time", "inf"),
    ("glauber", "temperature", "0"),
    ("jackknife", "series", "row narrow"),
    ("Gaussian,Spin", "(data|start)", "pixels"),
    # These hold no tensor of that size.
    ("^(Binary|Spin|Categorical|Ising)$", "(n|q|size)", "vast"),
    # The theory works entry by entry.
    ("hopfield_|dreaming_capacity", "(load|temperature|dreaming_time)", f"0 {TABLE}"),
    ("onsager|finite_lattice", "temperature", "[] empty"),
    # A model's equations run in every step, and so look at shapes but not at values.
    (r"\.(free_)?energy|overlaps", "(v|spins)", "row empty fewer"),
    (r"\.(free_)?energy", "(v|spins)", "nans pixels"),
    # Arguments that the chosen method has no use for.
    ("log_partition.exact", "(chains|n_temperatures|base|backend|seed)", UNREAD),
    ("pseudo_likelihood.*Categorical", "seed", UNREAD),
    ("binarize.(threshold|stochastic)", "window", UNREAD),
    ("binarize.(threshold|local)", "seed", UNREAD),
    ("binarize.(stochastic|local)", "threshold", UNREAD),
    ("DreamingBM.energy", "labels", UNREAD),
]


def title(function, good):
    """The function's name, and what sets this call of it apart."""
    model = good.get("model")
    kinds = [model.visible, model.hidden] if type(model) is rt.RBM else [model] * bool(model)
    words = [good.get("method"), ",".join(type(kind).__name__ for kind in kinds)]
    return "-".join([function.__qualname__, *filter(None, words)])


def is_right(call, name, word):
    further = (
        words
        for where, which, words in RIGHT_IN
        if re.search(where, call) and re.fullmatch(which, name)
    )
    return word in " ".join([RIGHT.get(name, ""), *further]).split()


def mistakes(function, good):
    """Named changes to the ``good`` arguments: any one wrong, or two of the first three swapped."""
    for name, parameter in inspect.signature(function).parameters.items():
        # A switch is read by its truth, as everywhere in Python.
        if parameter.annotation is bool or parameter.kind is parameter.VAR_KEYWORD:
            continue
        for word, wrong in WRONG.items():
            is_long = word == "vast" and name in PATIENT
            is_called = name in FUNCTIONS and callable(wrong)
            if not (is_long or is_called or wrong is parameter.default):
                yield name, word, {name: wrong}
    for a, b in pairwise(list(good)[:3]):
        if not is_alike(good[a], good[b]):
            yield a, f"swapped with {b}", {a: good[b], b: good[a]}


def is_alike(a, b):
    """Two numbers, two tables or two layers can change places without anyone knowing."""
    kinds = (Number, torch.Tensor, list, dict, units.Layer, rt.data.Dataset)
    return any(isinstance(a, kind) and isinstance(b, kind) for kind in kinds)


def is_helpful(error, change, good):
    """Whether the package raised it on purpose, in a few words that say what is at fault."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = Path(rt.__file__).parent in Path(last.filename).parents and "raise " in last.line
    # A file is named by its path. Good rows or a good model can still clash with other arguments.
    words = [*change, *(value for value in change.values() if isinstance(value, str))]
    if any(value is RBM or value is FEWER or value is EMPTY for value in change.values()):
        words += ["labels", *{"data", "base", "betas"} & good.keys()]
    return is_ours and len(str(error)) < 600 and re.search(rf"\b({'|'.join(words)})\b", str(error))


def faults(function, good):
    """The mistakes that pass in silence, and those that get an error which is no help."""
    call = title(function, good)
    for name, word, change in mistakes(function, good):
        try:
            function(**good | change)
        except Exception as error:
            if not is_helpful(error, change, good):
                yield f"{name}={word}: {error!r:.200}"
        else:
            if not is_right(call, name, word):
                yield f"{name}={word} is accepted"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("function", "good"), CALLS, ids=[title(*call) for call in CALLS])
def test_a_mistake_is_refused_and_named_in_a_few_words(function, good, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function(**good)
    found = list(faults(function, good))
    assert not found, "\n".join(found)


def test_a_function_without_checks_would_be_caught():
    def careless(steps):
        return range(steps)

    found = list(faults(careless, {"steps": 1}))
    assert {"steps=-1 is accepted", "steps=True is accepted"} <= set(found)
    assert any(fault.startswith("steps=2.5: TypeError") for fault in found)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RBM.to("cuda:99"), "'cuda:99' cannot be used here. Try 'cpu'"),
        (lambda: RBM.to(device="gpu"), "'gpu' cannot be used"),
        (lambda: LATTICE.to(torch.device("xla"), torch.float64), "'xla' cannot be used"),
        (lambda: rt.train(RBM, X, rt.CD, **TRAINING), r"Make one with CD\(\.\.\.\)"),
        (lambda: rt.sample(RBM, 2, steps=1e3), r"not 1000.0. Convert it with int\(\)"),
        (lambda: rt.sample(RBM, X[0], steps=1), r"pass start\[None\]"),
        (lambda: rt.sample(RBM, 2, steps=1, seed=2**64), "seed must be at most"),
        (lambda: RBM.hidden_mean(DATA), r"pass its \.x"),
        (lambda: RBM(X), "hidden_mean"),
        (lambda: rt.train(RBM, X, rt.CD(), monitor=lambda m: 1, **TRAINING), "a dictionary"),
        (lambda: rt.train(RBM, X, rt.CD(), monitor=lambda m: {"x": X}, **TRAINING), "for 'x'"),
        (lambda: metrics.jackknife(torch.abs, SERIES[:160]), "statistic must return a single"),
        (lambda: metrics.knn_accuracy(lambda x: x[0], DATA, DATA), "into as many rows"),
        (lambda: fit(weights=-X[:, 0]), "weights must be finite, not below 0"),
        (lambda: fit(weights=0 * Y), "not all 0"),
        (lambda: fit(weights=Y / 0), "weights must be finite"),
        (lambda: fit(CONDITIONAL, labels=Y, weights=Y), "all the examples of a label"),
        (lambda: fit(CONDITIONAL, labels=Y, chains=1), "at least the number of labels"),
        (lambda: fit(lr=lambda t: 0.25 - 0.1 * t, updates=3), r"lr\(3\) must be at least 0"),
        (lambda: fit(lr=lambda: 0.1), "function of the update"),
        (lambda: fit(rates={"weight": -1}), r"rates\['weight'\]"),
        (lambda: fit(resume=fit()), "counts them too"),
        (lambda: fit(resume=fit(), updates=2, chains=3), "chains=2"),
        (lambda: fit(resume=rt.History()), "a history that train returned"),
        (lambda: fit(LETTERS), "one-hot"),
        (lambda: fit(GLASS), r"2 \* x - 1"),
        (lambda: fit(REAL, 1 / X), "must be finite"),
        (lambda: fit(rt.RBM(units.ReLU(4), units.Binary(2)), SPINS), "at least 0"),
        (lambda: rt.RBM(units.Binary, units.Binary(2)), r"Make one with Binary\(\.\.\.\)"),
        (lambda: rt.BoltzmannMachine.from_couplings(torch.ones(3, 3).triu(1)), "symmetric"),
        (lambda: rt.sample(LETTERS, ONE_HOT, steps=1, clamp=X[1]), "all the letters of a site"),
        (lambda: rt.sample_exact(rt.BernoulliRBM(40, 40), 1), r"2\^40 states"),
        (lambda: rt.sample_exact(rt.RBM(units.ReLU(2), units.Gaussian(2)), 1), "discrete"),
        (lambda: metrics.log_partition(RBM, method="reverse-ais"), "base"),
        (lambda: metrics.pseudo_likelihood(REAL, X), "discrete"),
    ],
)
def test_the_fix_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_cuda_is_refused_where_there_is_none():
    with pytest.raises(ValueError, match="'cuda' cannot be used here"):
        RBM.cuda()


@pytest.mark.parametrize(
    "call",
    [
        lambda: rt.BernoulliRBM(1000, 1000),
        lambda: rt.DreamingBM(2, 1000),
        lambda: rt.glauber(rt.Hopfield(torch.ones(1, 1000)), 1, temperature=0, sweeps=1),
        lambda: rt.metropolis(rt.Ising(100, 3), 1, temperature=2, sweeps=1),
        lambda: rt.record(rt.Ising(100), 2, temperature=2, samples=100, keep_states=True),
        lambda: rt.sample(RBM, 10**5, steps=1),
        lambda: rt.train(RBM, X, rt.CD(), updates=1, batch_size=10**5, lr=0.1),
        lambda: rt.load("large"),
    ],
)
def test_what_memory_cannot_hold_is_refused(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rt.save(rt.BernoulliRBM(500, 500), "large")
    monkeypatch.setattr(_checks, "memory", lambda: 10**6)
    with pytest.raises(ValueError, match=r"would need [\d.]+ GB, and this computer has 0.001 GB"):
        call()


def test_a_tilde_means_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    rt.save(RBM, "~/model")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert_same_model(rt.load("~/model"), RBM)
