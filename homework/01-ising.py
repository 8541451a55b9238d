# %% set-up
import torch

import rbm_tutor as rt
from rbm_tutor import theory
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)  # so write theory.all_states(n).double()
rng = torch.Generator().manual_seed(0)


# %% answer
def metropolis_matrix(energies, temperature):
    ### BEGIN SOLUTION
    states = torch.arange(len(energies))
    N = len(energies).bit_length() - 1
    P = torch.zeros(len(energies), len(energies))
    for i in range(N):
        flipped = states ^ (1 << i)
        cost = energies[flipped] - energies
        P[states, flipped] = torch.exp(-cost.clamp(min=0) / temperature) / N
    return P + torch.diag(1 - P.sum(1))
    ### END SOLUTION


# %% 2 points, shown: An example
# One spin, whose two states differ in energy by ln 2
expect(metropolis_matrix(torch.tensor([1.0, 2.0]).log(), 1.0), [[0.5, 0.5], [1, 0]])

# %% 4 points, hidden: Every entry, for random energies
for N, T in [(2, 0.6), (4, 2.5)]:
    E, s = torch.randn(2**N, generator=rng), theory.all_states(N)
    one_apart = (s[:, None] != s).sum(2) == 1
    moves = one_apart * torch.exp((E[:, None] - E) / T).clamp(max=1) / N
    expect(metropolis_matrix(E, T), moves + torch.diag(1 - moves.sum(1)))

# %% 4 points, hidden: Equilibrium of a lattice, warm and very cold
E = rt.Ising(3).energy(2 * theory.all_states(9).view(-1, 3, 3) - 1).double()
for T in (2.0, 0.005):
    P, p = torch.as_tensor(metropolis_matrix(E.clone(), T)).double(), torch.softmax(-E / T, 0)
    expect(P.sum(1), torch.ones(512))
    expect(p @ P, p)
    expect(P[0, 1], torch.exp(torch.tensor(-8 / T)) / 9)
