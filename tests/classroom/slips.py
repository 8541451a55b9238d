"""Plausible mistakes in each exercise: text of its solution, what replaces it, and the hint."""

DRAW_H = "torch.bernoulli(torch.sigmoid(chains @ W.T + c), generator=generator)"
SLIPS = {
    "heat_bath": [
        ("-cost", "cost", "probability of staying"),
        ("/ temperature", "/ 2.5", "T = 0.7"),
        ("torch.sigmoid", "torch.exp", "ratio of weights"),
        ("torch.sigmoid(-cost / temperature)", "0.5", "shape (5,)"),
    ],
    "checkerboard": [
        ("2 * spins", "spins", "costs 2 s"),
        ("flip & colour", "flip", "one colour at a time"),
        ("/ temperature", "/ 2.2", "T = 3.5"),
        ("range(sweeps)", "range(30)", "just `sweeps`"),
    ],
    "blocking_error": [
        (" / len(means) ** 0.5", "", "spread of one block"),
        ("(-1, length)", "(-1, length)[1:]", "Reshape"),
        ("reshape(-1, length).mean(1)", "reshape(length, -1).mean(0)", "consecutive"),
    ],
    "error_bar": [
        ("tau = -1", "tau = 0", "counted twice"),
        ("x - x.mean()", "x", "Subtract the mean"),
        ("variance * tau", "variance", "naive"),
        ("return tau, ", "return ", "tau, error"),
    ],
    "log_z": [
        ("h @ c + ", "", "hidden biases"),
        ("torch.nn.functional.softplus(h @ W + b)", "(h @ W + b).exp().log1p()", "overflows"),
        ("h @ W + b", "h @ W", "over all h"),
    ],
    "fill_in": [
        ("torch.where(known, given, v)", "v", "have changed"),
        ("where(known,", "where(known & (_ == steps - 1),", "only at the end"),
        ("torch.bernoulli(p_h, generator=generator)", "p_h", "a mean is no sample"),
        ("range(steps)", "range(1)", "single step"),
    ],
    "weight_gradient": [
        (" - phase(chains)", "", "positive phase"),
        ("len(v)", "8", "mean of outer"),
        (" + c", "", "Include c"),
    ],
    "pcd_update": [
        ("    for _", "    chains = batch\n    for _", "That is CD"),
        (DRAW_H, "torch.sigmoid(chains @ W.T + c)", "a mean is no sample"),
        ("/ len(chains)", "/ len(batch)", "its own rows"),
        ("c + lr", "c - lr", "c goes downhill"),
    ],
    "label_posterior": [
        (" - log_z", "", "partition function"),
        (" + prior.log()", "", "prior"),
        ("dim=1", "dim=0", "over the labels"),
    ],
    "conditional_update": [
        ("bernoulli(hidden_mean(v)", "bernoulli(torch.sigmoid(v @ W.T + c)", "ignore their labels"),
        ("torch.full_like(batch, 0.5)", "batch", "That is CD"),
        ("U + rate", "U + 0", "U has not changed"),
    ],
    "hebb": [
        (" / patterns.shape[1]).fill_diagonal_(0)", ")", "diagonal"),
        ("shape[1]", "shape[0]", "not of patterns"),
        ("patterns.T @ patterns", "patterns @ patterns.T", "for each spin"),
        ("patterns.shape[1]", "12", "N = 7"),
    ],
    "recall": [
        (" - len(patterns) * s[:, i]", "", "feels itself"),
        ("torch.equal(s, before)", "True", "single sweep"),
        ("enumerate(patterns.T)", "reversed(list(enumerate(patterns.T)))", "in order"),
    ],
    "gaussian_free_energy": [
        ("2 * temperature", "2", "temperature is missing"),
        ("2 * temperature", "2 / temperature", "Divide by"),
        ("W.shape[1]", "7", "N = 10"),
    ],
    "supervised_update": [
        ("torch.eye(P)[labels]", "batch @ W.T / N", "one-hot"),
        ("2 * h @ W", "h @ W", "2 / T"),
        ("(T / N) ** 0.5", "0", "variance"),
        ("range(k)", "range(1)", "k Gibbs steps"),
    ],
    "dreaming_couplings": [
        ("torch.linalg.solve(A, patterns)", "patterns", "Hebb"),
        (" / (1 + t)", "", "1 + t is missing"),
        (".fill_diagonal_(0)", "", "diagonal"),
    ],
    "dream": [
        ("(J - unlearned)", "-unlearned", "dt (J - mean"),
        ("(1 + so_far)", "(1 + t)", "time so far"),
        ("s @ J", "s @ J.fill_diagonal_(0)", "overflow"),
    ],
    "whiten": [
        ("directions / variances.sqrt()", "torch.cov(features.T) ** -0.5", "NaN"),
        ("    variances,", "    features = torch.randn_like(features)\n    variances,", "linear"),
        ("@ directions / variances.sqrt()", "/ features.std(0)", "still correlated"),
        ("variances.sqrt()", "variances", "square root"),
    ],
    "dreaming_update": [
        ("t * torch.corrcoef(W)", "t * torch.eye(P)", "RBM's rule"),
        ("z @ torch.linalg.cholesky(kernel / N).T", "z @ kernel / N", "covariance"),
        ("W + lr", "W - lr", "sign"),
    ],
    "importance_log_z": [
        ("torch.logsumexp(log_w, 0)", "log_w.exp().sum().log()", "overflows"),
        (" - torch.tensor(len(log_w)).log()", "", "sum of the weights"),
        ("torch.logsumexp(log_w, 0)", "log_w.max()", "logarithm of the mean"),
        ("len(log_w)", "50", "logarithm of the mean"),
    ],
    "annealed_log_z": [
        ("return log_z_0 + ", "return ", "Add ln Z_0"),
        ("log_w.logsumexp(0) - torch.tensor(chains).log()", "log_w.mean()", "not ln w"),
        (" + (1 - beta) * a\n        v =", "\n        v =", "should be near"),
        ("v = torch.bernoulli(torch.sigmoid(field), generator=generator)", "pass", "200 stairs"),
    ],
    "after_k_steps": [
        ("range(k)", "range(3)", "k = 2"),
        ("p @ step", "step @ p", "from the left"),
        ("range(k)", "range(k - 1)", "one step too few"),
    ],
    "error_by_time": [
        ("offset=1", "offset=0", "i < j"),
        ("torch.full_like(real, 0.5)", "real", "from noise"),
        ("if t in times", "if t <= len(times)", "each of the times"),
    ],
    "swap_probability": [
        ("energy_cold - energy_hot", "energy_hot - energy_cold", "sign"),
        (".clamp(max=1)", "", "Cap it"),
        ("(beta_cold - beta_hot)", "0.5", "weight of the pair"),
    ],
    "temper": [
        ("E[cold] - E[hot]", "E[hot] - E[cold]", "sign in the swap"),
        ("v[-1]", "v[0]", "hottest"),
        ("step % 2", "0", "every pair"),
        (" - h @ c", "", "not the machine's"),
    ],
    "coin_noise": [
        ("(x * (1 - x)).mean(0)", "x.mean(0) * (1 - x.mean(0))", "variance of the bits"),
        ("mean(0)", "mean(1)", "the rows"),
        ("mean(0)", "sum(0) / 30", "A coin"),
    ],
    "invent": [
        ("return from_noise(M)", "return bits", "copies"),
        ("W += lr", "W += 0", "do not look like"),
        ("    return from_noise(M)", "    k = 300\n    return from_noise(M)", "in the same way"),
    ],
}
