"""Where the negative chains start: the only difference between training schemes (chapter 4)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Generator, Tensor

from rbm_tutor import _checks
from rbm_tutor.models import Machine

Chains = Tensor | None


@dataclass(frozen=True)
class Scheme(ABC):
    """Before each update, the chains go to :meth:`start` and take ``k`` Gibbs steps."""

    k: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", _checks.count("k", self.k))

    @abstractmethod
    def start(self, model: Machine, batch: Tensor, chains: Chains, generator: Generator) -> Tensor:
        """The first states, shaped like ``batch``. ``chains`` are the last update's states."""


class CD(Scheme):
    """Contrastive divergence (Hinton 2002): start at the data."""

    def start(self, model: Machine, batch: Tensor, chains: Chains, generator: Generator) -> Tensor:
        return batch


class PCD(Scheme):
    """Persistent contrastive divergence (Tieleman 2008): go on from the last update's chains."""

    def start(self, model: Machine, batch: Tensor, chains: Chains, generator: Generator) -> Tensor:
        return batch if chains is None else chains


class Rdm(Scheme):
    """Random starts (Decelle, Furtlehner and Seoane 2021): start from fresh noise."""

    def start(self, model: Machine, batch: Tensor, chains: Chains, generator: Generator) -> Tensor:
        return model.random_visible(len(batch), generator)
