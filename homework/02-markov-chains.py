# %% set-up
import torch

from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def split_r_hat(x):
    ### BEGIN SOLUTION
    n = len(x) // 2
    halves = torch.cat([x[-2 * n : -n], x[-n:]], dim=1)
    within, between = halves.var(0).mean(), halves.mean(0).var()
    return ((n - 1) / n + between / within).sqrt()
    ### END SOLUTION


# %% 2 points, shown: An example
# Two chains of four measurements
x = torch.tensor([[0.0, 4], [2, 6], [0, 4], [2, 6]])
expect(split_r_hat(x), (1 / 2 + 8 / 3) ** 0.5)

# %% 4 points, hidden: Chains that are stuck, drift or agree
from scipy.stats import f_oneway

x, drift = torch.randn(200, 5, generator=rng), torch.linspace(0, 6, 200)[:, None]
for chains in (x, x + torch.arange(5), x + drift):
    # The analysis of variance gives n times the ratio of the two variances.
    F = f_oneway(*chains[:100].T, *chains[100:].T).statistic
    expect(split_r_hat(chains.clone()), ((99 + F) / 100) ** 0.5)

# %% 4 points, hidden: An odd length, and a single chain
expect(split_r_hat(torch.tensor([[99.0], [0], [2], [4], [6]])), (1 / 2 + 8 / 2) ** 0.5)
