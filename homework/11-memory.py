# %% set-up
import torch

from rbm_tutor import theory
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)  # so write theory.all_states(n).double()
rng = torch.Generator().manual_seed(0)


# %% answer
def divergences(W, b, c, p_data, density, steps):
    ### BEGIN SOLUTION
    v, h = (theory.all_states(len(x)).double() for x in (b, c))
    log_joint = v @ W.T @ h.T + (v @ b)[:, None] + h @ c
    up, down = log_joint.softmax(1), log_joint.softmax(0).T
    p, found = torch.where(v == 1, density, 1 - density).prod(1), []
    for _ in range(steps + 1):
        found.append(torch.xlogy(p_data, p_data / p).sum())
        p = p @ up @ down  # from the left, so that the two matrices are never multiplied
    return torch.stack(found)
    ### END SOLUTION


# %% 2 points, shown: An example
# One pixel, which the machine sets by a fair coin
zero = torch.zeros(1)
found = divergences(zero[None], zero, zero, torch.tensor([0.75, 0.25]), 0.25, 2)
expect(found, [0, 0.1308, 0.1308], within=1e-3)


# %% 5 points, hidden: Small machines, against the conditionals written out
def chance(states, field):
    """For each row of fields, the probability of each state."""
    return torch.sigmoid((2 * states - 1) * field[:, None]).prod(2)


for P, N, density in [(2, 4, 0.5), (3, 3, 0.2)]:
    W, b, c = (2 * torch.randn(shape, generator=rng) for shape in [(P, N), (N,), (P,)])
    v, h = theory.all_states(N).double(), theory.all_states(P).double()
    step, p_data = chance(h, v @ W.T + c) @ chance(v, h @ W + b), v.sum(1).softmax(0)
    start = density ** v.sum(1) * (1 - density) ** (N - v.sum(1))
    p = torch.stack([start @ step.matrix_power(t) for t in range(6)])
    expect(divergences(W, b, c, p_data, density, 5), (p_data / p).log() @ p_data)

# %% 3 points, hidden: 14 pixels, and data that hold one image
p_data = (torch.arange(2**14) == 0).double()
found = divergences(torch.zeros(2, 14), torch.zeros(14), torch.zeros(2), p_data, 0.1, 2)
expect(found, -14 * torch.tensor([0.9, 0.5, 0.5]).log())
