# %% set-up
import torch

from rbm_tutor import theory
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)  # so write theory.all_states(n).double()
rng = torch.Generator().manual_seed(0)


# %% answer
def pixel_probabilities(W, b, c, v, known):
    ### BEGIN SOLUTION
    h = theory.all_states(len(c)).double()
    field = h @ W + b
    summed_out = torch.nn.functional.softplus(field[:, ~known]).sum(1)
    p_h = torch.softmax(h @ c + field[:, known] @ v[known] + summed_out, 0)
    return torch.where(known, v, p_h @ torch.sigmoid(field))
    ### END SOLUTION


# %% 2 points, shown: An example
# The machine of the Predict exercise, with its first pixel on
W, b, c = torch.tensor([[4.0, 4]]), torch.tensor([-2.0, -2]), torch.tensor([-4.0])
v, known = torch.tensor([1.0, 0]), torch.tensor([True, False])
expect(pixel_probabilities(W, b, c, v, known), [1, 0.7900], within=1e-3)

# %% 5 points, hidden: Small machines, against a list of all images
for P, mask in [(3, [1, 0, 0, 1, 1, 0]), (2, [0, 0, 0, 0]), (4, [0, 1, 1, 0, 0])]:
    known, N = torch.tensor(mask).bool(), len(mask)
    W, b, c = (torch.randn(shape, generator=rng) for shape in [(P, N), (N,), (P,)])
    v, images = (torch.arange(N) % 2).double(), theory.all_states(N).double()
    images = images[(images == v)[:, known].all(1)]
    weight = (images @ b).exp() * (1 + (images @ W.T + c).exp()).prod(1)
    expect(pixel_probabilities(W, b, c, v, known), weight @ images / weight.sum())

# %% 3 points, hidden: Hundreds of pixels, and large weights
# Two equally deep valleys. The one known pixel gives odds of exp(3) to that with all pixels on.
W, b, c = torch.full((1, 600), 6.0), torch.full((600,), -3.0), torch.tensor([-1800.0])
on = torch.sigmoid(torch.tensor(3.0))
found = pixel_probabilities(W, b, c, torch.ones(600), torch.arange(600) == 0)
expect(found[1:], (on**2 + (1 - on) ** 2).expand(599))
# With weights a thousand times as large, the known pixel settles it.
found = pixel_probabilities(1000 * W, 1000 * b, 1000 * c, torch.ones(600), torch.arange(600) == 0)
expect(found, torch.ones(600))
