"""Code as a user of version 0.1.0 wrote it. It must keep working, so leave it as it is."""

import itertools
from pathlib import Path

import torch
from torch import nn

import rbm_tutor as rt
from rbm_tutor import metrics, theory

FILES = Path(__file__).parent / "files"
STATES = torch.tensor(list(itertools.product([0.0, 1.0], repeat=4)))
X = STATES[[12, 3, 12, 3, 13, 7, 8, 1, 14, 2, 12, 3]]
Y, SPINS = torch.arange(12) % 2, 2 * X - 1


class TernaryRBM(rt.TwoLayerModel):
    """E(v, h) = -hᵀWv - bᵀv - cᵀh, with each h in {-1, 0, 1}: the example of its docs."""

    def __init__(self, n_visible, n_hidden):
        super().__init__(n_visible, n_hidden)
        self.weight = nn.Parameter(0.1 * torch.randn(n_hidden, n_visible))
        self.visible_bias = nn.Parameter(torch.zeros(n_visible))
        self.hidden_bias = nn.Parameter(torch.zeros(n_hidden))

    def log_weights(self, v):
        """The field times each value of h, (n, n_hidden, 3)."""
        x = v @ self.weight.T + self.hidden_bias
        return torch.stack([-x, 0 * x, x], dim=-1)

    def energy(self, v, h, labels=None):
        return -v @ self.visible_bias - (h * self.log_weights(v)[..., 2]).sum(-1)

    def free_energy(self, v, labels=None):
        return -v @ self.visible_bias - self.log_weights(v).logsumexp(-1).sum(-1)

    def hidden_mean(self, v, labels=None):
        p = self.log_weights(v).softmax(-1)
        return p[..., 2] - p[..., 0]

    def visible_mean(self, h):
        return torch.sigmoid(h @ self.weight + self.visible_bias)

    def sample_hidden(self, v, generator, labels=None):
        p = self.log_weights(v).softmax(-1)
        return p.flatten(0, 1).multinomial(1, generator=generator).view(len(v), -1).to(p) - 1


class SparseRBM(rt.BernoulliRBM):
    """A Bernoulli RBM in which every hidden unit that is on pays a ``cost``."""

    def __init__(self, n_visible, n_hidden, cost=1.5):
        super().__init__(n_visible, n_hidden, seed=0)
        self.cost = cost

    def hidden_field(self, v, labels=None):
        return super().hidden_field(v, labels) - self.cost


class FromBlank(rt.Scheme):
    """The scheme of chapter 11."""

    def start(self, model, batch, chains, generator):
        return torch.zeros_like(batch)


def filled(model):
    """``model`` with parameters well away from zero, which need no random numbers."""
    for name, p in model.named_parameters():
        if p.ndim:
            p.data = torch.sin(len(name) + torch.arange(p.numel()) ** 2).view_as(p).to(p)
    return model


MODELS = {
    "ising": lambda: rt.Ising(2, 2, coupling=0.5, field=-0.25),
    "hopfield": lambda: rt.Hopfield(SPINS[[0, 4]], dreaming_time=2.0),
    "projector": lambda: rt.Hopfield(SPINS[[0, 4]], dreaming_time=float("inf")),
    "bernoulli": lambda: filled(rt.BernoulliRBM(4, 3, seed=0)),
    "double": lambda: filled(rt.BernoulliRBM(4, 3, seed=0)).double(),
    "conditional": lambda: filled(rt.ConditionalRBM(4, 3, 2, seed=0)),
    "gaussian": lambda: filled(rt.GaussianHiddenRBM(4, 2, temperature=0.75, seed=0)),
    "dreaming": lambda: filled(rt.DreamingBM(4, 2, temperature=0.75, dreaming_time=1.5, seed=0)),
    "ternary": lambda: filled(TernaryRBM(4, 2)),
    "sparse": lambda: filled(SparseRBM(4, 3, cost=2.0)),
}

# Each checkpoint was written after 4 updates: its model, and the arguments of ``train``.
RUNS = {
    "pcd": ("bernoulli", X, rt.PCD(2), {"momentum": 0.5, "weight_decay": 0.01}),
    "plain": ("double", X, rt.Rdm(3), {"centered": False, "max_steps": {"weight": 0.01}}),
    "conditional": ("conditional", X, rt.CD(1), {"labels": Y, "rates": {"label_weight": 0.3}}),
    "supervised": ("gaussian", SPINS, rt.CD(1), {"labels": Y}),
    "dreaming": ("dreaming", SPINS, rt.PCD(1), {"momentum": 0.5}),
    "ternary": ("ternary", X, rt.PCD(1), {}),
    "sparse": ("sparse", X, FromBlank(2), {"monitor": lambda m: {"norm": m.weight.norm()}}),
}


