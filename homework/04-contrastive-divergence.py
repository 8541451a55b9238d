# %% set-up
import torch

from rbm_tutor import theory
from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)  # so write theory.all_states(n).double()
rng = torch.Generator().manual_seed(0)


# %% answer
def exact_gradient(W, b, c, data):
    ### BEGIN SOLUTION
    h = theory.all_states(len(c)).double()
    field = h @ W + b
    p = torch.softmax(h @ c + torch.nn.functional.softplus(field).sum(1), 0)
    v_model, h_data = torch.sigmoid(field), torch.sigmoid(data @ W.T + c)
    return (
        h_data.T @ data / len(data) - (p[:, None] * h).T @ v_model,
        data.mean(0) - p @ v_model,
        h_data.mean(0) - p @ h,
    )
    ### END SOLUTION


# %% 2 points, shown: An example
# A machine that knows nothing, and one example
dW, db, dc = exact_gradient(torch.zeros(1, 2), torch.zeros(2), torch.zeros(1), torch.eye(2)[:1])
expect(dW, [[0.25, -0.25]])
expect(db, [0.5, -0.5])
expect(dc, [0])

# %% 5 points, hidden: Small machines, against autograd
for P, N in [(3, 5), (4, 2)]:
    theta = [torch.randn(shape, generator=rng) for shape in [(P, N), (N,), (P,)]]
    data = torch.rand(7, N, generator=rng).round()
    W, b, c = leaves = [x.clone().requires_grad_() for x in theta]
    v = torch.cat([data, theory.all_states(N)])
    minus_F = v @ b + (v @ W.T + c).exp().log1p().sum(1)
    right = torch.autograd.grad(minus_F[:7].mean() - minus_F[7:].logsumexp(0), leaves)
    for found, gradient in zip(exact_gradient(*theta, data), right, strict=True):
        expect(found, gradient)

# %% 3 points, hidden: 784 pixels
theta = [torch.randn(shape, generator=rng) for shape in [(10, 784), (784,), (10,)]]
data, h = torch.rand(20, 784, generator=rng).round(), theory.all_states(10).double()
W, b, c = leaves = [x.clone().requires_grad_() for x in theta]
log_z = (h @ c + (h @ W + b).exp().log1p().sum(1)).logsumexp(0)
likelihood = (data @ b + (data @ W.T + c).exp().log1p().sum(1)).mean() - log_z
right = torch.autograd.grad(likelihood, leaves)
for found, gradient in zip(exact_gradient(*theta, data), right, strict=True):
    expect(found, gradient)
