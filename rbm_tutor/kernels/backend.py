"""The choice between the plain torch samplers and the compiled ones in ``kernels``.

A kernel has its model's equations built in. So it serves only the package's own classes, as they
were written: a subclass, or a method replaced in a notebook, always gets the torch code.
"""

import inspect
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from rbm_tutor import _checks
from rbm_tutor.models import (
    RBM,
    BernoulliRBM,
    BoltzmannMachine,
    ConditionalRBM,
    Hopfield,
    Ising,
    Model,
)

BACKENDS = ("auto", "reference", "compiled")

# For each class that has a kernel, the methods and properties that it had when the package was
# imported. Its parents' are among them, because `super()` reaches those.
ORIGINAL: dict[type, list[tuple[type, str, object]]] = {
    kind: [
        (owner, name, getattr(owner, name))
        for base in kind.__mro__
        if issubclass(base, Model)
        for name, member in vars(base).items()
        if inspect.isfunction(member) or isinstance(member, property)
        for owner in {kind, base}
    ]
    for kind in (RBM, BernoulliRBM, BoltzmannMachine, ConditionalRBM, Hopfield, Ising)
}

Result = TypeVar("Result")


class CannotServe(Exception):
    """No kernel suits this call. The message says why."""


def run(
    backend: str, reference: Callable[..., Result], *arguments: Any, insist: bool = True
) -> Result:
    """Call the compiled twin of ``reference`` if ``backend`` allows it and it can serve.

    A twin has the same name, in the file of the same name here. The first argument is a model or
    a path. Unless we ``insist``, ``reference`` is called even where the backend is "compiled",
    because it runs compiled parts itself.
    """
    _checks.one_of("backend", backend, BACKENDS)
    if backend == "compiled" or (backend == "auto" and is_worth_it(reference, *arguments)):
        try:
            check_model(arguments[0] if isinstance(arguments[0], Model) else arguments[0].model)
            if problem := numba_problem():
                raise CannotServe(problem)
            return twin_of(reference.__module__, reference.__name__)(*arguments)
        except CannotServe as reason:
            if backend == "compiled" and insist:
                raise ValueError(
                    f"backend='compiled' cannot serve here: {reason}. Use backend='auto'."
                ) from None
    return reference(*arguments)


@cache
def twin_of(module: str, name: str) -> Callable[..., Any]:
    """The kernel that does the work of a function."""
    file = f"rbm_tutor.kernels.{module.rpartition('.')[2]}"
    if not (find_spec(file) and (twin := getattr(undisturbed(import_module, file), name, None))):
        raise CannotServe(f"there is no kernel for {name}")
    return twin


def is_worth_it(reference: Callable[..., Any], model: Any, v: Any, *others: Any) -> bool:
    """Whether there is enough work to pay for a twin's preparations."""
    if reference.__name__ == "block_gibbs":
        return repays_setup(model.n_visible, model.n_hidden, len(v), others[0])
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
    if type(model) not in ORIGINAL:
        raise CannotServe(f"there is no kernel for a {type(model).__name__}")
    own = vars(model)
    for owner, name, original in ORIGINAL[type(model)]:
        if name in own or getattr(owner, name, None) is not original:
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
