# %% set-up
import torch

import rbm_tutor as rt
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def add_pattern(J, xi):
    ### BEGIN SOLUTION
    new = xi - J @ xi
    if new.norm() < 1e-3:
        return J
    return J + torch.outer(new, new) / (new @ new)
    ### END SOLUTION


# %% 2 points, shown: An example
# The first pattern
expect(add_pattern(torch.zeros(2, 2), torch.tensor([1.0, -1])), [[0.5, -0.5], [-0.5, 0.5]])

# %% 5 points, hidden: Correlated patterns, against the endless dream
for P, N in [(4, 30), (15, 60)]:
    first = rt.data.random_patterns(1, N, seed=rng)
    patterns, J = rt.data.noisy_copies(first, P, noise=0.25, seed=rng).x.double(), torch.zeros(N, N)
    for xi in patterns:
        J = torch.as_tensor(add_pattern(J, xi.clone()))
    expect(J, torch.linalg.pinv(patterns) @ patterns)

# %% 3 points, hidden: A pattern that is known already
patterns = rt.data.random_patterns(3, 12, seed=rng).double()
J = torch.linalg.pinv(patterns) @ patterns
for xi in (patterns[1], -patterns[2], patterns.sum(0)):
    expect(add_pattern(J.clone(), xi), J)
