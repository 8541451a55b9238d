# %% set-up
import torch

from rbm_tutor.classroom import expect

torch.set_default_dtype(torch.float64)
rng = torch.Generator().manual_seed(0)


# %% answer
def journeys(accepted):
    ### BEGIN SOLUTION
    # For each rung: has its state been on the hottest since it was last on the coldest?
    melted = [True] + [False] * accepted.shape[1]
    count = 0
    for swaps in accepted:
        for r in swaps.nonzero().flatten().tolist():
            melted[r], melted[r + 1] = melted[r + 1], melted[r]
        count += melted[-1]
        melted[0], melted[-1] = True, False
    return count
    ### END SOLUTION


# %% 2 points, shown: An example
# Three rungs. The hottest state comes straight down.
expect(journeys(torch.tensor([[True, False], [False, True]])), 1)

# %% 5 points, hidden: Random swaps, against each state's own path
for R, rate in [(2, 0.5), (5, 0.7), (8, 0.9)]:
    turn = (torch.arange(300)[:, None] + torch.arange(R - 1)) % 2 == 0
    accepted, right = turn & (torch.rand(300, R - 1, generator=rng) < rate), 0
    for rung in range(R):
        ends = "h" * (rung == 0)
        for row in accepted.tolist():
            up, down = [False, *row, False][rung : rung + 2]
            rung += down - up
            ends += {0: "h", R - 1: "c"}.get(rung, "")
        right += ends.count("hc")
    expect(journeys(accepted), right)

# %% 3 points, hidden: Healthy swap rates, and no journey
# Each pair swaps, and swaps straight back.
expect(journeys(torch.eye(3).bool().repeat_interleave(2, 0).repeat(20, 1)), 0)
expect(journeys(torch.ones(7, 1).bool()), 7)