def run(name, checkpoint, updates):
    """The model and the history of one of the ``RUNS``."""
    kind, data, scheme, options = RUNS[name]
    model = MODELS[kind]()
    shared = {"batch_size": 6, "lr": 0.1, "seed": 1, "measure_every": 2, "snapshots": [3, 4, 5]}
    options = options | {"progress": False}
    history = rt.train(
        model, data, scheme, updates=updates, checkpoint=checkpoint, **shared, **options
    )
    return model, history


@torch.no_grad()
def described(model):
    """What ``model`` says of all 16 states, by name."""
    if isinstance(model, rt.Ising):
        s = (2 * STATES - 1).view(-1, 2, 2)
        return {"E": model.energy(s), "m": model.magnetization(s), "dE": model.flip_cost(s)}
    if isinstance(model, rt.Hopfield):
        s = 2 * STATES - 1
        return {"E": model.energy(s), "m": model.overlaps(s), "J": model.couplings}
    low, high = model.visible_values
    v = (low + (high - low) * STATES).to(model.dtype)
    y = torch.arange(16) % 2 if model.n_labels else None
    h, chains = v[:, -model.n_hidden :], v[[3] * 8 + [5] * 8]
    found = {
        "E": model.energy(v, h, y),
        "F": model.free_energy(v, y),
        "h": model.hidden_mean(v, y),
        "v": model.visible_mean(h),
        "log_p": torch.tensor(metrics.log_likelihood(model, v[:5], labels=cut(y, 5)).value),
    }
    for name, by_parameter in {
        "parameter": dict(model.named_parameters()),
        "moment": model.moments(v, y),
        "gradient": model.gradient(v, chains, y),
        "centred": model.gradient(v, chains, y, centered=True),
    }.items():
        found |= {f"{name} {key}": value.detach() for key, value in by_parameter.items()}
    return found


def cut(labels, n):
    return None if labels is None else labels[:n]


RBM, CONDITIONAL = MODELS["bernoulli"](), MODELS["conditional"]()
GREY, OTHER = (torch.sin(k * torch.arange(160.0).double() ** 2).view(40, 4) ** 2 for k in (1, 2))
GREY, OTHER, LABELS = GREY.float(), OTHER.float(), torch.arange(40) % 2
SETS = rt.data.Dataset(GREY, LABELS), rt.data.Dataset(OTHER, LABELS)

# Results that take no random numbers.
RESULTS = {
    "energy_error": lambda: metrics.energy_error(STATES, X, RBM),
    "second_moment_error": lambda: metrics.second_moment_error(GREY, X),
    "third_moment_error": lambda: metrics.third_moment_error(STATES, GREY, units=3),
    "spectrum_error": lambda: metrics.spectrum_error(GREY, X, (2, 2)),
    "adversarial_accuracy": lambda: metrics.adversarial_accuracy(GREY, OTHER).error,
    "adversarial_ties": lambda: metrics.adversarial_accuracy(STATES[:12], X).source,
    "frechet_distance": lambda: metrics.frechet_distance(GREY, OTHER, RBM.hidden_mean),
    "knn_accuracy": lambda: metrics.knn_accuracy(RBM, *SETS, k=[1, 2, 5]),
    "knn_whitened": lambda: metrics.knn_accuracy(torch.tanh, *SETS, k=4, whiten=True),
    "project_on_data": lambda: metrics.project(X, GREY),
    "project_on_model": lambda: metrics.project(X, RBM, directions=1),
    "classify": lambda: metrics.classify(CONDITIONAL, STATES, [0.0, 0.1]),
    "fit_label_offsets": lambda: metrics.fit_label_offsets(CONDITIONAL, X, Y),
    "log_times": lambda: metrics.log_times(120),
    "log_partition": lambda: metrics.log_partition(CONDITIONAL, label=1).value,
    "pseudo_likelihood": lambda: metrics.pseudo_likelihood(RBM, X),
    "autocorrelation": lambda: metrics.autocorrelation(GREY.flatten())[:5],
    "state_index": lambda: theory.state_index(theory.all_states(3).flip(0)),
    "onsager": lambda: [theory.onsager_energy(2), theory.onsager_magnetization(2)],
    "finite_lattice_energy": lambda: theory.finite_lattice_energy(4, theory.CRITICAL_TEMPERATURE),
    "hopfield_overlap": lambda: theory.hopfield_overlap(0.05, 0.2),
}
