"""The choice between the plain torch samplers and the compiled ones in ``kernels``.

A kernel has its model's equations built in. So it serves only the package's own classes, as they
were written: a subclass, or a method replaced in a notebook, always gets the torch code.
"""

import inspect
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from typing import Any, TypeVar

from torch import Tensor

from rbm_tutor import _checks, _cores
from rbm_tutor.models import (
    RBM,
    BernoulliRBM,
    BoltzmannMachine,
    ConditionalRBM,
    Hopfield,
    Ising,
    Model,
)
from rbm_tutor.models.layers import Binary, Categorical, Layer, Spin

BACKENDS = ("auto", "reference", "compiled")

LAYERS = (Binary, Categorical, Spin)
MODELS = (RBM, BernoulliRBM, BoltzmannMachine, ConditionalRBM, Hopfield, Ising)


def members(kind: type) -> dict[str, object]:
    """The methods and properties of a model or a layer, with those that it inherits."""
    return {
        name: getattr(kind, name)
        for base in kind.__mro__
        if issubclass(base, Model | Layer)
        for name, member in vars(base).items()
        if inspect.isfunction(member) or isinstance(member, property)
    }


def originals(kind: type) -> Iterator[tuple[type, dict[str, object], Callable[[type], Any], Any]]:
    """A class's members, then its parents', because ``super()`` reaches those.

    With each set come a quick way to read it again, and what that gives now.
    """
    for owner in kind.__mro__:
        known = {
            name: member
            for name, member in members(owner).items()
            if owner is kind or name in vars(owner) or member is not getattr(kind, name)
        }
        if known:
            read = attrgetter(*known)
            yield owner, known, read, read(owner)


ORIGINAL: dict[type, list[Any]] = {kind: [*originals(kind)] for kind in (*MODELS, *LAYERS)}

Result = TypeVar("Result")


class CannotServe(Exception):
    """No kernel suits this call. The message says why."""


def run(
    backend: str, reference: Callable[..., Result], *arguments: Any, insist: bool = True
) -> Result:
    """Call the compiled twin of ``reference`` if ``backend`` allows it and it can serve.

    A twin has the same name, in the file of the same name here. The first argument is a model, a
    path or an optimizer. Unless we ``insist``, ``reference`` is called even where the backend is
    "compiled", because it runs compiled parts itself or gives the same bits.
    """
    _checks.one_of("backend", backend, BACKENDS)
    if backend == "compiled" or (backend == "auto" and is_worth_it(reference, *arguments)):
        try:
            if isinstance(first := arguments[0], Model):
                check_model(first)
            elif hasattr(first, "model"):
                check_model(first.model)
            if problem := numba_problem():
                raise CannotServe(problem)
            return twin_of(reference.__module__, reference.__name__)(*arguments)
        except CannotServe as reason:
            if backend == "compiled" and insist:
                raise ValueError(
                    f"backend='compiled' cannot serve here: {reason}. Use backend='auto'."
                ) from None
    with _cores.threads_for(multiplications(*arguments)):
        return reference(*arguments)


def multiplications(first: Any, *others: Any) -> float:
    """Those in one product of a machine's weights with the most states that it is given."""
    weight = getattr(getattr(first, "model", first), "weight", None)
    if not isinstance(weight, Tensor):
        return math.inf
    return weight.numel() * max(x.shape[:-1].numel() for x in others if isinstance(x, Tensor))


@cache
def twin_of(module: str, name: str) -> Callable[..., Any]:
    """The kernel that does the work of a function."""
    file = f"rbm_tutor.kernels.{module.rpartition('.')[2]}"
    exists = module.startswith("rbm_tutor.") and find_spec(file)
    if not (exists and (twin := getattr(undisturbed(import_module, file), name, None))):
        raise CannotServe(f"there is no kernel for {name}")
    return twin


def is_worth_it(reference: Callable[..., Any], first: Any, v: Any, *others: Any) -> bool:
    """Whether there is enough work to pay for a twin's preparations."""
    if reference.__name__ == "block_gibbs":
        return repays_setup(first.n_visible, first.n_hidden, len(v), others[0])
    if reference.__qualname__ == "GradientAscent.step":
        return any(p.is_cpu and p.numel() > 10_000 for p in first.parameters.values())
    return True


def repays_setup(n_visible: int, n_hidden: int, chains: int, steps: int) -> bool:
    """Whether the Gibbs kernel is likely to win back the time that it takes to lay out the weights.

    The figures are rough microseconds, and count only the sure gains: fewer calls and cheaper
    random numbers. They are fixed, not timed, because the path decides what a seed draws.
    """
    gain = steps * (50 + chains * (0.006 * (n_visible + n_hidden) - 0.1))
    return gain > 250 + 0.001 * n_visible * n_hidden


def check_model(model: Model) -> None:
    """Refuse a model whose equations or device are not those of a kernel."""
    for part in (model, model.visible, model.hidden) if isinstance(model, RBM) else (model,):
        if type(part) not in ORIGINAL:
            raise CannotServe(f"there is no kernel for a {type(part).__name__}")
        own = vars(part)
        for owner, known, read, original in ORIGINAL[type(part)]:
            if read(owner) != original or not known.keys().isdisjoint(own):
                name = next(n for n in known if n in own or getattr(owner, n) is not known[n])
                raise CannotServe(f"the model's {name} has been replaced")
    if model.device.type != "cpu":
        raise CannotServe(f"the kernels run on the CPU, and the model is on {model.device}")


@cache
def numba_problem() -> str | None:
    """Why numba cannot compile anything, if it cannot."""
    try:
        numba = undisturbed(import_module, "numba")
    except (ImportError, OSError) as error:  # missing, or at odds with this NumPy
        return f"numba cannot be imported ({error})"
    if numba.config.DISABLE_JIT:
        return "NUMBA_DISABLE_JIT is set"
    for name in ("gibbs", "glauber", "metropolis"):
        undisturbed(import_module, f"rbm_tutor.kernels.{name}")
    return None


def undisturbed(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call ``function`` in another thread, so that Ctrl-C ends only the wait for it.

    Numba does not recover from an interruption while it loads, and can swallow one as it compiles.
    """
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)  # it hears no Ctrl-C, and may hold numba's lock already
    pool = ThreadPoolExecutor(1)
    job = pool.submit(function, *arguments)
    while not job.done():
        wait([job], timeout=0.1)  # not every system wakes a waiting thread for a signal
    pool.shutdown()
    return job.result()
