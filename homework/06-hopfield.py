# %% set-up
import torch

import rbm_tutor as rt
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def storkey(patterns):
    ### BEGIN SOLUTION
    N = patterns.shape[1]
    J = torch.zeros(N, N)
    for xi in patterns:
        x = (J @ xi)[:, None] - J * xi
        crosstalk = x * xi
        J = (J + (torch.outer(xi, xi) - crosstalk - crosstalk.T) / N).fill_diagonal_(0)
    return J
    ### END SOLUTION


# %% 2 points, shown: An example
# For the first pattern it is Hebb's rule.
expect(3 * storkey(torch.tensor([[1.0, -1, 1]])), [[0, -1, 1], [-1, 0, -1], [1, -1, 0]])

# %% 5 points, hidden: Every entry, against the formula written out
from itertools import permutations

for P, N in [(4, 6), (3, 9)]:
    patterns, J = rt.data.random_patterns(P, N, seed=rng).double(), torch.zeros(N, N)
    for xi in patterns:
        old = J.clone()
        for i, j in permutations(range(N), 2):
            rest = [site for site in range(N) if site not in (i, j)]
            x_ij, x_ji = old[i, rest] @ xi[rest], old[j, rest] @ xi[rest]
            J[i, j] += (xi[i] * xi[j] - xi[i] * x_ji - x_ij * xi[j]) / N
    expect(storkey(patterns), J)

# %% 3 points, hidden: A load of 0.2
patterns = rt.data.random_patterns(40, 200, seed=rng).double()
J = torch.as_tensor(storkey(patterns.clone())).double()
expect(J.diagonal(), torch.zeros(200))
expect(((patterns @ J).sign() == patterns).all(1).double().mean(), 1, within=0.2)
