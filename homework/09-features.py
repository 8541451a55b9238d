# %% set-up
import torch

from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def leave_one_out(features, labels, ks):
    ### BEGIN SOLUTION
    distances = torch.cdist(features, features).fill_diagonal_(torch.inf)
    nearest = distances.topk(max(ks), largest=False).indices
    votes = torch.nn.functional.one_hot(labels)[nearest].cumsum(1)  # (images, k, labels)
    return torch.stack([(votes[:, k - 1].argmax(1) == labels).double().mean() for k in ks])
    ### END SOLUTION


# %% 2 points, shown: An example
# Five points on a line. The last is nearest to the wrong group.
features = torch.tensor([[0.0], [1], [10], [11], [15]])
expect(leave_one_out(features, torch.tensor([0, 0, 1, 1, 0]), [1]), [0.8])

# %% 5 points, hidden: Overlapping classes and tied votes, against scikit-learn
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

for K, ks in [(3, [1, 2, 5]), (4, [8, 4])]:
    labels = torch.arange(48) % K
    features = torch.randn(48, 3, generator=rng) + 0.7 * labels[:, None]
    data = features.numpy(), labels.numpy()
    right = [cross_val_score(KNeighborsClassifier(k), *data, cv=LeaveOneOut()).mean() for k in ks]
    expect(leave_one_out(features, labels, ks), right)

# %% 3 points, hidden: Twins
twins = torch.arange(6.0).repeat(2)[:, None]
expect(leave_one_out(twins, torch.arange(12) // 6, [1]), [0])
expect(leave_one_out(twins, torch.arange(12) % 2, [1]), [1])
