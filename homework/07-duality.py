# %% set-up
import torch

import rbm_tutor as rt
from rbm_tutor import theory
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)  # so write theory.all_states(n).double()
rng = torch.Generator().manual_seed(0)


# %% answer
def dual_weights(J):
    ### BEGIN SOLUTION
    values, vectors = torch.linalg.eigh(J)
    values = values - values[0]  # the least shift that leaves no eigenvalue negative
    kept = values > 1e-6
    return (vectors[:, kept] * (len(J) * values[kept]).sqrt()).T
    ### END SOLUTION


# %% 2 points, shown: An example
# Two spins and one bond need one hidden unit. Its sign is free.
W = dual_weights(torch.tensor([[0.0, 1], [1, 0]]))
expect(W.T @ W, [[2, 2], [2, 2]])

# %% 5 points, hidden: The same distribution, for random couplings
for N, T in [(4, 0.7), (7, 3.0)]:
    J = torch.randn(N, N, generator=rng).triu(1)
    J, v = J + J.T, 2 * theory.all_states(N).double() - 1
    W = torch.as_tensor(dual_weights(J.clone())).double()
    p = torch.softmax((v @ J * v).sum(1) / (2 * T), 0)
    expect(torch.softmax((v @ W.T).square().sum(1) / (2 * N * T), 0), p)

# %% 3 points, hidden: As few hidden units as can be
for P, N in [(3, 20), (5, 30)]:
    xi = rt.data.random_patterns(P, N, seed=rng).double()
    W = dual_weights((xi.T @ xi / N).fill_diagonal_(0))
    expect(W.shape, (P, N))
    expect(W.T @ W, xi.T @ xi)
