# %% set-up
import torch

from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def fit_offsets(F, labels):
    ### BEGIN SOLUTION
    # At the maximum, each label's mean probability equals its share of the examples.
    log_counts = labels.bincount().double().log()
    a = -F.mean(0)
    for _ in range(2000):
        a += torch.log_softmax(-F - a, 1).logsumexp(0) - log_counts
    return a - a.mean()
    ### END SOLUTION


# %% 2 points, shown: An example
# The free energies say nothing about these two images, so the offsets have to cancel them.
F = torch.tensor([[1.0, 3], [1, 3]])
expect(fit_offsets(F, torch.tensor([0, 1])), [1, -1], within=0.01)

# %% 3 points, hidden: Labels that are not equally common
counts = torch.tensor([1, 4, 16])
found = fit_offsets(torch.zeros(21, 3), torch.arange(3).repeat_interleave(counts))
expect(found, torch.tensor([4, 1, 1 / 4]).log(), within=0.01)

# %% 5 points, hidden: Noisy free energies that differ by hundreds
from scipy.optimize import minimize

for K in (3, 6):
    F = 2 * torch.randn(300, K, generator=rng)
    labels = torch.multinomial(torch.softmax(-F, 1), 1, generator=rng)[:, 0]

    def loss(a, F=F, labels=labels):
        return torch.nn.functional.cross_entropy(-F - torch.as_tensor(a), labels).item()

    shift = 300 * torch.randn(K, generator=rng)
    right = torch.as_tensor(minimize(loss, [0.0] * K).x) - shift
    expect(fit_offsets(F + shift, labels), right - right.mean(), within=0.011)
