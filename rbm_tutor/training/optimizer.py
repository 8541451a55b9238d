"""From a gradient to a step in the parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from rbm_tutor._interrupts import wholly

# Far beyond any useful value: a field of 100 already leaves a unit no freedom.
LARGEST_PARAMETER = 1e4

Rate = float | Callable[[int], float]


class DivergenceError(RuntimeError):
    """Training ran away. The model is left as it was before the update that failed."""


@dataclass
class GradientAscent:
    """``torch.optim``'s SGD or Adam, uphill, with steps that are limited and looked at first."""

    parameters: Mapping[str, Tensor]
    rates: Mapping[str, Rate]
    max_steps: Mapping[str, float]
    momentum: float = 0.0
    weight_decay: float = 0.0
    adam: bool = False

    def first_memory(self) -> dict[str, Tensor]:
        """The running averages that :meth:`step` keeps, before the first update."""
        kinds = ["velocity", "square"] if self.adam else ["velocity"] if self.momentum else []
        named = self.parameters.items()
        return {f"{kind}/{name}": torch.zeros_like(p) for kind in kinds for name, p in named}

    def direction(self, name: str, g: Tensor, update: int, memory: dict[str, Tensor]) -> Tensor:
        """The step of one parameter for a rate of 1, from its gradient ``g``."""
        if self.weight_decay and name.endswith(("weight", "couplings")):  # biases do not decay
            g = g - self.weight_decay * self.parameters[name]
        if self.adam:  # Kingma and Ba (2015): the mean of g over its root mean square
            beta = self.momentum or 0.9
            mean = memory[f"velocity/{name}"].lerp_(g, 1 - beta) / (1 - beta**update)
            square = memory[f"square/{name}"].lerp_(g * g, 0.001) / (1 - 0.999**update)
            return mean / (square.sqrt() + 1e-8)
        return memory[f"velocity/{name}"].mul_(self.momentum).add_(g) if self.momentum else g

    def step(self, gradient: Mapping[str, Tensor], update: int, memory: dict[str, Tensor]) -> None:
        """Move every parameter, or none of them if the move would diverge."""
        if missing := self.parameters.keys() - gradient.keys():
            raise ValueError(f"The model's moments() has no entry for {sorted(missing)}.")
        moved = {}
        for name, theta in self.parameters.items():
            rate = self.rates[name]
            step = self.direction(name, gradient[name], update, memory)
            step = step * (rate(update) if callable(rate) else rate)
            if name in self.max_steps:
                step = step.clamp(-self.max_steps[name], self.max_steps[name])
            moved[name] = theta + step
        # A single number, such as a dreaming time, may be as large as it likes if it is finite.
        sizes = [theta.abs().max() if theta.ndim else 0 * theta for theta in moved.values()]
        largest = float(torch.stack(sizes).max())  # the update's one wait for the device
        if not largest <= LARGEST_PARAMETER:
            raise DivergenceError(
                f"Training diverged at update {update}: a parameter reached {largest:.3g}. "
                "Start again with a lower lr (try a tenth), and less momentum or weight_decay if "
                "you use them. Real-valued units need standardised data, and like adam=True."
            )
        wholly(lambda: [theta.copy_(moved[name]) for name, theta in self.parameters.items()])
