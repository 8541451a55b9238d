# %% set-up
import torch

from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def exposure(invented, members, others):
    ### BEGIN SOLUTION
    inside, outside = (torch.cdist(rows, invented, p=1).amin(1) for rows in (members, others))
    closer = (outside - inside[:, None]).sign()
    return (1 + closer.mean()) / 2
    ### END SOLUTION


# %% 2 points, shown: An example
# A copier gives its training set away.
members, others = torch.eye(4).split(2)
expect(exposure(members, members, others), 1)

# %% 5 points, hidden: Random tables, against the area under the ROC curve
from sklearn.metrics import roc_auc_score

for n, m, flips in [(30, 20, 0.3), (12, 40, 0.15)]:
    real = torch.rand(n + m, 12, generator=rng).round()
    invented = (real[: n - 5] - (torch.rand(n - 5, 12, generator=rng) < flips).double()).abs()
    nearest = [min((row != other).sum().item() for other in invented) for row in real]
    right = roc_auc_score([0] * n + [1] * m, nearest)
    expect(exposure(invented, real[:n], real[n:]), right)

# %% 3 points, hidden: Nothing but ties
expect(exposure(torch.zeros(3, 7), *torch.eye(7).split([2, 5])), 0.5)
