"""An RBM as a scikit-learn transformer, for pipelines and grid searches."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from rbm_tutor import _checks, _cores
from rbm_tutor._random import as_generator
from rbm_tutor._tensors import ROUNDING
from rbm_tutor.metrics import log_partition
from rbm_tutor.models import RBM
from rbm_tutor.models.layers import Binary, Gaussian, Layer, ReLU, Spin
from rbm_tutor.sampling import sample
from rbm_tutor.sampling.exact import bits, smaller_layer
from rbm_tutor.training import PCD
from rbm_tutor.training.optimizer import GradientAscent
from rbm_tutor.training.step import State, cycle, step

KINDS: dict[str, type] = {"binary": Binary, "spin": Spin, "gaussian": Gaussian, "relu": ReLU}
Kind = str | Callable[[int], Layer]


class RBMTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns an RBM by persistent contrastive divergence. Its features are the hidden means.

    It takes the arguments of scikit-learn's ``BernoulliRBM``, and real-valued data as well. ``X``
    is ``(n_samples, n_features)``, and is made dense if it is sparse.

    Args:
        n_components: The number of hidden units.
        learning_rate: A machine of 0/1 units takes plain steps, for which ``"auto"`` is 0.1. Any
            other steps by Adam, for which it is 0.003.
        batch_size: Examples in each update, and the number of chains.
        n_iter: Passes over the data, each in a new order.
        visible: ``"binary"``, ``"spin"``, ``"gaussian"``, ``"relu"``, or a function from the number
            of features to a layer. ``"auto"`` is binary for data from 0 to 1, and else Gaussian.
            Continuous units see each feature scaled to variance 1, and Gaussian ones centred too.
        hidden: The same, for the hidden layer.
        k: Gibbs steps in each update.
        verbose: Show a progress bar.
        random_state: An integer or a NumPy ``RandomState``.

    Attributes:
        rbm_: The :class:`rbm_tutor.RBM`, for use with the rest of the package.
        scaler_: The ``StandardScaler`` that turns ``X`` into the machine's visible states.
        state_: The chains, the random generator and the number of updates.
    """

    _log_z: float | None

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float | str = "auto",
        batch_size: int = 10,
        n_iter: int = 10,
        visible: Kind = "auto",
        hidden: Kind = "binary",
        k: int = 1,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_iter = n_iter
        self.visible = visible
        self.hidden = hidden
        self.k = k
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new machine for ``n_iter`` passes."""
        return self._learn(X, _checks.count("n_iter", self.n_iter, minimum=0), anew=True)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Go on for one pass, with the same chains. The first ``X`` settles units and scales."""
        return self._learn(X, 1, anew=not self.__sklearn_is_fitted__())

    @torch.no_grad()
    def transform(self, X: Any) -> np.ndarray:
        """The hidden means, ``(n_samples, n_components)``."""
        rbm, v = self._machine_and_states(X)
        return rbm.hidden_mean(v).numpy()

    @torch.no_grad()
    def score_samples(self, X: Any) -> np.ndarray:
        """log p(x) of each row, ``(n_samples,)``: a density, if the visible units are continuous.

        The first call after training finds log Z, by a sum for a small machine and else by AIS,
        which warns if it is in doubt. Values between 0 and 1 on binary units have no probability,
        and get -F(x) - log Z. ``BernoulliRBM`` gives a random pseudo-likelihood here.
        """
        rbm, v = self._machine_and_states(X)
        if self._log_z is None:
            method = "exact" if bits(smaller_layer(rbm)) <= 16 else "ais"
            options: dict[str, Any] = {"n_temperatures": 2000, "base": self._base, "seed": 0}
            self._log_z = log_partition(self.rbm_, method=method, **options).value
        stretch = 0 if self.scaler_.scale_ is None else float(np.log(self.scaler_.scale_).sum())
        return (-rbm.free_energy(v) - self._log_z - stretch).numpy()

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of :meth:`score_samples`, by which a search without labels chooses."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, *, steps: int = 1000, random_state: Any = None) -> Any:
        """Rows on the scale of ``X``, after ``steps`` Gibbs steps from the training chains.

        Without a ``random_state``, the transformer's own is used.
        """
        check_is_fitted(self)
        n = _checks.count("n_samples", n_samples)
        _checks.fits(f"n_samples={n}", 12 * n * (self.rbm_.n_visible + self.rbm_.n_hidden))
        start = cycle(self._base if self.state_.chains is None else self.state_.chains, n)
        generator = as_torch(self.random_state if random_state is None else random_state)
        return self.scaler_.inverse_transform(sample(self.rbm_, start, steps=steps, seed=generator))

    @property
    def components_(self) -> np.ndarray:
        """The weights, ``(n_components, n_features)``."""
        return self.rbm_.weight.detach().numpy()

    @property
    def intercept_visible_(self) -> np.ndarray:
        """The visible biases, ``(n_features,)``."""
        return self.rbm_.visible_bias.detach().numpy()

    @property
    def intercept_hidden_(self) -> np.ndarray:
        """The hidden biases, ``(n_components,)``."""
        return self.rbm_.hidden_bias.detach().numpy()

    def _learn(self, X: Any, passes: int, anew: bool) -> Self:
        from tqdm.auto import tqdm

        x, scheme = self._table(X, anew), PCD(self.k)
        size = _checks.count("batch_size", self.batch_size)
        _checks.fits(f"batch_size={size}", 12 * size * x.shape[1])
        lr = self.learning_rate
        rate = None if lr == "auto" else _checks.positive("learning_rate", lr)
        v = self._begin(x) if anew else self.rbm_.as_rows(self._scaled(x), "X")
        rbm, state, self._log_z = self.rbm_, self.state_, None
        # The gradients of other units differ too much in size for one plain rate to suit them all.
        # Their means can be large, which centring takes out. 0/1 units do better here without it.
        adam = not rbm.visible.values == rbm.hidden.values == (0, 1)
        parameters = dict(rbm.named_parameters())
        rates = dict.fromkeys(parameters, rate or (0.003 if adam else 0.1))
        optimizer = GradientAscent(parameters, rates, rbm.default_max_steps(), adam=adam)
        state.memory = state.memory or optimizer.first_memory()
        for _ in tqdm(range(passes), unit="pass") if self.verbose else range(passes):
            for rows in torch.randperm(len(v), generator=state.generator).split(size):
                with _cores.threads_for(0):  # as in training/batches.py
                    batch = v.index_select(0, rows)
                step(rbm, state, batch, None, scheme, optimizer, size, centered=adam)
        return self

    def _begin(self, x: np.ndarray) -> Tensor:
        """Set up a machine that suits ``x``, and return ``x`` as its visible states."""
        kind = self.visible
        if isinstance(kind, str) and kind == "auto":
            kind = "binary" if x.min() >= -ROUNDING and x.max() <= 1 + ROUNDING else "gaussian"
        visible = as_layer("visible", kind, x.shape[1])
        hidden = as_layer("hidden", self.hidden, _checks.count("n_components", self.n_components))
        generator = as_torch(self.random_state)
        rbm = RBM(visible, hidden, seed=generator)
        scaler = StandardScaler(with_mean=visible.bounds[0] == -np.inf, with_std=not visible.values)
        self.scaler_ = scaler.set_output(transform="default").fit(x[:1] if visible.values else x)
        v = rbm.as_rows(self._scaled(x), "X")
        rbm.match_biases(v)
        self._base = v[:: -(-len(v) // 500)].clone()  # up to 500 rows, for AIS
        self.rbm_, self.state_, self._n_features_out = rbm, State(generator), rbm.n_hidden
        return v

    def _table(self, X: Any, anew: bool = False) -> np.ndarray:
        x = validate_data(self, X, reset=anew, accept_sparse="csr", dtype=[np.float64, np.float32])
        _checks.fits("X as a dense table", x.dtype.itemsize * x.shape[0] * x.shape[1])
        return x.toarray() if hasattr(x, "toarray") else x

    def _scaled(self, x: np.ndarray) -> Tensor:
        x = self.scaler_.transform(x) if self.scaler_.with_std else x
        return torch.from_numpy(np.require(x, requirements=["C", "W"]))

    def _machine_and_states(self, X: Any) -> tuple[RBM, Tensor]:
        """Both in the precision of ``X``."""
        check_is_fitted(self)
        v = self._scaled(self._table(X))
        return copy.deepcopy(self.rbm_).to(v.dtype), v

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rbm_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def as_layer(name: str, kind: Kind, n: int) -> Layer:
    """``n`` units of the ``kind`` that the argument ``name`` asks for."""
    if not callable(kind):
        _checks.one_of(name, kind, KINDS)
        return KINDS[kind](n)
    layer = kind(n)
    _checks.instance(f"What {name} returns", layer, Layer, "a layer, such as units.Binary(n)")
    return layer


def as_torch(random_state: Any) -> torch.Generator:
    """A generator that is seeded from scikit-learn's kind of ``random_state``."""
    if not isinstance(random_state, np.random.RandomState | None):
        _checks.count("random_state", random_state, 0, 2**32 - 1)
    return as_generator(int(check_random_state(random_state).randint(2**31 - 1)))
