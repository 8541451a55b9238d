"""Random minibatches of the training data."""

import torch
from torch import Tensor

from rbm_tutor import _cores, _training


class Batches:
    """Draws rows of ``x`` with replacement, in proportion to their ``weights`` if there are any.

    With a ``period``, every batch has the same labels, which go round those that occur and begin
    again after so many rows. Chain i therefore always carries one label, and so does the example
    that it is compared with. If the two phases held a label in different shares, a conditional
    model's label weights would drift without end.
    """

    def __init__(
        self, x: Tensor, y: Tensor | None, weights: Tensor | None, size: int, period: int | None
    ) -> None:
        groups = y.cpu() if y is not None and period else torch.zeros(len(x))
        # In whole numbers, a row is a stretch of tickets, and a group is a stretch of rows.
        tickets = torch.ones(len(x)) if weights is None else weights / weights.sum() * 2**50
        order, (present, counts) = groups.argsort(stable=True), groups.unique(return_counts=True)
        ends = tickets.long()[order].cumsum(0)
        edges = torch.cat([ends.new_zeros(1), ends[counts.cumsum(0) - 1]])
        _training.require_every_label(edges.diff(), period)
        turn = torch.arange(size) % (period or 1) % len(present)
        parts = order, ends, edges[turn], edges.diff()[turn]
        self.order, self.ends, self.first, self.count = (part.to(x.device) for part in parts)
        self.x, self.y = x, None if period else y
        self.labels = present[turn].to(x.device) if period else None

    @_cores.threads_for(0)  # a thread that woke for this would go on spinning beside the kernel
    def draw(self, generator: torch.Generator) -> tuple[Tensor, Tensor | None]:
        """One batch, ``(size, n_visible)``, and its labels."""
        draw = torch.randint(2**62, self.first.shape, generator=generator, device=self.x.device)
        rows = self.order[torch.searchsorted(self.ends, self.first + draw % self.count, right=True)]
        return self.x.index_select(0, rows), self.labels if self.y is None else self.y[rows]
