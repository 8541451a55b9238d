# %% set-up
import torch

from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def precision_recall(generated, real, k):
    ### BEGIN SOLUTION
    def share_inside(points, centres):
        apart = torch.cdist(centres, centres, p=1).fill_diagonal_(torch.inf)
        radii = apart.kthvalue(k).values
        return (torch.cdist(points, centres, p=1) <= radii).any(1).double().mean()

    return share_inside(generated, real), share_inside(real, generated)
    ### END SOLUTION


# %% 2 points, shown: An example
# The real images are of two kinds, and the generator knows one of them.
real = torch.tensor([[0.0, 0, 0, 0, 0], [1, 0, 0, 0, 0], [1, 1, 1, 1, 1], [0, 1, 1, 1, 1]])
expect(precision_recall(real[:2], real, 1), [1, 0.5])


# %% 5 points, hidden: Random images, against the definition written out
def inside(point, centres, k):
    for i, centre in enumerate(centres):
        others = sorted((centre != other).sum() for j, other in enumerate(centres) if j != i)
        if (point != centre).sum() <= others[k - 1]:
            return True
    return False


for n, m, k in [(12, 20, 1), (15, 9, 3)]:
    generated = (torch.rand(n, 24, generator=rng) < 0.12).double()
    real = (torch.rand(m, 24, generator=rng) < torch.linspace(0.05, 0.6, 24)).double()
    precision = sum(inside(v, real, k) for v in generated) / n
    recall = sum(inside(v, generated, k) for v in real) / m
    expect(precision_recall(generated, real, k), [precision, recall])

# %% 3 points, hidden: A generator that repeats one image
real = torch.eye(10)
expect(precision_recall(real[:1].repeat(5, 1), real, 2), [1, 0.1])
